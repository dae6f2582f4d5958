"""The scans that the user named as files and folders, each under a name of its own."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from plantcept.cloud import Cloud
from plantcept.console import listed, log
from plantcept.data.grouping import grouped
from plantcept.data.listing import scan_paths
from plantcept.data.scan_table import with_tables
from plantcept.data.series import days_between, find_date, parse_date
from plantcept.errors import PlantceptError
from plantcept.interfaces import Scan
from plantcept.io import read
from plantcept.labels import parse_labels

Inputs = str | Path | Iterable[str | Path]


def as_list(inputs: Inputs | None) -> list[str | Path]:
    return [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs or ())


def list_inputs(
    inputs: Inputs, *, labels: str | None = None, out: str | Path | None = None, sown: str | None = None
) -> list[Scan]:
    """Every scan in these files and folders, with its plant and date. What lies in the folder `out` is left out.

    A scan's name is its path below the folder that was named, without the suffix. Names that would clash keep
    their folders or their suffix.
    """
    meaning = None if labels is None else parse_labels(labels)
    relative: dict[Path, Path] = {}
    folders: set[Path] = set()
    seen: set[Path] = set()
    for given in map(Path, as_list(inputs)):
        for path in scan_paths(given, meaning, None if out is None else Path(out)):
            if (place := _place(path)) not in seen:
                seen.add(place)
                relative[path] = Path(place.name) if path == given else path.relative_to(given)
                folders.update(path.parents[: len(relative[path].parts)])

    if clashing := _clashing(relative):
        shared = Path(os.path.commonpath([_place(path).parent for path in clashing]))
        relative |= {path: _place(path).relative_to(shared) for path in clashing}
    stems = {path: name if path.is_dir() else name.with_suffix("") for path, name in relative.items()}
    names = _told_apart(stems, relative.__getitem__)
    # Only contrived names are still equal here, such as a.txt.ply beside a.txt and a.xyz.
    numbers = {path: number for number, path in enumerate(names, 1)}
    names = _told_apart(names, lambda path: Path(f"{relative[path]}.{numbers[path]}"))

    scans = grouped({path: name.as_posix() for path, name in names.items()}, {p: s.parts for p, s in stems.items()})
    scans = with_tables(scans, sorted(folders))
    if unclear := [scan.name for scan in scans if scan.date is None and find_date(scan.name)]:
        log.warning(f"day and month could be either way round in {listed(unclear)}; give the dates in a scans.csv")
    return with_sowing(scans, sown)


def with_sowing(scans: Iterable[Scan], sown: str | None) -> list[Scan]:
    """The scans with the sowing date that the user gave, if any."""
    scans = list(scans) if sown is None else [replace(scan, sown=parse_date(sown)) for scan in scans]
    for scan in scans:
        age(scan)
    return scans


def age(scan: Scan) -> int | None:
    if scan.sown is None or scan.date is None:
        return None
    try:
        days = days_between(scan.sown, scan.date)
    except PlantceptError as error:
        raise PlantceptError(f"{scan.name}: its sowing date and its date, {error}") from None
    if days < 0:
        raise PlantceptError(f"{scan.name} was scanned on {scan.date}, before it was sown on {scan.sown}")
    return days


def read_input(scan: Scan, *, labels: str | None = None, unit: str | None = None, up: str | None = None) -> Cloud:
    assert scan.path is not None
    return identified(read(scan.path, labels=labels, unit=unit, up=up), scan)


def identified(cloud: Cloud, scan: Scan) -> Cloud:
    """The cloud with its scan's name, plant, date and age."""
    days = age(scan)
    return replace(cloud, name=scan.name, plant=scan.plant, date=scan.date, age=cloud.age if days is None else days)


def _place(path: Path) -> Path:
    """Only the folder is resolved: a link to a scan keeps the name that the user gave it."""
    return path.resolve() if path.name in ("", "..") else path.parent.resolve() / path.name


def _clashing(names: dict[Path, Path]) -> list[Path]:
    """Case is ignored, as the file systems of Windows and macOS ignore it."""
    counts = Counter(str(name).casefold() for name in names.values())
    return [path for path, name in names.items() if counts[str(name).casefold()] > 1]


def _told_apart(names: dict[Path, Path], longer: Callable[[Path], Path]) -> dict[Path, Path]:
    return names | {path: longer(path) for path in _clashing(names)}
