"""The inputs that a network can get for each point, and their widths. Labels are never among them."""

# The last channel of colour, normal and age says whether the scan has it, so that none is not mistaken for a value.
CHANNELS = {"xyz": 3, "position": 4, "distance": 1, "shape": 18, "color": 4, "normal": 7, "age": 3}
CHANNELS["facing"] = 3  # the normal with its sign, as networks imported from Pointcept take it
OPTIONAL = "color", "normal", "age"  # each is the attribute of that name, if a cloud has it
