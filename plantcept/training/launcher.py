"""Trains in several processes: those of `--devices`, or those that torchrun has started."""

from __future__ import annotations

import os
import pickle
from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import torch

from plantcept.errors import PlantceptError
from plantcept.models.network import Network
from plantcept.models.runs import Run
from plantcept.ops.runtime.devices import choose_devices
from plantcept.ops.runtime.threads import share_threads
from plantcept.parallel.process import LostError, Process
from plantcept.training.process_group import DisconnectedError, ProcessGroup
from plantcept.training.trainer import Trainer

_FAILURE_SECONDS = 2.0  # to wait for the cause of a broken connection
_ADVICE = "--resume goes on from the last checkpoint"


def is_torchrun_worker() -> bool:
    """Whether torchrun started this process, and not as the main one."""
    return _is_torchrun() and int(os.environ["RANK"]) > 0


def work_for_torchrun(device: str | None) -> Run:
    with closing(_torchrun_group(device)) as group, suppress(DisconnectedError):
        return _work(group)
    raise SystemExit(1)  # the process that failed says why


@contextmanager
def main_process(devices: int | None, device: str | None) -> Iterator[ProcessGroup]:
    """The group that this process is rank 0 of."""
    if _is_torchrun():
        group = _torchrun_group(device)
        if devices not in (None, group.size):
            raise PlantceptError(f"torchrun has started {group.size} processes; leave out --devices {devices}")
    else:
        first, *others = choose_devices(device, 1 if devices is None else devices)
        group = _LocalGroup(first, others) if others else ProcessGroup(first)
    with closing(group):
        try:
            yield group
        except RuntimeError as error:
            if isinstance(group, _LocalGroup):
                group.raise_worker_error()
            if isinstance(error, DisconnectedError):
                raise PlantceptError(f"{error}\n{_ADVICE}") from error
            raise


def start_workers(trainer: Trainer) -> None:
    """Send the workers the run and its scans, so that they read no file. The weights come with the first step."""
    optimizer = {name: each.cpu() for name, each in trainer.optimizer.state_dict().items()}
    trainer.group.broadcast((trainer.run, trainer.step, optimizer, len(trainer.batches.scans)))
    for samples in trainer.batches.scans:  # one by one, so that they are never in memory twice
        trainer.group.broadcast(samples)


def end_workers(group: ProcessGroup, run: Run) -> None:
    """Under torchrun, `train` returns the finished run in every process."""
    if _is_torchrun():
        group.broadcast(run)


def _work(group: ProcessGroup) -> Run:
    """Take the steps that the main process takes, and return its finished run."""
    if isinstance(start := group.broadcast(), Run):
        return start
    run, step, optimizer, count = start
    share_threads()
    trainer = Trainer(run, Network(run.plan, run.classes), [group.broadcast() for _ in range(count)], group)
    trainer.step = step
    trainer.optimizer.load_state_dict(optimizer)
    trainer.fit_as_worker()
    return group.broadcast()


class _LocalGroup(ProcessGroup):
    """Starts the workers of `--devices`. They divide this process's threads, and import torch while it reads."""

    def __init__(self, device: torch.device, others: list[torch.device]) -> None:
        self._stack = ExitStack()
        super().__init__(device, 0, 1 + len(others), Path(self._stack.enter_context(TemporaryDirectory()), "store"))
        self._stack.enter_context(_on_loopback())
        self._stack.callback(_use_threads, torch.get_num_threads())
        _use_threads(max(1, torch.get_num_threads() // self.size))
        self._workers = [Process(torch.get_num_threads()) for _ in others]
        self._groups = [ProcessGroup(own, rank, self.size, self.store) for rank, own in enumerate(others, 1)]
        for worker in self._workers:
            worker.submit(pickle.dumps(bool), pickle.dumps(_work))  # which makes it import torch and this module

    def raise_worker_error(self) -> None:
        """A worker that fails leaves the main process with nothing but a broken connection."""
        wait([worker.future for worker in self._workers], _FAILURE_SECONDS)
        for rank, worker in enumerate(self._workers, 1):
            try:
                if worker.future.done():
                    worker.result()
            except DisconnectedError:
                continue
            except LostError as error:
                raise LostError(f"device {rank}: {error}; {_ADVICE}") from None

    def close(self) -> None:
        with self._stack:
            for worker in self._workers:
                worker.kill()
            super().close()

    def _connect(self) -> None:
        for worker, group in zip(self._workers, self._groups, strict=True):
            worker.result()  # the others would wait in vain for one that cannot start
            # One that has failed must end, since only that breaks its connections.
            worker.submit(pickle.dumps(_work), pickle.dumps(group)).add_done_callback(worker.interrupt)
        super()._connect()


def _is_torchrun() -> bool:
    return "TORCHELASTIC_RUN_ID" in os.environ and int(os.environ["WORLD_SIZE"]) > 1


def _torchrun_group(device: str | None) -> ProcessGroup:
    here = choose_devices(device, int(os.environ["LOCAL_WORLD_SIZE"]))
    return ProcessGroup(here[int(os.environ["LOCAL_RANK"])], int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"]))


def _use_threads(threads: int) -> None:
    torch.set_num_threads(threads)
    share_threads()


@contextmanager
def _on_loopback() -> Iterator[None]:
    """The processes of one machine need no port that another could reach."""
    names = [name for name, own in psutil.net_if_addrs().items() if any(each.address == "127.0.0.1" for each in own)]
    unset = [each for each in ("GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME") if names and each not in os.environ]
    os.environ.update(dict.fromkeys(unset, names[0]))
    try:
        yield
    finally:
        for each in unset:
            del os.environ[each]
