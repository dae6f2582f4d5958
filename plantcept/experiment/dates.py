"""Dates as plantcept keeps them, and as people spell them.

A date is a string in one of three calendars: an ISO date (2024-05-31), a date without its year (31-May), or a day of
the experiment (D04).
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from plantcept.errors import PlantceptError

_MONTHS = "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
_YEAR = r"(?:19|20)\d\d"
_TIME = (
    r"(?P<time>(?:T| at )\d\d?(?:[:_.-]?\d\d){1,2}(?:\.\d+)?(?:Z| ?[AP]M)?"
    r"|[ _-]\d\d?(?:[:h]\d\d)(?:[:m]\d\ds?)?(?:\.\d+)?(?: ?[AP]M)?)?"
)
_CLOCK = r"(?P<time>(?:[01]\d|2[0-3])(?:[0-5]\d){1,2})"
_NO_ID = r"(?!(?:19\d|200)\d\D\d\d?\D\d\d?\D20\d\d)"  # as in 2001_05_13_2024
_LEAP_YEAR = 2000
_EARLIEST_YEAR = 2015  # that two digits are likely to stand for
SEASON = 300  # days. A wrong order of day and year spreads an experiment over years

# Each spelling has the orders in which its numbers may be read. One without a full year may also be no date at all.
_SPELLINGS = {
    rf"(?P<a>{_YEAR})(?P<b>\d\d)(?P<c>\d\d){_TIME}": "ymd",
    rf"(?P<a>{_YEAR})(?P<b>\d\d)(?P<c>\d\d){_CLOCK}": "ymd",
    rf"{_NO_ID}(?P<a>{_YEAR})(?P<mark>[_./-])(?P<b>\d\d?)(?P=mark)(?P<c>\d\d?){_TIME}": "ymd",
    rf"(?P<a>{_YEAR})[ _.-]?{_MONTH}[ _.-]?(?P<b>\d\d?){_TIME}": "yd",
    rf"(?P<a>\d\d?)[ _.-]?{_MONTH}[ _.-]?(?P<b>{_YEAR}){_TIME}": "dy",
    rf"{_MONTH}[ _.-]?(?P<a>\d\d?),?[ _.-](?P<b>{_YEAR}){_TIME}": "dy",
    rf"(?P<a>\d\d?)(?P<mark>[ _.-]?){_MONTH}(?P=mark)(?P<b>\d\d){_TIME}": "dy",
    rf"(?P<a>\d\d?)(?P<mark>[_./-])(?P<b>\d\d?)(?P=mark)(?P<c>{_YEAR}){_TIME}": "dmy mdy",
    rf"(?P<a>\d\d)(?P<b>\d\d)(?P<c>{_YEAR}){_TIME}": "dmy mdy",
    rf"(?P<a>\d\d?)/(?P<b>\d\d?)/(?P<c>\d\d){_TIME}": "dmy mdy",
    rf"(?P<a>\d\d?)\.(?P<b>\d\d?)\.(?P<c>\d\d){_TIME}": "dmy ymd mdy",
    rf"(?P<a>\d\d)(?P<mark>[_-])(?P<b>\d\d)(?P=mark)(?P<c>\d\d){_TIME}": "ymd dmy mdy",
    rf"(?P<a>\d\d)(?P<b>\d\d)(?P<c>\d\d){_TIME}": "ymd dmy mdy",
    rf"(?P<a>\d\d?)[ -]?{_MONTH}": "d",
    rf"{_MONTH}[ -]?(?P<a>\d\d?)": "d",
    r"(?P<a>\d\d)(?P<b>\d\d)": "md dm",
    r"(?P<word>d|days?|da[spgti]|dp[ig]|weeks?|wk)[ _-]?(?P<a>\d{1,3})": "day",
    r"(?P<a>\d{1,3})[ _-]?(?P<word>days?|da[spgti]|dp[ig]|weeks?|wk)": "day",
}
_PATTERNS = {re.compile(rf"(?<![^\W_]){each}(?![^\W_])", re.I): orders for each, orders in _SPELLINGS.items()}


@dataclass(frozen=True)
class Spelt:
    """A stretch of text that may be a date, with the date that each order of its numbers gives."""

    match: re.Match[str]
    readings: dict[str, str]  # such as {"dmy": "2024-02-01", "mdy": "2024-01-02"}

    @property
    def word(self) -> str:
        """What counts the days, such as "d", "das" or "week"; empty for a calendar date."""
        return self.match.groupdict().get("word", "").lower()

    @property
    def time(self) -> str:
        return self.match.groupdict().get("time") or ""

    @property
    def text(self) -> str:
        return self.match[0].removesuffix(self.time)

    @property
    def has_full_year(self) -> bool:
        return any(len(self.match.groupdict().get(part) or "") == 4 for part in "abc")

    @property
    def is_bare(self) -> bool:
        """Digits alone, such as 0305, may as well be a plant's number."""
        return self.text.isdecimal() and not self.has_full_year


