from dataclasses import replace

import numpy as np
import pytest

from plantcept import OrganClass, PlantceptError
from plantcept.simulate import Plant, Scanner, berry, blade, heading, stem
from plantcept.simulate.scenes import stage

GREEN = (0.2, 0.5, 0.2)
CLASSES = (OrganClass("leaf", 7, counted=True), OrganClass("stem", 2), OrganClass("background", 0))
FROM_ABOVE = Scanner(views=[(0, 90)], noise=0, thickness=0, patchiness=0, color_noise=0)
BOTH_SIDES = replace(FROM_ABOVE, views=[(0, 90), (0, -90)])


def discs(*radii_and_heights):
    plant = Plant()
    for radius, height in radii_and_heights:
        plant.add("leaf", blade((-radius, 0, height), heading(0, 0), 2 * radius, 2 * radius, GREEN))
    return plant


def scan(scanner, plant, points=8_000):
    return scanner.scan(plant, CLASSES, np.random.default_rng(0), points)


def test_a_disc_hides_its_own_shape_on_the_disc_below():
    cloud = scan(FROM_ABOVE, discs((100, 0), (50, 40)))
    lower = cloud.coord[cloud.instance == 0]
    assert np.mean(np.hypot(*lower[:, :2].T) < 48) < 0.005
    assert len(lower) / len(cloud) == pytest.approx(0.75, abs=0.03)


def test_a_slanted_view_moves_the_shadow():
    cloud = scan(replace(FROM_ABOVE, views=[(0, 45)]), discs((100, 0), (30, 50)))
    x, y, _ = cloud.coord[cloud.instance == 0].T
    assert np.sum(np.hypot(x + 50, y) < 27) < 0.02 * np.sum(np.hypot(x - 50, y) < 27)


def test_a_ball_shows_its_near_side_and_does_not_hide_itself():
    plant = Plant()
    plant.add("stem", berry((0, 0, -50), heading(0, 90), 100, 100, GREEN))
    z = scan(FROM_ABOVE, plant).coord[:, 2]
    assert z.min() > 0
    # On a sphere, equal bands of height have equal areas.
    assert np.histogram(z, bins=3, range=(13, 49))[0].min() > 1_500


def test_a_thick_leaf_has_two_faces_and_a_paler_underside():
    cloud = scan(replace(BOTH_SIDES, thickness=2), discs((50, 10)))
    upper = cloud.coord[:, 2] > 10
    np.testing.assert_allclose(cloud.coord[:, 2], np.where(upper, 11, 9), atol=1e-4)
    assert upper.mean() == pytest.approx(0.5, abs=0.03)
    assert cloud.color[~upper].mean() > cloud.color[upper].mean() + 0.05


def test_noise_has_the_stated_size():
    assert scan(replace(FROM_ABOVE, noise=0.7), discs((50, 0))).coord[:, 2].std() == pytest.approx(0.7, rel=0.05)


def test_density_is_even_unless_patchy():
    def variation(patchiness):
        x, y, _ = scan(replace(FROM_ABOVE, patchiness=patchiness), discs((100, 0))).coord.T
        counts = np.histogram2d(x, y, bins=4, range=[(-70, 70)] * 2)[0]
        return counts.std() / counts.mean()

    assert variation(0) < 0.07 < 0.12 < variation(1)


@pytest.mark.parametrize("points", [1, 7, 3_000, 60_000])
@pytest.mark.parametrize("ground", [None, "soil", "pot"])
def test_labels_and_counts(points, ground):
    plant = discs((60, 100))
    plant.add("stem", stem(100, 6, GREEN))
    cloud = scan(Scanner(ground=ground, ground_share=0.2), plant, points)
    assert (len(cloud), cloud.unit, cloud.up, cloud.classes) == (points, "mm", "+z", CLASSES)
    assert np.sum(cloud.segment == 0) == (points // 5 if ground else 0)
    np.testing.assert_array_equal(cloud.instance, np.where(cloud.segment == 7, 0, -1))
    assert (np.abs(cloud.coord[cloud.segment == 7, 2] - 100) < 2).all()
    assert (np.hypot(*cloud.coord[cloud.segment == 2, :2].T) < 5).all()
    assert (cloud.coord[cloud.segment == 0, 2] < 6).all()
    assert 0 <= cloud.color.min() <= cloud.color.max() <= 1


def test_the_pot_clears_a_hanging_organ():
    plant = discs((200, 100))
    plant.add("leaf", blade((45, 0, 0), heading(0, -90), 40, 20, GREEN))
    cloud = scan(Scanner(noise=0, ground="pot"), plant)
    assert np.hypot(*cloud.coord[cloud.segment == 0, :2].T).max() < 45.01


def test_impossible_scans_say_why():
    with pytest.raises(PlantceptError, match="at least one point"):
        scan(FROM_ABOVE, discs((50, 0)), points=0)
    with pytest.raises(PlantceptError, match="one organ"):
        scan(FROM_ABOVE, Plant())
    with pytest.raises(PlantceptError, match="hidden from every view"):
        scan(replace(FROM_ABOVE, views=[(0, 0)]), discs((50, 0)))
    with pytest.raises(PlantceptError, match="'leaf', which is not among its classes: stem"):
        FROM_ABOVE.scan(discs((50, 0)), CLASSES[1:2], np.random.default_rng(0))
    with pytest.raises(PlantceptError, match=r"setting must be one of pot.*not 'pots'"):
        stage(discs((50, 0)), "pots", np.random.default_rng(0))
