"""Does a task on a scan, unless an earlier command has left a result that still holds."""

from __future__ import annotations

import logging
import threading
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from plantcept.console import log
from plantcept.failures import Failures
from plantcept.interfaces import Scan
from plantcept.io.atomic import atomic_write
from plantcept.io.meshes.textures import companion, recording_companions
from plantcept.result_cache.digests import content_digest, digest_of
from plantcept.result_cache.packing import packed, unpacked

FOLDER = ".plantcept"  # in `out`. No command looks for scans in a hidden folder

Result = TypeVar("Result")
Request = tuple[Scan, Any]  # with a detail, such as the format to write. Each detail has a result of its own
Said = list[tuple[int, str]]  # what was logged, with its level


class Task(ABC, Generic[Result]):
    """What a command does with each scan. It is pickled to reach other processes."""

    types: ClassVar[Sequence[type]]  # the dataclasses and named tuples in a result

    @abstractmethod
    def __call__(self, scan: Scan, detail: Any) -> Result: ...

    @abstractmethod
    def options(self) -> object:
        """All that decides every result, as something whose `repr` shows it."""

    @abstractmethod
    def still_holds(self, scan: Scan, detail: Any, earlier: Result) -> bool:
        """Whether all else that this result rests on is unchanged."""

    def lightened(self, result: Result, scans: int) -> Result:
        """The part of a result that a command over so many scans needs."""
        return result

    def check_replaceable(self, scan: Scan, detail: Any, earlier: Result) -> None:
        """Raise a `PlantceptError` if doing the scan again would lose something."""


@dataclass(frozen=True)
class Outcome(Generic[Result]):
    result: Result | None
    failures: Sequence[str] = ()
    said: Said = field(default_factory=list)
    was_kept: bool = False


@dataclass(frozen=True)
class CachedTask(Generic[Result]):
    """A task whose results are kept under `out`. What fails is not kept, and so is tried again."""

    task: Task[Result]
    out: Path

    def __call__(self, request: Request) -> Outcome[Result]:
        failures = Failures(1)
        with _captured_logs() as said, failures.caught(request[0].name):
            return self._outcome(*request, said)
        return Outcome(None, failures.messages, said)

    def _outcome(self, scan: Scan, detail: Any, said: Said) -> Outcome[Result]:
        assert scan.path is not None
        entry = self.out / FOLDER / f"{digest_of(type(self.task).__name__, scan.name, detail)}.json.gz"
        key = digest_of(replace(scan, path=Path(scan.path.name)), content_digest(scan.path), self.task.options())
        if found := self._read(entry):
            earlier_key, earlier, warnings, companions = found
            is_unchanged = earlier_key == _with_companions(key, scan.path, companions)
            if is_unchanged and self.task.still_holds(scan, detail, earlier):
                return Outcome(earlier, (), warnings, was_kept=True)
            self.task.check_replaceable(scan, detail, earlier)
            entry.unlink(missing_ok=True)  # or a kill would leave it beside outputs that it does not describe
        with recording_companions() as companions:
            result = self.task(scan, detail)
        warnings = [each for each in said if each[0] >= logging.WARNING]
        with suppress(OSError), atomic_write(entry) as file:
            file.write(packed((_with_companions(key, scan.path, companions), result, warnings, *companions)))
        return Outcome(result, (), said)

    def _read(self, entry: Path) -> tuple[str, Result, Said, list[str]] | None:
        try:
            key, result, warnings, *companions = unpacked(entry.read_bytes(), self.task.types)
        except (OSError, EOFError, zlib.error, ValueError, TypeError, KeyError):  # missing, damaged or outdated
            return None
        return key, result, warnings, companions


def _with_companions(key: str, mesh: Path, names: Sequence[str]) -> str:
    """A key that also changes when one of the mesh's buffers, materials or textures changes, appears or goes."""
    files = [companion(mesh, name) for name in dict.fromkeys(names)]
    return digest_of(key, [file and content_digest(file) for file in files])


@contextmanager
def _captured_logs() -> Iterator[Said]:
    """Hold back what this thread logs, since only the command's own process prints."""
    said: Said = []
    thread = threading.get_ident()

    def passes(record: logging.LogRecord) -> bool:
        if record.thread == thread:
            said.append((record.levelno, record.getMessage()))
        return record.thread != thread

    log.addFilter(passes)
    try:
        yield said
    finally:
        log.removeFilter(passes)
