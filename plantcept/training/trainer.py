"""The training loop."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import cached_property

import torch
from torch import Tensor, nn

from plantcept.cloud import Cloud
from plantcept.errors import PlantceptError
from plantcept.interfaces import Loss
from plantcept.metrics import Scores
from plantcept.models.network import Network, build_losses
from plantcept.models.runs import CHECKPOINT, WEIGHTS, Run
from plantcept.ops.runtime.memory import reused_memory
from plantcept.parallel.process import heartbeat
from plantcept.point import IGNORE, Point
from plantcept.training.batches import Batches
from plantcept.training.clock import FIRST_GUESS, Clock
from plantcept.training.interrupts import deferred_interrupts
from plantcept.training.monitor import Monitor
from plantcept.training.optimizer import Optimizer
from plantcept.training.process_group import ProcessGroup
from plantcept.training.schedule import Schedule, decay_of

CHECKPOINT_SECONDS = 30.0
_BAD_STEPS_IN_A_ROW = 20
_VALIDATION_SHARE = 0.04  # of the time, at most


class Trainer:
    """Trains `network` by the run's plan. A batch depends on its step alone, so a resumed run is the same run."""

    def __init__(self, run: Run, network: Network, scans: Sequence[Sequence[Cloud]], group: ProcessGroup) -> None:
        self.run, self.network, self.group, self.device = run, network.to(group.device), group, group.device
        self.batches = Batches(scans, run.plan, run.classes, network.min_points, group)
        self.criteria = build_losses(run.plan, run.classes, self.device)
        self.optimizer = Optimizer(network, run.plan.optimizer, run.plan.learning_rate, run.plan.weight_decay)
        self.schedule = Schedule(run.plan.pace or [[0, run.plan.steps or FIRST_GUESS]], decay_of(run.plan))
        self.step, self.seconds_before = 0, 0.0  # as at the checkpoint that was restored
        self._bad_steps = 0

    def restore(self) -> None:
        state = self.run.read_tensors(CHECKPOINT)
        self.network.load_state_dict(_under("network.", state))
        self.optimizer.load_state_dict(_under("optimizer.", state))
        self.schedule, self.step = Schedule(state["pace"].tolist(), decay_of(self.run.plan)), int(state["step"])
        self.seconds_before = float(state["seconds"])

    def clock(self, started: float) -> Clock:
        """The clock of a command that began at `started`, a value of `time.monotonic()`."""
        return Clock(started, None if self.run.plan.steps else self.run.plan.minutes, self.seconds_before)

    def warm_up(self) -> None:
        """Compile a step's kernels, and change nothing."""
        point = self.batches(self.step).to(self.device)
        if (point.segment != IGNORE).any():
            torch.stack(list(deepcopy(self.network).train().losses(point, self.criteria).values())).sum().backward()

    def fit(self, clock: Clock, validate: Callable[[], Scores], monitor: Monitor) -> None:
        with deferred_interrupts() as interrupted, reused_memory():
            self._checkpoint(clock)
            saved, next_validation = clock.spent, clock.spent + 3
            self.network.train()
            while self.step < self.schedule.steps:
                rate = self.group.broadcast(self.schedule.rate(self.step))
                losses = self._take_step(rate)
                self.step += 1
                heartbeat()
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
                is_stopped = self.group.any(interrupted.is_set())
                if is_stopped or clock.spent - saved >= CHECKPOINT_SECONDS:
                    self._checkpoint(clock)
                    saved = clock.spent
                if is_stopped:
                    devices = f" --devices {self.group.size}" if self.group.store else ""
                    raise KeyboardInterrupt(f"`plantcept train --resume {self.run.folder}{devices}` goes on from here")
            self._checkpoint(clock)
            self.group.broadcast(None)
        self.network.eval()
        self.run.plan = replace(self.run.plan, steps=self.step, pace=self.schedule.pace)

    def fit_as_worker(self) -> None:
        """The main process's `fit` sends the learning rate of each step, so only its clock counts."""
        with deferred_interrupts() as interrupted, reused_memory():
            self.network.train()
            while (rate := self.group.broadcast()) is not None:
                self._take_step(rate)
                self.step += 1
                self.group.any(interrupted.is_set())

    @cached_property
    def _losses(self) -> nn.Module:
        return self.group.wrap_ddp(_Losses(self.network, self.criteria))

    def _take_step(self, rate: float) -> dict[str, float]:
        """One update, and its losses; none if any process had no labels, or got something that is not finite."""
        point = self.batches(self.step).to(self.device)
        if self.group.any(bool((point.segment == IGNORE).all())):
            return {}
        _seed_torch(self.run.plan.seed << 24 | (self.step * self.group.size + self.group.rank), self.device)
        # The forward pass already changes the normalisation statistics.
        statistics = [(buffer, buffer.clone()) for buffer in self.network.buffers()]
        self.network.zero_grad()
        losses = self._losses(point)
        terms = torch.stack(list(losses.values()))
        terms.sum().backward()
        values = terms.tolist()  # one wait for the device
        if not self.group.any(not math.isfinite(sum(values))) and self.optimizer.step(rate):
            self._bad_steps = 0
            return dict(zip(losses, values, strict=True))
        for buffer, before in statistics:
            buffer.copy_(before)
        self._bad_steps += 1
        if self._bad_steps == _BAD_STEPS_IN_A_ROW and self.group.rank == 0:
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


class _Losses(nn.Module):
    """DistributedDataParallel sees only what goes through `forward`."""

    def __init__(self, network: Network, criteria: Mapping[str, Loss]) -> None:
        super().__init__()
        self.network, self._criteria = network, criteria

    def forward(self, point: Point) -> dict[str, Tensor]:
        return self.network.losses(point, self._criteria)


def _under(prefix: str, state: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): tensor for name, tensor in state.items() if name.startswith(prefix)}


def _seed_torch(seed: int, device: torch.device) -> None:
    """For backbones with dropout. `torch.manual_seed` would also visit every other kind of device."""
    torch.default_generator.manual_seed(seed)
    if device.type == "cuda":
        torch.cuda.manual_seed_all(seed)
