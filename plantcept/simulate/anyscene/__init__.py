"""Whole scenes: plants of made-up species with pots, stakes, walls and neighbours, as all kinds of sensor see them."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from plantcept.cloud import Cloud
from plantcept.errors import PlantceptError
from plantcept.interfaces import Dataset, Scan
from plantcept.simulate.anyplant import drawn
from plantcept.simulate.anyplant.random_draws import scaled
from plantcept.simulate.anyplant.sensors import crumpled
from plantcept.simulate.anyplant.species import any_species
from plantcept.simulate.anyscene.colors import photographed, textured
from plantcept.simulate.anyscene.flaws import floaters
from plantcept.simulate.anyscene.labels import CLASSES, LARGE, is_of, joined
from plantcept.simulate.anyscene.layouts import Grow, Layout, bare, group, row, single, tray
from plantcept.simulate.anyscene.sensors import from_above, from_one_side, laser, lidar, phone, photogrammetry
from plantcept.simulate.dataset import rng_for, split_scans
from plantcept.simulate.plant import Plant

Kind = Callable[[Grow, np.random.Generator], Layout]
Sensor = Callable[[Layout, int, np.random.Generator], Cloud]

KINDS: dict[Kind, float] = {bare: 0.4, single: 0.32, group: 0.12, tray: 0.08, row: 0.08}
_INDOORS: dict[Sensor, float] = {
    laser: 0.2,
    photogrammetry: 0.34,
    phone: 0.16,
    lidar: 0.1,
    from_above: 0.1,
    from_one_side: 0.1,
}
SENSORS: dict[Kind, dict[Sensor, float]] = {
    bare: {laser: 0.3, photogrammetry: 0.22, phone: 0.13, lidar: 0.2, from_above: 0.08, from_one_side: 0.07},
    single: _INDOORS,
    group: _INDOORS,
    tray: {laser: 0.1, photogrammetry: 0.22, from_above: 0.6, from_one_side: 0.08},
    row: {laser: 0.08, photogrammetry: 0.22, lidar: 0.45, from_above: 0.15, from_one_side: 0.1},
}

_FEWEST_POINTS = 1000  # that a sensor takes; a smaller scan is a part of them
_COLORED, _WITH_FLOATERS = 0.5, 0.4  # shares of all scans, and of those that are not of a bare plant


class AnyScene(Dataset):
    """Bare plants, potted ones among clutter, trays and rows. The field `plant_id` is -1 for what is no plant.

    A scene depends only on `seed`, its name and the habits that it is to do `without`.
    """

    classes = CLASSES
    leaf_instance = "leaflet"
    simulated = True
    unit = "mm"
    up = "+z"
    licence = "MIT"
    train_scenes = 1000
    test_scenes = 50

    def __init__(
        self, root: Path = Path(), *, points: int = 16_000, seed: int = 0, without: Collection[str] = ()
    ) -> None:
        super().__init__(root)
        self.points = points
        self.seed = seed
        self.without = without

    def scans(self) -> list[Scan]:
        train = [f"scene-train-{number:03}" for number in range(self.train_scenes)]
        return split_scans(train, [f"scene-test-{number:03}" for number in range(self.test_scenes)])

    def grow(self, rng: np.random.Generator, habit: str | None = None) -> Plant:
        return any_species(rng, habit, without=self.without)

    def setup(self, scan: Scan) -> tuple[Kind, Sensor]:
        """The kind of scene that a scan shows, and the sensor that sees it."""
        rng = rng_for(self.seed, f"set up {scan.name}")
        kind = drawn(KINDS, rng)
        return kind, drawn(SENSORS[kind], rng)

    def layout(self, scan: Scan) -> Layout:
        """The true scene that a scan shows."""
        return self.setup(scan)[0](self.grow, rng_for(self.seed, f"lay out {scan.name}"))

    def read(self, scan: Scan) -> Cloud:
        (kind, sensor), rng = self.setup(scan), rng_for(self.seed, f"scan {scan.name}")
        strays = scaled(rng, 0.0005, 0.04) if kind is not bare and rng.random() < _WITH_FLOATERS else 0
        cloud = scan_scene(self.layout(scan), sensor, self.points, rng, strays=strays, color=rng.random() < _COLORED)
        return replace(cloud, name=scan.name, plant=scan.plant)


def scan_scene(
    layout: Layout, sensor: Sensor, points: int, rng: np.random.Generator, *, strays: float = 0.0, color: bool = True
) -> Cloud:
    """Exactly `points` points in random order, of which about the share `strays` are floaters."""
    if points < 1:
        raise PlantceptError("a simulated scan needs at least one point")
    cloud = sensor(layout, max(points, _FEWEST_POINTS), rng)
    # Plants are never as smooth as their meshes, while walls and stakes are often quite straight.
    bends = crumpled(cloud, layout.detail, rng).coord - cloud.coord
    bends[is_of(cloud.segment, *LARGE, "stake", "tag", "cube")] *= max(rng.uniform(-0.5, 0.5), 0)
    cloud = replace(cloud, coord=cloud.coord + bends, color=cloud.color if color else None)
    cloud = joined([cloud, floaters(cloud, round(strays * len(cloud)), layout.size, rng)])
    cloud = replace(cloud[rng.permutation(len(cloud))[:points]], unit="mm")
    return photographed(textured(cloud, layout.size, rng), layout.size, rng) if color else cloud
