"""The inside of a worker process: it makes the calls that arrive on its input, and answers on its output."""

from __future__ import annotations

import os
import pickle
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from functools import lru_cache
from queue import Empty, SimpleQueue
from typing import BinaryIO

from plantcept import own_process
from plantcept.errors import PlantceptError

GRACE_SECONDS = 30  # for a checkpoint, once the process is asked to stop
_IDLE_SECONDS = 600  # on a cluster, nothing else would end the process of a command that was killed

_replies: BinaryIO | None = None
_work = lru_cache(1)(pickle.loads)  # the same object serves call after call, and so keeps its model loaded


def still_working() -> None:
    """Tell whoever waits for this process that it does not hang."""
    if _replies is not None:
        _reply(b"")


def serve() -> None:
    """An error ends the process once it is reported, since other processes may be waiting for this one."""
    global _replies
    own_process.claim()
    requests, _replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stderr.isatty = lambda: False  # type: ignore[method-assign]  # or each process would draw progress bars
    calls: SimpleQueue[tuple[bytes, bytes] | None] = SimpleQueue()
    with suppress(KeyboardInterrupt, Empty):
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that unfinished files are removed
        threading.Thread(target=_listen, args=(requests, calls), daemon=True).start()
        while (call := calls.get(timeout=_IDLE_SECONDS)) and _answer(*call):
            pass
    sys.stdout.flush()
    os._exit(1)  # torch takes half a second to unload


def _answer(work: bytes, item: bytes) -> bool:
    try:
        _reply(pickle.dumps((_work(work)(pickle.loads(item)), None)))
        return True
    except (PlantceptError, OSError) as error:
        _reply(pickle.dumps((None, error)))
    except Exception:  # as text, since not every error can be pickled
        _reply(pickle.dumps((None, RuntimeError(f"in a worker process:\n{traceback.format_exc()}"))))
    return False


def _reply(message: bytes) -> None:
    assert _replies is not None
    with suppress(OSError):  # nobody listens any more
        pickle.dump(message, _replies)
        _replies.flush()


def _listen(requests: BinaryIO, calls: SimpleQueue[tuple[bytes, bytes] | None]) -> None:
    """The input closes when the parent asks us to stop, and also when it is killed."""
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            calls.put(pickle.load(requests))
    signal.raise_signal(signal.SIGTERM)
    calls.put(None)
    time.sleep(GRACE_SECONDS)
    os._exit(1)
