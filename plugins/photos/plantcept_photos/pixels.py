"""Decodes image files of any depth."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np
from pi_heif import register_heif_opener
from PIL import Image, ImageFile, ImageOps
from PIL.ExifTags import Base

PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".heic", ".heif", ".webp", ".bmp")
UNREADABLE = OSError, ValueError, EOFError, SyntaxError, Image.DecompressionBombError, cv2.error

_DEPTHS = 8, 10, 12, 14, 16  # of sensors, whose values a file of 16 bits may hold as they are

register_heif_opener()


def eight_bits(file: ImageFile.ImageFile, path: Path, upright: bool) -> tuple[np.ndarray, int | None]:
    """The RGB pixels. For a file of 16 bits, also the depth that they were scaled from: the least that holds them."""
    if file.mode in ("I", "F"):
        raise ValueError("nothing says which of its 32-bit values is white; save it with 8 or 16 bits")
    if file.format in ("PNG", "TIFF") and _is_deep_colour(path):
        flags = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH | (0 if upright else cv2.IMREAD_IGNORE_ORIENTATION)
        if (decoded := cv2.imdecode(np.fromfile(path, np.uint8), flags)) is None:
            raise ValueError("it is damaged")
        values: np.ndarray = decoded[..., ::-1]
    else:
        photo = ImageOps.exif_transpose(file) if upright else file
        if not photo.mode.startswith("I;16"):
            return np.array(photo.convert("RGB")), None
        values = np.dstack([np.asarray(photo)] * 3)
    brightest = int(values.max())
    bits = next(depth for depth in _DEPTHS if brightest < 2**depth)
    return (values >> (bits - 8)).astype(np.uint8, order="C"), bits


def _is_deep_colour(path: Path) -> bool:
    """Pillow keeps only the upper 8 bits of such a file, and forgets its depth once it is loaded."""
    with Image.open(path) as file:
        return file.mode in ("RGB", "RGBA") and any(";16" in str(tile[3]) for tile in file.tile)


def turned(pixels: np.ndarray, orientation: int, back: bool = False) -> np.ndarray:
    """As an EXIF orientation says, or back again."""
    image = Image.fromarray(pixels)
    image.getexif()[Base.Orientation] = {6: 8, 8: 6}.get(orientation, orientation) if back else orientation
    return np.asarray(ImageOps.exif_transpose(image))
