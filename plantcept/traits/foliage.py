"""What one plant adds to the canopy of its plot."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from plantcept.traits.blades import blade_of
from plantcept.traits.blades.initial_surface import initial_surfaces
from plantcept.traits.silhouette import silhouette_of
from plantcept.traits.specimen import Organ, Specimen


@dataclass(frozen=True)
class Foliage:
    """In the scan's own frame and unit.

    covered   The pixels of its silhouette as packed bits, with their `shape`, `corner` and `steps`.
    areas     The leaf area at each whole degree of inclination, from 0 to 89. None if no class is of leaves.
    flagged   How much of that area is of blades that have a flag.
    missing   How many blades could not be measured.
    doubt     What is amiss with the plant's labels, if anything.
    """

    covered: np.ndarray
    shape: tuple[int, ...]
    corner: np.ndarray
    steps: np.ndarray
    areas: np.ndarray | None
    flagged: float
    missing: int
    doubt: str = ""

    def mask(self) -> np.ndarray:
        return np.unpackbits(self.covered, count=self.shape[0] * self.shape[1]).reshape(self.shape).view(bool)


def foliage_of(plant: Specimen, factor: float = 1.0, doubt: str = "") -> Foliage | None:
    """`factor` is that by which the scan was scaled before it was measured. None if it has no silhouette."""
    try:
        silhouette = plant.whole.fit(silhouette_of)
    except Exception:  # its projected area gives the reason
        return None
    corner, *ends = plant.in_scan(silhouette.corner + np.vstack([np.zeros(3), silhouette.steps])) / factor
    scale = np.linalg.norm(ends[0] - corner) / np.linalg.norm(silhouette.steps[0])
    found, flagged = [], 0.0
    for blade in plant.blades:
        with suppress(Exception):  # its own row gives the reason
            found.append(blade.fit(blade_of).area * scale**2 * _inclination_shares(blade))
            flagged += found[-1].sum() if blade.fit(blade_of).flag else 0.0
    areas = sum(found, np.zeros(90)) if plant.has("leaf") else None
    covered, missing = silhouette.covered, len(plant.blades) - len(found)
    return Foliage(np.packbits(covered), covered.shape, corner, ends - corner, areas, flagged, missing, doubt)


def _inclination_shares(blade: Organ) -> np.ndarray:
    """The share of its fitted surface at each whole degree. Normals of the points themselves would follow the noise."""
    surfaces = blade.fit(initial_surfaces)
    upwards = np.abs(np.concatenate([each.sheet.normal[:, 2] for each in surfaces])).clip(0, 1)
    reach = np.concatenate([each.reach for each in surfaces])
    areas = np.minimum(reach, 2 * np.median(reach)) ** 2  # a point stands for more surface where there are few
    return np.bincount(np.degrees(np.arccos(upwards)).astype(int).clip(0, 89), areas, 90) / areas.sum()
