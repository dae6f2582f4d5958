"""Compares the trait table with the user's own measurements. Values play no part in deciding what is paired."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

from plantcept.console import listed
from plantcept.errors import PlantceptError
from plantcept.experiment.dates import without_year
from plantcept.experiment.lookup import ScanLookup
from plantcept.interfaces import Scan
from plantcept.measuring.reference_table import Entry, read_reference
from plantcept.traits.results import Agreement, Pair, Row, Unmatched


class Reference:
    """A table of reference values, tied to the scans before any is measured so that a useless one is refused."""

    def __init__(self, path: str | Path, scans: Sequence[Scan] | None) -> None:
        """The plants of plots are not known yet, so without `scans` it waits for `tie`."""
        self._all, self.notes = read_reference(path)
        self.tie(scans or ())
        if scans and not self._entries:
            first = self._strangers[0]
            known = list(dict.fromkeys(" ".join(filter(None, ("plant", scan.plant, scan.date))) for scan in scans))
            raise PlantceptError(
                f"{path}: no row fits a scan. For {first.subject or 'the first'}: {first.reason}. "
                f"The scans are of {listed(known)}"
            )

    def tie(self, scans: Sequence[Scan]) -> None:
        subjects = ScanLookup(scans)
        self._entries: dict[str, list[Entry]] = defaultdict(list)
        self._strangers: list[Unmatched] = []
        for entry in self._all:
            try:
                for scan in _scans_of(entry, subjects):
                    self._entries[scan.name].append(entry)
            except PlantceptError as error:
                self._strangers.append(_unmatched(entry, error))

    def compare(self, rows: Sequence[Row]) -> tuple[list[Agreement], list[Unmatched]]:
        by_scan: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
        for row in rows:
            if row.scan in self._entries:
                by_scan[row.scan][row.trait].append(row)
        pairs, unmatched = defaultdict(list), list(self._strangers)
        for scan, entries in self._entries.items():
            repeats = defaultdict(list)
            has_many_dates = len({entry.date for entry in entries} - {""}) > 1
            for entry in entries:
                try:
                    if has_many_dates and not entry.scan:
                        raise PlantceptError("the plant's scan has no date, and the table has several")
                    repeats[entry.trait, entry.unit, *_measured(entry, by_scan[scan])].append(entry)
                except PlantceptError as error:
                    unmatched.append(_unmatched(entry, error))
            for (trait, unit, organ_id, value), own in repeats.items():
                pairs[trait, unit].append(Pair(scan, organ_id, value, fmean(each.value for each in own), len(own)))
        unmatched.sort(key=lambda each: each.row)
        return [agreement(trait, unit, own) for (trait, unit), own in pairs.items()], unmatched


def agreement(trait: str, unit: str, pairs: Sequence[Pair]) -> Agreement:
    measured, reference = np.array([(pair.measured, pair.reference) for pair in pairs]).T
    error = measured - reference
    if trait.endswith(("_azimuth", "divergence_angle")):
        error = (error + 180) % 360 - 180
    mean_square, sized = float(np.mean(error**2)), reference != 0
    r2 = 1 - mean_square / float(reference.var()) if np.ptp(reference) else None
    mape = 100 * float(np.abs(error[sized] / reference[sized]).mean()) if sized.any() else None
    return Agreement(trait, unit, pairs, r2, mean_square**0.5, mape, float(error.mean()))


def _scans_of(entry: Entry, subjects: ScanLookup) -> list[Scan]:
    if entry.scan:
        return [subjects.named(entry.scan)]
    if not entry.plant:
        raise PlantceptError("the row names no plant or scan")
    scans = subjects.of_plant(entry.plant)
    dates = list(dict.fromkeys(scan.date or "no date" for scan in scans))
    if len(dates) == 1 and not (entry.date and scans[0].date):
        return scans
    if not entry.date:
        raise PlantceptError(f"the plant was scanned on {len(dates)} dates, and the row has no date")
    if found := [scan for scan in scans if scan.date in (entry.date, without_year(entry.date))]:
        return found
    raise PlantceptError(f"the plant was not scanned on this date, but on {listed(dates)}")


def _measured(entry: Entry, rows: dict[str, list[Row]]) -> tuple[int | None, float]:
    """The organ that an entry is about, and its value."""
    if not rows:
        raise PlantceptError("the scan could not be measured")
    found = rows.get(entry.trait, [])
    if entry.is_of_organ:
        if entry.organ is None:
            raise PlantceptError("the row does not say which organ it is")
        way, number = entry.organ
        if way == "leaf_rank":
            ranked = {row.organ_id for row in rows.get("leaf_rank", ()) if row.value == number}
            found = [row for row in found if row.organ_id in ranked and row.organ == "leaf"]
        else:
            found = [row for row in found if getattr(row, way) == number]
            found = [row for row in found if row.organ != "branch"] or found  # branches are numbered apart
    if not found:
        raise PlantceptError("the scan has no such organ" if entry.trait in rows else "not measured in this scan")
    if len(found) > 1:
        raise PlantceptError(f"{len(found)} organs fit; say which in a column called organ_id")
    if (row := found[0]).value is None:
        raise PlantceptError(f"not measured: {row.flag}")
    if row.unit != entry.unit:
        raise PlantceptError("the scan has no unit; give --unit")
    return row.organ_id, row.value


def _unmatched(entry: Entry, reason: Exception) -> Unmatched:
    return Unmatched(entry.row, entry.subject, entry.trait, str(reason))
