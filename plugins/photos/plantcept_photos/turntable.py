"""Tells what turns from the still background, wherever the camera stood still."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from plantcept.cleaning import GREEN, greenness
from plantcept_photos.frames import Frame, shrunk

Masks = dict[str, np.ndarray]  # by the name of a frame, and smaller than it

_GLANCE_SIZE, _GLANCE_WINDOW = 200, 15
_UNLIKE, _LEAST_STILL = 0.2, 0.05  # 1 less a correlation, and a share of the picture
_FEWEST_FRAMES, _MOST_FRAMES = 5, 25  # that show the background
_CAMERAS = 4  # that may take turns
_SIZE, _WINDOW = 800, 7
_CHANGED = 20  # grey levels
_LEAST_MOVING, _MARGIN = 0.002, 0.03


def moving_masks(frames: Sequence[Frame]) -> Masks:
    """Frames of a camera that moved have none."""
    stands: list[tuple[np.ndarray, list[Frame]]] = []
    for frame in frames:
        own = _corners(frame)
        for corners, stand in stands[-_CAMERAS:]:
            if stand[0].size == frame.size and _share_a_background(own, corners):
                stand.append(frame)
                break
        else:
            stands.append((own, [frame]))
    masks = (_masks(stand) for _, stand in stands if len(stand) >= _FEWEST_FRAMES)
    return {name: mask for each in masks for name, mask in each.items()}


def _corners(frame: Frame) -> np.ndarray:
    """The mixed derivative, which is blind to a picture's border and to bars along it."""
    return cv2.Sobel(frame.grey(_GLANCE_SIZE), cv2.CV_32F, 1, 1, ksize=5)


def _share_a_background(first: np.ndarray, second: np.ndarray) -> bool:
    window = (_GLANCE_WINDOW, _GLANCE_WINDOW)
    is_alike = cv2.blur((first - second) ** 2, window) + 1 < _UNLIKE * cv2.blur(first**2 + second**2, window)
    return bool(is_alike.mean() > _LEAST_STILL)


def _masks(frames: Sequence[Frame]) -> Masks:
    """A plain pot looks the same as it turns, so near the plant only an unchanged pattern counts as background."""
    greys = [frame.grey(_SIZE).astype(np.float32) for frame in frames]
    greys = [grey * np.median((greys[0][::8, ::8] + 1) / (grey[::8, ::8] + 1)) for grey in greys]  # even exposure
    greens = [_is_green(frame) for frame in frames]
    step = len(frames) // _MOST_FRAMES + 1
    background = _background(greys[::step], greens[::step])
    changes = [np.abs(grey - background) > _CHANGED for grey in greys]
    swept = _opened(np.sum(changes, axis=0) > 1, 3)
    if swept.mean() < _LEAST_MOVING:  # a pause
        return {}
    (rows, columns), margin = np.nonzero(swept), int(_MARGIN * max(swept.shape))
    is_near = np.zeros_like(swept)
    is_near[max(0, rows.min() - margin) :, max(0, columns.min() - margin) : columns.max() + margin] = True
    masks = {}
    for frame, grey, is_green, is_changed in zip(frames, greys, greens, changes, strict=True):
        # The opening spares the outline of a pot, which is a pattern only along a line.
        is_still = _opened(_has_pattern_of(background, grey) & ~is_changed, _WINDOW + 4)
        # No pattern shows in a window that holds a leaf's edge, and the margin that this leaves would widen the leaf.
        is_still |= _dilated(is_green, 3 * _WINDOW) & (np.abs(grey - background) < _CHANGED / 2)
        masks[frame.name] = is_near & (is_green | ~is_still)  # a stem on the axis hardly moves
    return masks


def _is_green(frame: Frame) -> np.ndarray:
    image = shrunk(frame.image, _SIZE)
    return greenness(image.reshape(-1, 3) / np.float32(255)).reshape(image.shape[:2]) > GREEN


def _background(greys: Sequence[np.ndarray], greens: Sequence[np.ndarray]) -> np.ndarray:
    """Each pixel's median over the frames in which no leaf covers it, or over all if one always does."""
    is_covered = np.array([_dilated(is_green, 3) for is_green in greens])
    is_covered &= ~is_covered.all(axis=0)
    ordered = np.sort(np.where(is_covered, np.float32(np.inf), greys), axis=0)
    return np.take_along_axis(ordered, (~is_covered).sum(axis=0, keepdims=True) // 2, axis=0)[0]


def _has_pattern_of(background: np.ndarray, grey: np.ndarray) -> np.ndarray:
    return _variance(grey - background) < 0.5 * _variance(background)


def _variance(values: np.ndarray) -> np.ndarray:
    return cv2.blur(values**2, (_WINDOW, _WINDOW)) - cv2.blur(values, (_WINDOW, _WINDOW)) ** 2


def _opened(mask: np.ndarray, width: int) -> np.ndarray:
    return cv2.morphologyEx(mask.astype(np.uint8), cv2.MORPH_OPEN, np.ones((width, width), np.uint8)) > 0


def _dilated(mask: np.ndarray, width: int) -> np.ndarray:
    return cv2.dilate(mask.astype(np.uint8), np.ones((width, width), np.uint8)) > 0
