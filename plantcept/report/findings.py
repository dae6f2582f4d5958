"""The sections on growth, on groups and on agreement with reference measurements."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

from plantcept.experiment.dates import days_between
from plantcept.report.blocks import Block, Chart, Charts, Column, Section, Series, Table
from plantcept.report.wording import axis_unit, organ_trait_title, trait_title, unit_symbol
from plantcept.traits.results import Agreement, Curve, GroupComparison, Results

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


def growth_section(results: Results) -> Section:
    curves = results.curves
    if not curves:
        return Section("Growth", [])
    rows = {(row.plant, row.date, row.organ, row.track_id, row.trait): n for n, row in enumerate(results.rows)}
    plants = _grouped(curves, lambda curve: curve.plant)
    sets = [(plant, _growth_charts(own, rows, _organ_name)) for plant, own in plants.items()]
    if len(plants) > 1 and (whole := [curve for curve in curves if curve.track_id is None]):
        sets.insert(0, ("All plants", _growth_charts(whole, rows, lambda curve: curve.plant)))
    rates = [
        Column("Plant", [curve.plant for curve in curves], menu=True),
        Column("Organ", [curve.organ for curve in curves]),
        Column("Track", [curve.track_id for curve in curves]),
        Column("Trait", [trait_title(curve.trait) for curve in curves], menu=True),
        Column("Dates", [len(curve.points) for curve in curves]),
        Column("First", [curve.points[0].value for curve in curves]),
        Column("Last", [curve.points[-1].value for curve in curves]),
        Column("Rate", [curve.rate for curve in curves], "per day"),
        Column("Unit", [unit_symbol(curve.unit) for curve in curves]),
        Column("Relative rate", [curve.relative_rate for curve in curves], "per day", decimals=3),
    ]
    tables = [Table(rates, "Growth rates")]
    if paced := [curve for curve in curves if curve.phyllochron]:
        phyllochrons = [
            Column("Plant", [curve.plant for curve in paced]),
            Column("New leaves", [round(curve.points[-1].value - curve.points[0].value) for curve in paced]),
            Column("Phyllochron", [curve.phyllochron for curve in paced], "days"),
        ]
        tables.append(Table(phyllochrons, "Days from one leaf to the next"))
    intro = "Choose a plant to see its organs, and click a point to see it in 3D. Rates are least-squares slopes."
    return Section("Growth", [Charts(sets, "Plant"), *tables], intro)


def groups_section(results: Results) -> Section:
    if not results.comparisons:
        return Section("Groups", [])
    factors = _grouped(results.comparisons, lambda each: each.factor)
    sets = [(factor, _group_charts(own)) for factor, own in factors.items()]
    comparisons, groups = zip(*((each, group) for each in results.comparisons for group in each.groups), strict=True)
    numbers = {
        "plants": ("Plants", ""),
        "mean": ("Mean", ""),
        "sd": ("SD", ""),
        "low": ("Mean", "95% from"),
        "high": ("Mean", "95% to"),
        "difference": ("Difference", ""),
        "difference_low": ("Difference", "95% from"),
        "difference_high": ("Difference", "95% to"),
    }
    columns = [
        Column("Factor", [each.factor for each in comparisons], menu=True),
        Column("Trait", [_subject(each) for each in comparisons], menu=True),
        Column("Date", [each.date for each in comparisons], menu=True),
        Column("Group", [group.group for group in groups]),
        Column("Unit", [unit_symbol(each.unit) for each in comparisons]),
        *(Column(title, [getattr(group, name) for group in groups], end) for name, (title, end) in numbers.items()),
    ]
    intro = "Means over plants, with 95% intervals. Differences are from the first group, with Welch's 95% interval."
    return Section("Groups", [Charts(sets, "Factor"), Table(columns, "Means and differences")], intro)


def reference_section(results: Results) -> Section:
    blocks: list[Block] = []
    if agreements := results.agreements:
        rows = {(row.scan, row.organ_id, row.trait): number for number, row in enumerate(results.rows)}
        columns = [
            Column("Trait", [trait_title(each.trait) for each in agreements]),
            Column("Pairs", [each.n for each in agreements]),
            Column("R²", [each.r2 for each in agreements], "about y = x", decimals=3),
            Column("MAPE", [each.mape for each in agreements], "%", decimals=1),
            Column("RMSE", [each.rmse for each in agreements]),
            Column("Bias", [each.bias for each in agreements]),
            Column("Unit", [unit_symbol(each.unit) for each in agreements]),
        ]
        blocks += [Charts([("", [_agreement_chart(each, rows) for each in agreements])]), Table(columns)]
    if unmatched := results.unmatched:
        columns = [
            Column("Row", [each.row for each in unmatched]),
            Column("Subject", [each.subject for each in unmatched]),
            Column("Trait", [trait_title(each.trait) for each in unmatched], menu=True),
            Column("Reason", [each.reason for each in unmatched], wrap=True),
        ]
        blocks.append(Table(columns, "Reference values without a match"))
    return Section("Reference", blocks, "Errors are measured minus reference. Click a point to see its organ in 3D.")


def _grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return groups


def _organ_name(curve: Curve) -> str:
    return curve.organ if curve.track_id is None else f"track {curve.track_id}"


def _growth_charts(curves: Sequence[Curve], rows: Mapping[tuple, int], name: Callable[[Curve], str]) -> list[Chart]:
    places = {plant: place for place, plant in enumerate(dict.fromkeys(curve.plant for curve in curves))}

    def series(curve: Curve) -> Series:
        return Series(
            name(curve),
            [point.day for point in curve.points],
            [point.value for point in curve.points],
            colour=places[curve.plant] if curve.track_id is None else curve.track_id,
            rows=[
                rows.get((curve.plant, each.date, curve.organ, curve.track_id, curve.trait)) for each in curve.points
            ],
        )

    alike = _grouped(curves, lambda curve: (organ_trait_title(curve.organ, curve.trait), curve.unit))
    return [
        Chart(title, "day", axis_unit(unit), sorted(map(series, own), key=lambda each: each.colour or 0))
        for (title, unit), own in alike.items()
    ]


def _subject(comparison: GroupComparison) -> str:
    title = organ_trait_title(comparison.organ, comparison.trait)
    return title + ("" if comparison.statistic == "value" else f", {comparison.statistic}")


def _group_charts(comparisons: Sequence[GroupComparison]) -> list[Chart]:
    """A chart for each trait, unit and way of writing dates. A group has one colour in all of them."""
    names = list(dict.fromkeys(group.group for each in comparisons for group in each.groups))
    alike = _grouped(comparisons, lambda each: (_subject(each), each.unit, each.date[:1].isdigit(), not each.date))
    return [_group_chart(dated, names) for dated in alike.values()]


def _group_chart(dated: Sequence[GroupComparison], names: Sequence[str]) -> Chart:
    """Days along x, or the groups themselves if there is only one date."""
    first, over_time = dated[0], len(dated) > 1
    start = "D0" if first.date.startswith("D") else first.date
    pairs = ((each.date, group) for each in dated for group in each.groups)
    series = [
        Series(
            name,
            [days_between(start, date) if over_time else names.index(name) for date, _ in own],
            [group.mean for _, group in own],
            [group.low for _, group in own],
            [group.high for _, group in own],
            colour=names.index(name),
        )
        for name, own in _grouped(pairs, lambda pair: pair[1].group).items()
    ]
    if over_time:
        return Chart(_subject(first), "day" if start == "D0" else f"days since {start}", axis_unit(first.unit), series)
    return Chart(_subject(first), first.date, axis_unit(first.unit), series, "dots", names)


def _agreement_chart(agreement: Agreement, rows: Mapping[tuple, int]) -> Chart:
    pairs, unit = agreement.pairs, axis_unit(agreement.unit)
    series = Series(
        "",
        [pair.reference for pair in pairs],
        [pair.measured for pair in pairs],
        labels=[pair.scan + ("" if pair.organ_id is None else f", id {pair.organ_id}") for pair in pairs],
        rows=[rows.get((pair.scan, pair.organ_id, agreement.trait)) for pair in pairs],
    )
    statistics = [
        f"n = {agreement.n:,}",
        "" if agreement.r2 is None else f"R² = {agreement.r2:.3f}",
        "" if agreement.mape is None else f"MAPE = {agreement.mape:.1f}%",
    ]
    title, caption = trait_title(agreement.trait), ", ".join(filter(None, statistics))
    return Chart(title, f"reference ({unit})", f"measured ({unit})", [series], "agreement", caption=caption)
