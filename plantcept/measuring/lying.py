"""Notices the scans of a series in which the plant lies on its side, and judges whether standing it up helps."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from plantcept.measuring.plant import Correction, Measured
from plantcept.shapes.curve import degrees_between
from plantcept.traits.tracking.likelihood import fitted, habit_of
from plantcept.traits.tracking.shoot import Shoot
from plantcept.traits.tracking.tracks import likeness

_LYING = 40.0  # degrees. Seedlings that merely lean stay below it
_UNUSUAL = 20.0  # degrees more than the plant's other scans
_DIP = np.log(0.8)  # of its height, below that of the scans before and after
_BETTER = 1.15  # how much better it must pair with its neighbours once it stands
_AS_GOOD = np.log(1.1)  # a height that is this much farther from theirs fits as well


class Lying:
    """`suspects` are the scans whose own axis is far from up, or whose height dips, since a model may misread those.

    There are none if the plant mostly looks so, as one that is seen from above may.
    """

    def __init__(self, series: Sequence[Measured]) -> None:
        self.shoots = [each.shoot for each in series if each.shoot]
        self.heights = heights = np.array([_log_height(each) for each in series])
        leans = np.array([shoot.lean for shoot in self.shoots])
        is_suspect = np.zeros(len(series), bool)
        if len(series) > 1 and (leans < _LYING).mean() >= 0.5:
            is_suspect = leans >= max(_LYING, np.median(leans[leans < _LYING]) + _UNUSUAL)
            is_suspect[1:-1] |= heights[1:-1] - np.minimum(heights[:-2], heights[2:]) < _DIP
        self.standing = np.flatnonzero(~is_suspect).tolist()
        self.suspects = np.flatnonzero(is_suspect).tolist() if self.standing else []

    def correction(self, scan: int, stood: Measured) -> Correction | None:
        """From the scan as it is once `stood` on its own axis."""
        shoot = self.shoots[scan]
        if not stood.shoot or degrees_between(stood.shoot.up, shoot.up) < _LYING - _UNUSUAL / 2:
            return None
        if self._likeness(scan, stood.shoot) <= _BETTER * self._likeness(scan, shoot):
            return None
        expected = np.interp(scan, self.standing, self.heights[self.standing])
        fits = abs(_log_height(stood) - expected) <= abs(self.heights[scan] - expected) + _AS_GOOD
        has_lodged = scan > self.standing[-1] and stood.estimated_up is None  # for all that the series shows
        return Correction("measured" if fits and not has_lodged else "tracked")

    def _likeness(self, scan: int, shoot: Shoot) -> float:
        likelihood, others = fitted()[habit_of(self.shoots)], sorted(self.standing, key=lambda each: abs(each - scan))
        pairs = ((self.shoots[each], shoot) if each < scan else (shoot, self.shoots[each]) for each in others[:2])
        return sum(likeness(*pair, likelihood) for pair in pairs)


def _log_height(measured: Measured) -> float:
    return float(np.log(next((m.value for m in measured.measurements if m.trait == "plant_height"), None) or np.nan))
