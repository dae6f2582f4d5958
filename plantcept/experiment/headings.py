"""What the headings of a user's table mean, as people write them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from plantcept.errors import PlantceptError
from plantcept.experiment.dates import needs_year, parse_date, spelt_dates

_BRACKETS = re.compile(r"[(\[].*?[)\]]")
_SINCE_SOWING = "das", "after days sowing", "days since sowing"

# For each meaning, its headings' words in alphabetical order. The earlier of two in one table counts.
_SPELLINGS = {
    "scan": ("file", "file scan", "scanfile", "path", "filepath", "file path", "scan", "cloud point", "cloud"),
    "plant": ("plant", "individual", "pot"),
    "date": (
        *("date scan", "date scanned", "scandate", "date scanning", "capture date", "acquisition date", "date imaging"),
        *(
            "date measurement",
            "date measured",
            "date",
            "scanned",
            "date time",
            "date scan time",
            "datetime",
            "timestamp",
            "day scan",
        ),
        *(
            *_SINCE_SOWING,
            "dap",
            "after days planting",
            "dag",
            "dat",
            "day measurement",
            "day",
            "days",
            "timepoint",
            "week",
        ),
    ),
    "sown": ("sown", "date sown", "date sowing", "sowing", "planted", "date planted", "date planting", "date seeding"),
    "split": ("split",),
}


def scan_columns(headings: Iterable[str]) -> dict[str, str]:
    """The heading that stands for each of scan, plant, date, sown and split, if there is one."""
    spelt: dict[str, list[str]] = {}
    for heading in headings:
        spelt.setdefault(plain_heading(heading), []).append(heading)
    columns = {}
    for meaning, spellings in _SPELLINGS.items():
        if found := next((spelt[each] for each in spellings if each in spelt), None):
            if len(found) > 1 and meaning != "scan":
                raise PlantceptError(f"{found[0]} and {found[1]} could both be the {meaning}; rename one")
            columns[meaning] = found[0]
    if "month" in spelt and plain_heading(columns.get("date", "")) == "day":
        raise PlantceptError("has the day and the month in two columns; give them as one, like 2024-05-31")
    return columns


def counts_from_sowing(heading: str) -> bool:
    return plain_heading(heading) in _SINCE_SOWING


def date_reader(heading: str, cells: Sequence[str]) -> Callable[[str], str]:
    """Reads the dates of a column. The order of day, month and year comes from its heading, or else from all cells."""
    pattern = re.search(r"(?<![a-z])(d+|m+|y+)[/._-]?(d+|m+)[/._-]?(d+|y+)(?![a-z])", heading)
    order = "".join(part[0] for part in pattern.groups()) if pattern else None
    days = {each.text: each for cell in set(cells) for each in spelt_dates(cell)}

    @cache
    def read(cell: str) -> str:
        is_week = plain_heading(heading) == "week" and cell.isdecimal()
        return parse_date(f"week {cell}" if is_week else cell, list(days.values()), order)

    if needs_year(date for each in days.values() if (date := each.readings.get("d"))):
        raise PlantceptError(f"the days between the dates in {heading} depend on the year; write them like 2024-05-31")
    return read


def plain_heading(heading: str) -> str:
    """Without remarks in brackets, or words such as "id" and "name", even where they are joined to another."""
    words = re.findall(r"[^\W_]+", _BRACKETS.sub(" ", heading))
    kept = (re.sub(r"(id|name|no|nr|num|number|code)$|^(of|the|on|3d|label|tag)$", "", word) for word in words)
    return " ".join(sorted(filter(None, kept)))
