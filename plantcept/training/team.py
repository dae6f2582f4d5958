"""The processes that train one network. The first leads: it alone reads, plans, keeps time, scores and writes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from torch import nn

from plantcept.models.runs import Run

_LONGEST_WAIT = timedelta(days=1)  # for a leader that reads or scores. One that has died is noticed at once


class DisbandedError(RuntimeError):
    """Another process of the team has ended."""


class Team:
    """A single process. Every process of a team must make the same calls in the same order."""

    resume_options = ""

    def __init__(self, device: torch.device, rank: int = 0, size: int = 1) -> None:
        self.device, self.rank, self.size = device, rank, size

    def meet(self) -> None:
        """Wait for the others."""

    def told(self, value: Any = None) -> Any:
        """The leader's value."""
        return value

    def any(self, flag: bool) -> bool:
        """Whether it is true in any process."""
        return flag

    def in_step(self, module: nn.Module) -> nn.Module:
        """The module with the leader's weights, whose gradients are the mean over all processes."""
        return module

    def finish(self, run: Run) -> None:
        """Give the finished run to those who wait for it."""

    def close(self) -> None:
        pass


class Ranks(Team):
    """They find each other through the file `meeting`, or else as torchrun has arranged."""

    def __init__(self, device: torch.device, rank: int, size: int, meeting: Path | None = None) -> None:
        super().__init__(device, rank, size)
        self._meeting = meeting
        self._talk: Any = None
        self._gradients: Any = None

    def meet(self) -> None:
        if self._talk is not None:
            return
        is_cuda = self.device.type == "cuda"
        if is_cuda:
            torch.cuda.set_device(self.device.index or 0)
        with _together():
            if self._meeting or not dist.is_initialized():
                store = dist.FileStore(str(self._meeting), self.size) if self._meeting else None
                dist.init_process_group("gloo", None, _LONGEST_WAIT, self.size, self.rank, store)
            self._talk = dist.new_group(backend="gloo", timeout=_LONGEST_WAIT)
            self._gradients = dist.new_group(backend="nccl" if is_cuda and dist.is_nccl_available() else "gloo")

    def told(self, value: Any = None) -> Any:
        box = [value]
        with _together():
            dist.broadcast_object_list(box, 0, self._talk)
        return box[0]

    def any(self, flag: bool) -> bool:
        count = torch.tensor([int(flag)])
        with _together():
            dist.all_reduce(count, group=self._talk)
        return bool(count)

    def in_step(self, module: nn.Module) -> nn.Module:
        # A head may leave some of its layers out, as for a batch without organs. torch warns if none is left out.
        module.unused = nn.Parameter(torch.zeros(1, device=self.device))
        return nn.parallel.DistributedDataParallel(module, process_group=self._gradients, find_unused_parameters=True)

    def finish(self, run: Run) -> None:
        self.meet()
        self.told(run)

    def close(self) -> None:
        """Under torchrun the default group stays, since a script may train again."""
        if self._gradients is not None:
            for group in [None] if self._meeting else [self._gradients, self._talk]:
                dist.destroy_process_group(group)
        self._talk = self._gradients = None


@contextmanager
def _together() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise DisbandedError(f"the training processes have lost touch: {error}") from error
