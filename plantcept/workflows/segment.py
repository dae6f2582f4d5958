"""Writes a labelled copy of each scan."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from plantcept.console import counted, listed, log, progress
from plantcept.conventions import REMOVED
from plantcept.data.frames import describe_direction, nearest_axis
from plantcept.errors import PlantceptError
from plantcept.inference.segmenter import Segmentation, Segmenter
from plantcept.io import read, was_written_here, write
from plantcept.labels import parse_labels
from plantcept.picture import save_picture
from plantcept.runs import Run
from plantcept.workflows.outputs import name_outputs


def segment(
    inputs: str | Path | Iterable[str | Path],
    *,
    weights: str | Path | Run | None = None,
    out: str | Path,
    labels: str | None = None,
    unit: str | None = None,
    up: str | None = None,
    picture: bool = False,
    overwrite: bool = False,
    device: str | None = None,
) -> list[Path]:
    """Label every point of some files or folders, and return the PLY files written under `out`.

    A scan that cannot be read does not stop the others: one error at the end names all that failed.
    Earlier outputs are replaced, but a file that another program saved only with `overwrite`.
    """
    paths = [Path(inputs)] if isinstance(inputs, str | Path) else [Path(each) for each in inputs]
    outputs = name_outputs(paths, Path(out), ".ply")
    foreign = [str(path) for path in outputs.values() if path.exists() and not was_written_here(path)]
    if foreign and not overwrite:
        raise PlantceptError(
            f"{listed(foreign)}: saved by another program, perhaps with corrections, and would be replaced; "
            "choose another --out, or give --overwrite"
        )
    if labels is not None:
        parse_labels(labels)
    segmenter = Segmenter.load(weights, device)
    failures = []
    for path, output in progress(list(outputs.items()), "segmenting"):
        try:
            cloud = read(path, labels=labels, unit=unit, up=up)
            found = segmenter(cloud)
            write(found.cloud, output)
            if picture:
                save_picture(replace(found.cloud, up=nearest_axis(found.up)), output.with_suffix(".png"))
        except PlantceptError as error:
            failures.append(str(error))
        else:
            log.info(f"{output}: {_summary(found)}")
    if failures:
        heading = [f"{len(failures)} of {len(outputs)} scans failed:"] if len(outputs) > 1 else []
        raise PlantceptError("\n".join(heading + failures))
    return list(outputs.values())


def _summary(found: Segmentation) -> str:
    cloud = found.cloud
    parts = [counted(len(cloud), "point")]
    if cloud.instance is not None:
        for each in cloud.classes:
            if each.counted:
                organs = np.bincount(cloud.instance[cloud.segment == each.id] + 1)[1:]
                parts.append(f"{each.name} count {np.count_nonzero(organs)}")
    if removed := np.count_nonzero(cloud.segment == REMOVED):
        parts.append(f"{removed:,} stray or not finite")
    if cloud.up is None:
        parts.append(f"up estimated as {describe_direction(found.up)}")
    return ", ".join(parts)
