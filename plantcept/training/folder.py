"""Chooses and guards the folder that a run writes to."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from plantcept.errors import PlantceptError
from plantcept.io.atomic import remove_partials
from plantcept.models import runs

_LOCK = ".lock"


def default_folder(resume: bool) -> Path:
    """The first of run, run-2, ... that is free or, to resume, the last that is taken."""
    folders = (Path("run" if number == 1 else f"run-{number}") for number in count(1))
    taken = None
    while (folder := next(folders)).exists():
        taken = folder
    return taken if resume and taken else folder


@contextmanager
def claimed(folder: Path, seconds: float = 0) -> Iterator[None]:
    """Lock the folder against other trainings, waiting up to `seconds`. A new folder that stays empty is removed."""
    if folder.exists() and not folder.is_dir():
        raise PlantceptError(f"{folder} is a file; --out names a folder")
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / _LOCK, timeout=seconds)
    try:
        lock.acquire()
    except Timeout:
        raise PlantceptError(f"another training is writing to {folder}") from None
    try:
        remove_partials(*(folder / name for name in runs.CONTENTS))
        yield
    finally:
        lock.release()
        with suppress(OSError):
            (folder / _LOCK).unlink(missing_ok=True)
            if is_new:
                folder.rmdir()


def refuse_if_used(folder: Path, can_resume: bool = True) -> None:
    if used := [name for name in runs.CONTENTS if (folder / name).exists()]:
        held = "a run" if runs.RECORD in used else used[0]
        resume = "--resume to go on with it, " if can_resume and runs.RECORD in used else ""
        raise PlantceptError(f"{folder} already holds {held}. Use {resume}--overwrite to replace it, or another --out")


def clear(folder: Path) -> None:
    """Remove what a run writes, and nothing else."""
    for name in runs.CONTENTS:
        if (folder / name).is_dir():
            shutil.rmtree(folder / name)
        (folder / name).unlink(missing_ok=True)
