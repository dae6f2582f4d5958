"""Reads dates, and finds plant and date in a scan's name."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from plantcept.errors import PlantceptError

_MONTHS = "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
_YEAR, _TIME = r"(?:19|20)\d\d", r"(?:[T ]\d\d[:_.-]?\d\d(?:[:_.-]?\d\d(?:\.\d+)?)?Z?|\d{4}|\d{6})?"


def _word(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![^\W_]){pattern}(?![^\W_])", re.IGNORECASE)


_CALENDAR = [
    _word(rf"(?P<year>{_YEAR})(?P<month>\d\d)(?P<day>\d\d){_TIME}"),
    _word(rf"(?P<year>{_YEAR})([_./-])(?P<month>\d\d?)\2(?P<day>\d\d?){_TIME}"),
    _word(rf"(?P<day>\d\d?)[ _.-]?{_MONTH}[ _.-]?(?P<year>{_YEAR}|\d\d)"),
    _word(rf"{_MONTH}[ _.-]?(?P<day>\d\d?),?[ _.-](?P<year>{_YEAR})"),
    _word(rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>{_YEAR}|\d\d)"),  # nobody writes the month first with dots
]
_EITHER_WAY = [
    _word(rf"(?P<one>\d\d?)([_/-])(?P<other>\d\d?)\2(?P<year>{_YEAR}){_TIME}"),
    _word(r"(?P<one>\d\d?)/(?P<other>\d\d?)/(?P<year>\d\d)"),
]
_DAYS = [
    _word(r"(?P<kind>d|day|das|dap|dag|dat|week)[ _-]?(?P<count>\d{1,3})"),
    _word(r"(?P<count>\d{1,3})[_-]?(?P<kind>days?|das|dap|dag|dat|weeks?)"),
]
_SERIAL = re.compile(r"^\d+[_ -](?=.*[^\W\d_])")
_PROCESSING = re.compile(
    r"(\.(txt|ply|pcd|xyz)\d*|[_ -](edited|labell?ed|annotated|segmented|filtered|clean(ed)?|no_rgb))+$", re.IGNORECASE
)


@dataclass(frozen=True)
class When:
    """A date as found in a name, with what stands around it."""

    before: str
    after: str
    date: str | None  # None: day and month could be either way round
    sown: str | None = None

    @property
    def plant(self) -> str:
        """What precedes the date, less a leading serial number; else what follows it. It may be empty."""
        return _SERIAL.sub("", self.before.rstrip("_ -.")) or _PROCESSING.sub("", self.after).lstrip("_ -.")


def find_date(name: str, day_first: bool | None = None) -> When | None:
    """A calendar date, or else the last day of an experiment, such as D04, day4, 12DAS or week2."""
    for pattern in (*_CALENDAR, *_EITHER_WAY):
        for match in pattern.finditer(name):
            if dates := _readings(match):
                chosen = dates[0] if len(dates) == 1 or day_first else None if day_first is None else dates[1]
                return When(name[: match.start()], name[match.end() :], chosen)
    for pattern in _DAYS:
        if matches := list(pattern.finditer(name)):
            match, kind = matches[-1], matches[-1]["kind"].lower()
            day = int(match["count"]) * (7 if kind.startswith("week") else 1)
            return When(name[: match.start()], name[match.end() :], f"D{day:02}", "D00" if kind == "das" else None)
    return None


def is_day_first(texts: Iterable[str]) -> bool | None:
    """Whether dates such as 01/02/2024 start with the day, if others among them settle it."""
    matches = [match for text in texts for pattern in _EITHER_WAY for match in pattern.finditer(text)]
    orders = {int(match["one"]) > 12 for match in matches if max(int(match["one"]), int(match["other"])) > 12}
    return orders.pop() if len(orders) == 1 else None


def parse_date(text: str, day_first: bool | None = None) -> str:
    """An ISO date, or a day such as D04, from any spelling. A small bare number is a day."""
    text = text.strip()
    if re.fullmatch(r"-?\d{1,3}(\.0)?|[Dd]-\d{1,3}", text):
        return f"D{int(text.lstrip('Dd').removesuffix('.0')):02}"
    when = find_date(text, day_first)
    if when is None or when.before or not re.fullmatch(r"( \d\d?:[\d:]+( ?[AP]M)?)?", when.after, re.IGNORECASE):
        raise PlantceptError(f"{text!r} is not a date; write it like 2024-05-31, or like D12 for a day")
    if when.date is None:
        raise PlantceptError(f"in {text}, day and month could be either way round; write it like 2024-05-31")
    return when.date


def days_between(earlier: str, later: str) -> int:
    """Both are as `parse_date` gives them."""
    if earlier.startswith("D") != later.startswith("D"):
        raise PlantceptError(f"{earlier} and {later} cannot be compared: give both as dates, or both as days")
    if earlier.startswith("D"):
        return int(later[1:]) - int(earlier[1:])
    return (date.fromisoformat(later) - date.fromisoformat(earlier)).days


def _readings(match: re.Match[str]) -> list[str]:
    """The real dates that a match can stand for, with the day first before the month first."""
    parts = match.groupdict()
    year = int(parts["year"]) + 2000 * (len(parts["year"]) == 2)
    orders = [(parts["day"], parts["month"])] if "day" in parts else [match.group("one", "other")]
    dates = []
    for day, month in orders if "day" in parts else [*orders, orders[0][::-1]]:
        try:
            number = int(month) if month.isdecimal() else _MONTHS.index(month.lower()) + 1
            dates.append(date(year, number, int(day)).isoformat())
        except ValueError:
            continue  # digits that are no date, such as a barcode
    return list(dict.fromkeys(dates))
