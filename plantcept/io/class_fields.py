"""Carries class names in field names, because CloudCompare may drop a file's comments."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from urllib.parse import unquote

import numpy as np

from plantcept.cloud import Cloud, OrganClass
from plantcept.conventions import NO_INSTANCE
from plantcept.errors import PlantceptError
from plantcept.labels import IdRange, Labels


def class_field(organ_class: OrganClass) -> str:
    """The name of the field that holds each point's probability of this class, such as `class_3_leaf`."""
    # Capitals are quoted too: field names are read in lower case.
    quoted = re.sub(r"[^a-z0-9_-]+", lambda run: "%" + run[0].encode().hex("%"), organ_class.name)
    return f"class_{organ_class.id}_{quoted}"


def classes_in(names: Iterable[str]) -> list[OrganClass]:
    matches = (re.fullmatch(r"class_(\d{1,18})_(.+)", name) for name in names)
    return [OrganClass(unquote(match[2]), int(match[1])) for match in matches if match]


def restore_labels(cloud: Cloud) -> Cloud:
    """Label a cloud that plantcept wrote from its own fields. Any other cloud is returned as it is."""
    classes = classes_in(cloud.fields)
    if not classes or "segment" not in cloud.fields:
        return cloud
    ranges = tuple(IdRange(organ_class.name, organ_class.id, organ_class.id) for organ_class in classes)
    try:
        labelled = Labels(ranges, "segment", "instance" if "instance" in cloud.fields else None).apply(cloud)
    except PlantceptError:
        return cloud  # edited since: its ids stop only a command that needs them
    if labelled.instance is None:
        return labelled
    segment, has_organ = np.asarray(labelled.segment), labelled.instance >= 0
    counted = tuple(replace(each, counted=_is_counted(each, cloud, segment, has_organ)) for each in labelled.classes)
    # Whoever turns a leaf's points into stem seldom clears their organ too.
    is_kept = np.isin(segment, [each.id for each in counted if each.counted])
    return replace(labelled, classes=counted, instance=np.where(is_kept, labelled.instance, NO_INSTANCE))


def _is_counted(organ_class: OrganClass, cloud: Cloud, segment: np.ndarray, has_organ: np.ndarray) -> bool:
    """Whether a class has organ ids. Points that the user moved into it count only if it has no others."""
    is_member = segment == organ_class.id
    was_member = is_member & (cloud.fields.get(class_field(organ_class), 0) > 0.5)
    return bool(has_organ[was_member if was_member.any() else is_member].any())
