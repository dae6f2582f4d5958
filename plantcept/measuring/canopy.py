"""Cover, leaf area index and leaf angles of a plot, from the foliage of its plants."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

from plantcept.console import counted
from plantcept.conventions import MILLIMETRES_PER_UNIT
from plantcept.data.frames import frame
from plantcept.plots.ground_area import GroundArea, ground_area
from plantcept.traits.foliage import Foliage
from plantcept.traits.records import flags
from plantcept.traits.results import Canopy

_SAMPLES = 400_000  # places on the ground, of which the covered ones are counted
_CLASS = 10  # degrees


def canopy_of(
    plants: Sequence[Foliage | None], feet: np.ndarray, up: np.ndarray, unit: str | None, flag: str = ""
) -> Canopy | None:
    """`feet` are the stem bases of all of its plants, in the scan's frame. None if no plant could be measured."""
    if not (known := [each for each in plants if each and each.covered.any()]):
        return None
    level, middle = frame(up)[:2], feet.mean(axis=0)
    ground = ground_area((feet - middle) @ level.T, float(np.median([_width(each) for each in known])))
    areas = [each.areas for each in known if each.areas is not None]
    by_degree = sum(areas, np.zeros(90))
    total, missing = float(by_degree.sum()), sum(each.missing for each in known)
    cautions = flags(
        "one row, so the ground is taken to be as wide as a plant" if ground.row_spacing is None else "",
        f"without {len(plants) - len(known)} of {len(plants)} plants that could not be measured"
        if len(known) < len(plants)
        else "",
        f"without {counted(missing, 'blade')} that could not be measured" if missing else "",
        *(
            f"{doubt} ({counted(count, 'plant')})"
            for doubt, count in Counter(each.doubt for each in known).items()
            if doubt
        ),
        "most of the leaf area is flagged in traits.csv" if 2 * sum(each.flagged for each in known) > total else "",
        "" if areas else "no leaf class",
        flag,
    )
    scale = MILLIMETRES_PER_UNIT[unit] / 1000 if unit else 1.0
    return Canopy(
        plants=len(plants),
        rows=ground.rows,
        plant_spacing=ground.plant_spacing and ground.plant_spacing * scale,
        row_spacing=ground.row_spacing and ground.row_spacing * scale,
        ground_area=ground.area * scale**2,
        unit="m" if unit else "scan units",
        cover=_cover(known, ground, level, middle),
        leaf_area_index=total / ground.area if areas else None,
        mean_leaf_inclination=float(by_degree @ (np.arange(90) + 0.5) / total) if total else None,
        leaf_angles=(by_degree.reshape(-1, _CLASS).sum(axis=1) / total).tolist() if total else [],
        flag=cautions,
    )


def _width(plant: Foliage) -> float:
    """Of the circle about its middle that holds 95% of its silhouette."""
    pixels = np.argwhere(plant.mask())
    return 2 * float(np.quantile(np.linalg.norm((pixels - pixels.mean(axis=0)) @ plant.steps, axis=1), 0.95))


def _cover(plants: Sequence[Foliage], ground: GroundArea, level: np.ndarray, middle: np.ndarray) -> float:
    """The share of a square grid on the ground that lies under some plant."""
    step, covered = np.sqrt(ground.area / _SAMPLES), []
    for plant in plants:
        corner, steps = (plant.corner - middle) @ level.T / step, plant.steps @ level.T / step
        box = corner + np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) * plant.shape @ steps
        low, high = np.floor(box.min(axis=0)).astype(int), np.ceil(box.max(axis=0)).astype(int)
        grid = np.mgrid[low[0] : high[0], low[1] : high[1]].reshape(2, -1).T
        pixels = np.rint((grid - corner) @ np.linalg.pinv(steps)).astype(int)
        is_inside = ((pixels >= 0) & (pixels < plant.shape)).all(axis=1)
        under = grid[is_inside][plant.mask()[tuple(pixels[is_inside].T)]]
        covered.append(under[ground.holds(under * step)] @ [2**32, 1])
    return min(len(np.unique(np.concatenate(covered))) / _SAMPLES, 1.0)
