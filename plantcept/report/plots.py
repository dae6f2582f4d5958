"""The section on whole plots."""

from __future__ import annotations

from plantcept.report.blocks import Block, Chart, Charts, Column, Section, Series, Table
from plantcept.report.wording import unit_symbol
from plantcept.traits.results import Results

_INTRO = (
    "The ground area is the convex hull of the stem bases, widened by half the spacing of the plants and of the rows. "
    "Leaf inclination is that of the leaves' surface, from 0° where it is level to 90°."
)


def plots_section(results: Results) -> Section:
    if not results.canopies:
        return Section("Plots", [])
    names, canopies = list(results.canopies), list(results.canopies.values())
    columns = [
        Column("Scan", names, wrap=True),
        Column("Plants", [each.plants for each in canopies]),
        Column("Rows", [each.rows for each in canopies]),
        Column("Ground area", [each.ground_area for each in canopies]),
        Column("Unit", [unit_symbol(f"{each.unit}2") for each in canopies]),
        Column("Cover", [100 * each.cover for each in canopies], "%", decimals=1),
        Column("Leaf area index", [each.leaf_area_index for each in canopies], decimals=2),
        Column("Mean leaf inclination", [each.mean_leaf_inclination for each in canopies], "°", decimals=1),
        Column("Flag", [each.flag for each in canopies], wrap=True),
    ]
    series = [
        Series(name, range(5, 90, 10), [100 * share for share in each.leaf_angles])
        for name, each in results.canopies.items()
        if each.leaf_angles
    ]
    chart = Chart(
        "leaf angle distribution", "inclination (degrees)", "% of the leaf area", series, caption="in classes of 10°"
    )
    blocks: list[Block] = [Table(columns), Charts([("", [chart])])]
    return Section("Plots", blocks if series else blocks[:1], _INTRO)
