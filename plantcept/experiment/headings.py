"""What the headings of a user's table mean, as people write them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence

from plantcept.errors import PlantceptError
from plantcept.experiment.dates import is_day_first, needs_year, parse_date

_BRACKETS = re.compile(r"[(\[].*?[)\]]")
_SINCE_SOWING = "das", "after days sowing", "days since sowing"

# For each meaning, its headings' words in alphabetical order. The earlier of two in one table counts.
_SPELLINGS = {
    "scan": ("file", "file scan", "scanfile", "path", "filepath", "file path", "scan", "cloud point", "cloud"),
    "plant": ("plant", "individual", "pot"),
    "date": (
        *("date scan", "date scanned", "scandate", "date scanning", "capture date", "acquisition date", "date imaging"),
        *("date measurement", "date measured", "date", "scanned", "date time", "datetime", "timestamp", "day scan"),
        *(*_SINCE_SOWING, "dap", "after days planting", "dag", "dat", "day measurement", "day", "days", "week"),
    ),
    "sown": ("sown", "date sown", "date sowing", "sowing", "planted", "date planted", "date planting", "date seeding"),
    "split": ("split",),
}


def scan_columns(headings: Iterable[str]) -> dict[str, str]:
    """The heading that stands for each of scan, plant, date, sown and split, if there is one."""
    spelt: dict[str, list[str]] = {}
    for heading in headings:
        spelt.setdefault(_words(heading), []).append(heading)
    columns = {}
    for meaning, spellings in _SPELLINGS.items():
        if found := next((spelt[each] for each in spellings if each in spelt), None):
            if len(found) > 1 and meaning != "scan":
                raise PlantceptError(f"{found[0]} and {found[1]} could both be the {meaning}; rename one")
            columns[meaning] = found[0]
    return columns


def counts_from_sowing(heading: str) -> bool:
    return _words(heading) in _SINCE_SOWING


def date_reader(heading: str, cells: Sequence[str]) -> Callable[[str], str]:
    """Reads the dates of a column. The order of day and month comes from its other cells, or from its heading."""
    day_first = is_day_first(cells)
    if day_first is None and (order := re.search(r"(dd?[/._-]?mm?|mm?[/._-]?dd?)[/._-]?yy", heading)):
        day_first = order[0].startswith("d")

    def read(cell: str) -> str:
        return parse_date(f"week {cell}" if _words(heading) == "week" and cell.isdecimal() else cell, day_first)

    if needs_year(parse_date(cell) for cell in cells if re.fullmatch(r"\d\d?-[A-Z][a-z]{2}", cell)):
        raise PlantceptError(f"the days between the dates in {heading} depend on the year; write them like 2024-05-31")
    return read


def _words(heading: str) -> str:
    """Without remarks in brackets, or words such as "id" and "name", even where they are joined to another."""
    words = re.findall(r"[^\W_]+", _BRACKETS.sub(" ", heading))
    kept = (re.sub(r"(id|name|no|nr|num|number|code)$|^(of|the|on|3d|label|tag)$", "", word) for word in words)
    return " ".join(sorted(filter(None, kept)))
