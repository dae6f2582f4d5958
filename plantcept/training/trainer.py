"""The training loop."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import replace

import torch
from torch import Tensor

from plantcept.errors import PlantceptError
from plantcept.metrics import Scores
from plantcept.models.network import Network, build_losses
from plantcept.ops.memory import reused_memory
from plantcept.point import IGNORE, Point
from plantcept.runs import CHECKPOINT, WEIGHTS, Run
from plantcept.training.clock import FIRST_GUESS, Clock
from plantcept.training.interrupts import deferred_interrupts
from plantcept.training.monitor import Monitor
from plantcept.training.optimizer import Optimizer
from plantcept.training.schedule import Schedule, decay_of

CHECKPOINT_SECONDS = 30.0
_BAD_STEPS_IN_A_ROW = 20
_VALIDATION_SHARE = 0.04  # of the time, at most


class Trainer:
    """Trains `network` by the run's plan. A batch depends on its step alone, so a resumed run is the same run."""

    def __init__(self, run: Run, network: Network, batch_at: Callable[[int], Point], device: torch.device) -> None:
        self.run, self.network, self.batch_at, self.device = run, network.to(device), batch_at, device
        self.criteria = build_losses(run.plan, run.classes, device)
        self.optimizer = Optimizer(network, run.plan.optimizer, run.plan.learning_rate, run.plan.weight_decay)
        self.schedule = Schedule(run.plan.pace or [[0, run.plan.steps or FIRST_GUESS]], decay_of(run.plan))
        self.step = 0
        self._bad_steps = 0

    def restore(self) -> float:
        """Take up the last checkpoint, and return the seconds that had been spent by then."""
        state = self.run.read_tensors(CHECKPOINT)
        self.network.load_state_dict(_under("network.", state))
        self.optimizer.load_state_dict(_under("optimizer.", state))
        self.schedule, self.step = Schedule(state["pace"].tolist(), decay_of(self.run.plan)), int(state["step"])
        return float(state["seconds"])

    def warm_up(self) -> None:
        """Compile a step's kernels, and change nothing."""
        point = self.batch_at(self.step).to(self.device)
        if (point.segment != IGNORE).any():
            torch.stack(list(deepcopy(self.network).train().losses(point, self.criteria).values())).sum().backward()

    def fit(self, clock: Clock, validate: Callable[[], Scores], monitor: Monitor) -> None:
        with deferred_interrupts() as interrupted, reused_memory():
            self._checkpoint(clock)
            saved, next_validation = clock.spent, clock.spent + 3
            self.network.train()
            while self.step < self.schedule.steps:
                rate = self.schedule.rate(self.step)
                losses = self._take_step(rate)
                self.step += 1
                is_halfway = self.schedule.is_in_first_half(self.step - 1) > self.schedule.is_in_first_half(self.step)
                if clock.spent >= next_validation or is_halfway:
                    began = clock.spent
                    self.network.eval()
                    monitor.validated(self.step, validate())
                    self.network.train()
                    clock.reserved["validation"] = clock.last_checks * (clock.spent - began)
                    next_validation = clock.spent + max((clock.spent - began) / _VALIDATION_SHARE, min(began / 6, 60))
                clock.tick(self.schedule, self.step)
                progress, left = (self.schedule.progress(self.step), clock.seconds_left(self.schedule, self.step))
                monitor.stepped(self.step, progress, left, rate * self.run.plan.learning_rate, losses)
                if interrupted.is_set() or clock.spent - saved >= CHECKPOINT_SECONDS:
                    self._checkpoint(clock)
                    saved = clock.spent
                if interrupted.is_set():
                    raise KeyboardInterrupt(f"`plantcept train --resume {self.run.folder}` goes on from here")
            self._checkpoint(clock)
        self.network.eval()
        self.run.plan = replace(self.run.plan, steps=self.step, pace=self.schedule.pace)

    def _take_step(self, rate: float) -> dict[str, float]:
        """One update, and its losses; none if the batch had no labels or gave something that is not finite."""
        point = self.batch_at(self.step).to(self.device)
        if (point.segment == IGNORE).all():
            return {}
        _seed_torch(self.run.plan.seed << 24 | self.step, self.device)
        # The forward pass already changes the normalisation statistics.
        statistics = [(buffer, buffer.clone()) for buffer in self.network.buffers()]
        self.network.zero_grad()
        losses = self.network.losses(point, self.criteria)
        total = torch.stack(list(losses.values())).sum()
        total.backward()
        if total.isfinite() and self.optimizer.step(rate):
            self._bad_steps = 0
            return {name: loss.item() for name, loss in losses.items()}
        for buffer, before in statistics:
            buffer.copy_(before)
        self._bad_steps += 1
        if self._bad_steps == _BAD_STEPS_IN_A_ROW:
            raise self._diverged(f"{_BAD_STEPS_IN_A_ROW} steps in a row were not finite")
        return {}

    def _checkpoint(self, clock: Clock) -> None:
        began, weights = clock.spent, self.network.state_dict()
        state = {f"network.{name}": tensor for name, tensor in weights.items()}
        state |= {f"optimizer.{name}": tensor for name, tensor in self.optimizer.state_dict().items()}
        if not all(tensor.isfinite().all() for tensor in state.values()):
            raise self._diverged("the weights are no longer finite")
        position = {"pace": self.schedule.pace, "step": self.step, "seconds": clock.spent}
        # One file holds all that resuming needs, so no kill can leave its parts out of step.
        self.run.write_tensors(CHECKPOINT, state | {name: torch.tensor(value) for name, value in position.items()})
        self.run.write_tensors(WEIGHTS, weights)
        clock.reserved["checkpoint"] = clock.spent - began

    def _diverged(self, cause: str) -> PlantceptError:
        return PlantceptError(
            f"training stopped at step {self.step}: {cause}. {self.run.folder} keeps the last good weights; "
            "try a lower --learning-rate"
        )


def _under(prefix: str, state: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): tensor for name, tensor in state.items() if name.startswith(prefix)}


def _seed_torch(seed: int, device: torch.device) -> None:
    """For backbones with dropout. `torch.manual_seed` would also visit every other kind of device."""
    torch.default_generator.manual_seed(seed)
    if device.type == "cuda":
        torch.cuda.manual_seed_all(seed)
