"""Runs each row in a process of its own, so that no crash, leak or kill reaches another."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import time
from collections import deque
from collections.abc import Generator, Sequence

from plantcept.comparison.rows import ERROR, LOG, Row
from plantcept.io.atomic import atomic_write

_THREAD_VARIABLES = "OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"
_POLL_SECONDS = 0.1


def run_rows(rows: Sequence[Row], jobs: int) -> Generator[Row, None, None]:
    """Yield each row when it has a result or an error. Closing the iterator stops the others at a checkpoint."""
    waiting = deque(rows)
    running: dict[subprocess.Popen, Row] = {}
    try:
        while waiting or running:
            while waiting and len(running) < jobs:
                row = waiting.popleft()
                running[_start(row)] = row
            time.sleep(_POLL_SECONDS)
            for process in [each for each in running if each.poll() is not None]:
                process.communicate()
                row = running.pop(process)
                if row.result is None and row.error is None:
                    note_error(row, _cause(process.returncode))
                yield row
    finally:
        for process in running:
            process.communicate()  # closes its input, which asks it to stop


def note_error(row: Row, message: str) -> None:
    with atomic_write(row.folder / ERROR) as file:
        file.write(" ".join(message.split()).encode(errors="backslashreplace"))


def _start(row: Row) -> subprocess.Popen:
    environment = os.environ | dict.fromkeys(_THREAD_VARIABLES, str(row.conditions.threads))
    environment["PYTHONPATH"] = os.pathsep.join(sys.path)
    with (row.folder / LOG).open("ab") as log:
        # In a session of its own, since Ctrl-C and our request to stop would be two signals, and lose the checkpoint.
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "plantcept.comparison.worker", str(row.folder)],
            stdin=subprocess.PIPE, stdout=log, stderr=log, env=environment, start_new_session=True,
        )  # fmt: skip


def _cause(code: int) -> str:
    if code >= 0:
        return f"its process ended with code {code}"
    if -code == signal.SIGKILL:
        return "its process was killed, as happens when memory runs out"
    return f"its process crashed: {signal.strsignal(-code)}"
