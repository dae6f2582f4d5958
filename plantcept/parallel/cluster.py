"""Runs calls on a Dask cluster. Each thread of a Dask worker looks after one process."""

from __future__ import annotations

import socket
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from pathlib import Path

from distributed import Client, KilledWorker, get_worker

from plantcept import registry
from plantcept.console import listed, log
from plantcept.errors import PlantceptError
from plantcept.parallel.pool import Job, Pool, kill_idle
from plantcept.parallel.process import LostError

_CONNECT_SECONDS = 10


class ClusterPool(Pool):
    """A pool of Dask workers. It gives up when the cluster has had none for `patience` minutes."""

    def __init__(self, client: Client, marker: Path, is_isolated: bool, patience: float) -> None:
        super().__init__(client.get_executor(pure=False), is_isolated, patience)
        self._client, self._marker, self._versions = client, marker, _versions()
        self._empty_since: float | None = None

    def close(self) -> None:
        with suppress(PlantceptError), self._in_touch():
            self._executor.shutdown(wait=False)
        self._kill_idle()

    def _submit(self, job: Job, item: bytes) -> Future[bytes]:
        with self._in_touch():
            return self._executor.submit(_run, job, item, self._marker, self._versions)

    def _result(self, future: Future[bytes]) -> bytes:
        if future.cancelled():
            raise _lost_cluster()
        if isinstance(future.exception(), KilledWorker):
            raise LostError("every worker that it was given to died")
        return future.result()

    def _check(self) -> None:
        with self._in_touch():
            has_workers = bool(self._client.nthreads())
        if has_workers:
            self._empty_since = None
        elif self._empty_since is None:
            self._empty_since = time.monotonic()
            log.warning("waiting for the cluster to get a worker")
        elif time.monotonic() - self._empty_since > 60 * self._patience:
            raise PlantceptError(f"the cluster has had no worker for {self._patience:g} minutes; see --patience")

    def _kill_idle(self) -> None:
        with suppress(PlantceptError), self._in_touch():
            self._client.run(kill_idle, self._name, on_error="ignore")

    @contextmanager
    def _in_touch(self) -> Iterator[None]:
        if self._client.status != "running":
            raise _lost_cluster()
        try:
            yield
        except (OSError, CancelledError) as error:
            raise _lost_cluster() from error


@contextmanager
def connected(address: str, out: Path, is_isolated: bool, patience: float) -> Iterator[Pool]:
    """Connect to a scheduler. A temporary file in `out` lets each worker check that it sees the same folder."""
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise PlantceptError(f"no Dask scheduler answers at {address}: {error}") from error
    with client:
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(prefix=".cluster-", dir=out) as marker:
            yield ClusterPool(client, Path(marker.name).absolute(), is_isolated, patience)


def _run(job: Job, item: bytes, marker: Path, versions: set[str]) -> bytes:
    where = f"the worker on {socket.gethostname()}"
    for folder, is_seen in ((marker.parent, marker.exists()), (job.folder, Path(job.folder).is_dir())):
        if not is_seen:
            raise PlantceptError(f"{where} does not see {folder}; a cluster needs a file system that all share")
    if differing := sorted(versions ^ _versions()):
        raise PlantceptError(f"only one of this machine and {where} has {listed(differing)}; install the same on both")
    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    return job.run(item, lambda: task.state != "cancelled")


def _versions() -> set[str]:
    """The versions of plantcept and of each package with traits. Other missing plugins raise errors of their own."""
    packages = {registry.package_of(entry): entry.dist for entry in registry.installed("traits")}
    return {f"{name} {package.version}" for name, package in packages.items() if package}


def _lost_cluster() -> PlantceptError:
    return PlantceptError("the cluster has stopped answering; the same command goes on from here")
