import numpy as np
import pytest

from plantcept import Cloud, OrganClass

ORGANS = OrganClass("soil", 0), OrganClass("stem", 1), OrganClass("leaf", 2, counted=True)
GAPS = np.array([260.0, 700.0])
LEAVES = 4


def _ground(places):
    return 0.12 * places[..., 0] + 25 * np.sin(places[..., 1] / 300)


def _plant(height, rng):
    """A round stem with straight leaves, which reach past the next plant's stem. The top of the stem is its highest."""
    turn, along = rng.uniform(0, 2 * np.pi, 300), np.linspace(0, height, 300)
    parts, first = [np.c_[8 * np.cos(turn), 8 * np.sin(turn), along]], rng.uniform(0, 2 * np.pi)
    for leaf in range(LEAVES):
        out, across = rng.uniform([8, -20], [230, 20], (220, 2)).T
        flat = (out + 1j * across) * np.exp(1j * (first + 2.4 * leaf))
        parts.append(np.c_[flat.real, flat.imag, height * (0.3 + 0.12 * leaf) + 0.45 * out])
    return np.vstack(parts), np.repeat(np.arange(LEAVES + 1), list(map(len, parts)))


def _rows(rows=2, columns=5, seed=0, soil=600):
    """Rows on a rolling slope, in mm, with organ labels and the field `truth`; and each plant's foot and height."""
    rng = np.random.default_rng(seed)
    places = np.mgrid[:rows, :columns].reshape(2, -1).T[:, ::-1] * GAPS
    feet, heights = np.c_[places, _ground(places)], rng.uniform(450, 600, len(places))
    flat = rng.uniform(-GAPS / 2 - 100, places.max(axis=0) + GAPS / 2 + 100, (soil * len(places), 2))
    plants = [_plant(height, rng) for height in heights]
    coord = np.vstack(
        [np.c_[flat, _ground(flat)], *(each + foot for (each, _), foot in zip(plants, feet, strict=True))]
    )
    organ = np.concatenate([np.full(len(flat), -1), *(organs for _, organs in plants)])
    truth = np.repeat(np.arange(-1, len(plants)), [len(flat), *(len(each) for each, _ in plants)])
    labels = {"segment": (organ + 1).clip(max=2), "instance": np.where(organ > 0, organ + 10 * truth, -1)}
    cloud = Cloud(coord + rng.normal(0, 0.5, coord.shape), **labels, classes=ORGANS, fields={"truth": truth}, unit="mm")
    return cloud[rng.permutation(len(cloud))], feet, heights


@pytest.fixture(scope="session")
def rows():
    return _rows
