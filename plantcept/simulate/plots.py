"""Plots: rows of plants that touch, with gaps and weeds, on uneven ground."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from plantcept import registry
from plantcept.cloud import Cloud
from plantcept.errors import DatasetNotFoundError
from plantcept.interfaces import Dataset, Scan
from plantcept.labels.plots import GROUND, PLANT
from plantcept.simulate.dataset import GrowingDataset, SimulatedDataset, rng_for, split_scans
from plantcept.simulate.mesh import Mesh
from plantcept.simulate.paths import heading
from plantcept.simulate.plant import Organ, Part, Plant
from plantcept.simulate.plot_ground import Relief, weed
from plantcept.simulate.scanner import Scanner

_INDIVIDUALS = 4  # grown for one plot; each stands in it several times, turned, leaning and at another size
_WEED_KINDS = 2
_MISSING = 0.1


class SimulatedPlots(Dataset):
    """Plots of every installed crop that has simulated plants. An instance is a plant, and weeds count as ground.

    A plot depends only on `seed` and its name.
    """

    classes = (GROUND, PLANT)
    simulated = True
    unit = "mm"
    up = "+z"
    licence = "MIT"
    train_plots = 72
    test_plots = 12

    def __init__(self, root: Path = Path(), *, points_per_plant: int = 8_000, seed: int = 0) -> None:
        super().__init__(root)
        self.points_per_plant = points_per_plant
        self.seed = seed

    def scans(self) -> list[Scan]:
        crops = [name for name in registry.names("crops") if registry.load("crops", name).simulated]
        if not crops:
            raise DatasetNotFoundError("simulated plots need a crop package with a simulator, such as plantcept-maize")
        train = [f"{crops[at % len(crops)]}-train-{at // len(crops):03}" for at in range(self.train_plots)]
        test = [f"{crops[at % len(crops)]}-test-{at // len(crops):03}" for at in range(self.test_plots)]
        return split_scans(train, test)

    def plot(self, scan: Scan) -> Plant:
        """The true plot that a scan shows. See `sown_plot`."""
        crop = registry.load("crops", scan.name.rsplit("-", 2)[0])
        rng = rng_for(self.seed, f"sow {scan.name}")
        individuals = _grown(registry.load("datasets", crop.simulated)(), rng)
        return sown_plot(individuals, int(rng.integers(2, 4)), int(rng.integers(3, 6)), rng)

    def read(self, scan: Scan) -> Cloud:
        plot, rng = self.plot(scan), rng_for(self.seed, f"scan {scan.name}")
        points = self.points_per_plant * (len(plot.organs) - 1)
        cloud = Scanner.random(rng, ground=False).scan(plot, self.classes, rng, points)
        return replace(cloud, name=scan.name, plant=scan.plant)


def sown_plot(individuals: Sequence[Plant], rows: int, columns: int, rng: np.random.Generator) -> Plant:
    """A plot, as one "plant" for the scanner: each plant is an organ, and the last organ is the soil with its weeds.

    Plants stand 0.4 to 0.9 of their width apart, and rows 0.9 to 1.5. A plant's traits are `x`, `y`, `z` and `height`.
    """
    meshes = [each.mesh for each in individuals]
    width = float(np.median([2 * np.percentile(np.hypot(*each.vertices[:, :2].T), 95) for each in meshes]))
    gaps = width * rng.uniform([0.4, 0.9], [0.9, 1.5])
    relief, turn = Relief.random(gaps[1], rng), heading(rng.uniform(0, 360), 0)

    places = np.mgrid[:columns, :rows].reshape(2, -1).T + rng.normal(0, [0.1, 0.03], (rows * columns, 2))
    places[:, 0] += np.tile(rng.uniform(-0.5, 0.5, rows), columns)
    places *= gaps
    low, high = places.min(axis=0) - width / 2, places.max(axis=0) + width / 2
    sown = places[rng.permutation(len(places))[rng.binomial(len(places) - 2, _MISSING) :]]

    organs = []
    for number, foot in enumerate(np.column_stack([sown, relief(sown)])):
        pose = heading(rng.uniform(0, 360), *rng.normal(0, 3, 2)) * np.exp(rng.normal(0, 0.12))
        mesh = meshes[number % len(meshes)].placed(foot, pose).placed((0, 0, 0), turn)
        traits = dict(zip("xyz", foot @ turn, strict=True), height=mesh.vertices[:, 2].max() - foot[2])
        organs.append(Organ(PLANT.name, number, (Part(mesh, {}),), traits))

    size = min(width, float(np.median([each.height for each in individuals])))
    kinds = [weed(size * rng.uniform(0.08, 0.2), rng) for _ in range(_WEED_KINDS)]
    spots = rng.uniform(low, high, (rng.poisson(rng.uniform(0, 1.5) * len(sown)), 2))
    ground = [relief.soil(low, high, rng)] + [
        kinds[number % _WEED_KINDS].placed(foot, heading(rng.uniform(0, 360), 0) * rng.uniform(0.6, 1.2))
        for number, foot in enumerate(np.column_stack([spots, relief(spots)]))
    ]
    return Plant([*organs, Organ(GROUND.name, len(organs), (Part(Mesh.join(ground).placed((0, 0, 0), turn), {}),), {})])


def _grown(crop: SimulatedDataset, rng: np.random.Generator) -> list[Plant]:
    """Plants that were sown together, and so are of about one age."""
    if not isinstance(crop, GrowingDataset):
        by_height = sorted(map(crop.grow, rng.spawn(2 * _INDIVIDUALS)), key=lambda plant: plant.height)
        return by_height[rng.integers(_INDIVIDUALS + 1) :][:_INDIVIDUALS]
    age = rng.uniform(0.25, 0.9)
    return [crop.grow_to(age + own.uniform(-0.05, 0.05), own) for own in rng.spawn(_INDIVIDUALS)]
