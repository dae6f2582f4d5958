"""The special labels, units and axes that every part agrees on."""

REMOVED = -1  # the class of a point that is no part of the scan's subject: a NaN row, a floater, the pot
UNLABELLED = -2  # the class of a point that nobody labelled
NO_INSTANCE = -1

GROUND_NAMES = ("soil", "ground", "pot", "background", "substrate", "floor", "table")  # of classes that are no plant

MILLIMETRES_PER_UNIT = {"mm": 1.0, "cm": 10.0, "m": 1000.0, "in": 25.4, "ft": 304.8}
# In lower case, with _ for spaces. The US survey foot is longer by 2 parts in a million, which no scan resolves.
UNIT_SPELLINGS = {
    **{unit: unit for unit in MILLIMETRES_PER_UNIT},
    **{
        prefix + word: unit
        for prefix, unit in (("milli", "mm"), ("centi", "cm"), ("", "m"))
        for word in ("metre", "metres", "meter", "meters")
    },
    **dict.fromkeys(("inch", "inches"), "in"),
    **dict.fromkeys(("foot", "feet", "international_foot", "international_feet"), "ft"),
    **dict.fromkeys(("us_survey_foot", "us_survey_feet", "foot_us", "ftus", "usft", "us_ft", "us-ft"), "ft"),
}
ARBITRARY_SCALE = "arbitrary scale"  # the coordinate system of a cloud from photos, which every copy of it keeps

AXES = {
    "+x": (1.0, 0.0, 0.0),
    "-x": (-1.0, 0.0, 0.0),
    "+y": (0.0, 1.0, 0.0),
    "-y": (0.0, -1.0, 0.0),
    "+z": (0.0, 0.0, 1.0),
    "-z": (0.0, 0.0, -1.0),
}

CONFIDENCE = "confidence"  # the field in which `segment` says how sure it is of each point
