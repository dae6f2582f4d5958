"""Finds the date in each of a batch's paths. The other paths settle what one alone leaves open."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from datetime import date
from operator import sub

from plantcept.experiment.dates import Spelt, day_number, is_day, lacks_year, needs_year, spelt_dates, without_year

_EARLIEST_YEAR = 2015  # that two digits are taken for
_SEASON = 300  # days. A wrong order of day and year spreads an experiment over years
_POSITION = re.compile(r"(?<![^\W_])[A-CE-Z]\d{1,3}(?![^\W_])", re.IGNORECASE)
_CONTAINER = re.compile(r"(tray|plate|well|rack|pos|position|bench|slot)[ _-]?\w?\d*[ _/-]*$", re.IGNORECASE)

NamesPlants = Callable[[Collection[str]], bool]


@dataclass(frozen=True)
class Dated:
    """A path cut at its date. With a `doubt`, the date is only the best guess."""

    before: str
    after: str
    date: str
    sown: str | None = None
    has_time: bool = False
    doubt: str = ""
    is_surely_a_date: bool = True  # if not, it may be part of the plant's name


@dataclass(frozen=True)
class _Candidate:
    path: str
    start: int
    end: int
    spelt: Spelt
    date: str = ""
    doubt: str = ""
    is_surely_a_date: bool = True

    @property
    def rest(self) -> str:
        return self.path[: self.start] + self.path[self.end :]


def find_dates(paths: Sequence[str], names_plants: NamesPlants) -> list[Dated | None]:
    """`names_plants` says whether some names plainly stand for single plants, as plant1 and plant2 do."""
    positions = {_slot(path, *match.span()) for path in paths for match in _POSITION.finditer(path)}
    columns = defaultdict(list)  # the candidates with one spelling at one place of their paths
    for path in dict.fromkeys(paths):
        counts: dict[re.Pattern[str], int] = defaultdict(int)
        for each in _candidates(path, positions):
            counts[each.spelt.match.re] += 1
            columns[each.spelt.match.re, counts[each.spelt.match.re]].append(each)
    by_path = defaultdict(list)
    for column in columns.values():
        for each in (_read_days if column[0].spelt.word else _read_dates)(column, names_plants):
            by_path[each.path].append(each)
    alike = defaultdict(list)
    for own in by_path.values():
        own.sort(key=lambda each: each.start)
        alike[tuple(is_day(each.date) for each in own)].append(own)
    dated = {own[0].path: cut for rows in alike.values() for own, cut in zip(rows, _chosen(rows), strict=True)}
    return [dated.get(path) for path in paths]


def _candidates(path: str, positions: Collection[str]) -> list[_Candidate]:
    """D2 is no day where another path has a position such as C1. Bare digits yield to any other date."""
    # A date reaches over folders only if they are its year, month and day.
    spelt = spelt_dates(re.sub(r"(?<!\d{4})(?<!\d{4}/\d\d)/", "\0", path))
    spelt = [each for each in spelt if each.word != "d" or _slot(path, *each.match.span()) not in positions]
    return [_Candidate(path, *each.match.span(), each) for each in [e for e in spelt if not e.is_bare] or spelt]


def _slot(path: str, start: int, end: int) -> str:
    return re.sub(r"\d+", "0", f"{path[:start]}\0{path[end:]}")


def _read_days(column: list[_Candidate], names_plants: NamesPlants) -> list[_Candidate]:
    days, rests = [each.spelt.readings["day"] for each in column], {each.rest for each in column}
    is_short = all(re.fullmatch("[Dd][1-9][0-2]?", each.spelt.text) for each in column)
    is_in_tray = all(_CONTAINER.search(each.path[: each.start]) for each in column)
    is_anonymous = all(map(spelt_dates, rests)) or (len(rests) == 1 and not names_plants(rests))
    may_be_place = is_short and (is_in_tray or (is_anonymous and _counts_from_one(days)))
    doubt = f"{column[0].spelt.text} could be a day or a place in a tray" if may_be_place else ""
    return _with_dates(column, days, doubt, is_surely_a_date=not may_be_place)


def _read_dates(column: list[_Candidate], names_plants: NamesPlants) -> list[_Candidate]:
    """The candidates with their dates, or none if they are no dates."""
    first = column[0].spelt
    if first.is_bare and not names_plants({each.rest for each in column}):
        return []
    orders = [order for order in first.readings if all(order in each.spelt.readings for each in column)]
    if not orders and first.has_full_year:
        guesses = [next(iter(each.spelt.readings.values())) for each in column]
        return _with_dates(column, guesses, "the names put day and month both ways round")
    if not first.has_full_year and "month" not in first.match.groupdict():
        orders = _likely_orders(column, orders)
    if not orders:
        return []

    readings = {tuple(each.spelt.readings[order] for each in column) for order in orders}
    dates = min(sorted(readings), key=_span)
    is_short = not first.has_full_year and not re.search("[.a-z]", first.text, re.IGNORECASE)
    if is_short and (_counts_from_one(dates) or (first.is_bare and not _are_shared(column, dates))):
        doubt = f"{first.text} could be a date or a plant's number"
        return _with_dates(column, dates, doubt, is_surely_a_date=False) if len(set(dates)) > 1 else []
    if len(readings) > 1:
        doubt = "day and month could be either way round" if first.has_full_year else "the date can be read in two ways"
        return _with_dates(column, dates, doubt)
    return _with_dates(column, dates, "the days between the dates depend on the year" if needs_year(dates) else "")


def _with_dates(
    column: list[_Candidate], dates: Sequence[str], doubt: str, is_surely_a_date: bool = True
) -> list[_Candidate]:
    pairs = zip(column, dates, strict=True)
    return [replace(each, date=day, doubt=doubt, is_surely_a_date=is_surely_a_date) for each, day in pairs]


def _likely_orders(column: list[_Candidate], orders: list[str]) -> list[str]:
    """For dates with a short year or none: the orders that put them all within a season of a year that can be."""
    first, years = column[0].spelt, range(_EARLIEST_YEAR, date.today().year + 2)
    dates = {order: [each.spelt.readings[order] for each in column] for order in orders}
    possible = [o for o in orders if all(lacks_year(each) or int(each[:4]) in years for each in dates[o])]
    brief = [order for order in possible if _span(dates[order]) < _SEASON]
    if "." not in first.text:
        return brief or [order for order in possible if len({each[5:] for each in dates[order]}) > 1]
    if "dmy" in brief or (not brief and "dmy" in orders):
        return ["dmy"]
    return possible


def _span(dates: Sequence[str]) -> int:
    return max(map(day_number, dates)) - min(map(day_number, dates))


def _counts_from_one(dates: Collection[str]) -> bool:
    """As the numbers of pots do, in 0101, 0102 and 0103."""
    days = {day_number(each) if is_day(each) else int(without_year(each)[:2]) for each in dates}
    return days == set(range(1, len(days) + 1))


def _are_shared(column: list[_Candidate], dates: Sequence[str]) -> bool:
    """Several plants are scanned on one date, while a plant's number is its own."""
    scans = {(each.rest, day) for each, day in zip(column, dates, strict=True)}
    return len(set(dates)) > 1 and len(scans) >= 1.5 * len(set(dates))


