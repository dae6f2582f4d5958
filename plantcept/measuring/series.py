"""Measures many scans plant by plant, so that a plant's scans share an up axis and its organs get tracks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from plantcept.console import counted, log
from plantcept.conventions import AXES
from plantcept.experiment.dates import day_number, is_one_calendar
from plantcept.experiment.experiment import Experiment
from plantcept.experiment.grouping import show_grouping
from plantcept.failures import Failures
from plantcept.interfaces import Scan
from plantcept.measuring.canopy import canopy_of
from plantcept.measuring.correcting import Corrector, series_of
from plantcept.measuring.followed import TrackIds, with_tracks
from plantcept.measuring.plant import Measured
from plantcept.measuring.shrinking import has_shrunk
from plantcept.measuring.structure import Structure
from plantcept.measuring.task import Context, Found, Plot
from plantcept.plots.census import Census
from plantcept.report import Preview
from plantcept.result_cache.runner import ScanRunner
from plantcept.traits.results import Canopy, Row
from plantcept.up import describe_direction, nearest_axis


def measure_experiment(experiment: Experiment, run: ScanRunner[Found]) -> Batch:
    """If no scan can be measured, it raises their failures, so that earlier outputs stay."""
    scans = experiment.scans
    log.info(f"{counted(len(scans), 'scan')} of {counted(len({scan.plant for scan in scans}), 'plant')}")
    show_grouping(scans)
    batch = Batch(run, Failures(len(scans)))
    batch.measure(experiment)
    if not batch.rows:
        batch.failures.raise_any()
    return batch


@dataclass
class Batch:
    """`remarks` holds the names of the scans that each applies to."""

    run: ScanRunner[Found]
    failures: Failures
    census: Census = field(default_factory=Census)
    scans: list[Scan] = field(default_factory=list)  # those that were measured, with one for each plant of a plot
    rows: list[Row] = field(default_factory=list)
    meaningless: set[str] = field(default_factory=set)  # the scans whose values enter no curve or comparison
    previews: dict[str, Preview] = field(default_factory=dict)
    structures: dict[str, Structure] = field(default_factory=dict)
    canopies: dict[Scan, Canopy] = field(default_factory=dict)
    remarks: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def __post_init__(self) -> None:
        self._corrector = Corrector(self.run)
        self._plots: dict[Scan, tuple[Plot, Sequence[Scan]]] = {}  # with the scan of each of its plants

    def measure(self, experiment: Experiment) -> None:
        """A plant that shrinks by half is put in doubt, in the `experiment`."""
        plants = defaultdict(list)
        for scan in experiment.scans:
            plants[scan.plant].append(scan)
        for own in plants.values():
            own.sort(key=lambda scan: day_number(scan.date or "D0"))
        tracked = {scan.name for own in plants.values() for scan in self._series(own)}
        requests = [(scan, Context(scan.name in tracked)) for own in plants.values() for scan in own]
        measured: dict[str, dict[Scan, Measured]] = defaultdict(dict)  # by plant
        for (scan, context), found in zip(requests, self._found(requests, "measuring"), strict=True):
            with self.failures.caught(scan.name):
                for named, each in self._named(scan, context, found).items() if found else ():
                    measured[named.plant][named] = each
        self._set_on_one_axis(measured)
        self._corrector.stand_up(measured)
        doubted = set()
        for plant, dates in measured.items():
            if not has_shrunk([dates[scan].measurements for scan in series_of(dates)]):
                continue
            if plant not in plants or experiment.stated >= {scan.name for scan in series_of(dates)}:
                self.remarks["shrinks by half from one scan to a later one; is it one plant?"].append(plant)
            else:
                experiment.doubt([plant], "one plant shrinks by half")
                doubted.add(plant)
        tracks = self._corrector.follow({plant: dates for plant, dates in measured.items() if plant not in doubted})
        for plant, dates in measured.items():
            series = [] if plant in doubted else series_of(dates)
            followed = dict(zip(series, with_tracks([dates[s] for s in series], tracks.get(plant, ())), strict=True))
            for scan, each in dates.items():
                self._add(replace(scan, plant=scan.name) if plant in doubted else scan, *followed.get(scan, (each, {})))
        self._add_canopies(measured)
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

    def _found(self, requests: Sequence[tuple[Scan, Context]], doing: str) -> list[Found | None]:
        outcomes = self.run(requests, doing)
        self.failures.messages += [message for each in outcomes for message in each.failures]
        return [each.result for each in outcomes]

    def _named(self, scan: Scan, context: Context, found: Found) -> dict[Scan, Measured]:
        """A plot's scans must come in order, since its plants keep their names from date to date."""
        scans = self.census.add(scan, found.plot, found.plot.places) if found.plot else [scan]
        self._plots |= {scan: (found.plot, scans)} if found.plot else {}
        self._corrector.sources |= {own: (scan, context, number) for number, own in enumerate(scans)}
        named = sorted(zip(scans, found.plants, strict=True), key=lambda pair: pair[0].name)
        self.failures.scans += len(named) - 1
        self.failures.messages += [f"{own.name}: {each}" for own, each in named if isinstance(each, str)]
        return {own: each for own, each in named if isinstance(each, Measured)}

    def _set_on_one_axis(self, measured: dict[str, dict[Scan, Measured]]) -> None:
        """A scan whose estimated up differs from that of most scans of its plant is measured again with theirs."""
        again = []
        for dates in measured.values():
            estimates = {scan: each.estimated_up for scan, each in dates.items() if each.estimated_up is not None}
            if len(set(map(describe_direction, estimates.values()))) < 2:
                continue
            axis = _common_axis(list(estimates.values()))
            for scan, up in estimates.items():
                if axis is None:
                    dates[scan] = _remarked(dates[scan], "one plant's scans seem to have different up axes")
                elif describe_direction(up) != axis:
                    again.append((scan, Context(dates[scan].shoot is not None, axis)))
        for (scan, context), found in zip(again, self._found(again, "measuring again"), strict=True):
            if found:
                remark = "up was taken from the plant's other scans"
                measured[scan.plant][scan] = _remarked(self._named(scan, context, found)[scan], remark)
            else:
                del measured[scan.plant][scan]

    def _add_canopies(self, measured: dict[str, dict[Scan, Measured]]) -> None:
        """From the plants as they are once corrected, so that a plot's leaf area is the sum of theirs."""
        foliage = {scan: each.foliage for dates in measured.values() for scan, each in dates.items()}
        for scan, (plot, plants) in self._plots.items():
            feet, flag = np.array([place.foot for place in plot.places]), "" if plot.given_up else "up axis estimated"
            if canopy := canopy_of([foliage.get(each) for each in plants], feet, plot.up, plot.unit, flag):
                self.canopies[scan] = canopy

    def _add(self, scan: Scan, measured: Measured, tracks: TrackIds) -> None:
        organs = list(dict.fromkeys(m.organ for m in measured.measurements))
        for m in sorted(measured.measurements, key=lambda m: (organs.index(m.organ), m.organ_id or 0)):
            track = None if m.organ_id is None else tracks.get((m.organ, m.organ_id))
            where = scan.name, scan.plant, scan.date or "", m.organ, m.organ_id, track
            self.rows.append(Row(*where, m.trait, m.value, m.unit, m.trait_id, m.flag))
        self.scans.append(scan)
        self.meaningless |= {scan.name} if measured.is_meaningless else set()
        self.previews[scan.name] = measured.preview
        self.structures |= {scan.name: measured.structure} if measured.structure else {}
        for remark in measured.remarks:
            self.remarks[remark].append(scan.name)


def _remarked(measured: Measured, remark: str) -> Measured:
    return replace(measured, remarks=[*measured.remarks, remark])


def _common_axis(estimates: Sequence[np.ndarray]) -> str | None:
    """The axis that a third of a plant's scans stand on and most lean towards, which suggests one frame for all."""
    axis = nearest_axis(np.sum(estimates, axis=0))
    on = sum(describe_direction(each) == axis for each in estimates)
    towards = sum(each @ AXES[axis] > 0.5 for each in estimates)
    return axis if 3 * on >= len(estimates) and 2 * towards > len(estimates) else None
