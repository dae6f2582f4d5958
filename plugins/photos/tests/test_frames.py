import os
import struct
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import Base
from plantcept_photos.frames import read_frames, read_photo
from plantcept_photos.sources import find_sources

from plantcept import PlantceptError

RED, BLUE = (255, 0, 0), (0, 0, 255)


def corners():
    """What corners.heic shows too. It is stored on its side, as phones store it."""
    image = np.zeros((96, 64, 3), np.uint8)
    image[:48, :32], image[48:, 32:] = RED, BLUE
    return image


def assert_upright(image):
    assert image.shape == (96, 64, 3)
    assert np.abs(image[[20, 70], [10, 50]] - np.array([RED, BLUE])).max() < 30


def discs(seed):
    rng, image = np.random.default_rng(seed), np.full((120, 160, 3), 90, np.uint8)
    for x, y, radius, grey in rng.integers((0, 0, 4, 0), (160, 120, 14, 255), (40, 4)).tolist():
        cv2.circle(image, (x, y), radius, (grey,) * 3, -1, cv2.LINE_AA)
    return image


def film(path, images):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 30, images[0].shape[1::-1])
    for image in images:
        writer.write(np.ascontiguousarray(image[..., ::-1]))
    writer.release()


def frames_of(path):
    (source,) = find_sources(path)
    return read_frames(source)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
@pytest.mark.parametrize(("orientation", "turns"), [(1, 0), (6, 1), (3, 2), (8, 3)])
def test_photos_are_turned_as_exif_says(tmp_path, suffix, orientation, turns):
    exif = Image.Exif()
    exif[Base.Orientation] = orientation
    Image.fromarray(np.rot90(corners(), turns)).save(tmp_path / f"a{suffix}", exif=exif)
    assert_upright(read_photo(tmp_path / f"a{suffix}").image)


def test_heic_is_turned_once_and_gives_its_focal_length():
    frame = read_photo(Path(__file__).with_name("corners.heic"))
    assert_upright(frame.image)
    assert frame.focal == pytest.approx(26 / 36 * 96)


@pytest.mark.parametrize(("mode", "suffix"), [("RGBA", ".png"), ("P", ".png"), ("CMYK", ".jpg")])
def test_other_modes_become_rgb(tmp_path, mode, suffix):
    Image.fromarray(corners()).convert(mode).save(tmp_path / f"a{suffix}")
    assert_upright(read_photo(tmp_path / f"a{suffix}").image)


def test_sixteen_bits_are_scaled_and_large_photos_shrunk(tmp_path):
    Image.fromarray(np.full((200, 3200), 100 * 257, np.uint16)).save(tmp_path / "a.png")
    assert np.array_equal(read_photo(tmp_path / "a.png").image, np.full((100, 1600, 3), 100))


def test_blurred_shaken_and_broken_photos_are_left_out(tmp_path, caplog):
    for number in range(12):
        blur = {3: (7, 7), 10: (11, 1)}.get(number, (1, 1))
        Image.fromarray(cv2.blur(discs(number), blur)).save(tmp_path / f"{number}.jpg")
    (tmp_path / "5.jpg").write_bytes((tmp_path / "5.jpg").read_bytes()[:1500])
    (tmp_path / "._0.jpg").write_bytes(b"metadata")
    assert [frame.name for frame in frames_of(tmp_path)] == [f"{n}.jpg" for n in (0, 1, 2, 4, 6, 7, 8, 9, 11)]
    assert "left out 1 file: 5.jpg" in caplog.text and "truncated" in caplog.text


def test_grey_values_without_a_known_white_are_refused(tmp_path):
    Image.fromarray(np.full((20, 20), 0.5, np.float32)).save(tmp_path / "a.tif")
    with pytest.raises(PlantceptError, match="save it with 8 or 16 bits"):
        read_photo(tmp_path / "a.tif")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such names")
def test_names_that_are_not_utf_8_are_spelt_out_or_refused(tmp_path):
    Image.fromarray(corners()).save(photo := tmp_path / os.fsdecode(b"gr\xfcn.png"))
    assert read_photo(photo).name == r"gr\udcfcn.png"
    with pytest.raises(PlantceptError, match="not valid UTF-8; rename it"):
        frames_of(photo.rename(photo.with_suffix(".mp4")))


def test_a_video_gives_the_sharpest_frame_of_each_stretch(tmp_path):
    sharp = discs(0)
    film(tmp_path / "a.mp4", [sharp if number % 4 == 2 else cv2.blur(sharp, (7, 7)) for number in range(240)])
    assert [frame.name for frame in frames_of(tmp_path / "a.mp4")] == [f"frame {n}" for n in range(2, 240, 4)]


def test_a_video_is_turned_as_its_header_says(tmp_path):
    film(path := tmp_path / "a.mp4", [np.rot90(corners())] * 3)
    data = bytearray(path.read_bytes())
    struct.pack_into(">5i", data, data.index(b"tkhd") + 44, 0, 1 << 16, 0, -1 << 16, 0)
    path.write_bytes(data)
    assert_upright(frames_of(path)[0].image)


def test_captures_are_found_at_any_depth(tmp_path):
    names = ["cover.jpg", "walk.MOV", "empty/notes.txt", "p10/D04/a.jpg", "p2/a.heic", "p2/a.jpg", "p2/a.mov"]
    names.append("p2/p2.cloud.png")
    model = [f"p3/sparse/0/{name}.bin" for name in ("cameras", "images", "points3D")]
    for name in [*names, *model, "p3/images/left/a.png", ".hidden/a.jpg"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    found = [(source.name, len(source.photos), bool(source.model)) for source in find_sources(tmp_path)]
    assert found == [("p2", 1, False), ("p3", 1, True), ("p10/D04", 1, False), ("walk", 0, False)]
    with pytest.raises(PlantceptError, match="cannot be read as a video"):
        frames_of(tmp_path / "walk.MOV")
    with pytest.raises(PlantceptError, match="neither a folder of photos"):
        find_sources(tmp_path / "empty")