def _chosen(rows: list[list[_Candidate]]) -> list[Dated]:
    """Of several dates in each path, the scan's is the one that varies. Another may be the sowing's or the trial's."""
    columns = list(zip(*rows, strict=True))
    days = [[day_number(each.date) for each in own] for own in columns]
    merits = [
        (len(set(numbers)) > 1, own[0].is_surely_a_date, own[0].spelt.has_full_year, own[0].spelt.word != "d")
        for own, numbers in zip(columns, days, strict=True)
    ]
    best = max(range(len(columns)), key=lambda at: (merits[at], at if is_day(columns[at][0].date) else max(days[at])))
    varies = merits[best][0]
    # The same time, said twice, tells no scans apart.
    repeated = [at for at, own in enumerate(days) if varies and len(set(map(sub, own, days[best]))) == 1]
    rivals = [at for at, merit in enumerate(merits) if at not in repeated and merit == merits[best]]
    is_tied = varies and bool(rivals) and not columns[best][0].spelt.has_full_year
    cuts = []
    for own in rows:
        chosen, path = own[best], own[best].path
        for each in (own[at] for at in repeated):
            path = path[: each.start] + "\0" * (each.end - each.start) + path[each.end :]
        before, after = (re.sub("[ _.-]?\0+", "", part) for part in (path[: chosen.start], path[chosen.end :]))
        sown = "D00" if chosen.spelt.word == "das" else None
        doubt = "the name has two possible dates" if is_tied else chosen.doubt
        is_sure = chosen.is_surely_a_date and not is_tied
        cuts.append(Dated(before, after, chosen.date, sown, bool(chosen.spelt.time), doubt, is_sure))
    return cuts
