from dataclasses import replace

import numpy as np
import pytest
from plantcept_photos.fusion import fuse
from plantcept_photos.scene import Photo
from plantcept_photos.simulated.renderer import looking_at
from scipy.ndimage import binary_dilation
from scipy.spatial import KDTree

SIZE, RADIUS, FAR = 120, 0.5, 20.0
PIXEL = 3 / 160
GREEN, GREY = (50, 150, 40), (20, 20, 20)


def views(radius=RADIUS, centre=0.0, count=24):
    """A green disc in the plane z = 0, from above and below: each photo, the depth of the plane, and the disc."""
    x, y = (np.mgrid[:SIZE, :SIZE][::-1] + 0.5 - SIZE / 2) / 160
    for number in range(count):
        turn = 2 * np.pi * number / count
        camera = looking_at(
            np.zeros(3), np.array([1.8 * np.cos(turn), 1.8 * np.sin(turn), 2.4 * (-1) ** number]), SIZE, SIZE, 160.0
        )
        rays = np.dstack([x, y, np.ones_like(x)]) @ camera.rotation
        depth = -camera.position[2] / rays[..., 2]
        disc = np.linalg.norm(camera.position + rays * depth[..., None] - (centre, 0, 0), axis=2) < radius
        image = np.where(disc[..., None], GREEN, GREY).astype(np.uint8)
        yield Photo(str(number), image, camera, np.empty(0, int)), depth, disc


def fused(views, depth_of):
    views = list(views)
    return fuse([photo for photo, _, _ in views], [depth_of(depth, disc) for _, depth, disc in views])


def test_both_faces_of_a_noisy_leaf_become_one_thin_sheet():
    rng = np.random.default_rng(0)
    cloud = fused(views(), lambda depth, disc: np.where(disc, depth + rng.normal(-0.3, 0.5, depth.shape) * PIXEL, FAR))
    assert cloud.coord[:, 2].std() < 0.15 * PIXEL
    assert np.abs(cloud.normal[:, 2]).mean() > 0.98
    assert np.median(cloud.color, axis=0) * 255 == pytest.approx(GREEN)
    places = np.c_[rng.uniform(-RADIUS, RADIUS, (500, 2)), np.zeros(500)]
    assert KDTree(cloud.coord).query(places[np.linalg.norm(places, axis=1) < RADIUS])[0].max() < 1.5 * PIXEL


def test_normals_face_the_cameras():
    cloud = fused(list(views())[1::2], lambda depth, disc: depth * disc)
    assert cloud.normal[:, 2].max() < -0.99


@pytest.mark.parametrize("behind", [0.0, FAR])
def test_a_fringe_of_background_does_not_widen_a_leaf(behind):
    cloud = fused(views(), lambda depth, disc: np.where(binary_dilation(disc, iterations=3), depth, behind))
    assert np.linalg.norm(cloud.coord, axis=1).max() == pytest.approx(RADIUS, abs=PIXEL / 2)


def test_what_a_few_photos_agree_on_goes_if_the_others_see_through_it():
    photos, depths = zip(*[(photo, depth * disc) for photo, depth, disc in views()], strict=True)
    assert len(fuse(photos, [depth if number < 4 else 0 * depth for number, depth in enumerate(depths)])) > 1000
    assert not len(fuse(photos, [depth if number < 4 else 0 * depth + FAR for number, depth in enumerate(depths)]))


def test_only_the_unit_ball_is_kept():
    cloud = fused(views(centre=0.8), lambda depth, disc: depth * disc)
    assert 0.97 < np.linalg.norm(cloud.coord, axis=1).max() < 1


def test_a_still_background_is_left_out():
    turning = [(replace(photo, image=0 * photo.image, moving=disc), depth, disc) for photo, depth, disc in views()]
    cloud = fused(turning, lambda depth, _: depth)
    assert np.linalg.norm(cloud.coord, axis=1).max() == pytest.approx(RADIUS, abs=PIXEL / 2)


def test_depth_maps_may_be_smaller_than_their_photos_and_differ_in_size():
    photos, depths = [], []
    for number, (photo, depth, disc) in enumerate(views()):
        photos.append(photo)
        depths.append((depth * disc)[1::3, 1::3] if number % 3 else depth * disc)
    cloud = fuse(photos, depths)
    assert len(cloud) > 300
    assert np.abs(cloud.coord[:, 2]).max() < 1e-4
