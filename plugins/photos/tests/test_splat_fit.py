from dataclasses import replace

import numpy as np
import pytest
import torch
from plantcept_photos import splatting
from plantcept_photos.simulated import Capture
from plantcept_photos.splatting import Stage, density, training
from plantcept_photos.splatting.subject import Bounds
from plantcept_photos.splatting.thumbnails import thumbnails_of
from plantcept_photos.splatting.views import wide_views
from scipy.spatial import KDTree

from plantcept import OrganClass, PlantceptError
from plantcept.simulate import Plant, blade, heading, tube

from .splat_reference import axes_of, random_gaussians

CLASSES = [OrganClass("stem", 0), OrganClass("leaf", 1, counted=True)]
QUICK = Stage(130, 8000, 15, 0, (0.4, 0.1), 0.015), Stage(190, 8000, 15, 1, (0.3, 0.05), 0.002)
BRIEF = [replace(stage, steps=3) for stage in QUICK]


def captured(turntable):
    plant = Plant()
    plant.add("stem", tube(np.array([[0, 0, 0], [0, 0, 40], [5, 0, 90.0]]), 3, (0.45, 0.6, 0.28)))
    for azimuth in 0, 160:
        plant.add("leaf", blade((0, 0, 40), heading(azimuth, 25), 55, 28, (0.2, 0.5, 0.15), droop=30))
    capture = Capture(plant, photos=21, height=128, turntable=turntable)
    scene = capture.scene()
    if not turntable:  # matches on the floor, as placing would find
        level = capture.to_scene(np.array([0, 0, capture.setting.floor]))[2]
        floor = np.random.default_rng(0).uniform((-2, -2, level), (2, 2, level), (300, 3))
        scene = replace(scene, points=np.r_[scene.points, floor], colors=np.r_[scene.colors, np.full((300, 3), 0.45)])
    return capture, scene


@pytest.fixture(scope="module")
def few_photos():
    scene = captured(False)[1]
    return replace(scene, photos=scene.photos[::5])


@pytest.mark.parametrize("turntable", [False, True])
def test_the_cloud_lies_on_the_plant_and_an_unseen_photo_is_predicted(tmp_path, turntable):
    capture, scene = captured(turntable)
    unseen, scene = scene.photos[14], replace(scene, photos=scene.photos[:14] + scene.photos[15:])
    cloud = splatting.surface(scene, tmp_path, QUICK)
    found, truth = cloud.coord * capture.setting.radius + capture.setting.centre, capture.surface(CLASSES, 9000).coord
    found, truth = found[found[:, 2] > 12], truth[truth[:, 2] > 12]
    two_pixels = 2 * capture.setting.radius * np.linalg.norm(unseen.camera.position) / unseen.camera.focal[0]
    assert (KDTree(truth).query(found)[0] < two_pixels).mean() > 0.9
    assert (KDTree(found).query(truth)[0] < two_pixels).mean() > 0.9

    photo = unseen.image / 255
    is_green = photo[..., 1] > photo[..., 0] + 0.15
    error = splatting.picture(splatting.fit(scene, tmp_path, QUICK), unseen.camera) - photo
    # A turntable's still background is not drawn, and at this size it shines through every edge.
    assert np.sqrt(np.mean(error[is_green] ** 2)) < (0.12 if turntable else 0.06)


def test_an_interrupted_fit_goes_on_to_the_same_result(tmp_path, few_photos, monkeypatch):
    whole = splatting.fit(few_photos, tmp_path / "whole", BRIEF)
    splatting.fit(few_photos, tmp_path, BRIEF[:1])
    monkeypatch.setattr(training, "seeds", None)
    assert all(map(torch.equal, splatting.fit(few_photos, tmp_path, BRIEF).subject, whole.subject))


def test_a_damaged_checkpoint_or_one_of_other_photos_is_not_used(tmp_path, few_photos):
    first, path = splatting.fit(few_photos, tmp_path, BRIEF[:1]), tmp_path / "splats.npz"
    for content in path.read_bytes()[:5000], b"", b"words":
        path.write_bytes(content)
        assert torch.equal(splatting.fit(few_photos, tmp_path, BRIEF[:1]).subject.color, first.subject.color)
    other = replace(few_photos, photos=[replace(photo, image=photo.image // 2) for photo in few_photos.photos])
    assert splatting.fit(other, tmp_path, BRIEF[:1]).subject.color.mean() < 0.8 * first.subject.color.mean()


def test_photos_of_nothing_are_refused(tmp_path, few_photos):
    blank = [replace(photo, image=np.zeros_like(photo.image)) for photo in few_photos.photos]
    with pytest.raises(PlantceptError, match="agree on no plant"):
        splatting.fit(replace(few_photos, photos=blank), tmp_path, [replace(QUICK[0], steps=200)])


def test_black_bars_are_not_trained_on(few_photos):
    photos = [replace(photo, image=photo.image * (np.arange(96) >= 20)[:, None]) for photo in few_photos.photos]
    view = wide_views(thumbnails_of(photos), 10**6)[0][0]
    shown = view.tiles.paste(view.shown.numpy())[64, :, 0]
    assert not shown[:20].any()
    assert shown[24:80].all()


def test_ground_is_a_plane_that_leaves_the_ball_and_has_nothing_under_it():
    rng = np.random.default_rng(0)
    plant, walls = rng.uniform(-0.5, 0.5, (200, 3)), rng.uniform(-2, 2, (200, 3))
    walls, up = walls[np.linalg.norm(walls, axis=1) > 1], np.array([0, 0.1, 1]) / np.hypot(0.1, 1)

    def level(width, height):
        plane = rng.uniform(-width, width, (500, 3))
        return Bounds.around(np.r_[plant, walls, plane + np.outer(height - plane @ up, up)]).level

    assert level(2, -0.6) == pytest.approx(-0.6, abs=0.003)
    assert level(0.4, -0.6) < -1
    assert level(2, 0) < -1


def test_density_control_prunes_splits_and_clones():
    gaussians = random_gaussians(12, 0)._replace(logit=torch.ones(12))
    gaussians.logit[0], gaussians.log_scale[1], gaussians.log_scale[2] = -6, torch.tensor([-4, -1, -3]), -5.5
    adapted, rows = density.adapt(gaussians, torch.arange(12.0, 0, -1), 13, pixel=0.01)
    assert sorted(rows.tolist()) == [1, 1, 2, 2, *range(3, 12)]

    def covariance(some):
        axes, offsets = axes_of(some.rotation, some.log_scale.exp()), some.position - some.position.mean(dim=0)
        return (axes @ axes.mT + offsets[:, :, None] * offsets[:, None]).mean(dim=0)

    halves, clones = adapted.take(rows == 1), adapted.take(rows == 2)
    assert halves.log_scale.max() < -1.3
    torch.testing.assert_close(covariance(halves), covariance(gaussians.take(torch.tensor([1]))))
    assert (clones.position == gaussians.position[2]).all()
    assert 1 - (1 - clones.logit.sigmoid()).prod() == pytest.approx(gaussians.logit[2].sigmoid())
