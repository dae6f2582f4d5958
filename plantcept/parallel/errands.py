"""Runs a call in a process of this machine, so that no crash, leak or kill reaches another call."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from plantcept.ops.runtime.thread_pool import threads_allowed
from plantcept.parallel.process import Process

_idle: dict[str, list[Process]] = defaultdict(list)  # by command
_lock = threading.Lock()


@dataclass(frozen=True)
class Errand:
    """`work(item)`, both pickled, with the working folder and the variables of the command that wants it."""

    command: str
    folder: str
    variables: dict[str, str]
    work: bytes
    item: bytes
    threads: int | None  # by default, as this machine's OMP_NUM_THREADS says, or else one
    is_isolated: bool  # it gets a new process
    patience: float


def run(errand: Errand, is_wanted: Callable[[], bool]) -> bytes:
    process = _process_for(errand)
    try:
        process.ask(errand.work, errand.item)
        reply = process.reply(errand.patience, is_wanted)
    except BaseException:
        process.stop()
        raise
    if errand.is_isolated:
        process.stop()
    else:
        with _lock:
            _idle[errand.command].append(process)
    return reply


def dismiss(command: str) -> None:
    """End the processes that wait for more of a command's errands."""
    with _lock:
        processes = _idle.pop(command, [])
    for process in processes:
        process.kill()


def _process_for(errand: Errand) -> Process:
    with _lock:
        while _idle.get(errand.command):
            if not (process := _idle[errand.command].pop()).has_ended():
                return process
    return Process(errand.threads or threads_allowed() or 1, errand.folder, errand.variables)
