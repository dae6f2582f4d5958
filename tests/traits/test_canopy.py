"""Projected area, hull volume and leaf inclination, on shapes for which they are known."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.spatial.transform import Rotation

from plantcept import Cloud, OrganClass
from plantcept.traits import Specimen, measure_plant
from plantcept.traits.foliage import foliage_of

CLASSES = OrganClass("stem", 0), OrganClass("leaf", 1, counted=True)


def disc(count, centre, tilt=0.0, inner=0.0, seed=0):
    """Of radius 20, tilted about y."""
    reach, turn = np.random.default_rng(seed).uniform([inner**2, 0], [400, 2 * np.pi], (count, 2)).T
    flat = np.sqrt(reach)[:, None] * np.c_[np.cos(turn), np.sin(turn), np.zeros(count)]
    return Rotation.from_euler("y", tilt, degrees=True).apply(flat) + centre


def leaves(*parts):
    ids = np.repeat(np.arange(len(parts)), list(map(len, parts)))
    return Cloud(np.vstack(parts), segment=np.ones_like(ids), instance=ids, classes=CLASSES, unit="mm", up="+z")


@pytest.mark.parametrize("count", [150, 1_000, 20_000])
def test_overlaps_count_once_and_slopes_less_at_any_density(table, count):
    places = [([0, 0, 10], 0), ([20, 0, 30], 0), ([0, 60, 20], 60), ([70, 40, 20], 30)]
    cloud = leaves(*(disc(count, centre, tilt, seed=seed) for seed, (centre, tilt) in enumerate(places)))
    lens = 2 * np.pi / 3 - np.sqrt(3) / 2  # where two unit circles overlap, one radius apart
    expected = 400 * (2 * np.pi - lens + np.pi * (0.5 + np.sqrt(3) / 2))
    assert table(cloud)["projected_area", None].value == approx(expected, rel=0.03)


def test_each_piece_of_the_silhouette_has_a_loop():
    marks = measure_plant(leaves(disc(4_000, [0, 0, 0]), disc(4_000, [60, 0, 9], seed=1))).marks
    loops = sorted((mark.points for mark in marks if mark.trait == "projected_area"), key=lambda loop: loop[0, 0])
    for loop, x in zip(loops, (0, 60), strict=True):
        assert np.hypot(loop[:, 0] - x, loop[:, 1]) == approx(20, abs=1.5) and (loop[0] == loop[-1]).all()


def test_a_stalk_covers_its_whole_width_with_few_points(table):
    along, turn = np.random.default_rng(0).uniform(0, [200, 2 * np.pi], (600, 2)).T
    coord = Rotation.from_euler("y", 45, degrees=True).apply(np.c_[3 * np.cos(turn), 3 * np.sin(turn), along])
    cloud = Cloud(coord, segment=np.zeros(600, int), classes=CLASSES, unit="mm", up="+z")
    assert table(cloud)["projected_area", None].value == approx(6 * 200 / np.sqrt(2), rel=0.06)


def test_a_plant_without_organs_leaves_the_ground_that_it_encloses(table):
    ring = disc(10_000, 0, 10, inner=12) + np.random.default_rng(1).normal(0, 0.01, (10_000, 3))
    cloud = Cloud(ring, segment=np.zeros(len(ring), int), classes=(OrganClass("plant", 0),), unit="mm", up="+z")
    expected = np.pi * (400 - 144) * np.cos(np.radians(10))
    assert table(cloud)["projected_area", None].value == approx(expected, rel=0.03)


def test_the_hull_of_two_discs_is_a_cylinder_and_its_line_lies_on_it():
    traits = measure_plant(leaves(disc(4_000, [0, 0, 0]), disc(4_000, [15, 0, 50], seed=1)))
    (volume,) = (each.value for each in traits.measurements if each.trait == "hull_volume")
    assert volume == approx(np.pi * 400 * 50, rel=0.025)
    (line,) = (mark.points for mark in traits.marks if mark.trait == "hull_volume")
    assert np.hypot(line[:, 0] - 0.3 * line[:, 2], line[:, 1]).max() <= 20 and np.ptp(line[:, 2]) == approx(50)


def test_a_flat_plant_has_no_hull_but_an_area(table):
    found = table(leaves(disc(2_000, 0)))
    assert (found["hull_volume", None].value, found["hull_volume", None].flag) == (None, "the points lie in one plane")
    assert found["projected_area", None].value == approx(400 * np.pi, rel=0.02)


def test_inclination_is_weighted_by_area_and_not_by_points():
    cloud = leaves(disc(300, [0, 0, 0], 25), 2 * disc(3_000, [40, 0, 0], 65, seed=1))
    areas = foliage_of(Specimen(replace(cloud, coord=cloud.coord / 1000, unit="m"))).areas * 1e6
    assert [areas[23:27].sum(), areas[63:67].sum()] == approx([400 * np.pi, 1600 * np.pi], rel=0.05)
