"""Measures a scan as one plant, or plant by plant if it shows several."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from plantcept import registry
from plantcept.cloud import Cloud
from plantcept.data.valid_points import as_surface
from plantcept.errors import PlantceptError
from plantcept.experiment.inputs import read_input
from plantcept.inference.lazy_model import Model
from plantcept.inference.learnt_splitter import splitter_of
from plantcept.interfaces import Scan
from plantcept.measuring.options import MeasureOptions
from plantcept.measuring.plant import Correction, Measured, measure_plant
from plantcept.measuring.structure import Attachment, Structure
from plantcept.plots.disk import is_large, open_field
from plantcept.plots.field import Field, FieldInMemory, Window
from plantcept.plots.plan import PlotPlan, notice_plot
from plantcept.plots.splitter import Place
from plantcept.report.previews import Label, Preview
from plantcept.report.skeleton import Stretch
from plantcept.result_cache.cache import Task
from plantcept.result_cache.digests import code_digest
from plantcept.traits import Footing, Measurement
from plantcept.traits.foliage import Foliage
from plantcept.traits.records import Mark
from plantcept.traits.tracking.shoot import Organs, Shoot

_SOIL_POINTS = 10  # the fewest that traits take for soil


class Context(NamedTuple):
    """What a plant's other scans mean for this one."""

    is_tracked: bool
    likely_up: str | None = None  # for a second try at a single plant
    corrections: tuple[tuple[int, Correction], ...] = ()  # of its plants, by number. The others are not measured


@dataclass
class Plot(Field):
    """A field without its points, which is enough to name its plants."""

    up: np.ndarray
    given_up: str | None
    unit: str | None
    places: Sequence[Place]

    def __post_init__(self) -> None:
        self.like = Cloud(np.empty((0, 3)), unit=self.unit, up=self.given_up)

    def parts(self, low: np.ndarray, high: np.ndarray) -> Iterator[Window]:
        return iter(())


@dataclass(frozen=True)
class Found:
    plants: Sequence[Measured | str]  # or why one of a plot's could not be measured
    plot: Plot | None
    model: str | None  # its digest, if the scan needed it


@dataclass(frozen=True)
class MeasureTask(Task[Found]):
    """Without a `model`, scans have labels of their own."""

    given: MeasureOptions
    model: Model | None
    plot_model: Model | None
    out: Path

    types = (
        *(Found, Plot, Place, Foliage, Measured, Measurement, Shoot, Organs),
        *(Structure, Attachment, Preview, Label, Mark, Stretch),
    )

    def __call__(self, scan: Scan, context: Context) -> Found:
        if scan.is_corrected and self.model:
            return replace(self, model=None)(scan, context)
        plot, options = self.given.plot, self.given.scan
        cloud = None if is_large(scan, may_be_one_plant=not plot) else read_input(scan, options)
        if plot is not False and context.likely_up is None:
            opened = (
                open_field(scan, self.out, options) if cloud is None else nullcontext(FieldInMemory(as_surface(cloud)))
            )
            with opened as whole:
                plan = None if plot else notice_plot(whole)
                if plot or plan:
                    return self._plants(whole, plan, context)
            del opened, whole  # they may hold a copy of the points
        cloud = read_input(scan, options) if cloud is None else cloud
        correction = dict(context.corrections).get(0)
        measured = measure_plant(cloud, self.given, self.model, context.is_tracked, context.likely_up, None, correction)
        return Found([measured], None, self._model_for(cloud))

    def check_models(self, cluster: str | None) -> None:
        """Wrong weights stop the command, and not each scan."""
        if self.model and self.model.weights is not None:
            self.model.checked(cluster)
        if self.plot_model and self.given.plot is False:
            raise PlantceptError("--plot-weights splits plots, which --no-plot forbids")
        if self.plot_model:
            splitter_of(self.plot_model.checked(cluster))  # which refuses a model of organs

    def options(self) -> object:
        has_weights = self.model and self.model.weights is not None
        traits = code_digest(registry.installed("traits"))
        return self.given, has_weights, self.plot_model and self.plot_model.digest, traits

    def still_holds(self, scan: Scan, context: Context, earlier: Found) -> bool:
        """The model is asked only if it was used, so that labelled scans never wait for torch."""
        return earlier.model is None or (self.model is not None and earlier.model == self.model.digest)

    def lightened(self, result: Found, scans: int) -> Found:
        """All scans share the points of one report."""
        sharing = scans * len(result.plants)
        plants = [
            own if isinstance(own, str) else replace(own, preview=own.preview.among(sharing)) for own in result.plants
        ]
        return replace(result, plants=plants)

    def _model_for(self, cloud: Cloud) -> str | None:
        return self.model.digest if self.model and self.model.labels(cloud) else None

    def _plants(self, whole: Field, plan: PlotPlan | None, context: Context) -> Found:
        remarks = (
            [] if self.given.plot else ["split from a scan of several plants, which --no-plot would measure as one"]
        )
        places, model, corrections = [], None, dict(context.corrections)
        results: list[Measured | str] = []
        for plant in splitter_of(self.plot_model.load() if self.plot_model else None).plants(whole, plan):
            places.append(plant.place)
            if (correction := corrections.get(len(results))) is None and corrections:
                results.append("not measured again")
                continue
            model = model or self._model_for(plant.cloud)
            footing = Footing(whole.up, np.tile(plant.place.foot, (_SOIL_POINTS, 1)))
            try:
                own = measure_plant(
                    plant.cloud, self.given, self.model, context.is_tracked, whole.axis, footing, correction
                )
            except PlantceptError as error:
                results.append(str(error))
            else:
                own = replace(own, preview=own.preview.among(len(places)))
                results.append(replace(own, estimated_up=None, remarks=[*remarks, *own.remarks]))
        return Found(results, Plot(whole.up, whole.like.up, whole.like.unit, places), model)
