"""Growth curves and rates, from the trait table."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from math import log
from statistics import fmean, linear_regression

from plantcept.experiment.dates import day_number, days_between, is_day, is_one_calendar
from plantcept.traits.results import Curve, CurvePoint, Row

# A place in a sequence, and a bearing that turns with the pot: neither has a rate or a mean.
NOT_AMOUNTS = ("leaf_rank", "leaf_azimuth", "leaflet_azimuth")
LEAVES_APPEARED = "leaves_appeared"  # its slope gives the phyllochron

_FEWEST_LEAVES = 2  # that must appear, since one shows no interval
_Key = tuple[str, str, int | None, str, str]  # plant, organ, track, trait and unit


def growth_curves(rows: Sequence[Row]) -> list[Curve]:
    """One for each trait of each plant and track with values on two or more dates. Repeats on one date are averaged."""
    values: dict[_Key, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    dates = defaultdict(set)
    for row in rows:
        is_followed = row.organ_id is None or row.track_id is not None
        if row.date and is_followed and row.value is not None and row.trait not in NOT_AMOUNTS:
            values[row.plant, row.organ, row.track_id, row.trait, row.unit][row.date].append(row.value)
            dates[row.plant].add(row.date)
    days = {plant: _days(own) for plant, own in dates.items() if is_one_calendar(own)}
    return [
        _curve(*key, sorted((days[key[0]][date], date, fmean(own)) for date, own in by_date.items()))
        for key, by_date in values.items()
        if len(by_date) > 1 and key[0] in days
    ]


def _days(dates: set[str]) -> dict[str, int]:
    first = min(dates, key=day_number)
    return {date: days_between("D0" if is_day(first) else first, date) for date in dates}


def _curve(
    plant: str, organ: str, track: int | None, trait: str, unit: str, seen: list[tuple[int, str, float]]
) -> Curve:
    def rates(part: Sequence[tuple[int, str, float]]) -> tuple[float, float | None]:
        days, _, values = zip(*part, strict=True)
        has_ratio = unit != "deg" and min(values) > 0
        relative = linear_regression(days, list(map(log, values))).slope if has_ratio else None
        return linear_regression(days, values).slope, relative

    steps = [(None, None), *map(rates, pairwise(seen))]
    points = [CurvePoint(date, day, value, *step) for (day, date, value), step in zip(seen, steps, strict=True)]
    rate, relative = rates(seen)
    has_phyllochron = trait == LEAVES_APPEARED and seen[-1][2] - seen[0][2] >= _FEWEST_LEAVES and rate > 0
    return Curve(plant, organ, track, trait, unit, points, rate, relative, 1 / rate if has_phyllochron else None)
