"""Tells what turns from the still background, wherever the camera stood still."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.spatial import KDTree

from plantcept_photos.frames import Frame
from plantcept_photos.matching import Features

_FEWEST_STILL, _SAME_COSINE = 25, 0.95
_FEWEST_FRAMES, _MOST_FRAMES = 5, 25  # that show the background
_CAMERAS = 4  # that may take turns
_SIZE, _WINDOW = 800, 7
_CHANGED = 20  # grey levels
_LEAST_MOVING, _MARGIN = 0.002, 0.03


def moving_masks(frames: Sequence[Frame], features: Sequence[Features]) -> dict[str, np.ndarray]:
    """By the frame's name, and smaller than it. Frames of a camera that moved have none."""
    stands: list[list[int]] = []
    for number, own in enumerate(features):
        recent = (stand for stand in stands[-_CAMERAS:] if frames[stand[-1]].size == frames[number].size)
        if stand := next((stand for stand in recent if _share_a_background(own, features[stand[-1]])), None):
            stand.append(number)
        else:
            stands.append([number])
    masks: dict[str, np.ndarray] = {}
    for stand in stands:
        if len(stand) >= _FEWEST_FRAMES:
            masks |= _masks([frames[number] for number in stand])
    return masks


def _share_a_background(first: Features, second: Features) -> bool:
    if not len(second.pixels):
        return False
    distance, nearest = KDTree(second.pixels).query(first.pixels)
    rows = np.flatnonzero(distance < 1)
    cosines = (first.descriptors[rows] * second.descriptors[nearest[rows]]).sum(axis=1)
    return bool(np.count_nonzero(cosines > _SAME_COSINE) >= _FEWEST_STILL)


def _masks(frames: Sequence[Frame]) -> dict[str, np.ndarray]:
    """A plain pot looks the same as it turns, so near the plant only an unchanged pattern counts as background."""
    greys = [frame.grey(_SIZE).astype(np.float32) for frame in frames]
    greys = [grey * np.median((greys[0][::8, ::8] + 1) / (grey[::8, ::8] + 1)) for grey in greys]  # even exposure
    background = np.median(greys[:: len(greys) // _MOST_FRAMES + 1], axis=0)
    changes = [np.abs(grey - background) > _CHANGED for grey in greys]
    swept = _opened(np.sum(changes, axis=0) > 1, 3)
    if swept.mean() < _LEAST_MOVING:  # a pause
        return {}
    (rows, columns), margin = np.nonzero(swept), int(_MARGIN * max(swept.shape))
    is_near = np.zeros_like(swept)
    is_near[max(0, rows.min() - margin) :, max(0, columns.min() - margin) : columns.max() + margin] = True
    # The opening spares the outline of a pot, which is a pattern only along a line.
    return {
        frame.name: is_near & ~_opened(_has_pattern_of(background, grey) & ~changed, _WINDOW + 4)
        for frame, grey, changed in zip(frames, greys, changes, strict=True)
    }


def _has_pattern_of(background: np.ndarray, grey: np.ndarray) -> np.ndarray:
    return _variance(grey - background) < 0.5 * _variance(background)


def _variance(values: np.ndarray) -> np.ndarray:
    return cv2.blur(values**2, (_WINDOW, _WINDOW)) - cv2.blur(values, (_WINDOW, _WINDOW)) ** 2


def _opened(mask: np.ndarray, width: int) -> np.ndarray:
    return cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, np.ones((width, width), np.uint8)) > 0
