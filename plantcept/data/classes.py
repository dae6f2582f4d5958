"""Matches the classes of different scans and models by name, since their ids may differ."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from plantcept.cloud import Cloud, OrganClass


def united(classes: Iterable[OrganClass]) -> tuple[OrganClass, ...]:
    """One class for each name, with the first id that it had, and counted if it ever was."""
    by_name: dict[str, OrganClass] = {}
    for each in classes:
        taken = {other.id for other in by_name.values()}
        first = by_name.get(each.name.casefold(), replace(each, id=max(taken) + 1) if each.id in taken else each)
        by_name[each.name.casefold()] = replace(first, counted=first.counted or each.counted)
    return tuple(by_name.values())


def relabelled(cloud: Cloud, classes: Sequence[OrganClass]) -> Cloud:
    """The cloud with the ids of `classes`, which must name every class of its own."""
    assert cloud.segment is not None
    ids = {each.name.casefold(): each.id for each in classes}
    segment = cloud.segment.astype(int)
    for each in cloud.classes:
        segment[cloud.segment == each.id] = ids[each.name.casefold()]
    return replace(cloud, segment=segment, classes=tuple(classes))
