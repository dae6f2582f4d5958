"""Reads the user's own measurements, from a wide or a long table."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from plantcept import registry
from plantcept.console import listed
from plantcept.errors import PlantceptError
from plantcept.experiment.headings import date_reader
from plantcept.experiment.lookup import known_columns
from plantcept.io.sheets import parse_number, read_sheet
from plantcept.labels.kinds import kind_of
from plantcept.measuring.trait_names import Heading, TraitNames, conversion

_WITH_UNIT = re.compile(r"(.*\d)\s*([a-z]{2,}\^?[23²³]?|m[23²³]?|°)", re.IGNORECASE)
_NUMBERED = re.compile(r"(?:[^\W\d]+[ #]*)?(\d+)(?:\.0+)?")  # 3, 3.0, L3 or leaf 3


@dataclass(frozen=True)
class Entry:
    """One value, in the unit of the trait table. `organ` is a column and a number, such as ("leaf_rank", 3)."""

    row: int
    scan: str
    plant: str
    date: str
    organ: tuple[str, int] | None
    is_of_organ: bool
    trait: str
    value: float
    unit: str

    @property
    def subject(self) -> str:
        organ = self.organ and "{} {}".format(*self.organ)
        return ", ".join(filter(None, (self.scan or (self.plant and f"plant {self.plant}"), self.date, organ)))


def read_reference(path: str | Path) -> tuple[list[Entry], list[str]]:
    """The table's values, and notes on what was passed over or assumed."""
    records = read_sheet(path)
    try:
        if not records:
            raise PlantceptError("has no rows below its headings")
        table = _Table(records)
        entries = list(table.entries())
        if not entries:
            found = f", but only {listed(list(table.unknown))}" if table.unknown else ""
            raise PlantceptError(f"has no values of a trait such as leaf_area or plant_height{found}")
    except PlantceptError as error:
        raise PlantceptError(f"{path}: {error}") from None
    notes = [f"passed over in {path}, as no known trait: {listed(list(table.unknown))}"] if table.unknown else []
    return entries, notes + ([f"angles in {path} are taken to be in degrees"] if table.has_bare_angles else [])


class _Table:
    def __init__(self, records: list[dict[str, str]]) -> None:
        self._records, self._columns = records, known_columns(records[0])
        self._understand, self._load = cache(TraitNames().understand), cache(registry.load)
        self._others = [heading for heading in records[0] if heading not in self._columns.values()]
        self._date = date_reader(self._columns.get("date", ""), [self._cell(record, "date") for record in records])
        self.unknown: dict[str, None] = {}
        self.has_bare_angles = False
        # Some tables have a row of units below the headings.
        is_of_units = not any(self._cell(records[0], each) for each in ("scan", "plant")) and not any(
            re.match(r"[-+.]?\d", cell) for cell in records[0].values()
        )
        self._units = records[0] if is_of_units else {}
        self._value_unit = self._cell(self._units, "value") if self._units else ""
        for heading in self._others if "trait" in self._columns else ():
            if match := re.fullmatch(r"value[_ ]*[(\[]?(.+?)[)\]]?", heading):
                self._columns["value"], self._value_unit = heading, match[1]
        if "trait" in self._columns and "value" not in self._columns:
            raise PlantceptError(f"has a column {self._columns['trait']}, but none called value")

    def entries(self) -> Iterator[Entry]:
        for row, record in enumerate(self._records, 1):
            if record is self._units:
                continue
            if "trait" in self._columns:
                cells = [(self._cell(record, "trait"), self._cell(record, "value"))]
            else:
                cells = [(heading, record[heading]) for heading in self._others]
            has_leaves = "leaf_rank" in self._columns or "organ_id" in self._columns or "leaf_id" in record
            organ = kind_of(self._cell(record, "organ")) or ("leaf" if has_leaves else "")
            for name, cell in cells:
                if (heading := self._understand(name, organ)) is None:
                    self.unknown |= {name: None} if cell else {}
                    continue
                if not heading.unit and self._units.get(name):
                    heading = replace(heading, unit=self._units[name].strip("()[]"))
                try:
                    yield from self._entry(row, record, heading, cell)
                except PlantceptError as error:
                    raise PlantceptError(f"row {row} below the headings, {name}: {error}") from None

    def _entry(self, row: int, record: dict[str, str], heading: Heading, cell: str) -> Iterator[Entry]:
        with_unit = _WITH_UNIT.fullmatch(cell)
        value = parse_number(with_unit[1] if with_unit else cell)
        if value is None:
            return
        trait = self._load("traits", heading.trait)
        unit = (with_unit[2] if with_unit else heading.unit) or self._cell(record, "unit") or self._value_unit
        factor = conversion(unit, trait.unit)
        if factor is None:
            example = trait.unit.replace("mm", "cm")
            raise PlantceptError(
                f'has no unit; add it to the name, as in "{heading.trait} ({example})", or in a column called unit'
            )
        if value < 0 and trait.unit != "deg":
            raise PlantceptError(f"{cell} is negative; leave the cell empty if the value is missing")
        self.has_bare_angles |= trait.unit == "deg" and not unit
        scan, plant, date = (self._cell(record, each) for each in ("scan", "plant", "date"))
        is_of_organ, organ = kind_of(trait.organ) not in ("plant", "stem"), None
        if scan or plant:  # else it is a row of totals or such, and will be listed as unmatched
            date = date and self._date(date)
            organ = self._organ(record, heading, kind_of(trait.organ)) if is_of_organ else None
        yield Entry(row, scan, plant, date, organ, is_of_organ, heading.trait, value * factor, trait.unit)

    def _organ(self, record: dict[str, str], heading: Heading, kind: str) -> tuple[str, int] | None:
        if heading.rank is not None:
            return "leaf_rank", heading.rank
        ways = ["organ_id", "leaf_rank", "track_id"] if kind == "leaf" else ["organ_id", "track_id"]
        if not any(way in self._columns for way in ways):
            rank = "leaf_rank (1 for the lowest leaf) or " if kind == "leaf" else ""
            raise PlantceptError(f"which {kind} is it? Name a column {rank}organ_id (its id in the scan)")
        for way in ways:
            if cell := self._cell(record, way):
                if not (number := _NUMBERED.fullmatch(cell)):
                    raise PlantceptError(f"its {way}, {cell[:40]!r}, is not a whole number")
                return way, int(number[1])
        return None

    def _cell(self, record: dict[str, str], meaning: str) -> str:
        return record[self._columns[meaning]] if meaning in self._columns else ""
