"""Runs the rows that have no result yet, and writes the tables anew after each."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

import torch

from plantcept.console import counted, log
from plantcept.io import atomic_write, writing_outputs
from plantcept.io.outputs.tables import write_csv
from plantcept.ops.runtime.devices import choose_device
from plantcept.parallel.pool import Pool
from plantcept.parallel.process import LostError
from plantcept.training.benchmark.markdown import markdown
from plantcept.training.benchmark.options import BenchmarkOptions
from plantcept.training.benchmark.page import write_benchmark_report
from plantcept.training.benchmark.results import Comparison, run_title
from plantcept.training.benchmark.rows import Row
from plantcept.training.benchmark.worker import work_with_log

KIND = "benchmark"
OUTPUTS = TABLE, TEXT, PAGE = "benchmark.csv", "benchmark.md", "benchmark.html"


def choose_hardware(options: BenchmarkOptions, pool: Pool) -> tuple[str, int]:
    """The device and threads of every row. On a cluster, one worker answers for all, so that rows can be compared."""
    found = next(pool.each(_hardware, [options.device]))[1] if options.cluster else _hardware(options.device)
    if isinstance(found, LostError):
        raise LostError(f"the cluster could not start a row: {found}")
    return found[0], max(1, found[1] // (options.jobs or 1))


def complete(comparison: Comparison, options: BenchmarkOptions, pool: Pool) -> None:
    rows = [row for outcome in comparison.outcomes for row in outcome.rows]
    kept = [not options.overwrite and row.has_work_to_keep() for row in rows]  # any refusal comes before any change
    waiting = []
    for row, is_kept in zip(rows, kept, strict=True):
        row.prepare(is_kept)
        if row.result is None:
            waiting.append(row)
        else:
            comparison.add(row)
    for outcome in comparison.outcomes:
        log.info("\n".join([f"{outcome.dataset}:", *outcome.notes]))
    log.info(f"{counted(len(waiting), 'run')} to do, {len(comparison.records)} done already")
    _write(comparison, options)
    try:
        for done, row in enumerate(run_rows(waiting, pool), 1):
            record = comparison.add(row)
            title = f"{done}/{len(waiting)} {run_title(record)}"
            if record["error"]:
                log.warning(f"{title} failed: {record['error']}")
            else:
                log.info(f"{title} on {record['dataset']}: test mIoU {100 * record['test_miou']:.1f}")
            _write(comparison, options)
    except KeyboardInterrupt:
        raise KeyboardInterrupt("The same command goes on from here") from None


def run_rows(rows: Sequence[Row], pool: Pool) -> Iterator[Row]:
    """Yield each row when it has a result or an error."""
    for row, lost in pool.each(work_with_log, rows, rows[0].conditions.threads) if rows else ():
        with suppress(OSError):
            os.scandir(row.folder).close()  # a network file system may else go on denying the new files
        if lost and row.result is None:
            row.note_error(str(lost))
        yield row


def _hardware(device: str | None) -> tuple[str, int]:
    return str(choose_device(device)), torch.get_num_threads()


def _write(comparison: Comparison, options: BenchmarkOptions) -> None:
    records = comparison.records
    headings = list(dict.fromkeys(key for record in records for key in record))
    with writing_outputs(KIND, options.overwrite):
        write_csv(options.out / TABLE, headings, (tuple(map(record.get, headings)) for record in records))
        with atomic_write(options.out / TEXT) as file:
            file.write(markdown(comparison).encode(errors="backslashreplace"))
        write_benchmark_report(options.out / PAGE, comparison)
