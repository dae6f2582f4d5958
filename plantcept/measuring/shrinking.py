"""Notices a series that is unlikely to show one plant."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

from plantcept.traits import Measurement


def has_shrunk(series: Sequence[Sequence[Measurement]]) -> bool:
    """Whether height or width falls by half. A plant that has fallen over is lower but wider, and does not count."""
    sizes = []
    for measurements in series:
        values = {each.trait: each.value for each in measurements if each.organ == "plant"}
        if (height := values.get("plant_height")) and (width := values.get("canopy_width")):
            sizes.append((height, width))
    ratios = ((later[0] / earlier[0], later[1] / earlier[1]) for earlier, later in combinations(sizes, 2))
    return any(min(each) <= 0.5 and max(each) <= 1.1 for each in ratios)
