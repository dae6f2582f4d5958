"""Works out from their paths which scans show one plant, and tells the user."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from plantcept.console import counted, log
from plantcept.data.scan_table import SPLITS
from plantcept.data.series import days_between, find_date, is_day_first
from plantcept.interfaces import Scan

_MOST_SHOWN = 40


def grouped(names: Mapping[Path, str], places: Mapping[Path, Sequence[str]]) -> list[Scan]:
    """`places` holds each scan's folders below what the user named, and last its own name without a suffix."""
    day_first = is_day_first(part for parts in places.values() for part in parts)
    folders_with = Counter(parts[-1] for parts in set(map(tuple, places.values())))
    scans = [_scan(path, names[path], parts, day_first, folders_with[parts[-1]] > 1) for path, parts in places.items()]

    # One name on one day in two folders, as in maize/plant1_D04 and tomato/plant1_D04, is two plants.
    folders = {path: "/".join(_unsplit(parts[:-1])) for path, parts in places.items()}
    homes = defaultdict(set)
    for scan, folder in zip(scans, folders.values(), strict=True):
        homes[scan.plant, scan.date].add(folder)
    namesakes = {plant for (plant, date), seen_in in homes.items() if date and len(seen_in) > 1}
    return [
        replace(scan, plant=f"{folder}/{scan.plant}") if folder and scan.plant in namesakes else scan
        for scan, folder in zip(scans, folders.values(), strict=True)
    ]


def show_grouping(scans: Sequence[Scan], held_out: Container[str] = ()) -> None:
    """Print each plant with its number of scans and its dates."""
    dates = defaultdict(list)
    for scan in scans:
        dates[scan.plant].append(scan.date)
    if len(dates) == len(scans) and not any(scan.date for scan in scans):
        log.info("  each scan is a plant of its own")
        return
    for plant, own in list(dates.items())[:_MOST_SHOWN]:
        known = sorted(filter(None, own), key=lambda date: days_between("D0" if date[0] == "D" else "2000-01-01", date))
        span = ", " + " to ".join(dict.fromkeys((known[0], known[-1]))) if known else ""
        log.info(f"  {plant:<28} {counted(len(own), 'scan')}{span}{'  (validation)' * (plant in held_out)}")
    if len(dates) > _MOST_SHOWN:
        log.info(f"  and {len(dates) - _MOST_SHOWN} more")


def _scan(path: Path, name: str, parts: Sequence[str], day_first: bool | None, has_namesake: bool) -> Scan:
    split = next((SPLITS[part.lower()] for part in parts[:-1] if part.lower() in SPLITS), None)
    folder = path.absolute().parent.name
    if when := find_date(parts[-1], day_first):
        return Scan(name, when.plant or folder, when.date, split, path, when.sown)
    for depth, part in reversed(list(enumerate(parts[:-1]))):
        if when := find_date(part, day_first):
            plant = "/".join(filter(None, _unsplit([*parts[:depth], when.plant, *parts[depth + 1 :]])))
            return Scan(name, plant, when.date, split, path, when.sown)
    plant = "/".join(parts) if has_namesake else parts[-1]  # such as a/scan.ply and b/scan.ply
    if (when := find_date(folder, day_first)) and not when.plant:
        return Scan(name, plant, when.date, split, path, when.sown)
    return Scan(name, plant, None, split, path)


def _unsplit(parts: Sequence[str]) -> list[str]:
    return [part for part in parts if part.lower() not in SPLITS]
