"""Reads a COLMAP project: its model, and the photos that the model names."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from plantcept import PlantceptError
from plantcept_photos.colmap import pycolmap
from plantcept_photos.frames import Frame, at_one_depth, evenly, read_photo
from plantcept_photos.pixels import PHOTO_SUFFIXES
from plantcept_photos.sources import Source, model_files
from plantcept_photos.threaded import for_photos

_FEWEST_POINTS = 50


def read_model(folder: Path) -> pycolmap.Reconstruction:
    texts = [path for path in model_files(folder) if path.suffix == ".txt"]
    try:
        model = _read_text(texts) if texts else pycolmap.Reconstruction(folder)
        _check_whole(model)
    except UnicodeDecodeError:
        raise PlantceptError(f"{folder}: the text of this COLMAP model is not UTF-8; save it as that") from None
    except (ValueError, IndexError, RuntimeError, MemoryError):
        raise PlantceptError(f"{folder}: this COLMAP model is damaged; remove it to place the photos anew") from None
    if model.num_points3D() < _FEWEST_POINTS:
        raise PlantceptError(f"{folder}: this COLMAP model has too few points; triangulate it, or remove it")
    return model


def frames_of(model: pycolmap.Reconstruction, source: Source) -> list[Frame]:
    """COLMAP takes pixels as they are stored, whatever EXIF says. The photos may have been shrunk since."""
    images = sorted(map(model.image, model.reg_image_ids()), key=lambda image: image.name)

    def read(number: int) -> Frame:
        name, camera = images[number].name, model.camera(images[number].camera_id)
        photo = source.path / name.replace("\\", "/")
        frame = read_photo(photo, upright=False, mask=source.masks.get(photo))
        if not np.isclose(frame.size[0] / frame.size[1], camera.width / camera.height, rtol=0.01):
            raise PlantceptError(f"{source.path / name}: its shape is not the model's {camera.width} x {camera.height}")
        return replace(frame, name=name, lens=str(photo.parent))

    return at_one_depth(list(for_photos(read, evenly(len(images), source.name), "reading")))


def _read_text(paths: list[Path]) -> pycolmap.Reconstruction:
    """COLMAP's own reader trips over a byte-order mark, and ends a photo's name at its first space."""
    texts = {path.name: path.read_text(encoding="utf-8-sig") for path in paths}
    with TemporaryDirectory() as copy:
        for name, text in texts.items():
            Path(copy, name).write_text(text, encoding="utf-8")
        model = pycolmap.Reconstruction(copy)
    for line in map(str.strip, texts["images.txt"].splitlines()):
        if line[:1].isdigit() and line.lower().endswith(PHOTO_SUFFIXES):
            number, *_, name = line.split(maxsplit=9)
            model.image(int(number)).name = name
    return model


def _check_whole(model: pycolmap.Reconstruction) -> None:
    """COLMAP takes a list of points that was cut short, and a name in any encoding, which fails only when used."""
    points = set(model.point3D_ids())
    for image in map(model.image, model.reg_image_ids()):
        if not image.name or not points.issuperset(each.point3D_id for each in image.get_observation_points2D()):
            raise ValueError("a photo has no name, or shows points that are not there")
