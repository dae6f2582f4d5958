import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from plantcept import OrganClass
from plantcept.simulate import Plant, SimulatedDataset, blade, heading, stem


class Seedlings(SimulatedDataset):
    classes = (OrganClass("stem", 0), OrganClass("leaf", 1, counted=True))

    def grow(self, rng):
        height, green = rng.uniform(60, 120), (0.2, 0.5, 0.2)
        plant = Plant()
        plant.add("stem", stem(height, 4, green))
        for azimuth in (0, 180):
            plant.add("leaf", blade((0, 0, height), heading(azimuth, 30), 50, 25, green, droop=40, fold=15))
        return plant


def test_every_scan_is_a_plant_of_its_own():
    dataset = Seedlings(Path("no/such/folder"))
    scans = dataset.scans()
    assert Counter(scan.split for scan in scans) == {"train": 96, "test": 12}
    assert len({scan.plant for scan in scans}) == len({dataset.plant(scan).height for scan in scans}) == 108


def test_a_scan_depends_only_on_its_name_and_the_seed():
    dataset = Seedlings(points=500)
    first, second = dataset.scans()[:2]
    dataset.read(second)
    cloud = dataset.read(first)
    assert (cloud.name, cloud.plant, len(cloud)) == (first.name, first.plant, 500)
    np.testing.assert_array_equal(cloud.coord, Seedlings(points=500).read(first).coord)
    assert dataset.plant(first).height != Seedlings(seed=1).plant(first).height


def test_scans_show_their_true_plant_and_no_ground_without_a_background_class():
    dataset = Seedlings(points=2_000)
    for scan in dataset.scans()[:8]:
        cloud, plant = dataset.read(scan), dataset.plant(scan)
        assert cloud.coord[:, 2].max() == pytest.approx(plant.height, abs=2.5)
        assert set(cloud.instance) == {-1, 1, 2}
        assert set(cloud.segment) == {0, 1}


def test_simulating_needs_neither_torch_nor_numba():
    code = "import sys, plantcept.simulate; print(sorted({'torch', 'numba'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
