"""Finds features in frames, and which of them show the same places."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np

from plantcept_photos.frames import Frame, resized_mask
from plantcept_photos.threaded import for_photos

_CONTRAST = 0.008  # a fifth of the usual, since leaves and dark cloths have little
_PIXELS_EACH = 160  # of a small image, for each feature
_RATIO, _LEAST_COSINE = 0.8, 0.76
_GLANCE = 400  # features, by which to judge whether two frames overlap
_STILL = 1.5  # pixels


@dataclass(frozen=True)
class Effort:
    size: int  # of the image in which features are sought
    features: int
    partners: int  # of each frame, beside those that follow it


@dataclass(frozen=True)
class Features:
    """The strongest first. Descriptors have unit length."""

    pixels: np.ndarray
    descriptors: np.ndarray

    def __getitem__(self, rows: slice) -> Features:
        return Features(self.pixels[rows], self.descriptors[rows])


def find_features(frame: Frame, effort: Effort, mask: np.ndarray | None = None) -> Features:
    """RootSIFT. OpenCV's takes a third of the time of pycolmap's, and lets other threads run."""
    grey = frame.grey(effort.size)
    count = min(effort.features, grey.size // _PIXELS_EACH)
    # OpenCV would choose the strongest before it applies a mask.
    sift = cv2.SIFT.create(count if mask is None else 0, contrastThreshold=_CONTRAST, enable_precise_upscale=True)
    points, descriptors = sift.detectAndCompute(grey, None if mask is None else resized_mask(mask, grey.shape[::-1]))
    if not points:
        return Features(np.empty((0, 2), np.float32), np.empty((0, 128), np.float32))
    rows = np.argsort([-point.response for point in points], kind="stable")[:count]
    pixels = (np.array([point.pt for point in points])[rows] + 0.5) * frame.size / grey.shape[::-1]
    descriptors = descriptors[rows]
    return Features(pixels.astype(np.float32), np.sqrt(descriptors / descriptors.sum(axis=1, keepdims=True).clip(1)))


def choose_pairs(features: Sequence[Features], effort: Effort) -> list[tuple[int, int]]:
    """Frames that follow each other, and those whose strongest features agree most, in whatever order they come."""
    count = len(features)
    if count <= 2 * effort.partners:
        return list(combinations(range(count), 2))

    def glance(first: int) -> list[int]:
        later = [len(match(features[first][:_GLANCE], other[:_GLANCE])) for other in features[first + 1 :]]
        return [0] * (first + 1) + later

    agreement = np.array(list(for_photos(glance, range(count), "pairing")))
    partners = np.argsort(-agreement - agreement.T, kind="stable")[:, : effort.partners]
    pairs = {(n, int(other)) for n in range(count) for other in (*partners[n], (n + 1) % count, (n + 2) % count)}
    return sorted({(min(pair), max(pair)) for pair in pairs if pair[0] != pair[1]})


def match(first: Features, second: Features) -> np.ndarray:
    """Pairs of rows that are each other's clear choice. What has not moved says nothing of the camera's path."""
    if not len(first.pixels) or not len(second.pixels):
        return np.empty((0, 2), np.uint32)
    cosines = first.descriptors @ second.descriptors.T
    rows, chosen = np.arange(len(cosines)), cosines.argmax(axis=1)
    best = cosines[rows, chosen]
    cosines[rows, chosen] = -1
    is_clear = (1 - best < _RATIO**2 * (1 - cosines.max(axis=1))) & (best > _LEAST_COSINE)
    is_clear &= np.bincount(chosen, is_clear)[chosen] == 1
    is_clear &= np.abs(first.pixels - second.pixels[chosen]).max(axis=1) > _STILL
    return np.column_stack([rows, chosen])[is_clear].astype(np.uint32)
