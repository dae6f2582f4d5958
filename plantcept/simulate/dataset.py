"""The base of every crop's simulated dataset."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import replace
from pathlib import Path

import numpy as np

from plantcept.cloud import Cloud
from plantcept.interfaces import Dataset, Scan
from plantcept.simulate.plant import Plant
from plantcept.simulate.scanner import BACKGROUND, Scanner


class SimulatedDataset(Dataset):
    """Plants grown on demand, one scan of each. A crop gives `classes` and `grow`.

    A plant depends only on `seed` and its name. Scans show soil and pots if a class is named "background".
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
        test = [f"sim-test-{number:03}" for number in range(self.test_plants)]
        return [Scan(name, name, split="train" if name in train else "test") for name in train + test]

    def plant(self, scan: Scan) -> Plant:
        """The true plant that a scan shows."""
        return self.grow(self._rng(f"grow {scan.plant}"))

    def read(self, scan: Scan) -> Cloud:
        rng = self._rng(f"scan {scan.name}")
        scanner = Scanner.random(rng, ground=any(each.name == BACKGROUND for each in self.classes))
        cloud = scanner.scan(self.plant(scan), self.classes, rng, self.points)
        return replace(cloud, name=scan.name, plant=scan.plant)

    def _rng(self, purpose: str) -> np.random.Generator:
        return np.random.default_rng([self.seed, *purpose.encode()])
