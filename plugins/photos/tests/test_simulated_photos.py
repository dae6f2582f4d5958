import numpy as np
import pytest
from PIL import Image
from plantcept_photos.simulated import Capture
from plantcept_photos.simulated.renderer import Lens, looking_at
from scipy.spatial import KDTree

from plantcept import OrganClass
from plantcept.simulate import Plant, blade, heading

CLASSES = [OrganClass("leaf", 1, counted=True)]


@pytest.fixture(scope="module")
def plant():
    plant = Plant()
    plant.add("leaf", blade((0, 0, 10), heading(0, 60), 120, 60, (0.2, 0.55, 0.15)))
    return plant


def is_green(image):
    return image[..., 1] > image[..., [0, 2]].max(axis=-1) + 25.0


@pytest.mark.parametrize("distortion", [0.0, 0.3])
def test_a_square_lands_where_the_lens_formula_puts_it(distortion):
    camera = looking_at(np.zeros(3), np.array([0.0, -10, 0]), 200, 200, 200.0)
    corners = np.array([[-4.0, 0, -1], [4, 0, -1], [4, 0, 1], [-4, 0, 1]])
    hidden = corners / 2 + (0, 1, 0)
    faces, nearness, _ = Lens(camera, distortion).cast(np.array([hidden[:3], corners[:3], corners[[0, 2, 3]]]), camera)
    assert (faces[200] >= 0).sum() / 2 == pytest.approx(2 * 200 * 0.4 * (1 + distortion * 0.4**2), abs=0.6)
    assert set(np.unique(faces)) == {-1, 1, 2}
    assert nearness[faces >= 0] == pytest.approx(0.1)


def test_the_true_surface_lies_on_the_green_of_each_photo(plant):
    capture = Capture(plant, photos=4, height=240)
    points = capture.to_scene(capture.surface(CLASSES, 20_000).coord)
    assert np.linalg.norm(points, axis=1).max() < 1
    for photo in capture.scene().photos:
        green, drawn = np.argwhere(is_green(photo.image))[:, ::-1] + 0.5, photo.camera.project(points)[0]
        assert KDTree(drawn).query(green)[0].max() < 2
        assert np.quantile(KDTree(green).query(drawn)[0], 0.95) < 2


def test_a_turntable_turns_the_plant_but_not_the_room(plant):
    first, second = Capture(plant, photos=8, height=160, turntable=True).scene().photos[:2]
    still = ~(first.moving | second.moving)
    log_change = np.log(first.image[still].mean(axis=1) / second.image[still].mean(axis=1))
    assert np.median(np.abs(log_change - np.median(log_change))) < 0.02
    assert (is_green(first.image) != is_green(second.image)).mean() > 0.01
    assert (is_green(first.image) & ~first.moving).mean() < 0.002


def test_saved_photos_are_upright_and_depend_only_on_the_seed(plant, tmp_path):
    for name, seed in ("first", 1), ("again", 1), ("other", 2):
        Capture(plant, photos=2, height=80, seed=seed).save(tmp_path / name)
    first, again, other = ((tmp_path / name / "IMG_0001.jpg").read_bytes() for name in ("first", "again", "other"))
    assert first == again != other
    with Image.open(tmp_path / "first" / "IMG_0001.jpg") as image:
        assert image.size == (60, 80)
