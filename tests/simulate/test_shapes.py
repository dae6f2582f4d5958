import numpy as np
import pytest
from scipy.spatial import ConvexHull

from plantcept.simulate import Plant, arc, berry, blade, curve, flower, heading, stem, tube

GREEN = (0.2, 0.5, 0.2)
ORIGIN = (0, 0, 0)
LEVEL = heading(0, 0)


def heron_area(mesh):
    corners = mesh.vertices[mesh.faces]
    a, b, c = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).T
    s = (a + b + c) / 2
    return np.sqrt((s * (s - a) * (s - b) * (s - c)).clip(0)).sum()


def path_length(points):
    return np.linalg.norm(np.diff(points, axis=0), axis=-1).sum(axis=0)


def random_frame(rng):
    return heading(*rng.uniform(-180, 180, 3))


def test_heading_is_a_rotation_that_points_where_it_says():
    frame = heading(90, 30, 20)
    np.testing.assert_allclose(frame @ frame.T, np.eye(3), atol=1e-12)
    assert np.linalg.det(frame) == pytest.approx(1)
    np.testing.assert_allclose(frame[0], [0, np.sqrt(3) / 2, 0.5], atol=1e-12)
    assert frame[1, 2] > 0


def test_a_quarter_arc_ends_where_the_circle_does():
    path = arc((1, 2, 3), 90, 90, 50 * np.pi, droop=90)
    assert path_length(path) == pytest.approx(50 * np.pi)
    np.testing.assert_allclose(path[-1], [1, 102, 103], atol=0.2)


@pytest.mark.parametrize("bending", [{}, {"fold": 50}, {"droop": 120}, {"curl": 80}])
def test_an_ellipse_keeps_its_area_when_bent_one_way(bending):
    leaf = blade(ORIGIN, LEVEL, 80, 30, GREEN, **bending)
    assert leaf.traits["area"] == pytest.approx(np.pi * 40 * 15, rel=0.01)


@pytest.mark.parametrize("seed", range(20))
def test_a_blade_measures_what_its_traits_say(seed):
    rng = np.random.default_rng(seed)
    base, length = rng.normal(0, 100, 3), rng.uniform(20, 600)
    bending = dict(zip(["droop", "fold", "curl", "pleat"], rng.uniform(0, [120, 60, 60, 10]), strict=True))
    shape = {"widest": rng.uniform(0.3, 0.7), "teeth": int(rng.choice([0, 8]))}
    leaf = blade(base, random_frame(rng), length, length * rng.uniform(0.1, 0.8), GREEN, **shape, **bending)
    grid = leaf.mesh.vertices.reshape(-1, 7, 3)
    midrib = grid[:, 3]
    chord = (midrib[-1] - midrib[0]) / np.linalg.norm(midrib[-1] - midrib[0])
    np.testing.assert_allclose(midrib[0], base)
    assert path_length(midrib) == pytest.approx(leaf.traits["length"])
    assert path_length(grid.swapaxes(0, 1)).max() == pytest.approx(leaf.traits["width"])
    assert heron_area(leaf.mesh) == pytest.approx(leaf.traits["area"], rel=1e-5)
    np.testing.assert_allclose(heading(leaf.traits["azimuth"], leaf.traits["inclination"])[0], chord)


def test_the_chord_of_a_drooping_blade_dips_by_half_the_droop():
    leaf = blade(ORIGIN, heading(200, 50), 80, 30, GREEN, droop=40)
    assert (leaf.traits["inclination"], leaf.traits["azimuth"]) == pytest.approx((30, 200))


def test_a_level_blade_faces_up():
    assert (blade(ORIGIN, LEVEL, 80, 30, GREEN, fold=30, teeth=8).mesh.area_vectors()[:, 2] >= 0).all()


def test_a_stem_is_an_upright_cylinder_that_faces_outward():
    mesh = stem(100, 8, GREEN).mesh
    assert ConvexHull(mesh.vertices).volume == pytest.approx(np.pi * 4**2 * 100)
    assert mesh.vertices[:, 2].max() == pytest.approx(100)
    assert ((mesh.area_vectors() * mesh.vertices[mesh.faces[:, 0]]).sum(axis=1) > 0).all()


@pytest.mark.parametrize("seed", range(5))
def test_a_curved_tube_has_the_area_of_a_straight_one(seed):
    rng = np.random.default_rng(seed)
    path = curve(ORIGIN, (60, 0, 0), rng.uniform(40, 90, 3)) @ random_frame(rng)
    stalk = tube(path, 3, GREEN)
    assert stalk.traits == pytest.approx({"length": path_length(path), "diameter": 3})
    assert heron_area(stalk.mesh) == pytest.approx(np.pi * 3 * path_length(path), rel=0.02)


def test_a_round_berry_is_nearly_a_sphere():
    traits = berry(ORIGIN, LEVEL, 20, 20, GREEN).traits
    assert traits["volume"] == pytest.approx(4 / 3 * np.pi * 10**3, rel=0.04)
    assert traits["area"] == pytest.approx(4 * np.pi * 10**2, rel=0.02)


@pytest.mark.parametrize("seed", range(5))
def test_a_berry_matches_its_convex_hull(seed):
    rng = np.random.default_rng(seed)
    base, frame = rng.normal(0, 100, 3), random_frame(rng)
    fruit = berry(base, frame, *rng.uniform(10, 40, 2), GREEN, taper=rng.uniform(0, 0.45))
    hull = ConvexHull(fruit.mesh.vertices)
    along, left, up = frame @ (fruit.mesh.vertices - base).T
    diameter = 2 * np.hypot(left, up).max()
    measured = {"length": along.max(), "diameter": diameter, "area": hull.area, "volume": hull.volume}
    assert fruit.traits == pytest.approx(measured)


@pytest.mark.parametrize("petals", [4, 5, 8])
def test_a_cupped_flower_is_as_wide_as_it_says(petals):
    bloom = flower(ORIGIN, heading(0, 90), 25, GREEN, GREEN, petals=petals, cup=30)
    assert 2 * np.hypot(*bloom.mesh.vertices[:, :2].T).max() == pytest.approx(bloom.traits["diameter"])


def test_a_plant_numbers_its_organs_and_knows_its_height():
    plant = Plant()
    plant.add("stem", stem(100, 5, GREEN))
    leaflet = blade((0, 0, 100), heading(0, 30), 40, 20, GREEN)
    plant.add("leaf", leaflet, leaflet, area=7)
    assert [organ.id for organ in plant.organs] == [0, 1]
    assert plant.organs[1].traits == {**leaflet.traits, "area": 7}
    assert plant.height == pytest.approx(120)
