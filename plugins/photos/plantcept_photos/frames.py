"""Reads photos, or the frames of a video, upright and at the working size."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from PIL.ExifTags import IFD, Base

from plantcept import PlantceptError
from plantcept.console import counted, listed, log
from plantcept_photos.masks import read_mask
from plantcept_photos.pixels import UNREADABLE, eight_bits, turned
from plantcept_photos.sources import Source
from plantcept_photos.threaded import bar, for_photos

WORKING_SIZE = 1600  # pixels along the longer side

_MOST_PHOTOS, _MOST_VIDEO_FRAMES = 120, 100
_CANDIDATES = 4  # for each frame that is taken from a video
_FILM_DIAGONAL = math.hypot(36, 24)
_SHARPNESS_SIZE, _REACH = 800, 4
_BLURRED, _NEIGHBOURS = 0.5, 4


@dataclass(frozen=True)
class Frame:
    """Frames of one size and `lens` share a calibration. `focal` is in pixels, if the file states it."""

    name: str
    image: np.ndarray
    lens: str = ""
    focal: float | None = None
    mask: np.ndarray | None = None  # the pixels that the user's mask shows
    bits: int | None = None  # that a file of 16 bits was found to use

    @property
    def size(self) -> tuple[int, int]:
        return self.image.shape[1], self.image.shape[0]

    def grey(self, longest: int) -> np.ndarray:
        return shrunk(cv2.cvtColor(self.image, cv2.COLOR_RGB2GRAY), longest)

    @cached_property
    def sharpness(self) -> float:
        """From 0, if the strongest edges are smooth ramps in some direction, to about 1 if they are steps in all."""
        grey, shares = self.grey(_SHARPNESS_SIZE).astype(np.float32), []
        for step in np.array([(0, 1), (1, 0), (1, 1), (1, -1)]):
            near, far = (_edge_strength(grey, reach * step) for reach in (1, _REACH))
            shares.append(near / far if far else 0.0)
        return max(0.0, (_REACH * min(shares) - 1) / (_REACH - 1))


def read_frames(source: Source) -> list[Frame]:
    """In order, without those that are unreadable or much more blurred than their neighbours."""
    frames = _read_photos(source) if source.photos else _read_video(source.path)
    sharpness = np.array(list(for_photos(lambda n: frames[n].sharpness, range(len(frames)), "judging sharpness")))
    usual = [np.median(sharpness[max(0, n - _NEIGHBOURS) : n + _NEIGHBOURS + 1]) for n in range(len(frames))]
    is_blurred = sharpness < _BLURRED * np.array(usual)
    if blurred := [frame.name for frame in itertools.compress(frames, is_blurred)]:
        log.info(f"{source.name}: left out as blurred: {listed(blurred)}")
    return list(itertools.compress(frames, ~is_blurred))


def read_photo(path: Path, upright: bool = True, mask: Path | None = None) -> Frame:
    try:
        with Image.open(path) as file:
            tags = {**file.getexif(), **file.getexif().get_ifd(IFD.Exif)}
            scale = WORKING_SIZE / max(file.size)
            file.draft("RGB", (math.ceil(file.width * scale), math.ceil(file.height * scale)))
            pixels, bits = eight_bits(file, path, upright)
            image = shrunk(pixels, WORKING_SIZE)
    except UNREADABLE as error:
        raise PlantceptError(f"{path}: cannot be read as a photo ({error})") from None
    lens = (Base.Make, Base.Model, Base.FocalLength, Base.FocalLengthIn35mmFilm, Base.DigitalZoomRatio)
    on_film = tags.get(Base.FocalLengthIn35mmFilm)
    focal = on_film / _FILM_DIAGONAL * math.hypot(*image.shape[:2]) if isinstance(on_film, int) and on_film else None
    shown = None if mask is None else _laid_on(image, mask, tags.get(Base.Orientation, 1), upright)
    return Frame(_as_text(path.name), image, str([tags.get(tag) for tag in lens]), focal, shown, bits)


def at_one_depth(frames: Sequence[Frame]) -> list[Frame]:
    """A dim photo seems to use fewer bits than its camera has, and was brightened too much."""
    deepest = {frame.lens: frame.bits or 0 for frame in sorted(frames, key=lambda frame: frame.bits or 0)}
    return [
        replace(frame, image=frame.image >> (deepest[frame.lens] - frame.bits), bits=deepest[frame.lens])
        if frame.bits
        else frame
        for frame in frames
    ]


def shrunk(image: np.ndarray, longest: int) -> np.ndarray:
    scale = longest / max(image.shape[:2])
    size = [max(1, round(side * scale)) for side in image.shape[1::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA) if scale < 1 else image


def resized_mask(mask: np.ndarray, size: Sequence[int]) -> np.ndarray:
    return cv2.resize(mask.astype(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT)


def evenly(count: int, name: str) -> Sequence[int]:
    """The numbers of as many photos as are worth their time and memory."""
    if count > _MOST_PHOTOS:
        log.info(f"{name}: using {_MOST_PHOTOS} of the {count:,} photos, evenly spread")
    return np.linspace(0, count - 1, min(count, _MOST_PHOTOS)).round().astype(int).tolist()


def _read_photos(source: Source) -> list[Frame]:
    unreadable: dict[str, PlantceptError] = {}
    masks = source.masks

    def read(number: int) -> Frame | None:
        photo = source.photos[number]
        try:
            frame = read_photo(photo, mask=masks.get(photo))
            return replace(frame, name=_as_text(source.name_of(photo)), lens=f"{photo.parent} {frame.lens}")
        except PlantceptError as error:
            unreadable[source.name_of(photo)] = error
            return None

    frames = list(filter(None, for_photos(read, evenly(len(source.photos), source.name), "reading")))
    if names := sorted(unreadable):
        log.warning(f"{source.name}: left out {counted(len(names), 'file')}: {listed(names)}. {unreadable[names[0]]}")
    return at_one_depth(frames)


def _laid_on(image: np.ndarray, path: Path, orientation: int, upright: bool) -> np.ndarray:
    """Some programs turn a photo as EXIF says before they mask it, and some do not. Its shape or outline tells."""
    mask = shrunk(read_mask(path) * np.uint8(255), WORKING_SIZE) > 127
    ways = [mask] if orientation == 1 else [mask, turned(mask, orientation, back=not upright)]
    ways = [way for way in ways if np.isclose(len(way) / way.shape[1], len(image) / image.shape[1], rtol=0.02)]
    if not ways:
        raise PlantceptError(f"{path}: this mask has another shape than its photo; mask the whole photo, uncropped")
    ways = [resized_mask(way, image.shape[1::-1]) for way in ways]
    edges = _outlines(image).max(axis=2) if len(ways) > 1 else 0
    return max(ways, key=lambda way: np.sum(_outlines(way) * edges, dtype=float)) > 0


def _outlines(image: np.ndarray) -> np.ndarray:
    return cv2.morphologyEx(image, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))


def _read_video(path: Path) -> list[Frame]:
    """The sharpest frame of each stretch. Stretches double as the video goes on, since its length may be misstated."""
    if (name := str(path.resolve())) != _as_text(name):  # OpenCV would crash the process
        raise PlantceptError(f"{_as_text(name)}: its path is not valid UTF-8; rename it")
    video = cv2.VideoCapture(name, cv2.CAP_FFMPEG)
    video.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
    best: list[Frame] = []
    number, stretch = 0, 1
    with bar("reading", max(0, int(video.get(cv2.CAP_PROP_FRAME_COUNT))), "frame") as progress:
        while video.grab():
            if number == stretch * _MOST_VIDEO_FRAMES:
                best, stretch = [_sharpest(best[n : n + 2]) for n in range(0, len(best), 2)], 2 * stretch
            if number % max(1, stretch // _CANDIDATES) == 0 and (image := video.retrieve()[1]) is not None:
                frame = Frame(f"frame {number}", cv2.cvtColor(shrunk(image, WORKING_SIZE), cv2.COLOR_BGR2RGB))
                best[number // stretch :] = [_sharpest([*best[number // stretch :], frame])]
            number += 1
            progress.update()
    video.release()
    if not best:
        raise PlantceptError(f"{path}: cannot be read as a video")
    return best


def _as_text(name: str) -> str:
    """An old archive may give a file a name that is not UTF-8, which neither COLMAP nor OpenCV takes."""
    return name.encode(errors="backslashreplace").decode()


def _sharpest(frames: Sequence[Frame]) -> Frame:
    return max(frames, key=lambda frame: frame.sharpness)


def _edge_strength(grey: np.ndarray, step: np.ndarray) -> float:
    """The fourth power lets edges outweigh noise."""
    squares = np.square((grey - np.roll(grey, step, axis=(0, 1)))[_REACH:-_REACH, _REACH:-_REACH])
    return float(np.square(squares).sum() ** 0.25)
