"""What a point of a raw scan can be."""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum

import numpy as np


class Part(IntEnum):
    PLANT = 0
    STRAY = 1  # not finite, a faint splat, or far beyond everything else
    FLOATERS = 2
    NOISE = 3  # off the surface, but close to it
    GROUND = 4  # or a floor or table
    SOIL = 5  # in a pot
    POT = 6
    CLUTTER = 7  # a stand, a saucer, a label, a cube
    FILTERED = 8  # by a step that the user chose


SUPPORT = (Part.GROUND, Part.SOIL, Part.POT, Part.CLUTTER)


def tally(part: np.ndarray, kinds: Sequence[Part] = tuple(Part)[1:]) -> dict[str, int]:
    """The number of points of each kind that occurs, by its name."""
    counts = {kind.name.lower(): int(np.count_nonzero(part == np.int8(kind))) for kind in kinds}
    return {name: count for name, count in counts.items() if count}
