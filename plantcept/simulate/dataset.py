"""The base of every crop's simulated dataset."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from plantcept.cloud import Cloud
from plantcept.errors import PlantceptError
from plantcept.interfaces import Dataset, Scan
from plantcept.simulate.plant import Plant
from plantcept.simulate.scanner import Scanner, ground_class


class SimulatedDataset(Dataset):
    """Plants grown on demand, one scan of each. A crop gives `classes` and `grow`.

    A plant depends only on `seed` and its name. Scans show soil and pots if a class is named "background" or "soil".
    """

    simulated = True
    unit = "mm"
    up = "+z"
    licence = "MIT"
    train_plants = 96
    test_plants = 12

    def __init__(self, root: Path = Path(), *, points: int = 12_000, seed: int = 0) -> None:
        super().__init__(root)
        self.points = points
        self.seed = seed

    @abstractmethod
    def grow(self, rng: np.random.Generator) -> Plant:
        """Make one plant. `rng` is the only randomness."""

    def scans(self) -> list[Scan]:
        train = [f"sim-train-{number:03}" for number in range(self.train_plants)]
        return split_scans(train, [f"sim-test-{number:03}" for number in range(self.test_plants)])

    def plant(self, scan: Scan) -> Plant:
        """The true plant that a scan shows."""
        return self.grow(rng_for(self.seed, f"grow {scan.plant}"))

    def read(self, scan: Scan) -> Cloud:
        return self._scan(self.plant(scan), scan)

    def _scan(self, plant: Plant, scan: Scan) -> Cloud:
        rng = rng_for(self.seed, f"scan {scan.name}")
        scanner = Scanner.random(rng, ground=ground_class(self.classes) is not None)
        cloud = scanner.scan(plant, self.classes, rng, self.points)
        return replace(cloud, name=scan.name, plant=scan.plant, date=scan.date)


class GrowingDataset(SimulatedDataset):
    """A crop whose plants can be had at any age, from 0 (a seedling) to 1 (grown). It gives `grow_to`."""

    @abstractmethod
    def grow_to(self, age: float, rng: np.random.Generator) -> Plant:
        """Make one plant. With the same `rng`, an organ has the same id at every age."""

    def grow(self, rng: np.random.Generator) -> Plant:
        """A plant of any age. Its ids need not last, so they are the organs' places in the list."""
        organs = self.grow_to(rng.spawn(1)[0].random(), rng).organs
        return Plant([replace(organ, id=index) for index, organ in enumerate(organs)])

    def plant(self, scan: Scan, age: float | None = None) -> Plant:
        """The true plant that a scan shows, or that plant at another `age`, with ids that last."""
        if age is None:
            return super().plant(scan)
        if not 0 <= age <= 1:
            raise PlantceptError(f"a simulated plant's age runs from 0 to 1, not {age}")
        rng = rng_for(self.seed, f"grow {scan.plant}")
        rng.spawn(1)  # as `grow` does, so that this is the same individual
        return self.grow_to(age, rng)

    def series(self, scan: Scan, ages: Iterable[float]) -> list[Cloud]:
        """A scan of one plant at each age. Its date counts a hundred days from age 0 to age 1."""
        clouds = []
        for age in ages:
            plant, date = self.plant(scan, age), f"D{round(100 * age):02}"
            clouds.append(self._scan(plant, replace(scan, name=f"{scan.plant}_{date}", date=date)))
        return clouds


def split_scans(train: Sequence[str], test: Sequence[str]) -> list[Scan]:
    """One scan of each of these plants."""
    return [Scan(name, name, split="train") for name in train] + [Scan(name, name, split="test") for name in test]


def rng_for(seed: int, purpose: str) -> np.random.Generator:
    """Randomness that no other purpose shares."""
    return np.random.default_rng([seed, *purpose.encode()])
