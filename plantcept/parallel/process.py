"""A worker process, seen from outside.

`multiprocessing` would run the user's script again, and may not start a process from a Dask worker.
"""

from __future__ import annotations

import math
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import IO, Any

from plantcept.errors import PlantceptError
from plantcept.parallel.child import GRACE_SECONDS

_THREAD_VARIABLES = "OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"
_POLL_SECONDS = 0.2


class LostError(PlantceptError):
    """A process gave no answer."""


class HungError(LostError):
    """A process showed no progress for too long, and was killed."""


class Process:
    """Makes one call at a time, and ends with the process that started it."""

    def __init__(self, threads: int, folder: str | None = None, variables: Mapping[str, str] = {}) -> None:
        environment = os.environ | dict(variables) | dict.fromkeys(_THREAD_VARIABLES, str(threads))
        environment["PYTHONPATH"] = os.pathsep.join(sys.path)
        # In a session of its own, since Ctrl-C and our request to stop would be two signals, and lose a checkpoint.
        self._popen = subprocess.Popen(
            [sys.executable, "-P", "-c", "from plantcept.parallel.child import serve; serve()"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=folder, env=environment, start_new_session=True,
        )  # fmt: skip
        assert self._popen.stdin and self._popen.stdout
        self._requests = self._popen.stdin
        self._replies: SimpleQueue[bytes | None] = SimpleQueue()
        threading.Thread(target=self._listen, args=(self._popen.stdout,), daemon=True).start()

    def has_ended(self) -> bool:
        return self._popen.poll() is not None

    def ask(self, work: bytes, item: bytes) -> None:
        """Start `work(item)`. Both are pickled."""
        with suppress(OSError):  # `reply` says why it is gone
            pickle.dump((work, item), self._requests)
            self._requests.flush()

    def reply(self, patience: float = math.inf, is_wanted: Callable[[], bool] = lambda: True) -> bytes:
        """Wait for what `opened` reads. `patience` is the minutes that may pass without a sign of progress."""
        heard = time.monotonic()
        while is_wanted():
            try:
                message = self._replies.get(timeout=_POLL_SECONDS)
            except Empty:
                if time.monotonic() - heard > 60 * patience:
                    self.kill()
                    raise HungError(f"it made no progress for {patience:g} minutes; see --patience") from None
                continue
            if message is None:
                raise LostError(_cause(self._popen.wait()))
            if message:
                return message
            heard = time.monotonic()
        raise CancelledError

    def stop(self) -> None:
        """As by Ctrl-C, so that a training writes its checkpoint."""
        with suppress(OSError):
            self._requests.close()
        try:
            self._popen.wait(GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            self.kill()

    def kill(self) -> None:
        self._popen.kill()
        self._popen.wait()
        with suppress(OSError):
            self._requests.close()

    def _listen(self, replies: IO[bytes]) -> None:
        with replies, suppress(EOFError, pickle.UnpicklingError):
            while True:
                self._replies.put(pickle.load(replies))
        self._replies.put(None)


def opened(reply: bytes) -> Any:
    """Return what the call returned, or raise what it raised."""
    value, error = pickle.loads(reply)
    if error is not None:
        raise error
    return value


def _cause(code: int) -> str:
    if code >= 0:
        return f"its process ended with code {code}"
    if -code == signal.SIGKILL:
        return "its process was killed, as happens when memory runs out"
    return f"its process crashed: {signal.strsignal(-code)}"
