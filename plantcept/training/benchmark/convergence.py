"""Judges whether more training would have helped.

A learning rate that decays to zero flattens the end of any curve, so the end shows nothing. A run that has converged
was already near its last score halfway, when the rate was still high.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from plantcept.training.schedule import Schedule

_LARGEST_GAIN = 0.02
_FEWEST_STEPS = 100  # a network that has not begun to learn has a flat curve too

RULE = (
    f"A run has converged if it took at least {_FEWEST_STEPS} steps, and their second half raised the mIoU on a few "
    f"validation scans by no more than {100 * _LARGEST_GAIN:g} points over the best of the first half."
)


class Check(NamedTuple):
    step: int
    seconds: float
    miou: float


def late_gain(checks: Sequence[Check], schedule: Schedule) -> float:
    early = [each.miou for each in checks if schedule.is_in_first_half(each.step - 1)]
    return checks[-1].miou - max(early, default=0.0)


def has_converged(checks: Sequence[Check], schedule: Schedule) -> bool:
    return schedule.steps >= _FEWEST_STEPS and late_gain(checks, schedule) <= _LARGEST_GAIN
