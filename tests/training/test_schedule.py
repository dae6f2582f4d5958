from types import SimpleNamespace

import numpy as np
import pytest

from plantcept.training import clock as clocks
from plantcept.training.clock import FIRST_GUESS, Clock
from plantcept.training.schedule import Schedule, decay_of

SPEEDS = {
    "steady": lambda share: 0.05,
    "slow": lambda share: 1.0,
    "slowing fourfold": lambda share: 0.05 if share < 0.6 else 0.2,
    "quickening fourfold": lambda share: 0.2 if share < 0.6 else 0.05,
}


@pytest.mark.parametrize("minutes", [0.5, 10])
@pytest.mark.parametrize("speed", SPEEDS)
def test_a_run_ends_on_time_and_its_pace_replays_every_rate(speed, minutes, monkeypatch):
    now, rng = [5.0], np.random.default_rng(0)
    monkeypatch.setattr(clocks.time, "monotonic", lambda: now[0])
    clock, schedule, rates = Clock(0.0, minutes), Schedule([[0, FIRST_GUESS]]), []
    while len(rates) < schedule.steps:
        rates.append(schedule.rate(len(rates)))
        now[0] += SPEEDS[speed](now[0] / 60 / minutes) * rng.uniform(0.7, 1.3) + 8 * (len(rates) == 1)
        clock.tick(schedule, len(rates))
    assert now[0] == pytest.approx(60 * minutes, rel=0.05)
    assert [Schedule(schedule.pace).rate(step) for step in range(len(rates))] == rates
    assert max(rates) > 0.8 and 0 < rates[-1] < 0.15


def test_step_and_cosine_schedules():
    def rates(schedule):
        decay = decay_of(SimpleNamespace(schedule=schedule, drop_every=0.25, drop_factor=0.5))
        return [Schedule([[0, 1000]], decay).rate(step) for step in (0, 249, 250, 499, 999)]

    assert rates("step") == pytest.approx([0.0167, 1, 0.5, 0.5, 0.125], abs=0.002)
    assert rates("cosine") == pytest.approx([0.0167, 0.854, 0.854, 0.5, 0], abs=0.002)


def test_epochs_become_steps_and_replay(quick, tmp_path):
    run = quick(steps=None, epochs=1, batch=3, inputs=["xyz"], head="none")
    assert (run.plan.steps, run.plan.minutes) == (3, None)  # for eight training scans
    assert quick(steps=2, plan=run.folder, out=tmp_path / "shorter").plan.epochs is None


def test_a_budget_that_is_spent_on_starting_up_ends_the_run_at_once(monkeypatch):
    monkeypatch.setattr(clocks.time, "monotonic", lambda: 100.0)
    clock, schedule, step = Clock(0.0, 1), Schedule([[0, FIRST_GUESS]]), 0
    while step < schedule.steps:
        step += 1
        clock.tick(schedule, step)
    assert step <= 3
