"""Single organs of known shape."""

import numpy as np
import pytest
from pytest import approx
from scipy.spatial import Delaunay

from plantcept.ops.search.farthest import farthest_rows
from plantcept.shapes.edges import Sampling
from plantcept.shapes.outline import outline, region_area
from plantcept.simulate import Plant, berry, blade, flower, heading, stem, tube, whorl

GREEN = (0.2, 0.5, 0.2)
FORMS = {
    "flat": (60, 30, {}),
    "round": (40, 50, {"widest": 0.6, "fold": 10}),
    "drooping": (300, 30, {"droop": 200, "fold": 20, "pointed": 0.3}),
    "twisted": (300, 30, {"droop": 70, "twist": 150, "waves": 4}),
    "curled": (60, 36, {"curl": 90, "droop": 50}),
    "folded shut": (60, 36, {"fold": 72}),
    "rolled": (200, 30, {"fold": 20, "curl": -110}),
    "lobed": (60, 40, {"lobes": 3, "lobe_depth": 0.5, "droop": 30, "fold": 10}),
    "toothed": (60, 45, {"teeth": 10, "fold": 15}),
}
ALL_ROUND = [(0, 90), (0, -80), *((azimuth, 10) for azimuth in range(0, 360, 60))]


def on_a_stem(length, width, form):
    """Leaf 1 has the form. Leaf 2 is a plain one, since a plant's open leaves show how thick the scan is."""
    plant = Plant()
    plant.add("stem", stem(150, 3, GREEN))
    plant.add("leaf", blade((0, 1.5, 150), heading(90, 20), length, width, GREEN, **form))
    for azimuth in (210, 330):
        plant.add("leaf", blade(1.5 * heading(azimuth, 0)[0] + [0, 0, 60], heading(azimuth, 10), 70, 45, GREEN))
    return plant


def check_leaf(found, truth, tolerance=1.0):
    assert found["leaf_length", 1].value == approx(truth["length"], rel=0.025 * tolerance)
    assert found["leaf_width", 1].value == approx(truth["width"], rel=0.05 * tolerance)
    assert found["leaf_area", 1].value == approx(truth["area"], rel=0.04 * tolerance)
    assert found["leaf_inclination", 1].value == approx(truth["inclination"], abs=2 * tolerance)


@pytest.mark.parametrize("name", FORMS)
def test_a_leaf_of_any_form(scan, table, name):
    plant = on_a_stem(*FORMS[name])
    check_leaf(table(scan(plant, 12_000, views=ALL_ROUND, noise=0.1, thickness=0.3)), plant.organs[1].traits)


@pytest.mark.parametrize(
    ("points", "noise", "thickness", "tolerance"),
    [(1_500, 0.2, 0.4, 2), (300_000, 0.5, 0.2, 1), (12_000, 0.05, 2.0, 1)],
    ids=["sparse", "dense and noisy", "two-faced"],
)
def test_a_leaf_in_any_scan(scan, table, points, noise, thickness, tolerance):
    plant = on_a_stem(70, 35, {"droop": 40, "fold": 15, "pointed": 0.2})
    cloud = scan(plant, points, views=ALL_ROUND, noise=noise, thickness=thickness)
    check_leaf(table(cloud), plant.organs[1].traits, tolerance)


def test_an_evenly_thinned_leaf_is_not_enlarged(scan, table):
    plant = on_a_stem(70, 35, {"droop": 40, "fold": 15})
    cloud = scan(plant, 20_000, noise=0.05, thickness=0.1)
    check_leaf(table(cloud[farthest_rows(cloud.coord, 3_000, 0)]), plant.organs[1].traits)


def test_holes_count_as_leaf(scan, table):
    whole, holed = (on_a_stem(70, 40, {"holes": holes}) for holes in ([], [(0.4, 0.5, 0.11), (0.6, -0.5, 0.11)]))
    assert holed.organs[1].traits["area"] < 0.96 * whole.organs[1].traits["area"]
    check_leaf(table(scan(holed)), whole.organs[1].traits)


