"""Tells the parts of a flattened blade that the scan missed from the cuts between its lobes."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.ndimage import grey_closing

from plantcept.shapes.curve import least_squares, powers, spanning
from plantcept.traits.blades.margins import SLENDER, taut

_STATIONS = (np.arange(64) + 0.5) / 64
_STALK = 0.25  # a base that is narrower than this share of the blade is its stalk
_DIP = 0.2  # the share of the blade's width that must be missing somewhere in a gap
_MISSING_POINTS = 12  # that a gap would hold, so that it is no accident of sampling
_BITE = 0.06  # the least share of a broad blade that is taken for a gap, since few are quite symmetric
_LOBE = 1.25  # the half with a dip has a lobe, and no gap, if it is so many times as wide as the other
_EMPTY = 1.5  # the shortest stretch without points that is a gap, in distances to the sixth nearest point
_TAPER = np.sqrt(1 - _STATIONS)[:, None] * powers(_STATIONS, 2)  # the widths that a slender blade can have
_INTACT = 0.75  # the quantile of a slender blade's widths that is neither in a gap nor swollen
_SWOLLEN = 0.3  # by how much a slender blade must be wider than its taper


class Profile(NamedTuple):
    """A blade's width, at even steps along its midrib."""

    places: np.ndarray
    seen: np.ndarray  # within the outline of the points
    whole: np.ndarray  # with the gaps, and without what is no part of the blade
    widest: float  # that the blade can be anywhere

    @property
    def correction(self) -> float:
        """The area to add to the outline's."""
        return float((self.whole - self.seen).sum() * (self.places[1] - self.places[0]))


def profile_of(chart: np.ndarray, height: np.ndarray, rim: np.ndarray, reach: float) -> Profile:
    """Where a blade is narrower than a convex one would be, it has a gap, a pair of lobes or a drawn-out tip."""
    places = chart[:, 0].min() + np.ptp(chart[:, 0]) * _STATIONS
    margins, sides, is_cut = _crossings(chart[rim], places, 8 * reach)
    seen = sides.sum(axis=0)
    span = np.maximum(margins.sum(axis=0), seen)
    is_slender = np.ptp(places) > SLENDER * np.quantile(span, 0.85)
    if is_slender:
        is_doubled = _is_doubled(chart[:, 0], height, span, seen)
        # Of a wavy blade, a scan may show the two margins in turn.
        window = 2 * int(len(span) * np.quantile(span, 0.85) / np.ptp(places)) + 1
        padded = np.pad(margins, ((0, 0), (window, window)), constant_values=-np.inf)
        closed = grey_closing(padded, (1, window))[:, window:-window].sum(axis=0)
        span = _unswollen(np.where(~is_doubled & (closed > span + _DIP * span.max()), closed, span), is_doubled)
    covered, convex = np.minimum(seen, span), span.copy()
    first = (span > _STALK * span.max()).argmax()
    narrow = np.flatnonzero((span < _STALK * span.max()) & ~is_cut & (seen.cumsum() < _STALK * seen.sum()))
    if not is_slender and (span[narrow] > 0.05 * span.max()).sum() > len(span) / 5:
        first = narrow[-1]
    convex[first:] = taut(span[first:])
    depth, least = convex - covered, _MISSING_POINTS * seen.sum() / len(chart)
    dips = [
        slice(start, stop)
        for start, stop in _runs(depth > 0.25 * _DIP * convex)
        if depth[start:stop].max() > _DIP * span.max() and depth[start:stop].sum() > least
    ]
    widest = span.max() + reach / 2 if is_slender else np.inf
    if not dips:
        return Profile(places, seen, covered, widest)
    for start, stop in _empty_stretches(chart[:, 0], reach / 2):
        is_cut |= (places > start) & (places < stop) & (seen < 0.5 * convex)
    share = np.zeros(len(span))
    for dip, hidden in zip(dips, _hidden_shares(dips, sides, convex, is_cut, is_slender), strict=True):
        share[dip] = hidden
    whole = covered + share * (depth + _bulge(span, share > 0))
    return Profile(places, seen, whole, max(widest, whole.max()))


def bridged_share(u: np.ndarray, reach: float) -> float:
    """The share of its length along which a blade has no points at all."""
    return float(np.diff(_empty_stretches(u, reach)).sum() / np.ptp(u))


def _empty_stretches(u: np.ndarray, reach: float) -> np.ndarray:
    ordered = np.sort(u)
    before = np.flatnonzero(np.diff(ordered) > _EMPTY * reach)
    return np.column_stack([ordered[before], ordered[before + 1]])


