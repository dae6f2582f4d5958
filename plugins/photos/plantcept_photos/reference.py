"""What gives a reconstruction its size."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from plantcept import PlantceptError
from plantcept.cleaning import Cleaning, KnownSize
from plantcept_photos import advice
from plantcept_photos.scene import Camera

_ORBIT = re.compile(r"\s*orbit\s*(?==)", re.IGNORECASE)
_OFF_CIRCLE = 0.015  # of its radius
_ADVICE = {"cube": advice.REFERENCE, "pot": "Keep the whole rim in the photos, and light the pot well"}


def parse_reference(cube: str | None, scale: str | None) -> KnownSize | None:
    """As the core's `--scale`, and also "orbit": the radius of the circle on which a rig moved the camera."""
    if cube is not None and scale is not None:
        raise PlantceptError("give --cube or --scale, not both")
    try:
        if scale is None:
            return None if cube is None else KnownSize.parse(f"cube={cube}")
        if orbit := _ORBIT.match(scale):
            return KnownSize("orbit", KnownSize.parse(f"cube{scale[orbit.end() :]}").millimetres)
        return KnownSize.parse(scale)
    except PlantceptError:
        forms = 'cube=20mm, pot=200mm, orbit=300mm or "0,0,0 to 0.1,0,0.4=25cm"'
        wrong = (
            f"--cube must be like 20mm, not {cube!r}"
            if scale is None
            else f"--scale must be like {forms}, not {scale!r}"
        )
        raise PlantceptError(wrong) from None


def millimetres_per_unit(size: KnownSize, found: Cleaning, cameras: Sequence[Camera]) -> float:
    """It is an error not to find the reference."""
    if size.thing == "orbit":
        return size.millimetres / _orbit_radius(np.array([each.position for each in cameras]), found.valid.name)
    try:
        return found.millimetres_per_unit(size)
    except PlantceptError as error:
        raise PlantceptError(f"{str(error).replace('--scale names', 'the scale is')}. {_ADVICE[size.thing]}") from None


def _orbit_radius(positions: np.ndarray, name: str) -> float:
    """Rounds may differ in height, but not in radius."""
    level = positions[:, :2]
    centre = np.linalg.lstsq(np.c_[2 * level, np.ones(len(level))], np.square(level).sum(axis=1))[0][:2]
    radii = np.linalg.norm(level - centre, axis=1)
    if (spread := radii.std() / radii.mean()) > _OFF_CIRCLE:
        raise PlantceptError(
            f"{name}: --scale names an orbit, but the camera's distance from its axis varies by {spread:.0%}; "
            "use a cube instead"
        )
    return float(radii.mean())
