"""How far along training is. It depends on the step alone, so that a timed run can be replayed."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from plantcept.models.plan import Plan

_WARM_UP = 0.03


def _linear(progress: float) -> float:
    return (1 - progress) / (1 - _WARM_UP)


def decay_of(plan: Plan) -> Callable[[float], float]:
    """From the progress of training to the share of the peak learning rate."""
    if plan.schedule == "step":
        return lambda progress: plan.drop_factor ** (progress // plan.drop_every)
    return _linear if plan.schedule == "linear" else lambda progress: (1 + math.cos(math.pi * progress)) / 2


class Schedule:
    """`pace` lists each step at which the total was estimated anew, with that estimate.

    From each estimate on, the progress that remains is spread evenly over the steps that remain.
    """

    def __init__(self, pace: Sequence[Sequence[int]], decay: Callable[[float], float] = _linear) -> None:
        self.pace, self._decay = [list(estimate) for estimate in pace], decay

    @property
    def steps(self) -> int:
        return self.pace[-1][1]

    def revise(self, step: int, steps_left: int) -> None:
        self.pace = [estimate for estimate in self.pace if estimate[0] < step] + [[step, step + steps_left]]

    def progress(self, step: float) -> float:
        remaining = 1.0
        ends = [start for start, _ in self.pace[1:]] + [self.steps]
        for (start, total), end in zip(self.pace, ends, strict=True):
            if start < step and start < total:
                remaining *= 1 - (min(step, end) - start) / (total - start)
        return 1 - remaining

    def is_in_first_half(self, step: int) -> bool:
        """`step` counts from 0."""
        return self.progress(step) < 0.5

    def rate(self, step: int) -> float:
        """The share of the peak learning rate: a short warm-up, then the decay."""
        progress = self.progress(step + 0.5)
        return min(progress / _WARM_UP, self._decay(progress))
