"""Forms the organs of a sample from a network's predictions, and has their leaves repaired if the plan says so."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from plantcept.cloud import Cloud, OrganClass
from plantcept.conventions import NO_INSTANCE
from plantcept.graph.repair import Sample, repaired
from plantcept.labels.kinds import STALKS, kind_of
from plantcept.models.linkage import AffinityLinkage
from plantcept.models.network import build_postprocessor
from plantcept.models.plan import Plan

_SURE_AFFINITY = 0.8  # pieces that hold together so well hardly ever span two leaves
_FEWEST_POINTS = 64  # a smaller sample shows no structure


@dataclass(frozen=True)
class Organs:
    """Classes are indices here. `probability` is the network's, except where leaf was given back to the stem."""

    of: np.ndarray  # each point's organ, or -1
    classes: np.ndarray
    scores: np.ndarray
    probability: np.ndarray


def can_repair(plan: Plan, classes: Sequence[OrganClass]) -> bool:
    """It takes affinities, one class of leaves that are told apart, and a stem."""
    return plan.postprocessor == "affinity" and _is_leaf(classes).sum() == 1 and is_stalk(classes).any()


def is_stalk(classes: Sequence[OrganClass]) -> np.ndarray:
    return np.array([kind_of(each.name) in STALKS for each in classes])


def organs_of(cloud: Cloud, outputs: Mapping[str, np.ndarray], plan: Plan, classes: Sequence[OrganClass]) -> Organs:
    """Of an upright sample, numbered from the base up."""
    is_repaired = plan.repair == "on" and can_repair(plan, classes) and len(cloud) >= _FEWEST_POINTS
    has_others = any(each.counted for each in classes if not (is_repaired and kind_of(each.name) == "leaf"))
    organs = Organs(np.full(len(cloud), NO_INSTANCE), np.empty(0, int), np.empty(0), outputs["probability"])
    if has_others and plan.postprocessor != "none":
        organs = _post_processed(cloud, outputs, plan, classes)
    if is_repaired:
        organs = _with_repaired_leaves(organs, cloud, outputs, plan, classes)
    member = organs.of >= 0
    used, ids = np.unique(organs.of[member], return_inverse=True)
    order = np.argsort(np.bincount(ids, cloud.coord[member, 2]) / np.bincount(ids), kind="stable")
    organs.of[member] = np.argsort(order)[ids]
    return replace(organs, classes=organs.classes[used][order], scores=organs.scores[used][order])


def leaf_pieces(
    cloud: Cloud, outputs: Mapping[str, np.ndarray], is_leaf: np.ndarray, classes: Sequence[OrganClass], least: int
) -> tuple[Sample, np.ndarray]:
    """What `repaired` takes: the points of `is_leaf` are cut finely, into pieces of `least` points or more."""
    probability, leaf = outputs["probability"], int(_is_leaf(classes).argmax())
    only_leaves = tuple(replace(each, counted=index == leaf) for index, each in enumerate(classes))
    segment = np.where(is_leaf, classes[leaf].id, next(each.id for each in only_leaves if not each.counted))
    pieces = AffinityLinkage(least, _SURE_AFFINITY, 1)(replace(cloud, segment=segment, classes=only_leaves), outputs)
    is_stem = is_stalk(classes)[probability.argmax(axis=1)] & ~is_leaf
    link = outputs["link"] % len(cloud)  # a cloud that was filled up by repeating points links to the repeats
    return Sample(cloud.coord, is_stem, probability[:, leaf], link, outputs["affinity"]), pieces.ids


def _is_leaf(classes: Sequence[OrganClass]) -> np.ndarray:
    return np.array([each.counted and kind_of(each.name) == "leaf" for each in classes])


def _post_processed(
    cloud: Cloud, outputs: Mapping[str, np.ndarray], plan: Plan, classes: Sequence[OrganClass]
) -> Organs:
    postprocessor, probability = build_postprocessor(plan, len(cloud)), outputs["probability"]
    assert postprocessor is not None
    segment = np.array([each.id for each in classes])[probability.argmax(axis=1)]
    found = postprocessor(replace(cloud, segment=segment, classes=tuple(classes)), outputs)
    member = found.ids >= 0
    belief = np.zeros((len(found.scores), len(classes)))
    np.add.at(belief, found.ids[member], probability[member])
    own = np.where([each.counted for each in classes], belief, -1).argmax(axis=1)
    return Organs(np.where(member, found.ids, NO_INSTANCE), own, found.scores, probability)


def _with_repaired_leaves(
    organs: Organs, cloud: Cloud, outputs: Mapping[str, np.ndarray], plan: Plan, classes: Sequence[OrganClass]
) -> Organs:
    """Fruits, flowers and all else stay as the post-processor made them."""
    index, probability = int(_is_leaf(classes).argmax()), organs.probability.copy()
    is_leaf = np.where(organs.of < 0, probability.argmax(axis=1), np.append(organs.classes, 0)[organs.of]) == index
    sample, piece = leaf_pieces(cloud, outputs, is_leaf, classes, plan.organ_points(len(cloud)))
    leaf, scores = repaired(sample, piece)

    slivers = np.flatnonzero((piece >= 0) & (leaf < 0))
    stalk = np.where(is_stalk(classes), probability[slivers], -1).argmax(axis=1)
    probability[slivers, stalk] += probability[slivers, index]
    probability[slivers, index] = 0
    of = np.where(leaf >= 0, leaf + len(organs.scores), np.where(is_leaf, NO_INSTANCE, organs.of))
    return Organs(of, np.r_[organs.classes, np.full(len(scores), index)], np.r_[organs.scores, scores], probability)
