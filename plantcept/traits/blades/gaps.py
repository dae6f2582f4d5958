"""Tells the parts of a flattened blade that the scan missed from the cuts between its lobes.

Where a blade is narrower than a convex one would be, it has a gap, a stalk, lobes or a drawn-out tip. The last three
are alike on both sides of the midrib, and do not cut through it.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba import njit

from plantcept.shapes.curve import least_squares, powers
from plantcept.traits.blades.margins import runs, taut
from plantcept.traits.blades.taper import STEPS

_STALK = 0.25  # a base that has less than this share of the blade's width, and of its area, is its stalk
_DIP = 0.2  # the share of a slender blade's width that must be missing somewhere in a gap
_MISSING_POINTS = 12  # that a gap would hold, so that it is no accident of sampling
# The least share of a broad blade that is taken for a gap. Beside a lobe there is a notch, and a shadow is blunter.
_BITE, _NOTCH = 0.06, 0.17
_BLUNT = 0.62  # a bay's mean depth over its greatest: 0.5 for a triangle, and 0.79 for half a circle
_LOBE = 1.15  # the half with a bay has a lobe, and no gap, if it is so many times as wide as the other
_DIVIDED = 0.25  # a blade whose other bays are this large a share of it is taken for a compound leaf
_SHOULDER = 0.4  # the least width on one side of a band, as a share of that on the other
_BAND = 1.2  # the greatest width within a band, as a share of that beside it
_EMPTY = 1.5  # the shortest stretch without points that is a gap, in distances to the sixth nearest point
_SLANTS = (0.0, -0.3, 0.3, -0.6, 0.6, -1.0, 1.0)  # at which a gap may cross the blade
_CUBIC = powers(2 * STEPS - 1, 3)


class Slices(NamedTuple):
    """A blade's outline at each of `STEPS`."""

    places: np.ndarray
    halves: np.ndarray  # the width that it encloses to the right of the midrib, and to the left
    span: np.ndarray  # from margin to margin
    per_point: float  # the sum of its widths, for each point that it holds


class _Bay(NamedTuple):
    """Where one margin comes in from the blade's hull."""

    size: float
    side: int
    run: slice


def filled_slender(blade: Slices) -> np.ndarray:
    """The widths of a slender blade. All its dips are gaps, unless they come in pairs all along, as a dandelion's."""
    span, convex = blade.span, blade.span.copy()
    seen, first = np.minimum(blade.halves.sum(axis=0), span), (span > _STALK * span.max()).argmax()
    convex[first:] = taut(span[first:])
    depth, is_gap = convex - seen, np.zeros(len(span), bool)
    dips = [
        dip
        for dip in runs(depth > _DIP / 4 * convex)
        if depth[dip].max() > _DIP * span.max() and depth[dip].sum() > _MISSING_POINTS * blade.per_point
    ]
    is_pair = [_is_pair(blade.halves, dip, convex) for dip in dips]
    is_lobed = sum(is_pair) >= max(3, 0.7 * len(dips))
    for dip, paired in zip(dips, is_pair, strict=True):
        is_gap[dip] = not (paired and is_lobed)
    return seen + is_gap * (depth + _bulge(span, is_gap))


def filled_broad(blade: Slices, margins: np.ndarray, parted: np.ndarray) -> np.ndarray:
    """The widths of a broad blade. It has a gap where it is `parted`, or in a bay that its other half lacks."""
    halves, seen, first = blade.halves, blade.halves.sum(axis=0), _after_stalk(blade)
    depth = np.zeros(halves.shape)
    depth[:, first:] = [taut(half) for half in np.maximum(margins, halves)[:, first:]] - halves[:, first:]
    bays = [_Bay(depth[side, run].sum(), side, run) for side in (0, 1) for run in runs(depth[side] > 0.02 * seen.max())]
    if max((bay.size for bay in bays), default=0) < max(_MISSING_POINTS * blade.per_point, _BITE / 2 * seen.sum()):
        return seen
    parted = parted[parted[:, 0] > blade.places[first]]
    missing = _band(blade, depth, bays, parted) if len(parted) else _bite(halves, depth, bays)
    is_compound = depth.sum() - missing.sum() > _DIVIDED * (seen + missing).sum()
    return seen if is_compound else seen + missing


