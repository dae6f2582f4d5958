"""Gives different scans and models the same class ids. Classes are matched by name."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from plantcept.cloud import Cloud, OrganClass
from plantcept.conventions import NO_INSTANCE
from plantcept.labels.alternatives import choices


def united(classes: Iterable[OrganClass]) -> tuple[OrganClass, ...]:
    """Merge classes of the same name. Each keeps its first id, and is counted if any of them is."""
    by_name: dict[str, OrganClass] = {}
    for each in classes:
        taken = {other.id for other in by_name.values()}
        first = by_name.get(each.name.casefold(), replace(each, id=max(taken) + 1) if each.id in taken else each)
        by_name[each.name.casefold()] = replace(first, counted=first.counted or each.counted)
    return tuple(by_name.values())


def relabelled(cloud: Cloud, classes: Sequence[OrganClass]) -> Cloud:
    """The cloud with the ids of `classes`, which must name every class of its own. A choice gets a spare id."""
    assert cloud.segment is not None
    choosing = [replace(each, counted=False) for each in cloud.classes if choices(each.name, classes)]
    classes = united([*classes, *choosing])
    ids = {each.name.casefold(): each.id for each in classes}
    segment = cloud.segment.astype(int)
    for each in cloud.classes:
        segment[cloud.segment == each.id] = ids[each.name.casefold()]
    return replace(cloud, segment=segment, classes=classes)


def organ_numbers(cloud: Cloud) -> np.ndarray:
    """Each point's organ, counted from 0 through all counted classes, or -1. Ids are unique only within a class."""
    numbers = np.full(len(cloud), NO_INSTANCE)
    for each in cloud.classes:
        if each.counted and cloud.instance is not None:
            rows = (cloud.segment == each.id) & (cloud.instance >= 0)
            numbers[rows] = np.unique(cloud.instance[rows], return_inverse=True)[1] + numbers.max() + 1
    return numbers
