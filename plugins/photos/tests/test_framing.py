import numpy as np
import pytest
from plantcept_photos.colmap import pycolmap
from plantcept_photos.framing import subject_frame, widest_gap
from plantcept_photos.lenses import Lens
from plantcept_photos.reference import millimetres_per_unit, parse_reference
from plantcept_photos.scene import Camera, Similarity
from scipy.spatial.transform import Rotation

from plantcept import Cloud, PlantceptError
from plantcept.cleaning.cleaner import find_plant

STEM = np.linspace((0, 0, -2.4), (0, 0, 1), 200)


def ring(tilt, rolls=(0,), degrees=360):
    cameras = []
    for number in range(24):
        turn = Rotation.from_euler("ZXZ", [number * degrees / 24, -90 - tilt, rolls[number % len(rolls)]], degrees=True)
        cameras.append(
            Camera(400, 400, np.full(2, 400.0), np.full(2, 200.0), turn.as_matrix().T, np.array([0, 0, 4.0]))
        )
    return cameras


@pytest.mark.parametrize(("tilt", "rolls"), [(0, [0]), (25, [0]), (60, [0, 0, 90]), (25, [90]), (40, [180])])
def test_up_and_the_subject_are_found_in_any_frame(tilt, rolls):
    rng = np.random.default_rng(tilt)
    away = Similarity(Rotation.random(random_state=tilt).as_matrix(), rng.uniform(0.01, 100), rng.normal(0, 50, 3))
    room = 10 * Rotation.random(300, random_state=0).apply([1, 0, 0])
    cameras = [away.moved(camera) for camera in ring(tilt, rolls)]
    back = subject_frame(cameras, away(np.vstack([STEM, room])), "plant")
    assert back.rotation @ away.rotation[:, 2] == pytest.approx([0, 0, 1], abs=1e-6)
    shown = away(STEM)[(np.abs(cameras[0].project(away(STEM))[0] - 200) < 200).all(axis=1)]
    assert 0.7 < np.linalg.norm(back(shown), axis=1).max() < 1
    assert np.linalg.norm(back(away(room)), axis=1).min() > 1
    assert back.moved(cameras[0]).project(back(away(STEM)))[0] == pytest.approx(cameras[0].project(away(STEM))[0])


def test_an_orbit_gives_the_scale_from_part_of_a_round():
    size, found = parse_reference(None, "Orbit = 30cm"), find_plant(Cloud(STEM), clean=False)
    assert millimetres_per_unit(size, found, ring(60, degrees=250)) == pytest.approx(300 / 2)


def test_the_gap_in_a_round():
    assert widest_gap(ring(20, degrees=120)) == pytest.approx(245)


@pytest.mark.parametrize(
    ("cameras", "cause"), [(ring(20, degrees=5), "do not go round"), (ring(0, [90]), "lie on their side")]
)
def test_cameras_that_leave_the_frame_open_are_refused(cameras, cause):
    with pytest.raises(PlantceptError, match=cause):
        subject_frame(cameras, STEM, "plant")


@pytest.mark.parametrize("distortion", [-0.15, 0.0, 0.2])
def test_a_corrected_photo_shows_a_spot_where_its_pinhole_puts_it(distortion):
    ray = np.array([0.3, -0.22, 1])
    spot = (100, 75) + 200 * ray[:2] * (1 + distortion * ray[:2] @ ray[:2])
    pixels = np.stack(np.meshgrid(np.arange(200), np.arange(150)), axis=2) + 0.5
    image = (255 * np.exp(-np.square(pixels - spot).sum(axis=2) / 8)).astype(np.uint8)
    at_full_size = pycolmap.Camera(model="SIMPLE_RADIAL", width=400, height=300, params=[400, 200, 150, distortion])
    lens = Lens(at_full_size, (200, 150))
    corrected, (mask,) = lens.corrected(image, image[::2, ::2] > 100)
    rows, columns = np.nonzero(corrected)
    centre = np.average(np.c_[columns, rows] + 0.5, axis=0, weights=corrected[rows, columns])
    assert centre == pytest.approx(lens.camera(pycolmap.Rigid3d()).project(ray[None])[0][0], abs=0.1)
    assert mask.shape == corrected.shape and mask[int(centre[1]), int(centre[0])]
