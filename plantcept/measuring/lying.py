"""Notices the scans of a series in which the plant lies on its side, and judges whether standing it up helps."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import median

import numpy as np

from plantcept.measuring.plant import Measured
from plantcept.traits.tracking.likelihood import fitted, habit_of
from plantcept.traits.tracking.shoot import Shoot
from plantcept.traits.tracking.tracks import likeness

_LYING = 40.0  # degrees. Seedlings that merely lean stay below it
_UNUSUAL = 20.0  # degrees more than the plant's other scans
_NEIGHBOURS = 2


def seem_to_lie(shoots: Sequence[Shoot]) -> list[int]:
    """Those whose own axis is far from up, unless the plant always looks so, as one seen from above may."""
    standing = [shoot.lean for shoot in shoots if shoot.lean < _LYING]
    if 2 * len(standing) < max(len(shoots), 1):
        return []
    return [scan for scan, shoot in enumerate(shoots) if shoot.lean >= max(_LYING, median(standing) + _UNUSUAL)]


def fits_better(stood: Shoot, scan: int, shoots: Sequence[Shoot]) -> bool:
    """Whether its organs pair better with those of the nearest standing scans once it is stood up."""
    others = sorted(_standing(shoots), key=lambda other: abs(other - scan))[:_NEIGHBOURS]
    likelihood = fitted()[habit_of(shoots)]

    def fit(shoot: Shoot) -> float:
        pairs = ((shoots[other], shoot) if other < scan else (shoot, shoots[other]) for other in others)
        return sum(likeness(*pair, likelihood) for pair in pairs)

    return fit(stood) > fit(shoots[scan])


def is_measured_better(stood: Measured, scan: int, series: Sequence[Measured]) -> bool:
    """Whether its height then fits the standing scans better. A plant that never stands again may have lodged."""
    standing = _standing([each.shoot for each in series if each.shoot])
    if standing[-1] < scan:
        return False
    expected = np.interp(scan, standing, [_log_height(series[each]) for each in standing])
    return bool(abs(_log_height(stood) - expected) <= abs(_log_height(series[scan]) - expected) + np.log(1.1))


def _standing(shoots: Sequence[Shoot]) -> list[int]:
    return sorted(set(range(len(shoots))) - set(seem_to_lie(shoots)))


def _log_height(measured: Measured) -> float:
    return float(np.log(next((m.value for m in measured.measurements if m.trait == "plant_height"), None) or np.nan))
