"""What one plant adds to the canopy of its plot."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from plantcept.shapes.curve import local_planes
from plantcept.traits.blades import blade_of
from plantcept.traits.silhouette import silhouette_of
from plantcept.traits.specimen import Organ, Specimen

_POINTS, _NEIGHBOURS = 400, 12  # so a patch is about 3% of a blade, and larger than the noise


@dataclass(frozen=True)
class Foliage:
    """In the scan's own frame and unit.

    covered   The pixels of its silhouette as packed bits, with their `shape`, `corner` and `steps`.
    areas     The leaf area at each whole degree of inclination, from 0 to 89. None if no class is of leaves.
    missing   How many blades could not be measured.
    doubt     What is amiss with the plant's labels, if anything.
    """

    covered: np.ndarray
    shape: tuple[int, ...]
    corner: np.ndarray
    steps: np.ndarray
    areas: np.ndarray | None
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
    found = []
    for blade in plant.blades:
        with suppress(Exception):  # its own row gives the reason
            found.append(blade.fit(blade_of).area * scale**2 * inclination_shares(blade))
    areas = sum(found, np.zeros(90)) if plant.has("leaf") else None
    covered, missing = silhouette.covered, len(plant.blades) - len(found)
    return Foliage(np.packbits(covered), covered.shape, corner, ends - corner, areas, missing, doubt)


def inclination_shares(blade: Organ) -> np.ndarray:
    """The share of a blade's surface at each whole degree from the horizontal."""
    points = blade.points[:_POINTS]
    normals, spreads = local_planes(points, len(points), min(_NEIGHBOURS, len(points)))
    degrees = np.degrees(np.arccos(np.abs(normals[:, 2]).clip(0, 1)))
    areas = spreads[:, 1] * spreads[:, 2]  # a point stands for more surface where there are few
    return np.bincount(degrees.astype(int).clip(0, 89), areas, 90) / areas.sum()
