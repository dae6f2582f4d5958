"""Runs errands on a Dask cluster. Each thread of a Dask worker looks after one process."""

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
from plantcept.parallel import errands
from plantcept.parallel.engines import Engine
from plantcept.parallel.errands import Errand
from plantcept.parallel.process import LostError

_CONNECT_SECONDS = 10
_COUNT_SECONDS = 2
_SPARE_ERRANDS = 16  # a cluster that adapts to its load grows only if some are waiting


class Cluster(Engine):
    """It may be without workers for `patience` minutes."""

    def __init__(self, client: Client, marker: Path, patience: float) -> None:
        self._client, self._marker, self._patience = client, marker, patience
        self._executor, self._versions = client.get_executor(pure=False), _versions()
        self._threads, self._counted, self._staffed = -1, -float("inf"), time.monotonic()

    def room(self) -> int:
        if (now := time.monotonic()) - self._counted > _COUNT_SECONDS:
            with self._in_touch():
                threads = sum(self._client.nthreads().values())
            if threads:
                self._staffed = now
            elif now - self._staffed > 60 * self._patience:
                raise PlantceptError(f"the cluster has had no worker for {self._patience:g} minutes; see --patience")
            elif self._threads:
                log.warning("waiting for the cluster to get a worker")
            self._threads, self._counted = threads, now
        return 2 * self._threads + _SPARE_ERRANDS

    def submit(self, errand: Errand) -> Future[bytes]:
        with self._in_touch():
            return self._executor.submit(_run, errand, self._marker, self._versions)

    def reply(self, future: Future[bytes]) -> bytes:
        if future.cancelled():
            raise _lost_cluster()
        if isinstance(future.exception(), KilledWorker):
            raise LostError("every worker that it was given to died")
        return future.result()

    def dismiss(self, command: str) -> None:
        with suppress(PlantceptError), self._in_touch():
            self._client.run(errands.dismiss, command, on_error="ignore")

    def stop(self) -> None:
        with suppress(PlantceptError), self._in_touch():
            self._executor.shutdown(wait=False)

    @contextmanager
    def _in_touch(self) -> Iterator[None]:
        if self._client.status != "running":
            raise _lost_cluster()
        try:
            yield
        except (OSError, CancelledError) as error:
            raise _lost_cluster() from error


@contextmanager
def connected(address: str, out: Path, patience: float) -> Iterator[Cluster]:
    """A file lies in `out` meanwhile, by which a worker knows that the folder is the same one."""
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise PlantceptError(f"no Dask scheduler answers at {address}: {error}") from error
    with client:
        out.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(prefix=".cluster-", dir=out) as marker:
            yield Cluster(client, Path(marker.name).absolute(), patience)


def _run(errand: Errand, marker: Path, versions: set[str]) -> bytes:
    where = f"the worker on {socket.gethostname()}"
    for folder, is_seen in ((marker.parent, marker.exists()), (errand.folder, Path(errand.folder).is_dir())):
        if not is_seen:
            raise PlantceptError(f"{where} does not see {folder}; a cluster needs a file system that all share")
    if differing := sorted(versions ^ _versions()):
        raise PlantceptError(f"only one of this machine and {where} has {listed(differing)}; install the same on both")
    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    return errands.run(errand, lambda: task.state != "cancelled")


def _versions() -> set[str]:
    """Of plantcept and all else that has traits. Any other plugin that is missing causes an error of its own."""
    packages = {registry.package_of(entry): entry.dist for entry in registry.installed("traits")}
    return {f"{name} {package.version}" for name, package in packages.items() if package}


def _lost_cluster() -> PlantceptError:
    return PlantceptError("the cluster has stopped answering; the same command goes on from here")
