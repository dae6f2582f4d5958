"""Hands out calls to worker processes, so that each gives exactly one answer."""

from __future__ import annotations

import math
import os
import pickle
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

from plantcept.errors import PlantceptError
from plantcept.parallel.engines import Engine, ThisMachine
from plantcept.parallel.errands import Errand
from plantcept.parallel.process import HungError, LostError, opened

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Workers:
    """If `is_isolated`, each call gets a new process. One without progress for `patience` minutes is killed."""

    engine: Engine
    is_isolated: bool
    patience: float
    command: str = field(default_factory=lambda: uuid.uuid4().hex)

    def each(
        self, work: Callable[[Item], Result], items: Iterable[Item], threads: int | None = None
    ) -> Iterator[tuple[Item, Result | LostError]]:
        """Yield the items as they end. One whose process dies is tried again at the end, with the memory to itself."""
        again = []
        for item, result in self._attempts(work, items, threads):
            if isinstance(result, LostError) and not isinstance(result, HungError):
                again.append(item)
            else:
                yield item, result
        if again:
            self.engine.dismiss(self.command)
        for item in again:
            yield from self._attempts(work, [item], threads)

    def _attempts(self, work: Callable, items: Iterable[Any], threads: int | None) -> Iterator[tuple[Any, Any]]:
        variables = {name: value for name, value in os.environ.items() if name.startswith("PLANTCEPT_")}
        shared = self.command, str(Path.cwd()), variables, pickle.dumps(work)
        waiting = deque(items)
        running: dict[Future[bytes], Any] = {}
        while waiting or running:
            for _ in range(min(self.engine.room() - len(running), len(waiting))):
                errand = Errand(*shared, pickle.dumps(waiting[0]), threads, self.is_isolated, self.patience)
                running[self.engine.submit(errand)] = waiting.popleft()
            for future in wait(running, 1, FIRST_COMPLETED).done:
                try:
                    result = opened(self.engine.reply(future))
                except LostError as error:
                    result = error
                yield running.pop(future), result


def check_spread(jobs: int | None, cluster: str | None) -> None:
    if jobs is not None and (not isinstance(jobs, int) or jobs < 1):
        raise PlantceptError(f"--jobs must be a whole number from 1, not {jobs!r}")
    if cluster is None:
        return
    if jobs is not None:
        raise PlantceptError("give --jobs or --cluster, not both; a cluster's workers say how much runs at once")
    if not isinstance(cluster, str) or not cluster:
        raise PlantceptError(f"--cluster takes a Dask scheduler's address, such as tcp://node:8786, not {cluster!r}")
    if find_spec("distributed") is None:
        raise PlantceptError("--cluster needs Dask; install plantcept[cluster]")


@contextmanager
def open_workers(
    jobs: int, cluster: str | None, out: Path, *, is_isolated: bool = False, patience: float = math.inf
) -> Iterator[Workers]:
    """So many processes here, or else those of the cluster, whose workers must see `out`. Leaving stops them."""
    with ExitStack() as stack:
        if cluster is None:
            engine: Engine = ThisMachine(jobs)
        else:
            from plantcept.parallel.cluster import connected  # Dask is an extra

            engine = stack.enter_context(connected(cluster, out, patience))
        workers = Workers(engine, is_isolated, patience)
        stack.callback(engine.dismiss, workers.command)
        stack.callback(engine.stop)
        yield workers
