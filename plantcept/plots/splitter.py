"""Goes through a field tile by tile, and hands out each plant once and whole."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from plantcept.cloud import Cloud
from plantcept.console import progress
from plantcept.conventions import NO_INSTANCE, REMOVED
from plantcept.labels.plots import GROUND, PLANT, own_plant_ids
from plantcept.ops.cells import rows_by_label
from plantcept.ops.kdtree import KDTree
from plantcept.plots.field import Field, FieldInMemory, Window
from plantcept.plots.geometric import Found, split_geometrically, with_bases
from plantcept.plots.plan import PlotPlan, plan_plot

_TILE_POINTS = 2_000_000
_WINDOW_POINTS = 3_500_000  # of a tile with its margin, beyond which it is split on a sample
_WIDEST_TILE = 1000  # cells of the terrain
_MARGIN = 2.0  # reaches: a plant's own leaves, and the plants that they touch
_SLACK = 0.1  # reaches by which two tiles may disagree about the place of a foot


@dataclass(frozen=True)
class Place:
    """A plant's position and size, in the scan's own frame and unit."""

    foot: np.ndarray  # where it leaves the ground, or its lower end if the scan shows no ground
    height: float  # above its foot
    points: int
    score: float  # a confidence in 0-1
    id: int | None  # if the scan itself gave it one


@dataclass(frozen=True)
class SinglePlant:
    rows: np.ndarray  # of the scan, in order
    cloud: Cloud
    place: Place


class Splitter:
    """The geometric splitter. It uses the plant ids of a scan that has them."""

    def label(self, cloud: Cloud) -> tuple[Cloud, np.ndarray]:
        """The scan with the classes ground and plant and an instance for each plant, and the score of each."""
        instance, scores = np.full(len(cloud), NO_INSTANCE), []
        for number, plant in enumerate(self.plants(FieldInMemory(cloud))):
            instance[plant.rows] = number
            scores.append(plant.place.score)
        segment = np.select([instance >= 0, np.isfinite(cloud.coord).all(axis=1)], [PLANT.id, GROUND.id], REMOVED)
        return replace(cloud, segment=segment, instance=instance, classes=(GROUND, PLANT)), np.array(scores)

    def plants(self, field: Field, plan: PlotPlan | None = None) -> Iterator[SinglePlant]:
        """A plant belongs to the tile that holds its foot, which is split together with a margin around it."""
        if (plan := plan or plan_plot(field)) is None:
            return
        side, margin = self._tiling(field, plan)
        is_taken = np.zeros(field.count, bool)
        for low, high in progress(_tiles(field.sample[:, :2], side, plan.reach), "splitting tiles"):
            window = field.within(low - margin, high + margin, _WINDOW_POINTS)
            if len(window.rows) == 0:
                continue
            found, slack = self._find(window, plan), _SLACK * plan.reach
            is_own = ((found.bases[:, :2] >= low - slack) & (found.bases[:, :2] <= high + slack)).all(axis=1)
            plant = np.where(np.append(is_own, False)[found.plant], found.plant, -1)
            if window.share < 1 and (plant >= 0).any():
                window, plant = _unthinned(field, window, plant)
            yield from _new_plants(field, window, replace(found, plant=plant), is_taken)

    def _tiling(self, field: Field, plan: PlotPlan) -> tuple[float, float]:
        """The greatest side of a tile, and its margin."""
        side = field.side_holding(_TILE_POINTS) if field.count > _TILE_POINTS else np.inf
        return max(min(side, _WIDEST_TILE * plan.lengths.cell), 2 * plan.reach), _MARGIN * plan.reach

    def _find(self, window: Window, plan: PlotPlan) -> Found:
        if (given := own_plant_ids(window.cloud)) is None:
            return split_geometrically(window.upright, plan.lengths.thinned(window.share), plan.evidence.is_one_plant)
        ids, plant = np.unique(np.append(given, NO_INSTANCE), return_inverse=True)
        return replace(with_bases(window.upright, plant[:-1] - 1, np.ones(len(ids) - 1), plan.lengths), ids=ids[1:])


def _tiles(sample: np.ndarray, side: float, reach: float) -> list[tuple[np.ndarray, np.ndarray]]:
    """The corners of the tiles that have points in or near them."""
    start, extent = sample.min(axis=0), np.ptp(sample, axis=0)
    counts = np.ceil(extent / side).clip(1).astype(int)
    step, is_used = extent / counts, np.zeros(counts, bool)
    for shift in product((-reach, 0, reach), repeat=2):
        is_used[tuple(((sample - start + shift) // step).clip(0, counts - 1).astype(int).T)] = True
    return [
        (start + tile * step - reach * (tile == 0), start + (tile + 1) * step + reach * (tile == counts - 1))
        for tile in np.argwhere(is_used)
    ]


def _unthinned(field: Field, sample: Window, plant: np.ndarray) -> tuple[Window, np.ndarray]:
    """All the points whose nearest in the sample is of a plant, and those plants."""
    own, parts, plants = sample.upright[plant >= 0, :2], [], []
    tree, slack = KDTree(sample.upright), 0.02 * np.ptp(own, axis=0)
    for part in field.parts(own.min(axis=0) - slack, own.max(axis=0) + slack):
        nearest = plant[tree.nearest(part.upright, 1)[1][:, 0]]
        parts.append(part[nearest >= 0])
        plants.append(nearest[nearest >= 0])
    return Window.joined(parts), np.concatenate(plants)


def _new_plants(field: Field, window: Window, found: Found, is_taken: np.ndarray) -> Iterator[SinglePlant]:
    """The plants that no earlier tile has had."""
    for at, own in enumerate(rows_by_label(found.plant)):
        free = own[~is_taken[window.rows[own]]]
        if 2 * len(free) > len(own):
            plant = window[free[np.argsort(window.rows[free])]]
            is_taken[plant.rows] = True
            height, given = plant.upright[:, 2].max() - found.bases[at, 2], None if found.ids is None else found.ids[at]
            place = Place(field.in_scan(found.bases[at]), float(height), len(free), float(found.scores[at]), given)
            yield SinglePlant(plant.rows, plant.cloud, place)
