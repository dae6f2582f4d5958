"""Finds the captures, one for each plant, in what the user named."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path

from plantcept import PlantceptError
from plantcept.console import log
from plantcept_photos.masks import MASK_FOLDERS, find_masks, photos_among
from plantcept_photos.pixels import PHOTO_SUFFIXES

VIDEO_SUFFIXES = (".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".mts")
PICTURE_ENDING = ".cloud.png"  # of our own pictures, which may be saved among the photos
FEWEST_PHOTOS = 12

_MODEL_FOLDERS = ("sparse/0", "sparse", "colmap/sparse/0", ".")
_MODEL_FILES = ("cameras", "images", "points3D")
_RIG_FILES = ("rigs", "frames")  # where a model has these, its poses come from them
_PLACE = "left|right|top|bottom|upper|lower|middle|side|front|back"
# The folder of one camera of a rig, such as cam2, "Camera B" or top. The plant's name may come first.
_CAMERA = re.compile(
    rf"(?:(?P<plant>.+?)[_ -]+)??(?:(?:camera|cam)(?:[_ -]*\d+|[_ -]+(?:[a-z]|{_PLACE})|(?-i:[A-Z]))"
    rf"|(?:{_PLACE})[_ -]*(?:camera|cam))|(?:{_PLACE})",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Source:
    """`path` is a video, or the folder above `photos`. `model` is the folder of a COLMAP model of them."""

    name: str
    path: Path
    photos: tuple[Path, ...] = ()
    model: Path | None = None

    @cached_property
    def masks(self) -> dict[Path, Path]:
        """By their photos."""
        return find_masks(self.photos)

    def name_of(self, photo: Path) -> str:
        """With its camera's folder, since the cameras of a rig number their photos alike."""
        return photo.relative_to(self.path).as_posix()

    def files(self) -> list[Path]:
        """All that the result depends on."""
        return [*self.photos, *self.masks.values(), *(model_files(self.model) if self.model else ())] or [self.path]


def find_sources(path: Path) -> list[Source]:
    """A video, a folder of photos, a rig's folders, a COLMAP project, or all of these in a folder, at any depth."""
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
        by_folder = groupby(sorted(images.rglob("*"), key=lambda each: (each.parent, each)), lambda each: each.parent)
        yield Source(named.as_posix(), images, tuple(each for _, own in by_folder for each in _photos([*own])), model)
        return
    entries = _entries(path)
    photos = _distinct_photos(entries)
    stems = {photo.stem for photo in photos}
    others = [entry for entry in entries if len(photos) < FEWEST_PHOTOS and entry.stem not in stems]
    inner, cameras = [], set()
    for plant, rig in _rigs(others).items():
        inner.append(Source((relative / plant if plant else named).as_posix(), path, rig))
        cameras |= {photo.parent for photo in rig}
    others = [entry for entry in others if entry not in cameras]
    inner += [source for entry in others for source in _sources(entry, relative / entry.name, visited)]
    if inner or photos:
        yield from inner or [Source(named.as_posix(), path, photos)]
    elif relative.name:
        log.info(f"{path}: passed over, since it holds no photos or video")


def _model_in(folder: Path) -> Path | None:
    return next((folder / name for name in _MODEL_FOLDERS if model_files(folder / name)), None)


def _rigs(entries: Sequence[Path]) -> dict[str, tuple[Path, ...]]:
    """The photos of folders that are named as cameras, by the plant's name before that, if any."""
    cameras: dict[str, list[tuple[Path, ...]]] = {}
    for entry in entries:
        named = entry.is_dir() and not _model_in(entry) and _CAMERA.fullmatch(entry.name)
        if named and (photos := _distinct_photos(_entries(entry))):
            cameras.setdefault(named["plant"] or "", []).append(photos)
    return {plant: sum(photos, ()) for plant, photos in cameras.items() if len(photos) > 1}


def _entries(folder: Path) -> list[Path]:
    shown = (entry for entry in folder.iterdir() if not entry.name.startswith("."))
    return sorted((entry for entry in shown if entry.name.lower() not in MASK_FOLDERS), key=_in_counting_order)


def _distinct_photos(entries: Sequence[Path]) -> tuple[Path, ...]:
    """A phone may save a photo in two formats, and a clip with it."""
    return tuple({photo.stem: photo for photo in _photos(entries)}.values())


def _photos(entries: Sequence[Path]) -> list[Path]:
    named_so = (path for path in entries if path.suffix.lower() in PHOTO_SUFFIXES)
    return photos_among([path for path in named_so if path.is_file() and not path.name.endswith(PICTURE_ENDING)])


def _in_counting_order(path: Path) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(20), path.name)
