"""The hidden folder in which a dataset is put together, so that it appears whole or not at all."""

from __future__ import annotations

import filecmp
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from plantcept.console import listed, log
from plantcept.errors import PlantceptError

_SPARE_BYTES = 100_000_000


class Staging:
    """Files go from `fetched` to `unpacking`, which is renamed `ready` when complete and then moved to the root."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.folder = root / ".plantcept-download"
        self.fetched, self.unpacking, self.ready = (self.folder / name for name in ("fetched", "unpacking", "ready"))

    @contextmanager
    def claimed(self) -> Iterator[None]:
        self.root.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.folder.with_name(f"{self.folder.name}.lock")).acquire(timeout=0)
        except Timeout:
            raise PlantceptError(f"another download into {self.root} is running") from None
        with lock:
            shutil.rmtree(self.unpacking, ignore_errors=True)  # left by a kill
            try:
                yield
            finally:
                shutil.rmtree(self.unpacking, ignore_errors=True)

    def publish(self) -> None:
        """Move what is ready into the root, and clear up."""
        if self.ready.exists() and (kept := merge(self.ready, self.root)):
            log.warning(f"kept your own files, which differ from the dataset's: {listed([str(each) for each in kept])}")
        shutil.rmtree(self.folder, ignore_errors=True)


def merge(source: Path, target: Path) -> list[Path]:
    """Move a folder's contents into another without replacing anything. Return the files there that differ."""
    target.mkdir(parents=True, exist_ok=True)
    kept = []
    for new in sorted(source.iterdir()):
        old = target / new.name
        if not old.exists() and not old.is_symlink():
            new.rename(old)
        elif new.is_dir() and old.is_dir():
            kept += merge(new, old)
        elif not (old.is_file() and filecmp.cmp(new, old, shallow=False)):
            kept.append(old)
    return kept


def check_space(folder: Path, size: int, purpose: str) -> None:
    if size + _SPARE_BYTES > (free := shutil.disk_usage(folder).free):
        raise PlantceptError(
            f"{purpose} needs {(size + _SPARE_BYTES) / 1e9:.1f} GB, but {free / 1e9:.1f} GB are free; "
            "make room, or choose another disk with --data DIR"
        )
