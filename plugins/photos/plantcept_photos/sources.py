"""Finds the captures, one for each plant, in what the user named."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from plantcept import PlantceptError
from plantcept.console import log

PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".heic", ".heif", ".webp", ".bmp")
VIDEO_SUFFIXES = (".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".mts")
PICTURE_ENDING = ".cloud.png"  # of our own pictures, which may be saved among the photos
FEWEST_PHOTOS = 12

_MODEL_FOLDERS = ("sparse/0", "sparse", "colmap/sparse/0", ".")
_MODEL_FILES = ("cameras", "images", "points3D")
_RIG_FILES = ("rigs", "frames")  # where a model has these, its poses come from them


@dataclass(frozen=True)
class Source:
    """`path` is a video, or the folder of `photos`. `model` is the folder of a COLMAP model of them."""

    name: str
    path: Path
    photos: tuple[Path, ...] = ()
    model: Path | None = None

    def files(self) -> list[Path]:
        """All that the result depends on."""
        return [*self.photos, *(model_files(self.model) if self.model else ())] or [self.path]


def find_sources(path: Path) -> list[Source]:
    """A video, a folder of photos, a COLMAP project, or each of these in a folder of them, at any depth."""
    if not path.exists():
        raise PlantceptError(f"{path}: no such file or folder")
    sources = list(_sources(path, Path(), set()))
    if not sources:
        raise PlantceptError(
            f"{path}: is neither a folder of photos ({' '.join(PHOTO_SUFFIXES)}) "
            f"nor a video ({' '.join(VIDEO_SUFFIXES)})"
        )
    return sources


def model_files(folder: Path) -> list[Path]:
    """Of a COLMAP model, which is read as text only if it is not there as binary."""
    for suffix in (".bin", ".txt"):
        if all((folder / (name + suffix)).is_file() for name in _MODEL_FILES):
            return [path for name in (*_MODEL_FILES, *_RIG_FILES) if (path := folder / (name + suffix)).is_file()]
    return []


def _sources(path: Path, relative: Path, visited: set[Path]) -> Iterator[Source]:
    named = relative if relative.name else Path(path.resolve().name)
    if not path.is_dir():
        if path.suffix.lower() in VIDEO_SUFFIXES:
            yield Source(named.with_suffix("").as_posix(), path)
        return
    if path.resolve() in visited:  # by a link
        return
    visited.add(path.resolve())
    if model := _model_in(path):
        images = path / "images" if (path / "images").is_dir() else path
        yield Source(named.as_posix(), images, _photos(sorted(images.rglob("*"))), model)
        return
    entries = sorted((entry for entry in path.iterdir() if not entry.name.startswith(".")), key=_in_counting_order)
    # A phone may save a photo in two formats, and a clip with it.
    photos = tuple({photo.stem: photo for photo in _photos(entries)}.values())
    stems = {photo.stem for photo in photos}
    others = [entry for entry in entries if len(photos) < FEWEST_PHOTOS and entry.stem not in stems]
    inner = [source for entry in others for source in _sources(entry, relative / entry.name, visited)]
    if inner or photos:
        yield from inner or [Source(named.as_posix(), path, photos)]
    elif relative.name:
        log.info(f"{path}: passed over, since it holds no photos or video")


def _model_in(folder: Path) -> Path | None:
    return next((folder / name for name in _MODEL_FOLDERS if model_files(folder / name)), None)


def _photos(paths: list[Path]) -> tuple[Path, ...]:
    named_so = (path for path in paths if path.suffix.lower() in PHOTO_SUFFIXES)
    return tuple(path for path in named_so if path.is_file() and not path.name.endswith(PICTURE_ENDING))


def _in_counting_order(path: Path) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), path.name)
