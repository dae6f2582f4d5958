from dataclasses import replace
from pathlib import Path

import numba
import numpy as np
import pytest
from PIL import Image
from plantcept_photos import stereo
from plantcept_photos.colmap import pycolmap
from plantcept_photos.simulated import Capture
from plantcept_photos.stereo import cuda, lanes, matcher
from plantcept_photos.stereo.sources import sources_of
from scipy.spatial import KDTree

from plantcept import OrganClass
from plantcept.ops.lanes import least, most, total
from plantcept.simulate import Plant, blade, heading, tube

CLASSES = [OrganClass("stem", 0), OrganClass("leaf", 1, counted=True)]
PIXEL = 0.9  # mm


@pytest.fixture(scope="module")
def capture():
    """A stem three pixels wide, with two leaves."""
    plant = Plant()
    plant.add("stem", tube(np.array([[0, 0, 0], [0, 0, 40], [5, 0, 90.0]]), 3 * PIXEL, (0.45, 0.6, 0.28)))
    for azimuth in 0, 160:
        plant.add("leaf", blade((0, 0, 40), heading(azimuth, 25), 55, 28, (0.2, 0.5, 0.15), droop=30))
    return Capture(plant, photos=32, height=240)


@pytest.fixture(scope="module")
def scene(capture):
    return capture.scene()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("depths")


@pytest.fixture(scope="module")
def cloud(scene, folder):
    return stereo.surface(scene, folder)


def test_leaves_and_a_thin_stem_are_found_and_little_else(capture, cloud):
    truth = capture.surface(CLASSES, 20_000)
    coord = cloud.coord * capture.setting.radius + capture.setting.centre
    shoot = coord[coord[:, 2] > 6]
    assert (KDTree(truth.coord).query(shoot)[0] < 2 * PIXEL).mean() > 0.97
    for organ in CLASSES:
        points = truth.coord[(truth.segment == organ.id) & (truth.coord[:, 2] > 6)]
        assert (KDTree(shoot).query(points)[0] < 3 * PIXEL).mean() > 0.95


def test_only_missing_depth_maps_are_made_again_and_threads_change_nothing(scene, folder, cloud, monkeypatch):
    paths = sorted(folder.iterdir())
    written = [path.stat().st_mtime_ns for path in paths[2:]]
    for path in paths[:2]:
        path.unlink()
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 3)
    assert np.array_equal(stereo.surface(scene, folder).coord, cloud.coord)
    assert [path.stat().st_mtime_ns for path in paths[2:]] == written


def test_depth_maps_of_another_scene_are_replaced(scene, tmp_path):
    few = replace(scene, photos=scene.photos[:3])
    assert len(stereo.surface(few, tmp_path))
    blank = replace(few, photos=[replace(photo, image=0 * photo.image) for photo in few.photos])
    assert not len(stereo.surface(blank, tmp_path))
    assert len(list(tmp_path.iterdir())) == 3


def test_photos_of_mixed_sizes_and_exposures_match_as_well(scene):
    def changed(photo):
        camera = photo.camera
        image = np.array(Image.fromarray(photo.image).resize((270, 360)))[:350, :261] * 0.6
        larger = replace(camera, width=261, height=350, focal=1.5 * camera.focal, principal=1.5 * camera.principal)
        return replace(photo, image=image.astype(np.uint8), camera=larger)

    few = replace(scene, photos=scene.photos[16:21])
    mixed = replace(few, photos=[changed(photo) if number % 2 else photo for number, photo in enumerate(few.photos)])
    (plain,), (other,) = (matcher.depth_maps(each, [2]) for each in (few, mixed))
    red, green, _ = few.photos[2].image[::2, ::2].transpose(2, 0, 1)
    subject = green > red + 30.0
    assert ((np.abs(other - plain) < 0.02) & (plain > 0))[subject].mean() > 0.8


def test_sources_lie_on_both_sides_and_are_never_a_twin(scene):
    twinned = replace(scene, photos=[*scene.photos, scene.photos[5]])
    chosen = sources_of(twinned, 5)
    assert {4, 6} <= set(chosen)
    assert not {5, 32} & set(chosen)


def test_lanes_compute_what_numpy_does():
    @numba.njit
    def compute(image, values):
        index = lanes.truncated(least(most(lanes.load(values) * 2 - 3, 0), 40))
        pair = lanes.pixel_pairs(image, index)
        return total(pair[0] / (pair[7] + 1) + pair[2])

    rng = np.random.default_rng(0)
    image, values = rng.integers(256, size=(42, 4), dtype=np.uint8), rng.uniform(0, 30, lanes.COUNT).astype(np.float32)
    index = (values * 2 - 3).clip(0, 40).astype(int)
    expected = image[index, 0] / (image[index + 1, 3] + 1.0) + image[index, 2]
    assert compute(image, values) == pytest.approx(expected.sum(), rel=1e-5)


def test_colmap_gets_a_workspace_that_it_can_read_and_its_depths_come_back(scene, monkeypatch):
    """A stand-in for the CUDA call answers with the depth of the origin, from the pose that it was given."""

    def patch_match_stereo(folder, options):
        name, sources = Path(folder, "stereo", "patch-match.cfg").read_text().splitlines()
        pycolmap.MVSModel().read(folder, "COLMAP")
        model = pycolmap.Reconstruction(Path(folder, "sparse"))
        assert all(model.find_image_with_name(each) for each in sources.split(", "))
        image = model.find_image_with_name(name)
        assert image.project_point(np.full(3, 0.1)) == pytest.approx(camera.project(np.full((1, 3), 0.1))[0][0])
        depth = np.full((image.camera.height, image.camera.width), image.cam_from_world().translation[2], np.float32)
        found = pycolmap.DepthMap.from_array(depth, options.depth_min, options.depth_max)
        found.write(Path(folder, "stereo", "depth_maps", f"{name}.photometric.bin"))

    camera = scene.photos[7].camera
    monkeypatch.setattr(pycolmap, "patch_match_stereo", patch_match_stereo)
    (depth,) = cuda.depth_maps(scene, [7])
    assert depth == pytest.approx(np.full((120, 90), camera.translation[2]))
