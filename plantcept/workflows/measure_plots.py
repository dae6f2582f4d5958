"""Measures a scan as one plant, or plant by plant if it shows several."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from plantcept.cloud import Cloud
from plantcept.data.inputs import read_input
from plantcept.data.subject import as_surface
from plantcept.errors import PlantceptError
from plantcept.interfaces import Scan
from plantcept.plots.disk import is_large, open_field
from plantcept.plots.field import Field, FieldInMemory
from plantcept.plots.plan import PlotPlan, notice_plot
from plantcept.plots.splitter import Splitter
from plantcept.traits import Footing
from plantcept.workflows.measure_scan import Measured, Measurer
from plantcept.workflows.split_names import Census

_SOIL_POINTS = 10  # the fewest that traits take for soil


@dataclass
class PlotMeasurer:
    """`plot` says whether scans show several plants; if it is None, each is judged by its looks."""

    measurer: Measurer
    splitter: Splitter
    plot: bool | None
    out: Path
    census: Census = field(default_factory=Census)

    def __call__(self, scan: Scan, tracked: bool) -> tuple[list[Measured], list[str]]:
        """What was measured, and a message for each plant of a plot that failed."""
        cloud = None if is_large(scan) else self.read(scan)
        if self.plot is not False:
            with self._opened(scan, cloud) as whole:
                plan = None if self.plot else notice_plot(whole)
                if self.plot or plan:
                    return self._plants(scan, whole, plan, tracked)
            del whole  # it may hold a copy of the points
        return [self.measurer(scan, self.read(scan) if cloud is None else cloud, tracked)], []

    def _opened(self, scan: Scan, cloud: Cloud | None) -> AbstractContextManager[Field]:
        if cloud is None:
            return open_field(scan, self.out, self.measurer.labels, self.measurer.unit, self.measurer.up)
        return nullcontext(FieldInMemory(as_surface(cloud)))

    def read(self, scan: Scan) -> Cloud:
        return read_input(scan, labels=self.measurer.labels, unit=self.measurer.unit, up=self.measurer.up)

    def _plants(
        self, scan: Scan, whole: Field, plan: PlotPlan | None, tracked: bool
    ) -> tuple[list[Measured], list[str]]:
        places = []
        results: list[Measured | PlantceptError] = []
        for plant in self.splitter.plants(whole, plan):
            places.append(plant.place)
            footing = Footing(whole.up, np.tile(plant.place.foot, (_SOIL_POINTS, 1)))
            measurer = replace(self.measurer, scans=self.measurer.scans * len(places))
            try:
                results.append(measurer(scan, plant.cloud, tracked, whole.axis, footing))
            except PlantceptError as error:
                results.append(error)
        remarks = [] if self.plot else ["split from a scan of several plants, which --no-plot would measure as one"]
        named = sorted(zip(self.census.add(scan, whole, places), results, strict=True), key=lambda pair: pair[0].name)
        measured = [
            replace(each, scan=own, estimated_up=None, remarks=[*remarks, *each.remarks])
            for own, each in named
            if isinstance(each, Measured)
        ]
        return measured, [f"{own.name}: {each}" for own, each in named if isinstance(each, PlantceptError)]
