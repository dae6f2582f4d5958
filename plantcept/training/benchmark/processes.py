"""Runs each row in a process of its own, so that no crash, leak, kill or hang reaches another."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

import torch

from plantcept.ops.runtime.devices import choose_device
from plantcept.parallel.process import LostError
from plantcept.parallel.workers import Workers
from plantcept.training.benchmark.rows import Row
from plantcept.training.benchmark.worker import note_error, work_with_log


def run_rows(rows: Sequence[Row], workers: Workers) -> Iterator[Row]:
    """Yield each row when it has a result or an error."""
    for row, lost in workers.each(work_with_log, rows, rows[0].conditions.threads) if rows else ():
        with suppress(OSError):
            os.scandir(row.folder).close()  # a network file system may else go on denying the new files
        if lost and row.result is None:
            note_error(row, str(lost))
        yield row


def hardware(device: str | None) -> tuple[str, int]:
    """The device and the threads that this process would train with."""
    return str(choose_device(device)), torch.get_num_threads()


def hardware_of(workers: Workers, device: str | None) -> tuple[str, int]:
    """As one of the workers finds it. It then holds for all, so that their rows can be compared."""
    ((_, found),) = workers.each(hardware, [device])
    if isinstance(found, LostError):
        raise LostError(f"the cluster could not start a row: {found}")
    return found
