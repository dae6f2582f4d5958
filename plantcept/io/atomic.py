"""Writes a file or a folder whole or not at all."""

from __future__ import annotations

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO

from plantcept.errors import PlantceptError

Moves = dict[Path, Path]  # for each name, the finished file or folder that is to take it

_HELD: ContextVar[Moves | None] = ContextVar("held", default=None)


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Yield a file that takes the name `path` only once all of it is on disk."""
    with _partial(path) as partial, partial.open("w+b") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yield a folder that takes the place of `path`, and of all that is in it, once it is complete."""
    with _partial(path.resolve()) as partial, holding(None):
        partial.mkdir()
        yield partial


@contextmanager
def holding(moves: Moves | None) -> Iterator[None]:
    """Leave the files that this thread writes under their partial names, and list them in `moves`, if given."""
    token = _HELD.set(moves)
    try:
        yield
    finally:
        _HELD.reset(token)


def swap(moves: Moves, removed: Iterable[Path] = (), backups: Mapping[Path, Path] = {}) -> None:
    """Make all of these changes or none. What was at a key of `backups` is moved to its value instead of deleted."""
    aside = {path: _beside(path, "old") for path in (*moves, *removed) if os.path.lexists(path)}
    steps = [(path, path, backups.get(path, old)) for path, old in aside.items()]
    steps += [(path, partial, path) for path, partial in moves.items()]
    done = []
    try:
        for path, source, target in steps:
            with _naming(path):
                target.parent.mkdir(exist_ok=True)
                source.replace(target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            target.replace(source)
        raise
    for old in aside.values():
        discard(old)


def discard(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    elif os.path.lexists(path):
        path.unlink(missing_ok=True)


def remove_partials(*paths: Path) -> None:
    """Remove what killed writers of these left behind, looking through each folder once."""
    own = set(paths)
    for folder in {path.parent for path in own}:
        for partial in folder.glob(".*.*.partial"):
            target, writer, _ = partial.name[1:].rsplit(".", 2)
            if folder / target in own and not writer.startswith(f"{os.getpid()}-"):  # another thread's is in use
                discard(partial)


@contextmanager
def _partial(path: Path) -> Iterator[Path]:
    partial, held = _beside(path, "partial"), _HELD.get()
    try:
        with _naming(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            yield partial
            if held is not None:
                held[path] = partial
            elif partial.is_dir():
                swap({path: partial})
            else:
                partial.replace(path)
    except BaseException:
        discard(partial)
        raise


class WriteError(PlantceptError, OSError):
    """The system refused to write a file, which the message names."""


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = error.__cause__ if isinstance(error, WriteError) else error  # a folder speaks for its files
        raise WriteError(f"{path}: {getattr(cause, 'strerror', None) or cause}") from cause


def _beside(path: Path, ending: str) -> Path:
    return path.with_name(f".{path.name}.{os.getpid()}-{secrets.token_hex(4)}.{ending}")
