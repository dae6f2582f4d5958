"""Reads plant and date from a scan's name."""

from __future__ import annotations

import re
from datetime import date

_DAY = re.compile(r"(?:^|[_ -])d(?:ay)?[_-]?(\d{1,3})(?![^\W_])", re.IGNORECASE)
_DATE = re.compile(r"(?:^|[_ -])((?:19|20)\d\d)([_-]?)(\d\d)\2(\d\d)(?![^\W_])")
_SERIAL = re.compile(r"^\d+[_ -](?=.*[^\W\d_])")


def plant_and_date(name: str) -> tuple[str, str | None]:
    """The plant is what precedes the day or date, less a leading serial number; else what follows it.

    A name with neither is a plant of its own. The plant is empty if the name is only a day or date.
    """
    if match := _DATE.search(name):
        try:
            return _plant(name, match), date(int(match[1]), int(match[3]), int(match[4])).isoformat()
        except ValueError:
            pass  # eight digits that are no date, such as a barcode
    if matches := list(_DAY.finditer(name)):
        return _plant(name, matches[-1]), f"D{int(matches[-1][1]):02}"
    return name, None


def _plant(name: str, when: re.Match[str]) -> str:
    return _SERIAL.sub("", name[: when.start()]) or name[when.end() :].lstrip("_ -")
