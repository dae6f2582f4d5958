"""From the measured scans to growth curves, comparisons of groups, and agreement with the user's own measurements."""

from __future__ import annotations

from pathlib import Path

from plantcept.console import listed, log
from plantcept.experiment.experiment import Experiment
from plantcept.experiment.scan_table import CHECK
from plantcept.experiment.table_files import TABLE_NAME
from plantcept.inference.lazy_model import FOUND_BY
from plantcept.measuring.curves import growth_curves
from plantcept.measuring.group_table import own_factors, read_groups
from plantcept.measuring.groups import compare_groups
from plantcept.measuring.reference import Reference
from plantcept.measuring.series import Batch
from plantcept.measuring.wide_tables import Columns, by_organ, by_plant, by_plot
from plantcept.traits.results import Results


class Analysis:
    """The user's tables are read at once, so that a useless one is refused before any scan is measured."""

    def __init__(
        self, experiment: Experiment, groups: str | Path | None, reference: str | Path | None, has_plots: bool
    ) -> None:
        self._experiment, scans = experiment, experiment.guesses
        self._factors, notes = ({}, []) if groups is None else read_groups(groups, scans)
        self._reference = None if reference is None else Reference(reference, None if has_plots else scans)
        self._notes: list[str] = []
        for note in [*notes, *(self._reference.notes if self._reference else ())]:
            self.note(note)

    def note(self, text: str) -> None:
        """Tell the user now, and again in the report."""
        self._notes.append(text)
        (log.info if text.startswith(FOUND_BY) else log.warning)(text)

    def results(self, batch: Batch) -> Results:
        for remark, names in batch.remarks.items():
            self.note(f"{remark}: {'all scans' if len(names) == batch.failures.scans > 1 else listed(names)}")
        for doubt in self._experiment.doubts():
            self.note(f"no tracks or growth curves, since {doubt}")
        if self._experiment.doubts():
            self.note(
                f"{TABLE_NAME} among the results has the best guess. Correct it or, if it is right, delete its "
                f"column {CHECK}; then run again"
            )
        factors, positions = self._factors, batch.census.positions
        doubted = {scan.plant for scan in self._experiment.guesses if scan.name in self._experiment.plant_doubts}
        if factors and (left_out := doubted - {scan.plant for scan in batch.scans}):
            self.note(f"left out of the comparison of groups while in doubt: {listed(sorted(left_out))}")
        if positions and factors:
            factors = batch.census.in_groups(factors)
            self.note(
                "each plant of a plot counts as a replicate of its group, though those of one plot are more alike"
            )
        if positions and self._reference:
            self._reference.tie(batch.scans)

        trusted = [row for row in batch.rows if row.scan not in batch.meaningless]
        curves = growth_curves(trusted)
        comparisons = compare_groups(factors, trusted, curves) if factors else []
        agreements, unmatched = self._reference.compare(batch.rows) if self._reference else ([], [])
        columns = self._own_columns(batch)
        return Results(
            batch.rows,
            curves,
            comparisons,
            agreements,
            unmatched,
            batch.failures.messages,
            self._notes,
            positions,
            columns,
            by_plant(batch.rows, columns),
            by_organ(batch.rows, batch.structures, columns),
            by_plot(batch.canopies, columns),
            {scan.name: canopy for scan, canopy in batch.canopies.items()},
        )

    def _own_columns(self, batch: Batch) -> Columns:
        """Those of the table of scans and of the table of groups. The plants of a plot have the plot's."""
        groups = own_factors(self._factors)
        columns = {
            scan.name: {**self._experiment.own_columns.get(scan.name, {}), **groups.get(scan.plant, {})}
            for scan in self._experiment.guesses
        }
        columns |= {each.scan: columns[each.scan.rpartition("/")[0]] for each in batch.census.positions}
        return {name: own for name, own in columns.items() if own}