def spelt_dates(text: str) -> list[Spelt]:
    """Every possible date in a text, from left to right. Where two overlap, the fuller spelling counts."""
    found: list[Spelt] = []
    for pattern, orders in _PATTERNS.items():
        free = text
        for each in found:
            start, end = each.match.span()
            free = free[:start] + "\0" * (end - start) + free[end:]
        position = 0
        while match := pattern.search(free, position):
            if readings := dict(_readings(match, orders)):
                found.append(Spelt(match, readings))
            position = match.end() if readings else match.start() + 1
    return sorted(found, key=lambda each: each.match.start())


def likely_readings(column: Sequence[Spelt]) -> list[tuple[str, ...]]:
    """The dates of some texts of one spelling, for each order of the numbers that suits them all, briefest first."""
    first = column[0]
    orders = [order for order in first.readings if all(order in each.readings for each in column)]
    readings = {order: tuple(each.readings[order] for each in column) for order in orders}
    if "." in first.text and "dmy" in orders:
        readings.pop("mdy", None)  # hardly anybody writes the month first with dots
    if not first.has_full_year:
        likely = {order: dates for order, dates in readings.items() if all(map(has_likely_year, dates))}
        brief = {order: dates for order, dates in likely.items() if span(dates) < SEASON}
        if "." in first.text and "dmy" in orders:
            readings = likely if brief and "dmy" not in brief else {"dmy": readings["dmy"]}
        else:
            readings = brief or likely or readings
    return sorted(set(readings.values()), key=lambda dates: (span(dates), dates))


def parse_date(text: str, column: Sequence[Spelt] = (), order: str | None = None) -> str:
    """A date from a cell or an option. A small bare number is a day.

    Where its numbers can be read in two ways, `order` settles it, such as "dmy", or else the other dates of its column.
    """
    text = " ".join(text.split())
    if re.fullmatch(r"-?\d{1,3}(\.0)?|[Dd]-\d{1,3}", text):
        return f"D{int(text.lstrip('Dd').removesuffix('.0')):02}"
    spelt = next((each for each in spelt_dates(text) if each.match[0] == text), None)
    if spelt is None or (spelt.is_bare and order is None):
        raise PlantceptError(f"{text[:40]!r} is not a date; write it like 2024-05-31, or like D12 for a day")
    if order in spelt.readings:
        return spelt.readings[order]
    alike = [spelt, *(each for each in column if each.match.re is spelt.match.re)]
    if len(dates := {reading[0] for reading in likely_readings(alike)}) != 1:
        raise PlantceptError(f"in {text}, day and month could be either way round; write it like 2024-05-31")
    return dates.pop()


def has_likely_year(text: str) -> bool:
    return is_day(text) or lacks_year(text) or _EARLIEST_YEAR <= int(text[:4]) <= date.today().year + 1


def span(dates: Sequence[str]) -> int:
    return max(map(day_number, dates)) - min(map(day_number, dates))


def is_day(text: str) -> bool:
    """Whether this is a day of the experiment, such as D04."""
    return text.startswith("D")


def lacks_year(text: str) -> bool:
    return text[-1].isalpha()


def without_year(text: str) -> str:
    return text if is_day(text) or lacks_year(text) else f"{text[8:]}-{_MONTHS[int(text[5:7]) - 1]}"


def day_number(text: str) -> int:
    """Puts dates in order. It is the day itself for one such as D04, and far larger for a calendar date."""
    if is_day(text):
        return int(text[1:])
    if lacks_year(text):
        return date(_LEAP_YEAR, _MONTHS.index(text[3:]) + 1, int(text[:2])).toordinal()
    return date.fromisoformat(text).toordinal()


def is_one_calendar(dates: Iterable[str]) -> bool:
    return len({(is_day(each), lacks_year(each)) for each in dates}) <= 1


def needs_year(dates: Iterable[str]) -> bool:
    """Whether the days between dates without a year depend on it: they may span a leap day or the New Year."""
    days = [day_number(each) for each in dates if lacks_year(each)]
    return bool(days) and (min(days) < day_number("29-Feb") < max(days) or max(days) - min(days) > 183)


def days_between(earlier: str, later: str) -> int:
    if not is_one_calendar((earlier, later)):
        raise PlantceptError(f"{earlier} and {later} cannot be compared: give both as dates, or both as days")
    return day_number(later) - day_number(earlier)


def _readings(match: re.Match[str], orders: str) -> Iterator[tuple[str, str]]:
    groups = match.groupdict()
    if orders == "day":
        yield orders, f"D{int(match['a']) * (7 if match['word'].lower().startswith('w') else 1):02}"
        return
    for order in orders.split():
        digits = dict(zip(order, (groups.get(part) or "" for part in "abc"), strict=False))
        if order == "ymd" and len(digits["y"]) < 4 and len(digits["y"] + digits["m"] + digits["d"]) < 6:
            continue  # whoever starts with a short year writes each number with two digits
        year = int(digits.get("y", _LEAP_YEAR)) + (2000 if len(digits.get("y", "")) == 2 else 0)
        month = int(digits["m"]) if "m" in digits else _MONTHS.index(groups["month"].title()) + 1
        try:
            text = date(year, month, int(digits["d"])).isoformat()
        except ValueError:
            continue  # digits that are no date, such as a barcode
        yield order, text if "y" in digits else without_year(text)
