"""Forms the team for a training: this process alone, with more that it starts, or with those of torchrun."""

from __future__ import annotations

import os
import pickle
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import torch

from plantcept.errors import PlantceptError
from plantcept.models.runs import Run
from plantcept.ops.runtime.devices import choose_devices
from plantcept.ops.runtime.threads import share_threads
from plantcept.parallel.process import LostError, Process, opened
from plantcept.training.following import follow
from plantcept.training.team import DisbandedError, Ranks, Team

_LAST_WORDS_SECONDS = 1.0  # between a process's failure and its end


def is_follower() -> bool:
    """Whether torchrun started this process, and not as the first."""
    return _is_torchrun() and int(os.environ["RANK"]) > 0


def follow_torchrun(device: str | None) -> Run:
    try:
        with closing(_torchrun_team(device)) as team:
            return follow(team)
    except DisbandedError:
        raise SystemExit(1) from None  # the process that failed says why


@contextmanager
def leading(devices: int | None, device: str | None) -> Iterator[Team]:
    if _is_torchrun():
        team: Team = _torchrun_team(device)
        if devices not in (None, team.size):
            raise PlantceptError(f"torchrun has started {team.size} processes; leave out --devices {devices}")
    else:
        first, *others = choose_devices(device, 1 if devices is None else devices)
        team = _Hosted(first, others) if others else Team(first)
    with closing(team):
        try:
            yield team
        except RuntimeError as error:
            if isinstance(team, _Hosted):
                team.raise_for_ended()
            if isinstance(error, DisbandedError):
                raise PlantceptError(f"{error}\n--resume goes on from the last checkpoint") from error
            raise


class _Hosted(Ranks):
    """The leader of processes that it starts itself. They share its threads, and get ready while it reads."""

    def __init__(self, device: torch.device, others: list[torch.device]) -> None:
        self._stack, size = ExitStack(), 1 + len(others)
        super().__init__(device, 0, size, Path(self._stack.enter_context(TemporaryDirectory()), "meeting"))
        self.resume_options = f" --devices {size}"
        self._stack.enter_context(_on_loopback())
        self._stack.callback(_use_threads, torch.get_num_threads())
        _use_threads(max(1, torch.get_num_threads() // size))
        self._followers = [Process(torch.get_num_threads()) for _ in others]
        for rank, (process, own) in enumerate(zip(self._followers, others, strict=True), 1):
            team = pickle.dumps(Ranks(own, rank, size, self._meeting))
            process.ask(pickle.dumps(bool), team)  # its answer shows that the process has started
            process.ask(pickle.dumps(_assist), team)

    def meet(self) -> None:
        for process in self._followers:
            opened(process.reply())  # the meeting would wait in vain for one that cannot start
        super().meet()

    def finish(self, run: Run) -> None:
        pass

    def raise_for_ended(self) -> None:
        """A process that fails leaves the leader with nothing but a broken connection."""
        time.sleep(_LAST_WORDS_SECONDS)
        replies = []
        for rank, process in enumerate(self._followers, 1):
            try:
                replies += [process.reply()] if process.has_ended() else []
            except LostError as error:
                raise LostError(f"device {rank}: {error}; --resume goes on from the last checkpoint") from None
        for reply in replies:
            opened(reply)

    def close(self) -> None:
        with self._stack:
            for process in self._followers:
                process.kill()
            super().close()


def _assist(team: Team) -> None:
    with suppress(DisbandedError):
        follow(team)


def _is_torchrun() -> bool:
    return "TORCHELASTIC_RUN_ID" in os.environ and int(os.environ["WORLD_SIZE"]) > 1


def _torchrun_team(device: str | None) -> Ranks:
    here = choose_devices(device, int(os.environ["LOCAL_WORLD_SIZE"]))
    return Ranks(here[int(os.environ["LOCAL_RANK"])], int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"]))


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
