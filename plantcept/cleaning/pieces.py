"""Decides which of the pieces that are clear of pot and ground belong to the plant."""

from __future__ import annotations

import numpy as np

from plantcept.cleaning.colour import GREEN
from plantcept.cleaning.cube import cube_edge
from plantcept.cleaning.parts import Part
from plantcept.cleaning.sample import Sample, gaps_to
from plantcept.cleaning.support import ABOVE, FRINGE, UNDER, Support
from plantcept.ops.cells import greatest

_TOUCH = 1.5  # spacings
_SHADOW = 3.0  # spacings; a gap that any piece may leave
_GAP = 2.5  # times the square root of a piece's area; a gap that its size allows
_SPECK = 5  # points; a smaller piece does not carry others
_LARGE = 0.15  # of the main piece; such a piece is kept however far off, as a second plant
_MOST_CUBES = 6


def sort_pieces(sample: Sample, support: Support) -> np.ndarray:
    """The part of each point of the sample."""
    zone = support.zone(sample.points)
    piece = sample.pieces(zone)
    sizes = np.bincount(piece)

    def share(chosen: np.ndarray) -> np.ndarray:
        return np.bincount(piece, chosen) / sizes

    nearest, clearance, tolerance = support.nearest(sample.points)
    apart = (clearance - FRINGE) * tolerance / sample.spacing
    is_touching = apart < _TOUCH
    soil = Part.SOIL if support.pot else Part.GROUND
    on_soil, on_rest = share(is_touching & (nearest == soil)), share(is_touching & (nearest != soil))
    is_above, is_under, green = share(zone == ABOVE) > 0, share(zone == UNDER) > 0, share(sample.greenness > GREEN)
    may_be_main = (share(support.is_over(sample.points)) > 0) & ~is_under
    main = (sizes * (1.01 - on_soil - on_rest) * (0.2 + green * bool(support)) * (0.001 + may_be_main)).argmax()
    is_foreign = (green < 0.3) & (green[main] > 0.5)
    # What reaches down to the table without meeting the plant stands there by itself.
    whole = sample.pieces()
    is_apart = whole != whole[(piece == main).argmax()]
    is_under |= share(is_apart & np.isin(whole, whole[zone == UNDER])) > 0
    is_crust = (on_soil > 0.6) & (green < 0.5)
    is_shard = (on_rest > np.where(is_above, 0.6, 0.25)) | (is_under & (on_rest > 0))

    # How far from the plant each piece may be. What stands on the soil may be a tiller, unless its colour differs.
    side = np.sqrt(sizes)
    allowed = np.where(sizes >= max(_LARGE * sizes[main], 10 * _SPECK), np.inf, _GAP * side)
    allowed = np.where(on_rest > 0, side * is_above, allowed)
    # Beside the pot, what is nearer to it than to the plant is a saucer or a handle.
    least_apart = -greatest(piece, -apart, len(sizes))
    allowed = np.where(is_above | (on_soil > 0), allowed, np.minimum(allowed, 2 * least_apart))
    allowed[is_under | (is_foreign & (on_soil + on_rest > 0))] = 0
    allowed = np.where(is_crust | is_shard, 0, np.maximum(allowed, _SHADOW) * sample.spacing)
    reasons = [is_crust, is_shard & ~is_under, (on_soil + on_rest > 0) | is_under]
    part = np.select(reasons, [soil, Part.POT, Part.CLUTTER], Part.FLOATERS).astype(np.int8)
    for number in np.argsort(-sizes, kind="stable")[:_MOST_CUBES]:
        if number != main and allowed[number] and cube_edge(sample.points[piece == number]):
            part[number], allowed[number] = Part.CLUTTER, 0
    part[_joined(sample, piece, main, allowed)] = Part.PLANT
    return part[piece]


def _joined(sample: Sample, piece: np.ndarray, main: np.integer, allowed: np.ndarray) -> np.ndarray:
    """The main piece, and each that is within its allowed gap of one that has joined."""
    is_joined, carries = np.arange(len(allowed)) == main, np.bincount(piece) >= _SPECK
    is_new = is_joined.copy()
    while is_new.any() and len(rows := np.flatnonzero((~is_joined & (allowed > 0))[piece])):
        is_near = gaps_to(sample.points[is_new[piece]], sample.points[rows]) < allowed[piece[rows]]
        is_new = np.bincount(piece[rows[is_near]], minlength=len(allowed)) > 0
        is_joined |= is_new
        is_new &= carries
    return is_joined
