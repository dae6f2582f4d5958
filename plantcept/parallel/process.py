"""One worker process.

It is a loky pool of one, since the death of a process fails every call in its pool. Unlike `multiprocessing`, loky
does not run the user's script again.
"""

from __future__ import annotations

import math
import multiprocessing
import os
import pickle
import re
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import CancelledError, Future, wait
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any

from plantcept import own_process
from plantcept.errors import PlantceptError

GRACE_SECONDS = 30  # for a checkpoint, once a process is asked to stop
_IDLE_SECONDS = 600  # on a cluster, nothing else would end the process of a command that was killed
_POLL_SECONDS = 0.2
_THREAD_VARIABLES = "OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"

_parent: Any = None  # in a worker, its end of the pipe
_load_work = lru_cache(1)(pickle.loads)  # one object serves call after call, and so keeps its model loaded


class LostError(PlantceptError):
    """A process gave no answer."""


class HungError(LostError):
    """A process showed no progress for too long, and was killed."""


class Process:
    """Makes one call at a time. It stops as if by Ctrl-C when its pipe closes, as it does if the parent is killed."""

    def __init__(self, threads: int, folder: str = ".", variables: Mapping[str, str] = {}) -> None:
        from loky import ProcessPoolExecutor  # here and below, since most commands start no process

        env = dict(variables) | dict.fromkeys(_THREAD_VARIABLES, str(threads))
        env |= {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONSAFEPATH": "1"}
        env["LOKY_MAX_MEMORY_LEAK_SIZE"] = "1e18"  # loky would take a large scan for a leak, and restart the process
        multiprocessing.current_process().daemon = False  # a Dask worker is a daemon, which may start no process
        self._pipe, far_end = multiprocessing.Pipe()
        self._executor = ProcessPoolExecutor(
            1, timeout=_IDLE_SECONDS, initializer=_initialise, initargs=(far_end, folder), env=env
        )

    def submit(self, work: bytes, item: bytes) -> Future[bytes]:
        """Start `work(item)`. Both are pickled, like the result, so that a Dask worker need not import their code."""
        with _as_lost():
            self.future = self._executor.submit(_call, work, item)
        return self.future

    def result(self, patience: float = math.inf, is_wanted: Callable[[], bool] = lambda: True) -> bytes:
        """Wait for the result of the last call. `patience` is the minutes that may pass without a heartbeat."""
        heard = time.monotonic()
        while not wait([self.future], _POLL_SECONDS).done:
            while self._pipe.poll():
                self._pipe.recv_bytes()
                heard = time.monotonic()
            if not is_wanted():
                self.interrupt()
                wait([self.future], GRACE_SECONDS)
                raise CancelledError
            if time.monotonic() - heard > 60 * patience:
                raise HungError(f"it made no progress for {patience:g} minutes; see --patience")
        with _as_lost():
            return self.future.result()

    def interrupt(self, *_: object) -> None:
        self._pipe.close()

    def kill(self) -> None:
        self._executor.shutdown(kill_workers=True)
        self._pipe.close()


def heartbeat() -> None:
    """Tell the parent, if this is a worker, that it does not hang."""
    if _parent is not None:
        with suppress(OSError):  # the parent has gone
            _parent.send_bytes(b"")


def _initialise(parent: Any, folder: str) -> None:
    from tqdm import tqdm

    global _parent
    _parent = parent
    if sys.platform != "win32":
        os.setsid()  # or Ctrl-C and the parent's request would be two signals, and the second would lose a checkpoint
    os.chdir(folder)
    own_process.claim()
    os.dup2(2, 1)
    sys.stderr.isatty = lambda: False  # type: ignore[method-assign]  # or each process would draw progress bars
    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which Python reports as leaked if the worker is killed
    threading.Thread(target=_stop_when_closed, args=(parent,), daemon=True).start()


def _stop_when_closed(parent: Any) -> None:
    with suppress(EOFError, OSError):
        parent.recv_bytes()
    signal.raise_signal(signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    os._exit(1)


def _call(work: bytes, item: bytes) -> bytes:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that unfinished files are removed
    try:
        return pickle.dumps(_load_work(work)(pickle.loads(item)))
    except (KeyboardInterrupt, SystemExit):  # loky would raise these in the parent
        os._exit(1)
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        sys.stdout.flush()


@contextmanager
def _as_lost() -> Iterator[None]:
    from loky.process_executor import TerminatedWorkerError

    try:
        yield
    except TerminatedWorkerError as error:
        raise LostError(_cause(error)) from None


def _cause(error: Exception) -> str:
    """loky gives the exit code only in its message, as in {SIGKILL(-9)}."""
    if (found := re.search(r"\((-?\d+)\)}", str(error))) is None:
        return "its process ended unexpectedly"
    if (code := int(found[1])) >= 0:
        return f"its process ended with code {code}"
    if -code == signal.SIGKILL:
        return "its process was killed, as happens when memory runs out"
    return f"its process crashed: {signal.strsignal(-code)}"
