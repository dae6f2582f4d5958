"""Forms the organs of a sample from a network's predictions, and has their leaves repaired."""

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

Outputs = Mapping[str, np.ndarray]

_SURE_AFFINITY = 0.8  # pieces that hold together so well hardly ever span two leaves
_SMALLEST = 0.0015  # of the points, in a piece. It bounds their number, and the rules were fitted so


@dataclass(frozen=True)
class Organs:
    """Classes are indices here. `probability` is the network's, except where the repair changed a class."""

    of: np.ndarray  # each point's organ, or -1
    classes: np.ndarray
    scores: np.ndarray
    probability: np.ndarray

    def from_the_base_up(self, cloud: Cloud) -> Organs:
        of, member = np.full(len(cloud), NO_INSTANCE), self.of >= 0
        used, ids = np.unique(self.of[member], return_inverse=True)
        order = np.argsort(np.bincount(ids, cloud.coord[member, 2]) / np.bincount(ids), kind="stable")
        of[member] = np.argsort(order)[ids]
        return replace(self, of=of, classes=self.classes[used][order], scores=self.scores[used][order])


def is_stalk(classes: Sequence[OrganClass]) -> np.ndarray:
    return np.array([kind_of(each.name) in STALKS for each in classes])


def post_processed(cloud: Cloud, outputs: Outputs, plan: Plan, classes: Sequence[OrganClass]) -> Organs:
    """The organs of an upright sample, as the plan's post-processor finds them."""
    postprocessor, probability = build_postprocessor(plan, len(cloud)), outputs["probability"]
    is_counted = [each.counted for each in classes]
    if postprocessor is None or not any(is_counted):
        return Organs(np.full(len(cloud), NO_INSTANCE), np.empty(0, int), np.empty(0), probability)
    segment = np.array([each.id for each in classes])[probability.argmax(axis=1)]
    found = postprocessor(replace(cloud, segment=segment, classes=tuple(classes)), outputs)
    member, belief = found.ids >= 0, np.zeros((len(found.scores), len(classes)))
    np.add.at(belief, found.ids[member], probability[member])
    own = np.where(is_counted, belief, -1).argmax(axis=1)
    return Organs(found.ids, own, found.scores, probability).from_the_base_up(cloud)


def can_repair(plan: Plan, classes: Sequence[OrganClass]) -> bool:
    """It takes affinities, one class of leaves that are told apart, and a stem."""
    return plan.head == plan.postprocessor == "affinity" and sum(_is_leaf(classes)) == 1 and any(is_stalk(classes))


def with_repaired_leaves(
    organs: Organs, cloud: Cloud, outputs: Outputs, plan: Plan, classes: Sequence[OrganClass]
) -> Organs:
    """Fruits, flowers and all else stay as the post-processor made them."""
    index, probability = _is_leaf(classes).index(True), organs.probability.copy()
    own = np.where(organs.of < 0, probability.argmax(axis=1), np.append(organs.classes, 0)[organs.of])
    sample, piece = leaf_pieces(cloud, own, outputs, plan, classes)
    leaf, scores, is_stem = repaired(sample, piece)

    slivers = np.flatnonzero(is_stem)
    stalk = np.where(is_stalk(classes), probability[slivers], -1).argmax(axis=1)
    probability[slivers, stalk] += probability[slivers, index]
    probability[slivers, index] = 0
    of = np.select([leaf >= 0, own != index], [leaf + len(organs.scores), organs.of], NO_INSTANCE)
    kinds = np.r_[organs.classes, np.full(len(scores), index)]
    return Organs(of, kinds, np.r_[organs.scores, scores], probability).from_the_base_up(cloud)


def leaf_pieces(
    cloud: Cloud, own: np.ndarray, outputs: Outputs, plan: Plan, classes: Sequence[OrganClass]
) -> tuple[Sample, np.ndarray]:
    """The sample to repair, and its leaves cut wherever the network is in doubt. `own` is each point's class."""
    index, probability = _is_leaf(classes).index(True), outputs["probability"]
    only_leaves = tuple(replace(each, id=at, counted=at == index) for at, each in enumerate(classes))
    cutter = AffinityLinkage(max(plan.organ_points(len(cloud)), round(_SMALLEST * len(cloud))), _SURE_AFFINITY, loose=1)
    pieces = cutter(replace(cloud, segment=own, classes=only_leaves), outputs)
    link = outputs["link"] % len(cloud)  # a cloud that was filled up by repeating points links to the repeats
    return Sample(cloud.coord, is_stalk(classes)[own], probability[:, index], link, outputs["affinity"]), pieces.ids


def _is_leaf(classes: Sequence[OrganClass]) -> list[bool]:
    return [each.counted and kind_of(each.name) == "leaf" for each in classes]
