"""Takes many scans through a task: in this process, in several if that is quicker, or on a cluster."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Generic

from plantcept.console import counted, log, progress
from plantcept.parallel.capacity import affordable_jobs, cores
from plantcept.parallel.pool import Pool
from plantcept.parallel.process import LostError
from plantcept.parallel.workers import open_workers
from plantcept.result_cache.cache import CachedTask, Outcome, Request, Result, Task

_SECONDS_PER_JOB = 15.0  # of work, for a process that takes about four to start
_TIMED_SCANS = 3  # their median leaves out the first, which loads the model and the kernels


class ScanRunner(ExitStack, Generic[Result]):
    """Without `jobs` or a `cluster`, it starts processes when the scans so far show that enough work is left."""

    def __init__(self, task: Task[Result], out: Path, jobs: int | None, cluster: str | None) -> None:
        super().__init__()
        self._work, self._jobs, self._cluster = CachedTask(task, out), jobs, cluster
        self._workers: Pool | None = None
        self._threads: int | None = None
        self._said: set[str] = set()
        self._begun: set[str] = set()  # the names of scans, which one command may ask for again

    def __call__(self, requests: Sequence[Request], doing: str) -> list[Outcome[Result]]:
        """The outcome of each, in their order."""
        outcomes, ended = {}, self._ended(deque(requests))
        try:
            for _, (request, outcome) in zip(progress(requests, doing), ended, strict=True):
                light = outcome.result and self._work.task.lightened(outcome.result, len(requests))
                outcomes[request] = replace(outcome, result=light)
                for level, message in outcome.said:
                    if message not in self._said:  # each process warns of the same model
                        self._said.add(message)
                        log.log(level, message)
        except KeyboardInterrupt:
            raise KeyboardInterrupt("The same command goes on from here") from None
        kept = sum(each.was_kept and scan.name not in self._begun for (scan, _), each in outcomes.items())
        self._begun.update(scan.name for scan, _ in requests)
        if kept:
            log.info(f"{counted(kept, 'scan')} skipped, as nothing has changed since an earlier command")
        return [outcomes[request] for request in requests]

    def _ended(self, waiting: deque[Request]) -> Iterator[tuple[Request, Outcome[Result]]]:
        seconds: deque[float] = deque(maxlen=2 * _TIMED_SCANS + 1)
        most = None
        while waiting and self._workers is None:
            jobs = min(self._jobs or 1, len(waiting))
            if self._jobs is None and len(seconds) >= _TIMED_SCANS:
                jobs = min(int(median(seconds) * len(waiting) / _SECONDS_PER_JOB), len(waiting))
                if jobs > 1 and most is None:
                    most = affordable_jobs(scan.path for scan, _ in waiting if scan.path)
                jobs = min(jobs, most or 1)
            if jobs > 1 or self._cluster:
                self._start(jobs)
            else:
                request, began = waiting.popleft(), time.monotonic()
                yield request, self._work(request)
                seconds.append(time.monotonic() - began)
        for request, ended in self._workers.each(self._work, waiting, self._threads) if self._workers else ():
            yield request, Outcome(None, [f"{request[0].name}: {ended}"]) if isinstance(ended, LostError) else ended

    def _start(self, jobs: int) -> None:
        self._workers = self.enter_context(open_workers(jobs, self._cluster, self._work.out))
        if self._cluster is None:
            self._threads = max(1, cores() // jobs)
            log.info(f"working in {jobs} processes")
