"""Writes a labelled copy of each scan."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from plantcept.cleaning.cleaner import describe_removed
from plantcept.console import counted, log, progress
from plantcept.data.frames import describe_direction, nearest_axis
from plantcept.data.inputs import Inputs, list_inputs, read_input
from plantcept.failures import Failures
from plantcept.inference.segmenter import Segmentation, Segmenter
from plantcept.io import write
from plantcept.picture import save_picture
from plantcept.runs import Run
from plantcept.workflows.outputs import name_outputs


def segment(
    inputs: Inputs,
    *,
    weights: str | Path | Run | None = None,
    out: str | Path,
    format: str = "ply",
    labels: str | None = None,
    unit: str | None = None,
    up: str | None = None,
    sown: str | None = None,
    clean: bool = True,
    picture: bool = False,
    overwrite: bool = False,
    device: str | None = None,
) -> list[Path]:
    """Label every point of some files or folders, and return what was written under `out`.

    A scan that cannot be read does not stop the others: one `ScansFailedError` at the end names all that failed.
    Earlier outputs are replaced, but a file that another program saved only with `overwrite`.
    """
    scans = list_inputs(inputs, labels=labels, out=out, sown=sown)
    outputs = name_outputs(scans, Path(out), format, overwrite)
    segmenter = Segmenter.load(weights, device)
    failures, written = Failures(len(scans)), []
    for scan, output in progress(list(zip(scans, outputs, strict=True)), "segmenting"):
        with failures.caught(scan.name):
            found = segmenter(read_input(scan, labels=labels, unit=unit, up=up), clean=clean)
            write(found.cloud, output, format)
            written.append(output)
            if picture:
                save_picture(replace(found.cloud, up=nearest_axis(found.up)), Path(out, f"{scan.name}.png"))
            log.info(f"{output}: {_summary(found)}")
            del found  # or two scans would be in memory while the next is read
    failures.raise_any(written)
    return written


def _summary(found: Segmentation) -> str:
    cloud = found.cloud
    parts = [counted(len(cloud), "point")]
    if cloud.instance is not None:
        for each in cloud.classes:
            if each.counted:
                organs = np.bincount(cloud.instance[cloud.segment == each.id] + 1)[1:]
                parts.append(f"{each.name} count {np.count_nonzero(organs)}")
    if removed := describe_removed(found.cleaning.part):
        parts.append(removed)
    if cloud.up is None:
        parts.append(f"up estimated as {describe_direction(found.up)}")
    return "; ".join(parts)
