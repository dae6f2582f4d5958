"""Finds the masks that users keep with their photos, and reads them. White shows, and black hides."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from plantcept import PlantceptError
from plantcept_photos.pixels import PHOTO_SUFFIXES, UNREADABLE

MASK_FOLDERS = ("masks", "mask")

_PHOTO_FOLDERS = ("images", "photos", "rgb")  # which a folder of masks lies beside
_DEEPEST = 4  # folders above a photo: its camera's, images, its plant's and the experiment's
_MARKED = re.compile(r"(.+)[._ -]mask|mask[._ -](.+)")
_LOSSLESS = (".png", ".tif", ".tiff", ".bmp")
_GLANCE, _TWO_TONED = (256, 256), 0.9
_SAMPLES = 3


def photos_among(images: Sequence[Path]) -> list[Path]:
    """The image files of one folder, without those that are masks."""
    names = {image.name.lower() for image in images}
    images = [each for each in images if not _MARKED.fullmatch(each.stem.lower()) and each.stem.lower() not in names]
    # Beside IMG_1.jpg, only its content tells whether IMG_1.png is a mask or the photo again.
    stems = [image.stem for image in images]
    for suffix in _LOSSLESS if len(set(stems)) < len(stems) else ():
        namesakes = [image for image in images if image.suffix.lower() == suffix and stems.count(image.stem) > 1]
        if any(map(_is_mask, namesakes[:_SAMPLES])):
            images = [image for image in images if image not in namesakes]
            stems = [image.stem for image in images]
    return images


def find_masks(photos: Sequence[Path]) -> dict[Path, Path]:
    """The mask of each photo that has one."""
    masks_in, found, stray = cache(_masks_in), {}, None
    for photo in photos:
        names = photo.name.lower(), photo.stem.lower(), photo.stem.lower().removesuffix("_rgb")
        folders = [masks_in(place) for place in _folders_for(photo.parent.resolve())]
        if mask := next((masks[name] for masks in folders for name in names if name in masks), None):
            found[photo] = mask
        stray = stray or next((mask for masks in folders for mask in masks.values()), None)
    if stray and not found:
        raise PlantceptError(f"{stray}: no mask here is named as its photo; name them so, or move them away")
    return found


def read_mask(path: Path) -> np.ndarray:
    """The pixels that it shows. Small values are class numbers, and large ones may be soft or compressed."""
    try:
        with Image.open(path) as file:
            mask = ImageOps.exif_transpose(file)
            values = np.asarray(_alpha(mask) or (mask if mask.mode[0] in "LIF" else mask.convert("RGB")))
    except UNREADABLE as error:
        raise PlantceptError(f"{path}: cannot be read as a mask ({error})") from None
    values = np.atleast_3d(values)[..., : 1 if mask.mode == "LA" else 3].max(axis=2)
    return values >= values.max() / 2 if values.max() > 127 or 0 < values.max() <= 1 else values > 0


def _folders_for(folder: Path) -> Iterator[tuple[Path, bool]]:
    """Where the masks of a folder's photos may lie, nearest first, and whether only masks lie there."""
    yield folder, False
    for above in [folder, *folder.parents][:_DEEPEST]:
        below = folder.relative_to(above).parts
        below = below[1:] if below and below[0].lower() in _PHOTO_FOLDERS else below
        for name in (*MASK_FOLDERS, *map(str.title, MASK_FOLDERS)):
            yield above.joinpath(name, *below), True


def _masks_in(place: tuple[Path, bool]) -> dict[str, Path]:
    """By the name or the stem of their photos, in lower case."""
    folder, has_only_masks = place
    images = sorted(path for path in folder.glob("[!.]*") if path.suffix.lower() in PHOTO_SUFFIXES)
    photos, masks = set() if has_only_masks else set(photos_among(images)), {}
    for mask in (image for image in images if image not in photos):
        marked = _MARKED.fullmatch(mask.stem.lower())
        masks[marked[1] or marked[2] if marked else mask.stem.lower()] = mask
    return masks


def _is_mask(path: Path) -> bool:
    """It has two tones, or is the photo with its background made transparent."""
    try:
        with Image.open(path) as file:
            glance = file.resize(_GLANCE, Image.Resampling.NEAREST)
    except UNREADABLE:
        return False
    counts = np.unique(np.asarray(glance if glance.mode[0] in "IF" else glance.convert("L")), return_counts=True)[1]
    return _alpha(glance) is not None or np.sort(counts)[-2:].sum() > _TWO_TONED * counts.sum()


def _alpha(image: Image.Image) -> Image.Image | None:
    """If any of the image is transparent."""
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    return alpha if alpha and np.asarray(alpha).min() == 0 else None
