"""Writes a labelled copy of each scan."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from plantcept.cleaning.cleaner import describe_removed
from plantcept.cloud import Cloud
from plantcept.console import counted, log, progress
from plantcept.data.frames import describe_direction, nearest_axis
from plantcept.data.inputs import Inputs, list_inputs, read_input
from plantcept.failures import Failures
from plantcept.inference.segmenter import Segmenter
from plantcept.io import write
from plantcept.labels.plots import PLANT_FIELD
from plantcept.picture import save_picture
from plantcept.plots.field import FieldInMemory
from plantcept.plots.plan import notice_plot
from plantcept.runs import Run
from plantcept.workflows.outputs import name_outputs
from plantcept.workflows.split_organs import segment_plot


def segment(
    inputs: Inputs,
    *,
    weights: str | Path | Run | None = None,
    crop: str | None = None,
    out: str | Path,
    format: str = "ply",
    labels: str | None = None,
    unit: str | None = None,
    up: str | None = None,
    sown: str | None = None,
    clean: bool = True,
    plot: bool | None = None,
    picture: bool = False,
    overwrite: bool = False,
    device: str | None = None,
) -> list[Path]:
    """Label every point of some files or folders, and return what was written under `out`.

    Without `weights`, it uses those of the `crop` if it has any, and else `anyplant`.
    A scan that shows several plants is split first. `plot` says that every scan does, or that none does.
    A scan that cannot be read does not stop the others: one `ScansFailedError` at the end names all that failed.
    Earlier outputs are replaced, but a file that another program saved only with `overwrite`.
    """
    scans = list_inputs(inputs, labels=labels, out=out, sown=sown)
    outputs = name_outputs(scans, Path(out), format, overwrite)
    run = Run.open(weights, crop)
    segmenter = Segmenter.load(run, device)
    if run.caveat:
        log.warning(run.caveat)
    failures, written = Failures(len(scans)), []
    for scan, output in progress(list(zip(scans, outputs, strict=True)), "segmenting"):
        with failures.caught(scan.name):
            cloud = read_input(scan, labels=labels, unit=unit, up=up)
            cloud, upward, summary = _segmented(cloud, segmenter, clean, plot)
            write(cloud, output, format)
            written.append(output)
            if picture:
                save_picture(replace(cloud, up=nearest_axis(upward)), Path(out, f"{scan.name}.png"))
            log.info(f"{output}: {summary}")
            del cloud  # or two scans would be in memory while the next is read
    failures.raise_any(written)
    return written


def _segmented(cloud: Cloud, segmenter: Segmenter, clean: bool, plot: bool | None) -> tuple[Cloud, np.ndarray, str]:
    """The labelled scan, its up direction, and a line about it."""
    if plot is not False:
        field = FieldInMemory(cloud)
        if (plan := None if plot else notice_plot(field)) or plot:
            cloud = segment_plot(field, plan, segmenter, clean)
            plants = np.count_nonzero(np.unique(cloud.fields[PLANT_FIELD]) >= 0)
            return cloud, field.up, _summary(cloud, field.up, f"split into {counted(int(plants), 'plant')}")
        del field  # it may hold a copy of the points
    found = segmenter(cloud, clean=clean)
    if found.doubt:
        log.warning(f"{cloud.name}: {found.doubt}")
    remarks = f"confidence {found.confidence:.2f}", describe_removed(found.cleaning.part)
    return found.cloud, found.up, _summary(found.cloud, found.up, *remarks)


def _summary(cloud: Cloud, up: np.ndarray, *remarks: str) -> str:
    parts = [counted(len(cloud), "point")]
    if cloud.instance is not None:
        for each in cloud.classes:
            if each.counted:
                organs = np.bincount(cloud.instance[cloud.segment == each.id] + 1)[1:]
                parts.append(f"{each.name} count {np.count_nonzero(organs)}")
    parts += filter(None, remarks)
    if cloud.up is None:
        parts.append(f"up estimated as {describe_direction(up)}")
    return "; ".join(parts)
