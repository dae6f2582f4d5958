"""Folders of photos as people keep them: with masks, from rigs, and from cameras of 10 to 14 bits."""

import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import Base
from plantcept_photos.frames import read_frames, read_photo
from plantcept_photos.sources import find_sources
from plantcept_photos.work import work_folder

from plantcept import PlantceptError

SHOWN = np.zeros((40, 60), bool)
SHOWN[5:20, 10:30] = True
PHOTO = (np.random.default_rng(0).integers(0, 40, (40, 60, 3)) + 200 * SHOWN[..., None]).astype(np.uint8)
MASK = np.uint8(255) * SHOWN


def save(path, pixels=PHOTO, orientation=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    exif = Image.Exif()
    exif.update({Base.Orientation: orientation} if orientation else {})
    Image.fromarray(pixels).save(path, exif=exif)
    return path


def frames_in(folder):
    (source,) = find_sources(folder)
    return read_frames(source)


@pytest.mark.parametrize(
    ("photo", "mask"),
    [
        ("IMG_1.jpg", "IMG_1_mask.png"),
        ("IMG_1.JPG", "IMG_1.png"),
        ("IMG_1.jpg", "IMG_1.jpg.png"),
        ("IMG_1.jpg", "IMG_1.jpg.mask.png"),
        ("IMG_1.png", "IMG_1.tif"),
        ("IMG_1.png", "mask_IMG_1.jpg"),
        ("001_rgb.jpg", "001_mask.png"),
        ("IMG_1.jpg", "masks/IMG_1.png"),
        ("images/IMG_1.jpg", "Masks/IMG_1.jpg.png"),
        ("images/cam1/IMG_1.jpg", "masks/cam1/IMG_1.png"),
        ("p1/IMG_1.jpg", "masks/p1/IMG_1_mask.png"),
    ],
)
def test_a_mask_goes_with_its_photo(tmp_path, photo, mask):
    save(tmp_path / photo), save(tmp_path / mask, MASK)
    (frame,) = frames_in(tmp_path)
    assert photo.endswith(frame.name) and np.array_equal(frame.mask, SHOWN)


@pytest.mark.parametrize(
    "mask",
    [
        SHOWN,
        SHOWN.astype(np.uint8),
        SHOWN * np.uint16(65535),
        np.dstack([MASK // 255 * 128, 0 * MASK, 0 * MASK]),
        np.dstack([PHOTO, MASK]),
        MASK.repeat(2, axis=0).repeat(2, axis=1),
    ],
)
def test_masks_are_read_as_programs_save_them(tmp_path, mask):
    save(tmp_path / "a.jpg"), save(tmp_path / "a.png", mask)
    assert np.array_equal(frames_in(tmp_path)[0].mask, SHOWN)


def test_the_photo_in_another_format_is_no_mask(tmp_path):
    save(tmp_path / "a.jpg"), save(tmp_path / "a.png")
    (frame,) = frames_in(tmp_path)
    assert frame.mask is None


@pytest.mark.parametrize(("orientation", "turns"), [(6, 1), (3, 2), (8, 3)])
@pytest.mark.parametrize("was_turned", [False, True])
def test_a_mask_fits_whether_or_not_its_photo_was_turned_first(tmp_path, orientation, turns, was_turned):
    photo = save(tmp_path / "a.jpg", np.rot90(PHOTO, turns), orientation)
    mask = save(tmp_path / "a.png", MASK if was_turned else np.rot90(MASK, turns))
    assert np.array_equal(read_photo(photo, mask=mask).mask, SHOWN)
    assert np.array_equal(read_photo(photo, upright=False, mask=mask).mask, np.rot90(SHOWN, turns))


def test_masks_that_fit_no_photo_are_not_passed_over(tmp_path, caplog):
    save(tmp_path / "a.jpg")
    mask = save(tmp_path / "masks/b.png", MASK[:, :30])
    with pytest.raises(PlantceptError, match=r"b\.png: no mask here is named as its photo"):
        frames_in(tmp_path)
    mask.rename(mask.with_stem("a"))
    assert frames_in(tmp_path) == [] and "another shape than its photo" in caplog.text


def test_work_is_not_used_again_once_a_mask_changes(tmp_path):
    save(tmp_path / "a.jpg")
    folders = set()
    for mask in MASK, ~MASK:
        save(tmp_path / "a_mask.png", mask)
        folders.add(work_folder(tmp_path / "work", *find_sources(tmp_path)))
    assert len(folders) == 2


@pytest.mark.parametrize(
    ("folders", "captures"),
    [
        ("cam1 cam2 cam10", {"all": 3}),
        ("Camera_A Camera_B camC", {"all": 3}),
        ("top side left_cam", {"all": 3}),
        ("p1/cam0 p1/cam1 p2/cam0 p2/cam1 p3", {"p1": 2, "p2": 2, "p3": 1}),
        ("p1_cam1 p1_cam2 p2_cam1 p2_cam2", {"p1": 2, "p2": 2}),
        ("p1_cam1 p2_cam1", {"p1_cam1": 1, "p2_cam1": 1}),
        ("cam1/p1 cam2/p2", {"cam1/p1": 1, "cam2/p2": 1}),
        ("1 2 camelina1 camelina2", {"1": 1, "2": 1, "camelina1": 1, "camelina2": 1}),
        ("bench_left bench_right high low", {"bench_left": 1, "bench_right": 1, "high": 1, "low": 1}),
    ],
)
def test_the_cameras_of_a_rig_are_one_capture_and_plants_are_not(tmp_path, folders, captures):
    for folder in folders.split():
        save(tmp_path / "all" / folder / "0001.jpg")
    assert {source.name: len(source.photos) for source in find_sources(tmp_path / "all")} == captures


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("channels", [1, 3])
def test_few_bits_in_sixteen_are_as_bright_as_eight_and_a_dim_photo_stays_dim(tmp_path, bits, suffix, channels):
    photos = [PHOTO[..., :channels], PHOTO[..., :channels] // 5]
    for number, photo in enumerate(photos):
        cv2.imwrite(str(tmp_path / f"{number}{suffix}"), photo[..., ::-1].astype(np.uint16) << (bits - 8))
    for frame, photo in zip(frames_in(tmp_path), photos, strict=True):
        assert (frame.image == photo).all()


def test_colour_of_twelve_bits_is_turned_as_exif_says(tmp_path):
    exif = Image.Exif()
    exif[Base.Orientation] = 6
    chunk = b"eXIf" + exif.tobytes().removeprefix(b"Exif\0\0")
    chunk = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    png = cv2.imencode(".png", np.rot90(PHOTO)[..., ::-1].astype(np.uint16) << 4)[1].tobytes()
    (tmp_path / "a.png").write_bytes(png[:33] + chunk + png[33:])
    assert np.array_equal(read_photo(tmp_path / "a.png").image, PHOTO)
    assert np.array_equal(read_photo(tmp_path / "a.png", upright=False).image, np.rot90(PHOTO))
