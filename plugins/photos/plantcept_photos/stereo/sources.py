"""Chooses the photos that each photo is matched with."""

from __future__ import annotations

import numpy as np

from plantcept_photos.scene import Scene

_SOURCES = 5
_BEST_ANGLE = np.radians(10)  # wider is more exact, but leaves then hide each other and change their look


def sources_of(scene: Scene, number: int) -> list[int]:
    """Photos that see the subject from a little way off, and on different sides of this one, from the best down."""
    positions = np.array([photo.camera.position for photo in scene.photos])
    distances = np.linalg.norm(positions, axis=1)
    directions = positions / distances[:, None]

    def angles(other: int) -> np.ndarray:
        return np.arccos((directions @ directions[other]).clip(-1, 1)) / _BEST_ANGLE

    merit = angles(number) / (1 + angles(number) ** 2) * np.exp(-np.abs(np.log(distances / distances[number])))
    merit[number] = -1
    chosen = []
    for _ in range(min(_SOURCES, len(merit) - 1)):
        chosen.append(best := int(merit.argmax()))
        merit *= np.where(merit > 0, angles(best).clip(0, 1), 1)
        merit[best] = -1
    return chosen
