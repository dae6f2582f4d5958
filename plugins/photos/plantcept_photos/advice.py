"""How to shoot better, for each way in which a capture fails."""

ALL_ROUND = "Take 40 to 80 photos all round the plant, in two rounds at different heights, with all of it in each"
OVERLAP = (
    "Move about 10 degrees between photos, keep the plant still and in focus, and stand it on something patterned, "
    "such as newspaper"
)
TURNTABLE = "With a turntable, fix the camera on a tripod"
REFERENCE = "Stand a matt, patterned cube beside the pot, clear of it and of the leaves, where most photos show it"
