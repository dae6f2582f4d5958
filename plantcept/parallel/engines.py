"""Where errands run."""

from __future__ import annotations

import threading
from abc import ABC, abstractmethod
from concurrent.futures import Future, ThreadPoolExecutor

from plantcept.parallel import errands
from plantcept.parallel.errands import Errand


class Engine(ABC):
    @abstractmethod
    def room(self) -> int:
        """How many errands to hand over at a time. It is asked at least every few seconds."""

    @abstractmethod
    def submit(self, errand: Errand) -> Future[bytes]: ...

    def reply(self, future: Future[bytes]) -> bytes:
        return future.result()

    @abstractmethod
    def dismiss(self, command: str) -> None:
        """End the idle processes, which frees their memory."""

    @abstractmethod
    def stop(self) -> None:
        """Stop the errands that still run."""


class ThisMachine(Engine):
    def __init__(self, jobs: int) -> None:
        self._jobs, self._waiters, self._stopped = jobs, ThreadPoolExecutor(jobs), threading.Event()

    def room(self) -> int:
        return self._jobs

    def submit(self, errand: Errand) -> Future[bytes]:
        return self._waiters.submit(errands.run, errand, lambda: not self._stopped.is_set())

    def dismiss(self, command: str) -> None:
        errands.dismiss(command)

    def stop(self) -> None:
        self._stopped.set()
        self._waiters.shutdown(cancel_futures=True)
