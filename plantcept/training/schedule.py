"""How far along training is. It depends on the step alone, so that a timed run can be replayed."""

from __future__ import annotations

from collections.abc import Sequence

_WARM_UP = 0.03


class Schedule:
    """`pace` lists each step at which the total was estimated anew, with that estimate.

    From each estimate on, the progress that remains is spread evenly over the steps that remain.
    """

    def __init__(self, pace: Sequence[Sequence[int]]) -> None:
        self.pace = [list(estimate) for estimate in pace]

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

    def rate(self, step: int) -> float:
        """The share of the peak learning rate: a short warm-up, then a straight line to zero."""
        progress = self.progress(step + 0.5)
        return min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP))
