"""Runs each call in a worker process, so that a crash, kill or hang fails no other call."""

from __future__ import annotations

import os
import pickle
import threading
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TypeVar

from plantcept.ops.runtime.thread_pool import threads_allowed
from plantcept.parallel.process import HungError, LostError, Process

Item = TypeVar("Item")
Result = TypeVar("Result")

_CHECK_SECONDS = 2
_idle: dict[str, list[Process]] = defaultdict(list)  # by pool; a Dask worker serves many


@dataclass(frozen=True)
class Job:
    """A pickled function, with the working folder and the variables of the command that wants it called."""

    work: bytes
    pool: str
    folder: str
    variables: dict[str, str]
    threads: int | None  # by default, as this machine's OMP_NUM_THREADS says, or else one
    is_isolated: bool
    patience: float

    def run(self, item: bytes, is_wanted: Callable[[], bool]) -> bytes:
        """Call it in a process of this machine, and wait."""
        try:
            process = _idle[self.pool].pop()
        except IndexError:
            process = Process(self.threads or threads_allowed() or 1, self.folder, self.variables)
        try:
            process.submit(self.work, item)
            result = process.result(self.patience, is_wanted)
        except BaseException:
            process.kill()
            raise
        if self.is_isolated:
            process.kill()
        else:
            _idle[self.pool].append(process)
        return result


def kill_idle(pool: str) -> None:
    for process in _idle.pop(pool, []):
        process.kill()


class Pool:
    """Each thread of the `executor` looks after one process.

    If `is_isolated`, each call gets a new process. One without progress for `patience` minutes is killed.
    """

    def __init__(self, executor: Executor, is_isolated: bool, patience: float) -> None:
        self._executor, self._is_isolated, self._patience = executor, is_isolated, patience
        self._name, self._closed = uuid.uuid4().hex, threading.Event()

    def each(
        self, work: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None
    ) -> Iterator[tuple[Item, Result | LostError]]:
        """Yield the items as they end. One whose process dies is tried again at the end, with the memory to itself."""
        variables = {name: value for name, value in os.environ.items() if name.startswith("PLANTCEPT_")}
        job = Job(
            pickle.dumps(work), self._name, str(Path.cwd()), variables, threads, self._is_isolated, self._patience
        )
        again = []
        for item, result in self._attempts(job, items):
            if isinstance(result, LostError) and not isinstance(result, HungError):
                again.append(item)
            else:
                yield item, result
        for item in again:
            self._kill_idle()
            yield from self._attempts(job, [item])

    def close(self) -> None:
        """Stop the calls that still run."""
        self._closed.set()
        self._executor.shutdown(cancel_futures=True)
        self._kill_idle()

    def _attempts(self, job: Job, items: Iterable[Item]) -> Iterator[tuple]:
        running = {self._submit(job, pickle.dumps(item)): item for item in items}
        done: SimpleQueue[Future[bytes]] = SimpleQueue()
        for future in running:
            future.add_done_callback(done.put)
        while running:
            try:
                future = done.get(timeout=_CHECK_SECONDS)
                result = pickle.loads(self._result(future))
            except Empty:
                self._check()
                continue
            except LostError as error:
                result = error
            yield running.pop(future), result

    def _submit(self, job: Job, item: bytes) -> Future[bytes]:
        return self._executor.submit(job.run, item, lambda: not self._closed.is_set())

    def _result(self, future: Future[bytes]) -> bytes:
        return future.result()

    def _check(self) -> None:
        """Raise an error if there is no use in waiting."""

    def _kill_idle(self) -> None:
        kill_idle(self._name)
