import numpy as np
import pytest

from plantcept.simulate import Leaf, Leaflet, Shoot, berry, blade, heading

GREEN = (0.2, 0.5, 0.2)


def flat(**form):
    return blade((0, 0, 0), heading(0, 0), 100, 60, GREEN, **form)


def upright(length=200):
    return Shoot([0, length], [8, 4], GREEN, np.random.default_rng(0), wander=0)


def test_a_hole_takes_its_circle_from_the_area_and_leaves_the_outline():
    whole, holed = flat(), flat(holes=[(0.5, 0.5, 0.15)])
    assert whole.traits["area"] - holed.traits["area"] == pytest.approx(np.pi * 9**2, rel=0.1)
    centres = holed.mesh.vertices[holed.mesh.faces].mean(axis=1)
    assert np.linalg.norm(centres - [50, 15, 0], axis=1).min() > 8
    np.testing.assert_allclose(np.ptp(holed.mesh.vertices, axis=0), [100, 60, 0], atol=1e-9)


@pytest.mark.parametrize("lobes", [1, 2, 4])
def test_lobes_are_cuts_in_the_margin(lobes):
    margin = flat(lobes=lobes, lobe_depth=0.7).mesh.vertices[6::7, 1]
    assert np.sum((margin[1:-1] < margin[:-2]) & (margin[1:-1] < margin[2:])) == lobes


def test_twist_rolls_the_blade_evenly_about_its_midrib():
    x, y, z = flat(twist=80).mesh.vertices[6::7][1:-1].T
    np.testing.assert_allclose(np.degrees(np.arctan2(z, y)), 0.8 * x)


def test_waves_move_the_margin_and_not_the_midrib():
    heights = flat(waves=3).mesh.vertices[:, 2].reshape(-1, 7)
    assert not heights[:, 3].any()
    assert np.count_nonzero(np.diff(np.sign(heights[1:-1, 0]))) in (5, 6)


def test_a_capsule_fills_more_of_its_cylinder_than_a_spheroid():
    cylinder = np.pi * 5**2 * 30
    spheroid, capsule = (berry((0, 0, 0), heading(0, 0), 30, 10, GREEN, oblong=each) for each in (0, 1))
    assert spheroid.traits["volume"] < 2 / 3 * cylinder < 0.8 * cylinder < capsule.traits["volume"] < cylinder


def test_a_straight_leaf_has_the_angle_that_it_leans_by():
    leaf = Leaf(30, 50, 80, 40, GREEN, stalk=60, disorder=0, leaflets=[Leaflet(), Leaflet(0.5, 90, 0.5)])
    (petiole,), (end, side) = leaf.build(upright().node(100), np.random.default_rng(0))
    assert petiole.traits == pytest.approx({"length": 60, "angle": 50})
    assert [end.traits[key] for key in ("angle", "inclination", "azimuth")] == pytest.approx([50, 40, 30])
    assert [side.traits[key] for key in ("angle", "length", "azimuth")] == pytest.approx([90, 40, 120])


def test_a_leaf_that_would_reach_the_soil_is_raised():
    leaf = Leaf(0, 80, 300, 30, GREEN, {"droop": 120})
    _, (part,) = leaf.build(upright().node(30), np.random.default_rng(0))
    assert part.mesh.vertices[:, 2].min() > 0
    assert 0 < part.traits["inclination"] < 20  # no further than it must be


def test_a_branch_has_no_base_diameter_and_measures_angles_to_the_main_stem():
    main = upright()
    branch = Shoot([0, 100], [3, 2], GREEN, np.random.default_rng(0), parent=main.node(50), azimuth=90)
    assert main.part.traits == pytest.approx({"length": 200, "base_diameter": 7.6})
    assert branch.part.traits == pytest.approx({"length": 100})
    assert branch.node(90).position[1] > 40
    np.testing.assert_allclose(branch.node(90).up, [0, 0, 1])
