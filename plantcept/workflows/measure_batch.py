"""Measures many scans plant by plant, so that a plant's scans share an up axis and its organs get tracks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from plantcept.console import progress
from plantcept.conventions import AXES
from plantcept.data.frames import describe_direction, nearest_axis
from plantcept.failures import Failures
from plantcept.growth.curves import day_number, is_one_calendar
from plantcept.growth.tracking import track_organs
from plantcept.interfaces import Scan
from plantcept.report import Preview
from plantcept.results.records import Row
from plantcept.traits.kinds import kind_of
from plantcept.workflows.measure_plots import PlotMeasurer
from plantcept.workflows.measure_scan import Measured


@dataclass
class Batch:
    """Has one scan in memory at a time. `remarks` holds the names of the scans that each applies to."""

    plots: PlotMeasurer
    failures: Failures
    scans: list[Scan] = field(default_factory=list)  # those that were measured, with one for each plant of a plot
    rows: list[Row] = field(default_factory=list)
    meaningless: set[str] = field(default_factory=set)  # the scans whose values enter no curve or comparison
    previews: dict[str, Preview] = field(default_factory=dict)
    remarks: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def measure(self, scans: Sequence[Scan]) -> None:
        plants = defaultdict(list)
        for scan in scans:
            plants[scan.plant].append(scan)
        for own in plants.values():
            own.sort(key=lambda scan: day_number(scan.date or "D0"))
        tracked = {scan.name for own in plants.values() for scan in self._series(own)}
        measured: dict[str, list[Measured]] = defaultdict(list)
        for scan in progress([scan for own in plants.values() for scan in own], "measuring"):
            with self.failures.caught(scan.name):
                done, failed = self.plots(scan, scan.name in tracked)
                self.failures.messages += failed
                self.failures.scans += len(done) + len(failed) - 1
                for each in done:
                    measured[each.scan.plant].append(each)
            if scan is plants[scan.plant][-1]:
                for dates in measured.values():
                    self._add_plant(list(self._on_one_axis(dates)))
                measured.clear()
        self.previews = {name: each.among(len(self.previews)) for name, each in self.previews.items()}

    def _series(self, scans: Sequence[Scan]) -> list[Scan]:
        """Those of one plant's scans that can be put in order."""
        dated = [scan for scan in scans if scan.date]
        if not is_one_calendar(scan.date for scan in scans if scan.date):
            self.remarks["not tracked, since one plant has both dates and days"] += [scan.name for scan in dated]
            return []
        if len(scans) > 1 and (undated := [scan.name for scan in scans if not scan.date]):
            self.remarks["not tracked, for want of a date"] += undated
        return dated if len(dated) > 1 else []

    def _on_one_axis(self, measured: Sequence[Measured]) -> Iterator[Measured]:
        """A scan whose estimated up differs from that of most scans of its plant is measured again with theirs."""
        estimates = [each.estimated_up for each in measured if each.estimated_up is not None]
        axis = _common_axis(estimates)
        differ = len(set(map(describe_direction, estimates))) > 1
        for each in measured:
            if each.estimated_up is None or not differ or describe_direction(each.estimated_up) == axis:
                yield each
            elif axis is None:
                yield replace(each, remarks=[*each.remarks, "one plant's scans seem to have different up axes"])
            else:
                with self.failures.caught(each.scan.name):
                    again = self.plots.measurer(each.scan, self.plots.read(each.scan), each.shoot is not None, axis)
                    yield replace(again, remarks=[*again.remarks, "up was taken from the plant's other scans"])

    def _add_plant(self, measured: Sequence[Measured]) -> None:
        tracks_by_scan = iter(track_organs([each.shoot for each in measured if each.shoot]))
        for each in measured:
            scan, tracks = each.scan, next(tracks_by_scan) if each.shoot else {}
            organs = list(dict.fromkeys(m.organ for m in each.measurements))
            for m in sorted(each.measurements, key=lambda m: (organs.index(m.organ), m.organ_id or 0)):
                track = None if m.organ_id is None else tracks.get((kind_of(m.organ), m.organ_id))
                where = scan.name, scan.plant, scan.date or "", m.organ, m.organ_id, track
                self.rows.append(Row(*where, m.trait, m.value, m.unit, m.trait_id, m.flag))
            self.scans.append(scan)
            self.meaningless |= {scan.name} if each.is_meaningless else set()
            self.previews[scan.name] = each.preview
            for remark in each.remarks:
                self.remarks[remark].append(scan.name)


def _common_axis(estimates: Sequence[np.ndarray]) -> str | None:
    """The axis that a third of a plant's scans stand on and most lean towards, which suggests one frame for all."""
    if not estimates:
        return None
    axis = nearest_axis(np.sum(estimates, axis=0))
    on = sum(describe_direction(each) == axis for each in estimates)
    towards = sum(each @ AXES[axis] > 0.5 for each in estimates)
    return axis if 3 * on >= len(estimates) and 2 * towards > len(estimates) else None
