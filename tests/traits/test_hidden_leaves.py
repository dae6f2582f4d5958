"""Blades that a scan shows in part, twice, blurred, inside a skin, or with what is no part of them."""

from itertools import product

import numpy as np
import pytest
from pytest import approx

from plantcept import Cloud, OrganClass, PlantceptError
from plantcept.traits import Specimen, blade_of

CLASSES = OrganClass("stem", 0), OrganClass("leaf", 1, counted=True)
STEM = np.column_stack([np.cos(np.arange(600)) - 1, np.sin(np.arange(600)), np.linspace(-100, 0, 600)])


def ellipse(u):
    return 2 * np.sqrt(u * (1 - u))


def flat(length, width, half_width=ellipse, count=3_000):
    """Places on a blade, as shares of its length and half width, and its area."""
    u, v = np.random.default_rng(0).uniform([0, -1], [1, 1], (2 * count, 2)).T
    inside = np.abs(v) < half_width(u)
    return u[inside][:count], v[inside][:count], length * width * half_width(np.linspace(0, 1, 1001)).mean()


def bent(u, v, length, width, droop=1.0):
    """On a cylinder, which keeps lengths and areas. It leaves the top of the stem at 45°."""
    turn, radius = np.pi / 4 - droop * u, length / droop
    x, z = radius * (np.sin(np.pi / 4) - np.sin(turn)), radius * (np.cos(turn) - np.cos(np.pi / 4))
    return np.column_stack([x, v * width / 2, z]) + np.random.default_rng(1).normal(0, 0.05, (len(u), 3))


def measured(*leaves):
    instance = np.repeat([-1, *range(len(leaves))], [len(STEM), *map(len, leaves)])
    cloud = Cloud(np.vstack([STEM, *leaves]), segment=1 * (instance >= 0), instance=instance, classes=CLASSES, up="+z")
    return Specimen(cloud).organs("leaf")[0].fit(blade_of)


@pytest.mark.parametrize(("length", "width"), [(60, 40), (90, 30), (400, 40)])
@pytest.mark.parametrize("shape", ["band", "patch", "bite"])
def test_a_blade_with_a_fifth_hidden_keeps_its_size(length, width, shape):
    u, v, area = flat(length, width)
    ahead = u - 0.55
    remoteness = {"band": abs(ahead), "patch": np.hypot(2 * ahead, v), "bite": np.hypot(4 * ahead, v - 1)}[shape]
    blade = measured(bent(u, v, length, width)[remoteness > np.quantile(remoteness, 0.2)])
    assert blade.area == approx(area, rel=0.06)
    assert blade.width == approx(width, rel=0.08)
    assert blade.midrib.length == approx(length, rel=0.02)
    assert blade.bridged == approx(0.16 if shape == "band" else 0, abs=0.02)


def test_a_small_tip_beyond_a_wide_gap_belongs_to_its_blade():
    u, v, area = flat(500, 50)
    blade = measured(bent(u, v, 500, 50, droop=2)[(u < 0.6) | (u > 0.9)])
    assert blade.midrib.length == approx(500, rel=0.02)
    assert blade.area == approx(area, rel=0.06)
    assert blade.bridged == approx(0.3, abs=0.02)
    assert blade.chord == approx(np.diff(bent(np.array([0, 1]), np.zeros(2), 500, 50, droop=2), axis=0)[0], abs=10)


def test_a_piece_beside_a_blade_stays_out():
    u, v, _ = flat(500, 50)
    points = bent(u, v, 500, 50)
    blade = measured(np.vstack([points, points[abs(u - 0.5) < 0.02] + [0, 200, 0]]))
    assert np.abs(blade.points[:, 1]).max() < 26
    assert blade.bridged == 0


def test_a_mislabelled_patch_of_the_leaf_ahead_stays_out():
    u, v, _ = flat(100, 30)
    own = bent(u, v, 100, 30, droop=1.57)
    ahead, wrong = own + np.array([90, 0, -90]), np.hypot(100 * u - 20, 15 * v) < 5
    assert measured(np.vstack([own, ahead[wrong]]), ahead[~wrong]).midrib.length == approx(100, rel=0.02)


OUTLINES = {
    "three lobes": (60, 50, lambda u: ellipse(u) * (1 - 0.6 * np.exp(-(((u - 0.5) / 0.08) ** 2)))),
    "a dandelion's": (200, 35, lambda u: ellipse(u) * (1 - 0.7 * np.sin(5 * np.pi * u) ** 2)),
    "a long stalk": (100, 35, lambda u: np.maximum(ellipse((2 * u - 1).clip(0)), 0.1 * (u < 0.6))),
    "a drawn-out tip": (100, 50, lambda u: ellipse(u**0.6) ** 3),
    "leaflets without their stalk": (
        150,
        70,
        lambda u: (3 * u % 1 > 0.25) * ellipse(((3 * u % 1 - 0.25) / 0.75).clip(0)),
    ),
}


