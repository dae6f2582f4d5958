"""Measures one scan, and keeps only what the table, the tracks and the report need."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from plantcept import registry
from plantcept.cleaning.known_size import KnownSize
from plantcept.cloud import Cloud
from plantcept.conventions import AXES
from plantcept.data.frames import describe_direction
from plantcept.data.inputs import read_input
from plantcept.data.subject import as_surface
from plantcept.errors import PlantceptError
from plantcept.growth.shoot import Shoot, describe_shoot
from plantcept.interfaces import Scan
from plantcept.report import Preview, preview
from plantcept.traits import Measurement, Specimen, measure_plant
from plantcept.traits.records import flags

if TYPE_CHECKING:
    from plantcept.inference.segmenter import Segmenter


@dataclass(frozen=True)
class Measured:
    scan: Scan
    measurements: Sequence[Measurement]
    shoot: Shoot | None
    preview: Preview
    estimated_up: np.ndarray | None
    remarks: Sequence[str]  # each is completed by the names of the scans that it applies to


@dataclass(frozen=True)
class Measurer:
    """Without a `segmenter`, scans must have labels of their own. `scans` is how many share the report."""

    scans: int
    segmenter: Segmenter | None
    labels: str | None
    unit: str | None
    up: str | None
    crop: str | None
    leaf_instance: str
    diameter_height: float
    clean: bool = True
    known_size: KnownSize | None = None

    def __call__(self, scan: Scan, tracked: bool, likely_up: str | None = None) -> Measured:
        cloud = read_input(scan, labels=self.labels, unit=self.unit, up=self.up)
        is_estimated, remarks = cloud.up is None, []
        cloud = replace(cloud, up=cloud.up or likely_up)
        if self.segmenter:
            remarks += ["the model's labels were measured, not those in the file"] if cloud.classes else []
            cloud = self._segmented(self.segmenter, cloud)
        elif cloud.segment is None or not cloud.classes:
            raise PlantceptError(
                f'{scan.name} has no named organs. Say what its ids mean, as in --labels "stem=1,leaf=2+", '
                "or give --weights, a folder that `plantcept train` wrote"
            )
        cloud = as_surface(cloud)
        has_leaflets = any(each.name.casefold().startswith("leaflet") for each in cloud.classes)
        leaf_instance = "leaflet" if has_leaflets else self.leaf_instance
        traits = measure_plant(cloud, crop=self.crop, leaf_instance=leaf_instance, diameter_height=self.diameter_height)

        measurements = traits.measurements
        if is_estimated:
            direction = describe_direction(traits.up)
            remarks.append(f"without --up, up was estimated as {direction if direction in AXES else 'a slanting axis'}")
            measurements = list(map(_flagged, measurements)) if cloud.up else measurements
        if cloud.unit is None:
            remarks.append("without --unit, sizes are in scan units")
        shoot = describe_shoot(Specimen(cloud)) if tracked else None
        thinned = preview(cloud, traits).among(self.scans)
        return Measured(scan, measurements, shoot, thinned, traits.up if is_estimated else None, remarks)

    @staticmethod
    def _segmented(segmenter: Segmenter, cloud: Cloud) -> Cloud:
        found = segmenter(cloud)
        axis = describe_direction(found.up)
        return replace(found.cloud, up=axis if axis in AXES else None)


def _flagged(measurement: Measurement) -> Measurement:
    """For an axis that was estimated here, and so looked to `measure_plant` as if it were known."""
    if measurement.value is None or not _needs_up(measurement.trait):
        return measurement
    return replace(measurement, flag=flags(measurement.flag, "up axis estimated"))


@cache
def _needs_up(trait: str) -> bool:
    return registry.load("traits", trait).needs_up