@pytest.mark.parametrize("taper", [0.0, 0.45])
def test_a_berry_with_a_calyx_seen_from_one_side(scan, table, taper):
    plant, frame = Plant(), heading(90, -60)
    calyx = whorl(np.array([0, 0, 50]) - 0.5 * frame[0], frame, 24, GREEN, count=10, pointed=True)
    plant.add("fruit", berry((0, 0, 50), frame, 30, 25, GREEN, taper=taper), calyx)
    found, truth = table(scan(plant, 1_000, views=[(0, 20)])), plant.organs[0].traits
    assert found["fruit_volume", 0].value == approx(truth["volume"], rel=0.08)
    assert found["fruit_surface_area", 0].value == approx(truth["area"], rel=0.055)
    assert found["fruit_diameter", 0].value == approx(truth["diameter"], rel=0.04)
    assert found["total_fruit_volume", None].value == found["fruit_volume", 0].value


def test_a_flat_patch_is_given_no_volume(scan, table):
    plant = Plant()
    plant.add("fruit", blade((0, 0, 50), heading(0, 0), 20, 15, GREEN))
    volume = table(scan(plant, 500, views=[(0, 90)]))["fruit_volume", 0]
    assert volume.value is None
    assert volume.flag


def test_a_flower(scan, table):
    plant = Plant()
    plant.add("flower", flower((0, 0, 50), heading(30, 50), 24, GREEN, GREEN, cup=20))
    assert table(scan(plant, 1_500, noise=0.1))["flower_diameter", 0].value == approx(24, rel=0.03)


def test_a_stem_seen_from_one_side(scan, table):
    plant = Plant()
    plant.add("stem", stem(100, 8, GREEN))
    cloud = scan(plant, 3_000, views=[(0, 10)])
    assert table(cloud)["stem_diameter", None].value == approx(8, rel=0.04)
    assert "shorter than 150 mm" in table(cloud, diameter_height=150)["stem_diameter", None].flag


def test_a_swollen_node_is_avoided_or_else_flagged(scan, table):
    plant = Plant()
    plant.add("stem", stem(16, 1.5, GREEN), tube(np.linspace((0, 0, 16), (0, 0, 24), 5), 3.5, GREEN))
    cloud = scan(plant, 3_000)
    assert "much thicker" in table(cloud, diameter_height=20)["stem_diameter", None].flag
    lower = table(cloud)["stem_diameter", None]
    assert lower.value == approx(1.5, rel=0.05) and "thicker" not in lower.flag


def test_an_outline_follows_delaunay_edges_into_a_bay():
    points = np.random.default_rng(0).uniform(-1, 1, (3_000, 2))
    points = points[(points[:, 1] < 0) | (np.abs(points[:, 0]) > 0.4)]
    rows = outline(points, np.full(len(points), 0.1))
    edges = {frozenset(corners[[side, side - 1]]) for corners in Delaunay(points).simplices for side in range(3)}
    assert {*map(frozenset, zip(rows, np.roll(rows, 1), strict=True))} <= edges
    (x, y), (next_x, next_y) = points[rows].T, points[np.roll(rows, -1)].T
    assert (x * next_y - y * next_x).sum() / 2 == approx(4 - 0.8, rel=0.05)


@pytest.mark.parametrize(("count", "noise"), [(150, 0.0), (3_000, 0.0), (3_000, 0.03)])
def test_edges_are_found_without_bias(count, noise):
    rng, areas, ends = np.random.default_rng(0), [], []
    for _ in range(30):
        disc = np.sqrt(rng.random(count)) * np.exp(2j * np.pi * rng.random(count))
        points = np.column_stack([disc.real, disc.imag]) + rng.normal(0, noise, (count, 2))
        areas.append(region_area(points, np.full(count, 2 * np.sqrt(np.pi / count)), Sampling(noise))[0])
        ends.append(Sampling(noise).far_end(points[:, 0], 1.5))
    assert np.mean(areas) == approx(np.pi, rel=0.025)
    assert np.mean(ends) == approx(1, abs=0.02)