@pytest.mark.parametrize("name", OUTLINES)
def test_what_a_blade_lacks_by_nature_is_not_filled_in(name):
    length, width, half_width = OUTLINES[name]
    u, v, area = flat(length, width, half_width, 5_000)
    assert measured(bent(u, v, length, width, droop=0.5)).area == approx(area, rel=0.06)


def test_a_tip_that_swayed_and_was_scanned_twice_is_no_wider():
    u, v, area = flat(120, 8)
    points = bent(u, v, 120, 8)
    outer = u > 0.6
    ghost = points[outer] + (u[outer, None] - 0.6) * [7, 0, 20]
    blade = measured(np.vstack([points, ghost]))
    assert blade.width == approx(8, rel=0.08)
    assert blade.area == approx(area, rel=0.08)


def skin(length, width, depth, count=3_000):
    """The places that are `depth` from a flat elliptic blade, bent as by `bent`."""
    rng = np.random.default_rng(0)
    u = rng.uniform(0, 1, 3 * count)
    u = u[rng.random(len(u)) < (width * ellipse(u) + np.pi * depth) / (width + np.pi * depth)][:count]
    half = width * ellipse(u) / 2
    way = rng.uniform(0, 1, len(u)) * (half + np.pi * depth / 2)  # from the midrib, over one face and round the margin
    turn, sides = (way - half).clip(0) / depth, rng.choice([-1, 1], (2, len(u)))
    v, height = sides * [np.minimum(way, half) + depth * np.sin(turn), depth * np.cos(turn)]
    normal = np.column_stack([-np.sin(np.pi / 4 - u), 0 * u, np.cos(np.pi / 4 - u)])
    return bent(u, 2 * v / width, length, width) + height[:, None] * normal


@pytest.mark.parametrize("depth", [4, 8])
def test_a_blade_is_found_inside_a_closed_skin(depth):
    blade = measured(skin(400, 40, depth))
    assert blade.area == approx(np.pi * 400 * 40 / 4, rel=0.1)
    assert blade.width == approx(40, rel=0.1)
    assert blade.midrib.length == approx(400, rel=0.03)
    assert "closed" in blade.flag


def coarse_maize(rng, side):
    """A leaf of 800 x 90 mm, as 250 points with 12 mm of noise."""
    u, v, area = flat(800, 90, count=5_000)
    rows = rng.choice(len(u), 250, replace=False)
    return bent(u[rows], v[rows], 800, 90) * [side, 1, 1] + rng.normal(0, 12, (250, 3)), area


def test_noise_does_not_widen_a_sparse_blade():
    rng = np.random.default_rng(0)
    (first, area), (second, _) = coarse_maize(rng, 1), coarse_maize(rng, -1)
    blade = measured(first, second)
    assert blade.width == approx(90, rel=0.15)
    assert blade.area == approx(area, rel=0.15)
    assert "coarse" in blade.flag


def test_a_scan_that_blurs_its_blades_has_its_stem_diameter_flagged(table):
    rng = np.random.default_rng(0)
    turn = rng.uniform(0, 2 * np.pi, 900)
    stalk = np.column_stack([15 * np.cos(turn), 15 * np.sin(turn), rng.uniform(-900, 0, 900)])
    coord = np.vstack([stalk, coarse_maize(rng, 1)[0], coarse_maize(rng, -1)[0]])
    instance = np.repeat([-1, 0, 1], [900, 250, 250])
    cloud = Cloud(coord, segment=(instance >= 0) * 1, instance=instance, classes=CLASSES, unit="mm", up="+z")
    assert "coarse" in table(cloud)["stem_diameter", None].flag
    assert table(cloud[instance < 0])["stem_diameter", None].flag == ""


def test_two_sparse_blades_under_one_label_get_no_size():
    rng = np.random.default_rng(0)
    leaves = [coarse_maize(rng, side)[0] - np.array([0, 0, 200 * rank]) for rank, side in enumerate([1, -1, 1, -1])]
    beside = coarse_maize(rng, 1)[0] + np.array([0, 100, 0])
    with pytest.raises(PlantceptError, match="one blade"):
        measured(np.vstack([leaves[0], beside]), *leaves[1:])


def test_the_air_between_pinnate_leaflets_is_no_leaf():
    u, v, area = flat(45, 22, count=600)
    leaflets = [np.column_stack([105 + 45 * u, 11 * v])]
    for place, side in product((11, 46, 78), (-1, 1)):
        leaflets.append(np.column_stack([place + 11 * v, side * (8 + 45 * u)]))
    along, across = np.vstack(leaflets).T
    assert measured(bent(along / 150, across / 49, 150, 98, droop=0.3)).area == approx(7 * area, rel=0.1)


def test_a_slanted_band_is_bridged():
    u, v, area = flat(80, 40)
    blade = measured(bent(u, v, 80, 40)[abs(u + 0.15 * v - 0.5) > 0.08])
    assert blade.area == approx(area, rel=0.05)
    assert blade.bridged == approx(0.16, abs=0.03)
