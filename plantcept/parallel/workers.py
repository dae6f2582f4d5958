"""Opens the pool that `--jobs` or `--cluster` asks for."""

from __future__ import annotations

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path

from plantcept.errors import PlantceptError
from plantcept.parallel.pool import Pool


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
) -> Iterator[Pool]:
    """A pool of `jobs` local processes, or of the cluster's workers, which must see `out`. They stop on exit."""
    if cluster is None:
        with closing(Pool(ThreadPoolExecutor(jobs), is_isolated, patience)) as pool:
            yield pool
    else:
        from plantcept.parallel.cluster import connected  # Dask is an extra

        with connected(cluster, out, is_isolated, patience) as pool, closing(pool):
            yield pool
