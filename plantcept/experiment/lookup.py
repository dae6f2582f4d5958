"""Finds which scans a row of a user's table is about."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import PurePosixPath

from plantcept.errors import PlantceptError
from plantcept.experiment.headings import scan_columns
from plantcept.experiment.names import loosely
from plantcept.interfaces import Scan

_OF_A_SCAN = "scan", "plant", "date"
_HEADINGS = {
    "leaf_rank": re.compile(r"(leaf_?)?rank|leaf(_?(no|nr|num|number|position|order))?"),
    "organ_id": re.compile(r"(organ|instance)_?id|instance"),
    "track_id": re.compile(r"track(_?id)?"),
    "organ": re.compile(r"organ"),
    "trait": re.compile(r"trait(_?name)?|variable|parameter"),
    "value": re.compile(r"value|measurement|measured|reading"),
    "unit": re.compile(r"units?"),
}


def known_columns(headings: Iterable[str]) -> dict[str, str]:
    """The heading that stands for each of scan, plant, date and so on. There must be a plant or a scan."""
    headings = list(headings)
    columns = {meaning: heading for meaning, heading in scan_columns(headings).items() if meaning in _OF_A_SCAN}
    for heading in headings:
        words = "_".join(re.findall(r"[^\W_]+", heading))
        for meaning, pattern in _HEADINGS.items():
            if pattern.fullmatch(words) and columns.setdefault(meaning, heading) != heading:
                raise PlantceptError(f"{columns[meaning]} and {heading} could both be the {meaning}; rename one")
    if "plant" not in columns and "scan" not in columns:
        raise PlantceptError(f"has no column called plant or scan; its headings are {', '.join(headings)[:200]}")
    return columns


class ScanLookup:
    """Looks scans up by name or by plant. An exact spelling wins; failing that, plant 7 is also P07 or 7.0."""

    def __init__(self, scans: Sequence[Scan]) -> None:
        self._plants = _indexes(scans, _exact, lambda scan: [scan.plant], lambda scan: [scan.plant.rpartition("/")[2]])
        self._plants += _indexes(scans, _loose, lambda scan: [scan.plant])
        self._scans = _indexes(scans, _exact, lambda scan: [scan.name], _file_names)

    def named(self, name: str) -> Scan:
        scans = _look_up(self._scans, name) or _look_up(self._scans, PurePosixPath(name.replace("\\", "/")).name)
        if len(scans) != 1:
            raise PlantceptError("several scans have this name" if scans else "no scan has this name")
        return scans[0]

    def of_plant(self, plant: str) -> list[Scan]:
        scans = _look_up(self._plants, plant)
        if len(plants := sorted({scan.plant for scan in scans})) != 1:
            raise PlantceptError(f"could be {' or '.join(plants)}" if plants else "no scan of this plant")
        return scans


_Index = tuple[Callable[[str], str], dict[str, list[Scan]]]


def _indexes(scans: Sequence[Scan], key: Callable[[str], str], *namings: Callable[[Scan], list[str]]) -> list[_Index]:
    indexes: list[_Index] = []
    for names in namings:
        index = defaultdict(list)
        for scan in scans:
            for name in set(map(key, names(scan))):
                index[name].append(scan)
        indexes.append((key, index))
    return indexes


def _look_up(indexes: Sequence[_Index], name: str) -> list[Scan]:
    return next((index[key(name)] for key, index in indexes if key(name) in index), [])


def _file_names(scan: Scan) -> list[str]:
    suffix = scan.path.suffix if scan.path else ""
    return [name + ending for name in (scan.name, scan.name.rpartition("/")[2]) for ending in ("", suffix)]


def _exact(name: str) -> str:
    return unicodedata.normalize("NFKC", name).replace("\\", "/")  # macOS spells accents apart in file names


def _loose(name: str) -> str:
    """Without case, separators, leading zeros, a spreadsheet's .0, or the word plant before a number."""
    return re.sub(r"^(plant|p) (?=\S+$)", "", loosely(name.removesuffix(".0"))) or name
