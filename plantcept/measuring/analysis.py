"""From the measured scans to growth curves, comparisons of groups, and agreement with the user's own measurements."""

from __future__ import annotations

from pathlib import Path

from plantcept.console import listed, log
from plantcept.experiment.experiment import Experiment
from plantcept.experiment.scan_table import CHECK
from plantcept.experiment.table_files import TABLE_NAME
from plantcept.inference.lazy_model import FOUND_BY
from plantcept.measuring.curves import growth_curves
from plantcept.measuring.group_table import read_groups
from plantcept.measuring.groups import compare_groups
from plantcept.measuring.reference import Reference
from plantcept.measuring.series import Batch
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
        columns = {name: own for name, own in self._experiment.own_columns.items() if own}
        failures = batch.failures.messages
        return Results(
            batch.rows, curves, comparisons, agreements, unmatched, failures, self._notes, positions, columns
        )
