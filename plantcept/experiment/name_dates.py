"""Finds the date in each of a batch's paths. The other paths settle what one alone leaves open."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import sub

from plantcept.experiment.dates import (
    SEASON,
    Spelt,
    day_number,
    has_likely_year,
    is_day,
    likely_readings,
    needs_year,
    span,
    spelt_dates,
    without_year,
)

_POSITION = re.compile(r"(?<![^\W_])(?!d\d|da[yspgti]|dp[ig]|wk)[a-z]{1,3}\d{1,3}(?![^\W_])", re.IGNORECASE)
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
    positions: dict[str, int] = defaultdict(int)  # the most digits that a position has, at each place in the paths
    for path in paths:
        for match in _POSITION.finditer(path):
            slot = _slot(path, *match.span())
            positions[slot] = max(positions[slot], sum(map(str.isdecimal, match[0])))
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


def _candidates(path: str, positions: Mapping[str, int]) -> list[_Candidate]:
    """D2 is no day where another path has a position such as C1. Bare digits yield to any other date."""
    # A date reaches over folders only if they are its year, month and day.
    spelt = spelt_dates(re.sub(r"(?<!\d{4})(?<!\d{4}/\d\d)/", "\0", path))
    spelt = [each for each in spelt if not _is_position(each, positions.get(_slot(path, *each.match.span()), 0))]
    return [_Candidate(path, *each.match.span(), each) for each in [e for e in spelt if not e.is_bare] or spelt]


def _is_position(spelt: Spelt, digits: int) -> bool:
    """D06 is no position beside A2, which is not padded."""
    return spelt.word == "d" and digits > spelt.text.lower().startswith("d0")


def _slot(path: str, start: int, end: int) -> str:
    """Where a word stands: how deep, and between which others."""
    before, after = path[:start].rpartition("/")[2], path[end:].partition("/")[0]
    return "/" * path[:start].count("/") + re.sub(r"\d+", "0", f"{before}\0{after}")


def _read_days(column: list[_Candidate], names_plants: NamesPlants) -> list[_Candidate]:
    days, rests = [each.spelt.readings["day"] for each in column], {each.rest for each in column}
    first, counts_up = column[0], _counts_from_one(days)
    is_short = all(re.fullmatch("[Dd](1[0-2]|[1-9])", each.spelt.text) for each in column)
    is_in_tray = all(_CONTAINER.search(each.path[: each.start]) for each in column)
    is_anonymous = all(map(spelt_dates, rests)) or (len(rests) == 1 and not names_plants(rests))
    doubt = ""
    if first.spelt.word == "d" and (
        (is_in_tray and (is_short or counts_up)) or (is_short and is_anonymous and counts_up)
    ):
        doubt = f"{first.spelt.text} could be a day or a place in a tray"
    elif re.search(r"(?<![^\W_])\d{1,3}[ _-](days|da[spgti]|dp[ig]|weeks)[ _-]\d+$", first.path[: first.end], re.I):
        doubt = f"the number before {first.spelt.text} could be the day"
    return _with_dates(column, days, doubt, is_surely_a_date=not doubt)


def _read_dates(column: list[_Candidate], names_plants: NamesPlants) -> list[_Candidate]:
    """The candidates with their dates, or none if they are no dates."""
    first, readings = column[0].spelt, likely_readings([each.spelt for each in column])
    if first.has_full_year and not readings:
        guesses = [next(iter(each.spelt.readings.values())) for each in column]
        return _with_dates(column, guesses, "the names put day and month both ways round")
    if not readings or (first.is_bare and not names_plants({each.rest for each in column})):
        return []

    dates, doubt = readings[0], ""
    if len(readings) > 1:
        doubt = "day and month could be either way round" if first.has_full_year else "the date can be read in two ways"
    elif needs_year(dates):
        doubt = "the days between the dates depend on the year"
    if first.has_full_year or "." in first.text or re.search(r"\d[a-z]|[a-z]\d", first.text, re.IGNORECASE):
        return _with_dates(column, dates, doubt)
    if not all(map(has_likely_year, dates)):
        return []
    # Bare digits are a date only after a plant's name. Before it, they are as likely its plot or accession.
    follows_plant = names_plants({each.path[: each.start] for each in column})
    follows_plant = follows_plant and not spelt_dates(column[0].rest)
    is_unclear = first.is_bare and (bool(doubt) or not follows_plant or not _are_shared(column, dates))
    if is_unclear or _counts_from_one(dates) or span(dates) >= SEASON:
        doubt = f"{first.text} could be a date or part of a plant's name"
        return _with_dates(column, dates, doubt, is_surely_a_date=False) if len(set(dates)) > 1 else []
    return _with_dates(column, dates, doubt)


def _with_dates(
    column: list[_Candidate], dates: Sequence[str], doubt: str, is_surely_a_date: bool = True
) -> list[_Candidate]:
    pairs = zip(column, dates, strict=True)
    return [replace(each, date=day, doubt=doubt, is_surely_a_date=is_surely_a_date) for each, day in pairs]


def _counts_from_one(dates: Collection[str]) -> bool:
    """As the numbers of pots do, in 0101, 0102 and 0103."""
    days = {day_number(each) if is_day(each) else int(without_year(each)[:2]) for each in dates}
    return days == set(range(1, len(days) + 1))


def _are_shared(column: list[_Candidate], dates: Sequence[str]) -> bool:
    """Several plants are scanned on one date, while a plant's number is its own."""
    scans = {(each.rest, day) for each, day in zip(column, dates, strict=True)}
    return len(set(dates)) > 1 and len(scans) >= 1.5 * len(set(dates))


def _chosen(rows: list[list[_Candidate]]) -> list[Dated]:
    """Of several dates in each path, the scan's is the innermost that varies. Another may be the sowing's."""
    columns = list(zip(*rows, strict=True))
    days = [[day_number(each.date) for each in own] for own in columns]
    merits = [
        (
            len(set(numbers)) > 1,
            own[0].is_surely_a_date,
            own[0].path[: own[0].start].count("/"),
            own[0].spelt.word != "d",
        )
        for own, numbers in zip(columns, days, strict=True)
    ]
    is_count = [is_day(own[0].date) for own in columns]
    best = max(range(len(columns)), key=lambda at: (merits[at], max(days[at]) if not is_count[at] else at))
    varies = merits[best][0]
    # The same time, said twice, tells no scans apart.
    gaps = [set(map(sub, own, days[best])) for own in days]
    repeated = [
        at for at, own in enumerate(gaps) if varies and len(own) == 1 and (own == {0} or is_count[at] != is_count[best])
    ]
    rivals = [at for at, merit in enumerate(merits) if at not in repeated and merit[:3] == merits[best][:3]]
    # Of two full dates, the later is the scan's. A word such as "day" wins over the letter D.
    is_tied = varies and any(
        is_count[at] != is_count[best] or (merits[at] == merits[best] and not columns[at][0].spelt.has_full_year)
        for at in rivals
    )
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
