"""The one rule for outputs: only a file that the same command wrote, and that is unchanged, may be replaced."""

from __future__ import annotations

import json
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from plantcept.console import listed, log
from plantcept.errors import PlantceptError
from plantcept.io.atomic import Moves, atomic_write, discard, holding, swap
from plantcept.io.outputs import unsealed
from plantcept.io.outputs.authorship import CHECKSUMS, entry, listed_in, proven_kind
from plantcept.io.seal import CORRECTED, KIND, find_seal

BACKUPS = ".replaced"  # hidden, so that no command takes its files for scans

_LOCK = threading.RLock()  # no thread may see a table without its checksum


def check_replaceable(paths: Iterable[Path], kind: str, overwrite: bool = False) -> list[Path]:
    """Stop if writing these outputs would lose something. Returns those that only look like earlier outputs."""
    own = kind, kind.removesuffix(CORRECTED)  # a correction may replace a prediction, but not the other way round
    with _LOCK:
        unproven = [] if overwrite else [path for path in paths if path.exists() and proven_kind(path) not in own]
        lost = [path for path in unproven if path.name in listed_in(path.parent) or not unsealed.could_be(path, own[1])]
    if lost:
        raise would_be_lost(lost)
    return unproven


def would_be_lost(paths: Sequence[Path]) -> PlantceptError:
    return PlantceptError(
        f"{listed(list(map(str, paths)))}: saved by another program or command, and would be replaced, so "
        "any corrections would be lost; choose another --out, or give --overwrite"
    )


@contextmanager
def writing_outputs(kind: str, overwrite: bool = False, earlier: Iterable[Path] = ()) -> Iterator[Moves]:
    """What this thread writes in the block is sealed as `kind`, and appears together at its end, or not at all.

    Those of `earlier` that are not written again are removed with it. The rule is checked again just before, since
    the command may have begun hours ago.
    """
    moves: Moves = {}
    token = KIND.set(kind)
    try:
        with holding(moves):
            yield moves
            with _LOCK:
                _commit(moves, [path for path in earlier if path not in moves], kind, overwrite)
    finally:
        KIND.reset(token)
        for partial in moves.values():
            discard(partial)


def _commit(moves: Moves, stale: list[Path], kind: str, overwrite: bool) -> None:
    backups = {path: _backup_of(path) for path in check_replaceable([*moves, *stale], kind, overwrite)}
    for path, partial in moves.items():
        if path.is_dir() and not partial.is_dir():
            raise PlantceptError(f"{path} is a folder, where a file would be written; choose another --out")
    stale = [path for path in stale if path.is_file()]
    _list_checksums(dict(moves), stale, kind)
    swap(moves, stale, backups)
    for folder in {path.parent for path in backups.values()}:
        log.info(f"outputs of version 0.1 may hold corrections, so those that were replaced are kept in {folder}")


def _list_checksums(moves: Moves, stale: list[Path], kind: str) -> None:
    entries = {}
    for path, partial in moves.items():
        if partial.is_file():
            with partial.open("rb") as file:
                if not find_seal(file):
                    entries[path] = entry(kind, file)
    for folder in {path.parent for path in entries}:
        kept = {name: each for name, each in listed_in(folder).items() if folder / name not in stale}
        own = {path.name: each for path, each in entries.items() if path.parent == folder}
        with atomic_write(folder / CHECKSUMS) as file:
            file.write(json.dumps(kept | own, indent=1, sort_keys=True).encode())


def _backup_of(path: Path) -> Path:
    names = (f"{path.stem}-{number}{path.suffix}" if number > 1 else path.name for number in count(1))
    return next(backup for name in names if not (backup := path.parent / BACKUPS / name).exists())