def _crossings(corners: np.ndarray, places: np.ndarray, longest: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """At each place: how far the blade reaches right and left, how much lies there, and whether it is parted."""
    (u, v), (next_u, next_v) = corners.T, np.roll(corners, -1, axis=0).T
    direction = (next_u <= places[:, None]).astype(np.int8) - (u <= places[:, None])
    station, side = np.nonzero(direction)
    margin = v[side] + (places[station] - u[side]) * (next_v - v)[side] / (next_u - u)[side]
    enclosed = [direction[station, side] * half for half in (np.minimum(margin, 0), np.maximum(margin, 0))]
    sides = np.array([np.bincount(station, half, len(places)) for half in enclosed])
    # An outline stays in one piece, so it has long sides that only lead across a gap.
    real = np.hypot(next_u - u, next_v - v)[side] < longest
    margins = np.full((2, len(places)), -np.inf)
    np.maximum.at(margins[0], station[real], -margin[real])
    np.maximum.at(margins[1], station[real], margin[real])
    return margins, sides, np.bincount(station, ~real, len(places)) > 1


def _is_doubled(u: np.ndarray, height: np.ndarray, span: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Where a blade swayed between the scanner's passes. Its copies make it thick at first, and then part."""
    station = ((spanning(u) + 1) / 2 * len(span)).astype(np.intp).clip(0, len(span) - 1)
    squares, counts = (np.convolve(np.bincount(station, each), np.ones(3), "same") for each in (height**2, None))
    roughness = np.sqrt(squares / np.maximum(counts, 1))
    is_thick = roughness > max(2.5 * np.quantile(roughness[counts > 0], 0.25), 0.06 * np.quantile(span, 0.75))
    is_thick &= _STATIONS > 0.25  # the base is held still, and is thick where it clasps the stem
    return is_thick | (is_thick.cumsum() > 3) & (seen < 0.9 * span)


def _unswollen(span: np.ndarray, is_doubled: np.ndarray) -> np.ndarray:
    """A slender blade tapers smoothly. It swells where it is doubled, or has a bit of another organ."""
    weight, quantile = (span > 0).astype(float), np.where(is_doubled, 1 - _INTACT, _INTACT)
    for _ in range(8):
        taper = _TAPER @ least_squares(_TAPER * weight[:, None], span * weight)
        misfit = np.abs(span - taper) / span.mean() + 0.03
        weight = (span > 0) * np.sqrt(np.where(span > taper, quantile, 1 - quantile) / misfit)
    taper, is_swollen = np.maximum(taper, 0.2 * taper.max()), is_doubled.copy()
    for start, stop in _runs(span > taper):
        is_swollen[start:stop] |= (span - taper)[start:stop].max() > _SWOLLEN * taper.max()
    return np.where(is_swollen, np.minimum(span, taper), span)


def _hidden_shares(
    dips: list[slice], sides: np.ndarray, convex: np.ndarray, is_cut: np.ndarray, is_slender: bool
) -> np.ndarray:
    """How much of each dip is a gap. Lobes come in pairs or in rows, and their cuts stop short of the midrib."""
    shoulders = [sides[:, max(dip.start - 1, 0) : dip.stop + 1] for dip in dips]
    lacking = np.array([[(taut(side) - side).sum() + 1e-300 for side in both] for both in shoulders])
    total, excess = lacking.sum(axis=1), np.abs(lacking[:, 0] - lacking[:, 1])
    is_parted = np.array([is_cut[dip].any() for dip in dips])
    is_pair = ~is_parted & (excess < 0.25 * total)
    if is_slender:
        return np.where(is_pair, float(is_pair.sum() < max(3, 0.7 * len(dips))), 1.0)
    shares, largest = np.zeros(len(dips)), total.argmax()
    bitten = lacking[largest].argmax()
    if is_parted[largest]:  # as a compound leaf is too, but more than once
        shares[largest] = total[largest] > 1.5 * np.delete(total, largest).max(initial=0)
    elif excess[largest] > max(_BITE * convex.sum(), 2 * lacking[:, 1 - bitten].max()):
        is_lobe = sides[bitten].max() > _LOBE * sides[1 - bitten].max()
        shares[largest] = 0 if is_lobe else excess[largest] / total[largest]
    return shares


def _bulge(span: np.ndarray, is_gap: np.ndarray) -> np.ndarray:
    """How far the margins curve out beyond a straight line across a gap. An ellipse's squared width is a parabola."""
    if is_gap.mean() > 0.7:
        return np.zeros(len(span))
    basis = powers(2 * _STATIONS - 1, 3)
    smooth = np.sqrt(np.maximum(basis @ least_squares(basis[~is_gap], span[~is_gap] ** 2), 0))
    return (smooth - np.interp(_STATIONS, _STATIONS[~is_gap], smooth[~is_gap])).clip(0, 0.15 * span.max())


def _runs(mask: np.ndarray) -> np.ndarray:
    """The start and stop of each run of true values."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
