"""From the surface of a whole scene to the plant alone: upright, and to scale."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from plantcept import Cloud, PlantceptError
from plantcept.cleaning import Cleaning, KnownSize, Part, describe_removed, find_plant
from plantcept.console import log
from plantcept.conventions import ARBITRARY_SCALE
from plantcept.traits import base_of, frame
from plantcept_photos import advice
from plantcept_photos.fusion import MASKED
from plantcept_photos.reference import millimetres_per_unit
from plantcept_photos.scene import Camera, Similarity

_FEWEST_POINTS = 500
_LEVEL = np.cos(np.radians(10))  # a floor that tilts more than this from the cameras' horizon is a slope
_FLAT = 0.03  # a floor's thickness, over its width
_RIM, _CUT_SHARE = 0.99, 0.001


def finish(surface: Cloud, cameras: Sequence[Camera], size: KnownSize | None) -> tuple[Cloud, Similarity]:
    """The plant with +z up and its base at the origin, in mm if a size is known, and the way there from the scene."""
    _check_amount(surface)
    found = find_plant(replace(surface, up="+z"))
    shown, cleaned = surface, found
    if MASKED in surface.fields:  # the reference and the floor serve even if masks hide them
        shown = replace(surface[surface.fields[MASKED] == 0], fields={})
        if len(shown) < _FEWEST_POINTS:
            raise PlantceptError(f"{surface.name}: the masks hide nearly everything; make the plant white in them")
        cleaned = find_plant(replace(shown, up="+z"))
    plant = shown[cleaned.part == Part.PLANT]
    _check_amount(plant)
    scale = 1.0 if size is None else millimetres_per_unit(size, found, cameras)
    if removed := describe_removed(cleaned.part):
        log.info(f"{surface.name}: {removed}")
    if (np.linalg.norm(plant.coord, axis=1) > _RIM).mean() > _CUT_SHARE:
        log.warning(
            f"{surface.name}: what was kept runs out of the photos, so the plant is cut short or is not alone. "
            "Step back until all of it is in each photo, and move other things away"
        )
    turn = frame(_up(surface, found))
    soil = cleaned.soil if len(cleaned.soil) else found.soil
    moved = Similarity(turn, scale, -scale * base_of(plant.coord @ turn.T, soil @ turn.T))
    normal = None if plant.normal is None else plant.normal @ turn.T
    unit, crs = ("mm", None) if size else (None, ARBITRARY_SCALE)
    return replace(plant, coord=moved(plant.coord), normal=normal, up="+z", unit=unit, crs=crs), moved


def _check_amount(cloud: Cloud) -> None:
    if len(cloud) < _FEWEST_POINTS:
        raise PlantceptError(
            f"{cloud.name}: the photos agree on too little of the plant. {advice.OVERLAP}. {advice.ALL_ROUND}"
        )


def _up(surface: Cloud, found: Cleaning) -> np.ndarray:
    """A hand holds the camera some degrees askew, so a flat floor or table is the better level."""
    floor = surface.coord[found.part == Part.GROUND]
    if len(floor) >= _FEWEST_POINTS:
        variances, axes = np.linalg.eigh(np.cov(floor.T))
        if variances[0] < _FLAT**2 * variances[1] and abs(axes[2, 0]) > _LEVEL:
            return axes[:, 0] * np.sign(axes[2, 0])
    return np.array([0.0, 0.0, 1.0]) if found.up is None else found.up
