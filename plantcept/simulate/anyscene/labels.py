"""The labels of a whole scene."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from plantcept.cloud import Cloud, OrganClass
from plantcept.conventions import NO_INSTANCE
from plantcept.labels.plots import PLANT_FIELD

ORGANS = "stem", "leaf", "fruit", "flower"
NO_PLANT = "soil", "pot", "table", "wall", "stake", "tag", "cube", "noise"
EITHER = "stem or leaf", "fruit or flower"
LARGE = "soil", "pot", "table", "wall"  # which may have far more surface than the plants

CLASS_IDS = {name: number for number, name in enumerate((*ORGANS, *NO_PLANT, *EITHER))}
CLASSES = tuple(OrganClass(name, number, counted=name in ORGANS[1:]) for name, number in CLASS_IDS.items())


def clutter_labels(name: str, count: int) -> np.ndarray:
    """So many rows of class, instance and plant for something that is no plant."""
    return np.tile([CLASS_IDS[name], NO_INSTANCE, NO_INSTANCE], (count, 1))


def of_plants(organ_labels: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Rows of class, instance and plant from each plant's rows of class and instance. No two share an instance."""
    labels, first = [], 0
    for plant, (segment, instance) in enumerate((each.T for each in organ_labels), 1):
        labels.append(
            np.c_[segment, np.where(instance < 0, NO_INSTANCE, instance + first), np.full(len(segment), plant)]
        )
        first += instance.max(initial=NO_INSTANCE) + 1
    return labels


def labelled(coord: np.ndarray, color: np.ndarray | None, labels: np.ndarray) -> Cloud:
    """An upright cloud from rows of class, instance and plant."""
    segment, instance, plant = labels.T.copy()
    return Cloud(
        coord, color, segment=segment, instance=instance, fields={PLANT_FIELD: plant}, classes=CLASSES, up="+z"
    )


def joined(clouds: Sequence[Cloud]) -> Cloud:
    """The points of several `labelled` clouds. They have colour if all do."""
    colors = [cloud.color for cloud in clouds if cloud.color is not None]
    labels = [np.c_[cloud.segment, cloud.instance, cloud.fields[PLANT_FIELD]] for cloud in clouds]
    color = np.vstack(colors) if len(colors) == len(clouds) else None
    return labelled(np.vstack([cloud.coord for cloud in clouds]), color, np.vstack(labels))


def is_of(segment: np.ndarray | None, *names: str) -> np.ndarray:
    """Which of these class ids belong to one of the named classes."""
    return np.isin(np.asarray(segment), [CLASS_IDS[name] for name in names])
