import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from plantcept import Cloud, OrganClass

CLASSES = OrganClass("stem", 0), OrganClass("leaf", 1, counted=True), OrganClass("fruit", 2, counted=True)


def _plant_on(day, rng, without=(), stem=True, fruit=False):
    """Leaf k appears on day 3k - 6, about a golden angle round from the last, and grows and droops for ten days."""
    parts, height = [], 15.0
    for leaf in range(int(day // 3) + 3):
        maturity = min((day + 6 - 3 * leaf) / 10, 1)
        final, slimness, roll, aside = np.random.default_rng(leaf).normal([35, 5, 0, 0], [5, 0.5, 12, 15])
        length, height = final * (0.25 + 0.75 * maturity), height + 8 * maturity * stem
        reach, angle = np.sqrt(rng.random(150)), rng.uniform(0, 2 * np.pi, 150)
        flat = np.c_[2 + length / 2 * (1 + reach * np.cos(angle)), length / slimness * reach * np.sin(angle), 0 * reach]
        angles = roll, -60 + 45 * maturity + rng.normal(0, 4), 137.5 * leaf + aside
        pose = Rotation.from_euler("xyz", angles, degrees=True)
        if leaf not in without:
            parts.append((pose.apply(flat) + np.array([0, 0, height]), 1, leaf))
    if stem:
        angle = rng.uniform(0, 2 * np.pi, 300)
        parts.append((np.c_[np.cos(angle), np.sin(angle), rng.uniform(0, height, 300)], 0, -1))
    for number in range(2 * fruit):
        ball = Rotation.random(100, rng).apply([2 + day / 4, 0, 0])
        parts.append((ball + np.array([8 - 16 * number, 0, 10 + 10 * number]), 2, number))
    coord = np.concatenate([points for points, _, _ in parts])
    segment, instance = (np.concatenate([np.full(len(part[0]), part[n]) for part in parts]) for n in (1, 2))
    coord += rng.normal(0, 0.05, coord.shape)
    return Cloud(coord, segment=segment, instance=instance, classes=CLASSES, unit="mm", up="+z")


@pytest.fixture(scope="session")
def plant_on():
    return _plant_on
