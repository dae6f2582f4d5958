"""Writes a copy of each raw scan in which only the plant has a class."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from plantcept.cleaning.cleaner import PLANT_CLASS, Cleaning, describe_removed, find_plant
from plantcept.cleaning.known_size import KnownSize
from plantcept.cleaning.parts import Part
from plantcept.cleaning.steps import Steps
from plantcept.cleaning.upright import stem_axis
from plantcept.cloud import Cloud, OrganClass
from plantcept.console import counted, log, progress
from plantcept.conventions import ARBITRARY_SCALE, AXES, NO_INSTANCE, REMOVED
from plantcept.data.frames import frame
from plantcept.data.prepare import mapped
from plantcept.errors import PlantceptError
from plantcept.experiment.inputs import Inputs, list_inputs, read_input
from plantcept.experiment.options import ScanOptions
from plantcept.failures import Failures
from plantcept.io import write, writing_outputs
from plantcept.io.outputs import unsealed
from plantcept.io.outputs.checks import earlier_picture, name_outputs
from plantcept.io.outputs.replacing import would_be_lost
from plantcept.splats import is_splats
from plantcept.traits.base import base_of
from plantcept.up import describe_direction, nearest_axis

_KIND = "clean"
_PARTS = tuple(OrganClass(part.name.lower(), int(part)) for part in Part)


def clean(
    inputs: Inputs,
    *,
    out: str | Path,
    steps: str | Sequence[str] = "default",
    scale: str | None = None,
    upright: bool = False,
    drop: bool = False,
    format: str = "ply",
    labels: str | None = None,
    unit: str | None = None,
    up: str | None = None,
    picture: bool = False,
    overwrite: bool = False,
) -> list[Path]:
    """Remove pot, ground, floaters and noise from some files or folders, and return what was written under `out`.

    Removed rows stay, as class -1, unless `drop` is given. Only `scale` and `upright` change coordinates.
    A bad scan does not stop the others: one `ScansFailedError` at the end names all that failed.
    """
    chosen, size = Steps.parse(steps), None if scale is None else KnownSize.parse(scale)
    scans = list_inputs(inputs, ScanOptions(labels), out)
    outputs = name_outputs(scans, Path(out), _KIND, format, picture, overwrite)
    failures, written = Failures(len(scans)), []
    for scan, output in progress(list(zip(scans, outputs, strict=True)), "cleaning"):
        with failures.caught(scan.name):
            cloud = read_input(scan, ScanOptions(labels, unit, up))
            if is_splats(cloud) and (upright or size):
                raise PlantceptError(f"{scan.name}: splats cannot be scaled or turned; `measure` takes --scale too")
            if not (overwrite or cloud.classes) and unsealed.scan_kind(output) == "write":
                raise would_be_lost([output])  # its labels cannot have come from this scan
            found = find_plant(cloud, bool(chosen.parts or upright))
            part = chosen.apply(cloud, found.part)
            said = [counted(len(cloud), "point"), describe_removed(part) or "nothing removed"]
            drawn = _with_parts(cloud, part, found) if picture else None
            cloud = _marked(cloud, part != Part.PLANT)
            if upright:
                cloud, direction = _upright(cloud, found)
                said.append(f"turned {describe_direction(direction)} to +z")
            if size:
                factor = found.millimetres_per_unit(size)
                cloud = replace(cloud, coord=cloud.coord * factor, unit="mm", crs=None)
                said.append(f"{factor:.5g} mm to a scan unit")
            image = Path(out, f"{scan.name}.png")
            with writing_outputs(_KIND, overwrite, earlier_picture(image, _KIND)):
                write(cloud[part == Part.PLANT] if drop else cloud, output, format)
                if drawn is not None:
                    from plantcept.picture import save_picture  # which is slow to import

                    save_picture(drawn, image)
            written.append(output)
            log.info(f"{output}: {'; '.join(said)}")
            del cloud, found, drawn  # or two scans would be in memory while the next is read
    failures.raise_any(written)
    return written


def _with_parts(cloud: Cloud, part: np.ndarray, found: Cleaning) -> Cloud:
    axis = cloud.up or (None if found.up is None else nearest_axis(found.up))
    return replace(cloud, segment=np.where(part == Part.STRAY, REMOVED, part), instance=None, classes=_PARTS, up=axis)


def _marked(cloud: Cloud, is_removed: np.ndarray) -> Cloud:
    """What is kept has its own labels, or else the class "plant"."""
    if cloud.segment is None or not cloud.classes:
        cloud = replace(cloud, segment=np.full(len(cloud), PLANT_CLASS.id), instance=None, classes=(PLANT_CLASS,))
    instance = None if cloud.instance is None else np.where(is_removed, np.int64(NO_INSTANCE), cloud.instance)
    return replace(cloud, segment=np.where(is_removed, np.int64(REMOVED), np.asarray(cloud.segment)), instance=instance)


def _upright(cloud: Cloud, found: Cleaning) -> tuple[Cloud, np.ndarray]:
    """The cloud with +z up and the plant's base at the origin, and which way was up."""
    plant = found.valid.coord[found.valid_part == Part.PLANT]
    up = np.array(AXES[cloud.up]) if cloud.up else found.up
    up = stem_axis(plant) if up is None else up
    turn = frame(up)
    base = base_of(plant @ turn.T, found.soil @ turn.T)
    return replace(mapped(cloud, turn, -base), up="+z", crs=cloud.crs if cloud.crs == ARBITRARY_SCALE else None), up
