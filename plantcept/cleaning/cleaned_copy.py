"""Makes the copy of a scan that `clean` writes."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from plantcept.cleaning.cleaner import PLANT_CLASS, Cleaning, describe_removed, find_plant
from plantcept.cleaning.known_size import KnownSize
from plantcept.cleaning.parts import Part
from plantcept.cleaning.steps import Steps
from plantcept.cleaning.upright import stem_axis
from plantcept.cloud import Cloud, OrganClass
from plantcept.console import counted
from plantcept.conventions import ARBITRARY_SCALE, NO_INSTANCE, REMOVED
from plantcept.data.base import base_of
from plantcept.data.frames import frame
from plantcept.data.prepare import mapped
from plantcept.errors import PlantceptError
from plantcept.splats import is_splats
from plantcept.up import decide_up, describe_direction, nearest_axis

_PARTS = tuple(OrganClass(part.name.lower(), int(part)) for part in Part)


@dataclass(frozen=True)
class CleanOptions:
    steps: Steps
    known_size: KnownSize | None
    upright: bool
    drop: bool


def cleaned_copy(cloud: Cloud, options: CleanOptions, picture: bool) -> tuple[Cloud, Cloud | None, str]:
    """The copy, a cloud that shows the scan's parts if a `picture` is wanted, and a line about it."""
    if is_splats(cloud) and (options.upright or options.known_size):
        raise PlantceptError(f"{cloud.name}: splats cannot be scaled or turned; `measure` takes --scale too")
    found = find_plant(cloud, bool(options.steps.parts or options.upright))
    part = options.steps.apply(cloud, found.part)
    said = [counted(len(cloud), "point"), describe_removed(part) or "nothing removed"]
    drawn = _with_parts(cloud, part, found) if picture else None
    cloud = _marked(cloud, part != Part.PLANT)
    if options.upright:
        cloud, direction = _upright(cloud, found)
        said.append(f"turned {describe_direction(direction)} to +z")
    if options.known_size:
        factor = found.millimetres_per_unit(options.known_size)
        cloud = replace(cloud, coord=cloud.coord * factor, unit="mm", crs=None)
        said.append(f"{factor:.5g} mm to a scan unit")
    return cloud[part == Part.PLANT] if options.drop else cloud, drawn, "; ".join(said)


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
    up = decide_up(cloud, found.up, lambda: stem_axis(plant))
    turn = frame(up)
    base = base_of(plant @ turn.T, found.soil @ turn.T)
    return replace(mapped(cloud, turn, -base), up="+z", crs=cloud.crs if cloud.crs == ARBITRARY_SCALE else None), up