def _band(blade: Slices, depth: np.ndarray, bays: list[_Bay], parted: np.ndarray) -> np.ndarray:
    """What is missing where a blade is cut right through. Leaflets, unlike that, narrow towards the gap."""
    missing, seen, lengths = np.zeros(len(STEPS)), blade.halves.sum(axis=0), parted[:, 1] - parted[:, 0]
    start, stop = np.searchsorted(blade.places, parted[lengths.argmax()])
    steps = lengths.max() / (blade.places[1] - blade.places[0])
    near = int(steps) + 4
    shoulders = seen[max(start - near, 0) : start].max(initial=0), seen[stop : stop + near].max(initial=0)
    if (lengths > lengths.max() / 2).sum() > 1 or min(shoulders) < _SHOULDER * max(shoulders):
        return missing
    for bay in bays:
        if bay.run.start <= stop and bay.run.stop >= start:
            missing[bay.run] += depth[bay.side, bay.run]
    missing += _bulge(blade.span, missing > 0)
    return missing * min(_BAND * (steps + 1) * max(shoulders) / (missing.sum() + 1e-300), 1)


def _bite(halves: np.ndarray, depth: np.ndarray, bays: list[_Bay]) -> np.ndarray:
    """What is missing in the largest bay, if that is no cut beside a lobe."""
    size, side, run = max(bays, key=lambda bay: bay.size)
    missing, own, other = np.zeros(len(STEPS)), depth[side, run], halves[1 - side]
    excess = size - depth[1 - side, run].sum()
    rival = max((bay.size for bay in bays if bay.side != side), default=0)
    least = halves.sum() * (_BITE if own.mean() > _BLUNT * own.max() else _NOTCH)
    if excess > max(least, 2 * rival) and halves[side].max() < _LOBE * other.max():
        # The hidden margin curved out as the other one does.
        missing[run] = own * excess / size + (other[run] - np.linspace(other[run][0], other[run][-1], len(own))).clip(0)
    return missing


@njit(cache=True, nogil=True)
def partings(chart: np.ndarray, reach: float) -> np.ndarray:
    """From where to where the midrib crosses each gap that runs right across the blade, straight or at a slant."""
    radius = np.abs(chart).max() * 2
    size = max(reach / 4, radius / 2_000)
    best, longest = np.empty((0, 2)), 0.0
    for slant in _SLANTS:
        held = np.zeros(int(2 * radius / size) + 2, np.bool_)
        for row in range(len(chart)):
            held[int((radius + chart[row, 0] + slant * chart[row, 1]) / size)] = True
        found, count, last, length = np.empty((len(held), 2)), 0, -1, 0.0
        for cell in range(len(held)):
            if held[cell]:
                if last >= 0 and (cell - last) * size > _EMPTY * reach:
                    found[count, 0], found[count, 1] = (last + 1) * size - radius, cell * size - radius
                    count, length = count + 1, length + cell - last - 1
                last = cell
        if length > longest:
            best, longest = found[:count], length
    return best


def _after_stalk(blade: Slices) -> int:
    """The first step of the blade itself. A stalk may have a bit of the stem at its end."""
    seen, width = blade.halves.sum(axis=0), blade.span.max()
    narrow = np.flatnonzero((blade.span < _STALK * width) & (seen.cumsum() < _STALK * seen.sum()))
    if (seen[narrow] > 0.05 * width).sum() > len(seen) / 5:
        return int(narrow[-1])
    return int((blade.span > _STALK * width).argmax())


def _is_pair(halves: np.ndarray, dip: slice, convex: np.ndarray) -> bool:
    """Whether both margins come in alike, and stop short of the midrib."""
    right, left = ((taut(half) - half).sum() for half in halves[:, max(dip.start - 1, 0) : dip.stop + 1])
    return abs(left - right) < (left + right) / 4 and (halves[:, dip].sum(axis=0) > 0.05 * convex[dip]).all()


def _bulge(span: np.ndarray, is_gap: np.ndarray) -> np.ndarray:
    """How far the margins curve out beyond a straight line across a gap. An ellipse's squared width is a parabola."""
    if not 0 < is_gap.mean() < 0.7:
        return np.zeros(len(span))
    smooth = np.sqrt(np.maximum(_CUBIC @ least_squares(_CUBIC[~is_gap], span[~is_gap] ** 2), 0))
    return (smooth - np.interp(STEPS, STEPS[~is_gap], smooth[~is_gap])).clip(0, 0.15 * span.max())
