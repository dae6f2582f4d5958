"""Keeps a whole command within its minutes."""

from __future__ import annotations

import time
from collections import deque

from plantcept.training.schedule import Schedule

FIRST_GUESS = 1000  # steps; it only has to keep the first few at the foot of the warm-up
_SETTLING_STEPS = 3  # these compile kernels and fill caches, so they say nothing of the speed


class Clock:
    """Measures the speed of training, and revises a schedule so that it ends on time."""

    def __init__(self, started: float, minutes: float | None, spent_before: float = 0.0) -> None:
        self._origin = started - spent_before
        self.budget = None if minutes is None else 60 * minutes
        self.reserved: dict[str, float] = {}  # seconds for each thing that follows the last step
        self.last_checks = 1  # how many quick validations the end of the command costs
        self._marks: deque[tuple[int, float]] = deque(maxlen=8)
        self._ticks, self._next_mark = 0, 0.0

    @property
    def spent(self) -> float:
        return time.monotonic() - self._origin

    def seconds_left(self, schedule: Schedule, step: int) -> float:
        if self.budget is not None:
            return max(self.budget - self.spent, 0)
        return (schedule.steps - step) * self._seconds_per_step()

    def tick(self, schedule: Schedule, step: int) -> None:
        """Call with the number of steps done, after each."""
        self._ticks += 1
        now = self.spent
        if self._ticks < _SETTLING_STEPS and step < schedule.steps:
            return
        if now < self._next_mark and (step < schedule.steps or self.budget is None):
            return
        self._marks.append((step, now))
        left = 60 if self.budget is None else self.budget - sum(self.reserved.values()) - now
        # Look often at first, when little is known, and at the end, when an error can no longer be made up.
        self._next_mark = now + min(left / 6, 2 * (now - self._marks[0][1]) + 0.2, 15)
        if self.budget is not None and (left <= 0 or len(self._marks) > 1):
            schedule.revise(step, round(left / self._seconds_per_step()) if left > 0 else 0)

    def _seconds_per_step(self) -> float:
        if len(self._marks) < 2:
            return 0.0
        (first_step, first_time), (last_step, last_time) = self._marks[0], self._marks[-1]
        return max(last_time - first_time, 1e-6) / (last_step - first_step)
