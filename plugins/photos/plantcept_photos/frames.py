"""Reads photos, or the frames of a video, upright and at the working size."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from pi_heif import register_heif_opener
from PIL import Image, ImageOps
from PIL.ExifTags import IFD, Base

from plantcept import PlantceptError
from plantcept.console import counted, listed, log
from plantcept_photos.sources import Source
from plantcept_photos.threaded import bar, for_photos

WORKING_SIZE = 1600  # pixels along the longer side

_MOST_PHOTOS, _MOST_VIDEO_FRAMES = 120, 100
_CANDIDATES = 4  # for each frame that is taken from a video
_FILM_DIAGONAL = math.hypot(36, 24)
_SHARPNESS_SIZE, _REACH = 800, 4
_BLURRED, _NEIGHBOURS = 0.5, 4

register_heif_opener()


@dataclass(frozen=True)
class Frame:
    """Frames of one size and `lens` share a calibration. `focal` is in pixels, if the file states it."""

    name: str
    image: np.ndarray
    lens: str = ""
    focal: float | None = None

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


def read_photo(path: Path, upright: bool = True) -> Frame:
    try:
        with Image.open(path) as file:
            tags = {**file.getexif(), **file.getexif().get_ifd(IFD.Exif)}
            scale = WORKING_SIZE / max(file.size)
            file.draft("RGB", (math.ceil(file.width * scale), math.ceil(file.height * scale)))
            photo = ImageOps.exif_transpose(file) if upright else file
            if photo.mode.startswith("I;16"):
                photo = Image.fromarray((np.asarray(photo) >> 8).astype(np.uint8))
            elif photo.mode in ("I", "F"):
                raise ValueError("nothing says which of its 32-bit values is white; save it with 8 or 16 bits")
            image = shrunk(np.array(photo.convert("RGB")), WORKING_SIZE)
    except (OSError, ValueError, EOFError, SyntaxError, Image.DecompressionBombError) as error:
        raise PlantceptError(f"{path}: cannot be read as a photo ({error})") from None
    lens = (Base.Make, Base.Model, Base.FocalLength, Base.FocalLengthIn35mmFilm, Base.DigitalZoomRatio)
    on_film = tags.get(Base.FocalLengthIn35mmFilm)
    focal = on_film / _FILM_DIAGONAL * math.hypot(*image.shape[:2]) if isinstance(on_film, int) and on_film else None
    return Frame(_as_text(path.name), image, str([tags.get(tag) for tag in lens]), focal)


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

    def read(number: int) -> Frame | None:
        try:
            return read_photo(source.photos[number])
        except PlantceptError as error:
            unreadable[source.photos[number].name] = error
            return None

    frames = list(filter(None, for_photos(read, evenly(len(source.photos), source.name), "reading")))
    if names := sorted(unreadable):
        log.warning(f"{source.name}: left out {counted(len(names), 'file')}: {listed(names)}. {unreadable[names[0]]}")
    return frames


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
