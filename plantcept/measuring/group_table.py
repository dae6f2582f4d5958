"""Reads the user's table of which plant is in which group."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from plantcept.console import listed
from plantcept.errors import PlantceptError
from plantcept.experiment.lookup import ScanLookup, known_columns
from plantcept.interfaces import Scan
from plantcept.io.sheets import read_sheet
from plantcept.traits.results import Factors

_NO_FACTOR = re.compile(r"(note|comment|remark)s?|sown|sowing_?date|split")
_BASELINES = ("control", "ctrl", "wt", "wild type", "wildtype", "untreated", "mock")


def read_groups(path: str | Path, scans: Sequence[Scan]) -> tuple[Factors, list[str]]:
    """The groups of each factor, and notes on plants that are only in the table or only among the scans."""
    records = read_sheet(path)
    try:
        if not records:
            raise PlantceptError("has no rows below its headings")
        return _factors(records, scans)
    except PlantceptError as error:
        raise PlantceptError(f"{path}: {error}") from None


def own_factors(factors: Factors) -> dict[str, dict[str, str]]:
    """Each plant's group in each column of the table. No heading has a space, as the crossing of two factors has."""
    plants: dict[str, dict[str, str]] = {}
    for factor, groups in factors.items():
        for group, members in groups.items() if " / " not in factor else ():
            for plant in members:
                plants.setdefault(plant, {})[factor] = group
    return plants


def _factors(records: list[dict[str, str]], scans: Sequence[Scan]) -> tuple[Factors, list[str]]:
    columns, subjects = known_columns(records[0]), ScanLookup(scans)
    keys = [columns.get(meaning) for meaning in ("scan", "plant", "date")]
    group_of: dict[str, dict[str, str]] = {
        heading: {} for heading in records[0] if heading not in keys and not _NO_FACTOR.fullmatch(heading)
    }
    spellings: dict[tuple[str, str], str] = {}
    strangers, is_any_known = [], False
    for record in records:
        name = record[columns.get("plant") or columns["scan"]]
        try:
            plant = (subjects.of_plant(name)[0] if "plant" in columns else subjects.named(name)).plant
        except PlantceptError:
            strangers += [name] if name else []
            continue
        is_any_known = True
        for factor, groups in group_of.items():
            if (cell := record[factor]) not in ("", "NA", "N/A", "#N/A"):
                group = spellings.setdefault((factor, unicodedata.normalize("NFKC", cell).casefold().rstrip(".")), cell)
                if groups.setdefault(plant, group) != group:
                    raise PlantceptError(f"plant {plant} has two values of {factor}: {groups[plant]} and {group}")

    plants, strangers = list(dict.fromkeys(scan.plant for scan in scans)), list(dict.fromkeys(strangers))
    if not is_any_known:
        raise PlantceptError(f"names {listed(strangers) or 'no plant'}, but the scans are of {listed(plants)}")
    group_of = {factor: groups for factor, groups in group_of.items() if groups}
    if not group_of:
        raise PlantceptError("has no groups; add a column such as cultivar or treatment")
    notes = [f"the groups table has no scan for {listed(strangers)}"] if strangers else []
    for factor, groups in group_of.items():
        if left_out := [plant for plant in plants if plant not in groups]:
            notes.append(f"left out of the comparison by {factor}, for want of a group: {listed(left_out)}")
    return {factor: _members(groups) for factor, groups in _with_crossing(group_of).items()}, notes


def _with_crossing(group_of: dict[str, dict[str, str]]) -> dict[str, dict[str, str]]:
    """Two factors are also compared in combination, since either alone mixes in the other's effect."""
    varied = {factor: groups for factor, groups in group_of.items() if len(set(groups.values())) > 1}
    if len(varied) != 2:
        return group_of
    one, other = varied.values()
    return group_of | {" / ".join(varied): {plant: f"{one[plant]} / {other[plant]}" for plant in one if plant in other}}


def _members(group_of: dict[str, str]) -> dict[str, list[str]]:
    """In the table's order, but with a control first."""
    members: dict[str, list[str]] = {}
    for plant, group in group_of.items():
        members.setdefault(group, []).append(plant)
    order = sorted(members, key=lambda group: -sum(part in _BASELINES for part in group.casefold().split(" / ")))
    return {group: members[group] for group in order}
