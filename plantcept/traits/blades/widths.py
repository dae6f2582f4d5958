"""A flattened blade's width from base to tip: as the scan shows it, and as it is."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from plantcept.traits.blades.gaps import Slices, filled_broad, filled_slender
from plantcept.traits.blades.margins import SLENDER
from plantcept.traits.blades.taper import STEPS, tapered

_LONGEST_SIDE = 8.0  # of a true margin, in distances to the sixth nearest point


class Profile(NamedTuple):
    """A blade's width, at even steps along its midrib."""

    places: np.ndarray
    seen: np.ndarray  # within the outline of the points
    whole: np.ndarray  # with the gaps, and without what is no part of the blade
    widest: float  # the most that it can be

    @property
    def correction(self) -> float:
        """The area to add to the outline's."""
        return float((self.whole - self.seen).sum() * (self.places[1] - self.places[0]))


def profile_of(chart: np.ndarray, height: np.ndarray, rim: np.ndarray, parted: np.ndarray, reach: float) -> Profile:
    """For a chart whose midrib is at v = 0. `reach` is the typical distance to the sixth nearest point."""
    places = chart[:, 0].min() + np.ptp(chart[:, 0]) * STEPS
    margins, halves = _crossings(chart[rim], places, _LONGEST_SIDE * reach)
    seen = halves.sum(axis=0)
    blade = Slices(places, halves, np.maximum(margins.sum(axis=0), seen), seen.sum() / len(chart))
    typical = np.sort(blade.span)[int(0.85 * len(places))]
    if np.ptp(places) < SLENDER * typical:
        return Profile(places, seen, filled_broad(blade, margins, parted), np.inf)
    span = tapered(blade.span, seen, margins, chart[:, 0], height)
    whole = filled_slender(blade._replace(span=span))
    return Profile(places, seen, whole, max(span.max() + reach / 2, whole.max()))


def _crossings(corners: np.ndarray, places: np.ndarray, longest: float) -> tuple[np.ndarray, np.ndarray]:
    """How far an outline reaches to the right and left at each place (-inf in a gap), and how much it encloses."""
    (u, v), (run, rise) = corners.T, np.diff(corners, axis=0, append=corners[:1]).T
    is_behind = (np.append(u, u[0]) <= places[:, None]).view(np.int8)
    direction = is_behind[:, 1:] - is_behind[:, :-1]
    step, side = np.nonzero(direction)
    margin = v[side] + (places[step] - u[side]) * rise[side] / run[side]
    enclosed = (direction[step, side] * half for half in (np.minimum(margin, 0), np.maximum(margin, 0)))
    halves = np.array([np.bincount(step, half, len(places)) for half in enclosed])
    # An outline stays in one piece, so it has long sides that only lead across a gap.
    is_margin = np.hypot(run, rise)[side] < longest
    margins = np.full((2, len(places)), -np.inf)
    np.maximum.at(margins[0], step[is_margin], -margin[is_margin])
    np.maximum.at(margins[1], step[is_margin], margin[is_margin])
    return margins, halves
