"""The processes that train one network. Rank 0, the main process, alone reads, plans, keeps time, scores and writes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from torch import nn

_TIMEOUT = timedelta(days=1)  # for a main process that reads or scores. One that has died is noticed at once


class DisconnectedError(RuntimeError):
    """Another process of the group has ended."""


class ProcessGroup:
    """Every process must make the same calls in the same order. A group of one never uses `torch.distributed`.

    The processes find each other through the file `store`, or else as torchrun has arranged.
    """

    def __init__(self, device: torch.device, rank: int = 0, size: int = 1, store: Path | None = None) -> None:
        self.device, self.rank, self.size, self.store = device, rank, size, store
        self._control: Any = None  # on the CPU, so that a flag does not wait for the GPU
        self._gradients: Any = None

    def broadcast(self, value: Any = None) -> Any:
        """The main process's value. The first call connects the processes."""
        values = [value]
        if self.size > 1:
            with _as_disconnected():
                if self._control is None:
                    self._connect()
                dist.broadcast_object_list(values, 0, self._control)
        return values[0]

    def any(self, flag: bool) -> bool:
        """Whether it is true in any process."""
        count = torch.tensor([int(flag)])
        if self.size > 1:
            with _as_disconnected():
                dist.all_reduce(count, group=self._control)
        return bool(count)

    def wrap_ddp(self, module: nn.Module) -> nn.Module:
        """The module with the main process's weights, whose gradients are the mean over all processes."""
        if self.size == 1:
            return module
        # A head may leave some of its layers out, as for a batch without organs. torch warns if none is left out.
        module.unused = nn.Parameter(torch.zeros(1, device=self.device))
        return nn.parallel.DistributedDataParallel(module, process_group=self._gradients, find_unused_parameters=True)

    def close(self) -> None:
        """Under torchrun the default group stays, since a script may train again."""
        if self._gradients is not None:
            for group in [None] if self.store else [self._gradients, self._control]:
                dist.destroy_process_group(group)

    def _connect(self) -> None:
        is_cuda = self.device.type == "cuda"
        if is_cuda:
            torch.cuda.set_device(self.device.index or 0)
        if self.store or not dist.is_initialized():
            store = dist.FileStore(str(self.store), self.size) if self.store else None
            dist.init_process_group("gloo", None, _TIMEOUT, self.size, self.rank, store)
        self._control = dist.new_group(backend="gloo", timeout=_TIMEOUT)
        self._gradients = dist.new_group(backend="nccl" if is_cuda and dist.is_nccl_available() else "gloo")


@contextmanager
def _as_disconnected() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise DisconnectedError(f"the training processes have lost touch: {error}") from error
