"""Labels one scan, and writes its copy."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from plantcept.cleaning.cleaner import describe_removed
from plantcept.cloud import Cloud
from plantcept.console import counted, log
from plantcept.conventions import CONFIDENCE, NO_INSTANCE, REMOVED
from plantcept.data.mesh_surface import is_mesh
from plantcept.data.valid_points import as_surface
from plantcept.experiment.copy_writer import CopyWriter
from plantcept.experiment.inputs import read_input
from plantcept.experiment.options import ScanOptions
from plantcept.inference.lazy_model import Model
from plantcept.inference.plot_organs import segment_plot
from plantcept.inference.segmenter import Segmenter, carried_fields
from plantcept.interfaces import Scan
from plantcept.io import class_field
from plantcept.io.outputs import unsealed
from plantcept.io.outputs.replacing import would_be_lost
from plantcept.labels.plots import PLANT_FIELD
from plantcept.ops.kdtree import KDTree
from plantcept.plots.field import FieldInMemory
from plantcept.plots.plan import notice_plot
from plantcept.result_cache.cache import Task
from plantcept.result_cache.digests import content_digest
from plantcept.up import describe_direction, nearest_axis


@dataclass(frozen=True)
class Written:
    """The digests of a scan's files, as they were written."""

    copy: str
    picture: str | None


@dataclass(frozen=True)
class SegmentTask(Task[Written]):
    """A scan that the user corrected is copied with its labels."""

    model: Model
    given: ScanOptions
    clean: bool
    plot: bool | None
    writer: CopyWriter

    types = (Written,)

    def __call__(self, scan: Scan, format: str) -> Written:
        cloud = read_input(scan, self.given)
        if scan.is_corrected:
            up, summary = cloud.up, f"your corrections in {scan.path} are kept"
        else:
            cloud, upward, summary = _segmented(cloud, self.model.load(), self.clean, self.plot)
            up = nearest_axis(upward)
        self.writer.write(scan, cloud, replace(_surface_if_mesh(cloud), up=up) if self.writer.picture else None)
        log.info(f"{self.writer.copy_of(scan)}: {summary}")
        return self._on_disk(scan)

    def options(self) -> object:
        return self.model.digest, self.given, self.clean, self.plot

    def still_holds(self, scan: Scan, format: str, earlier: Written) -> bool:
        return self._on_disk(scan) in (earlier, replace(earlier, picture=None))

    def check_replaceable(self, scan: Scan, format: str, earlier: Written) -> None:
        """A copy of version 0.1 has no seal, so its digest may be all that shows a correction."""
        copy = self.writer.copy_of(scan)
        if not self.writer.overwrite and unsealed.is_scan(copy) and content_digest(copy) != earlier.copy:
            raise would_be_lost([copy])

    def _on_disk(self, scan: Scan) -> Written:
        picture = content_digest(self.writer.picture_of(scan)) if self.writer.picture else None
        return Written(content_digest(self.writer.copy_of(scan)), picture)


def _segmented(cloud: Cloud, segmenter: Segmenter, clean: bool, plot: bool | None) -> tuple[Cloud, np.ndarray, str]:
    """The labelled scan, its up direction, and a line about it."""
    if plot is not False:
        field = FieldInMemory(_surface_if_mesh(cloud))
        if (plan := None if plot else notice_plot(field)) or plot:
            labelled = segment_plot(field, plan, segmenter, clean)
            cloud = _on_vertices(cloud, labelled) if is_mesh(cloud) else labelled
            plants = np.count_nonzero(np.unique(cloud.fields[PLANT_FIELD]) >= 0)
            return cloud, field.up, _summary(cloud, field.up, f"split into {counted(int(plants), 'plant')}")
        del field  # it may hold a copy of the points
    found = segmenter(cloud, clean=clean)
    remarks = f"confidence {found.confidence:.2f}", describe_removed(found.cleaning.part)
    return found.cloud, found.up, _summary(found.cloud, found.up, *remarks)


def _surface_if_mesh(cloud: Cloud) -> Cloud:
    return as_surface(cloud) if is_mesh(cloud) else cloud


def _on_vertices(mesh: Cloud, surface: Cloud) -> Cloud:
    """The mesh, with the labels of the nearest points of its labelled surface."""
    is_finite, nearest = np.isfinite(mesh.coord).all(axis=1), np.zeros(len(mesh), int)
    surface = surface[np.isfinite(surface.coord).all(axis=1)]
    nearest[is_finite] = KDTree(surface.coord).nearest(mesh.coord[is_finite], 1)[1][:, 0]
    near = surface[nearest]
    found = {name: near.fields[name] for name in (*map(class_field, near.classes), CONFIDENCE, PLANT_FIELD)}
    return replace(
        mesh,
        segment=np.where(is_finite, np.asarray(near.segment), REMOVED),
        instance=None if near.instance is None else np.where(is_finite, near.instance, NO_INSTANCE),
        classes=near.classes,
        fields=carried_fields(mesh) | found,
    )


def _summary(cloud: Cloud, up: np.ndarray, *remarks: str) -> str:
    parts = [counted(len(cloud), "point")]
    if cloud.instance is not None:
        for each in cloud.classes:
            if each.counted:
                organs = np.bincount(cloud.instance[cloud.segment == each.id] + 1)[1:]
                name = "blade" if each.name == "leaf" else each.name  # which may be a leaflet
                parts.append(f"{name} count {np.count_nonzero(organs)}")
    parts += filter(None, remarks)
    if cloud.up is None:
        parts.append(f"up estimated as {describe_direction(up)}")
    return "; ".join(parts)
