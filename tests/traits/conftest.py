import numpy as np
import pytest

from plantcept import OrganClass
from plantcept.simulate import Plant, Scanner, blade, heading, stem
from plantcept.traits import measure_plant

CLASSES = (
    OrganClass("soil", 0),
    OrganClass("stem", 1),
    OrganClass("leaf", 2, counted=True),
    OrganClass("fruit", 3, counted=True),
    OrganClass("flower", 4, counted=True),
)
GREEN = (0.2, 0.5, 0.2)


def _scan(plant, points=8_000, **scanner):
    return Scanner(**scanner).scan(plant, CLASSES, np.random.default_rng(0), points)


def _table(cloud, **options):
    return {(each.trait, each.organ_id): each for each in measure_plant(cloud, **options).measurements}


@pytest.fixture(scope="session")
def scan():
    return _scan


@pytest.fixture(scope="session")
def table():
    """Measures a cloud, and gives its measurements by trait and organ id."""
    return _table


@pytest.fixture(scope="session")
def herb():
    """A stem 120 mm long and 5 thick, with leaves 1 to 5 at every 24 mm."""
    plant = Plant()
    plant.add("stem", stem(120, 5, GREEN))
    for rank in range(1, 6):
        base = 2.5 * heading(137.5 * rank, 0)[0] + [0, 0, 24 * rank]
        form = {"widest": 0.45, "pointed": 0.2, "droop": 40, "fold": 15}
        plant.add("leaf", blade(base, heading(137.5 * rank, 25 + 6 * rank), 70, 20 + 4 * rank, GREEN, **form))
    return plant


@pytest.fixture(scope="session")
def herb_scan(herb):
    return _scan(herb, ground="soil")


@pytest.fixture(scope="session")
def herb_table(herb_scan):
    return _table(herb_scan)
