"""Keeps previews of the scans that scored worst, with their errors."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from plantcept.cloud import Cloud
from plantcept.conventions import REMOVED
from plantcept.report.previews import Label, Preview, labelled_parts, preview_parts

RIGHT, WRONG_CLASS, WRONG_ORGAN, UNSCORED = "right", "wrong class", "wrong organ", "not scored"


class ScoredPreview(NamedTuple):
    score: float
    name: str
    preview: Preview


class WorstScans:
    """`scans` holds the `count` lowest scores so far, lowest first."""

    def __init__(self, count: int = 4) -> None:
        self.count = count
        self.scans: list[ScoredPreview] = []

    def add(self, truth: Cloud, predicted: Cloud, up: np.ndarray, score: float) -> None:
        """Both clouds have the same rows. Classes are matched by name. A score of NaN is passed over."""
        place = sum(each.score <= score for each in self.scans)
        if place < self.count and not math.isnan(score):
            self.scans.insert(place, ScoredPreview(score, truth.name, _compared(truth, predicted, up)))
            del self.scans[self.count :]


def _compared(truth: Cloud, predicted: Cloud, up: np.ndarray) -> Preview:
    (true_labels, true_part), (found_labels, found_part) = labelled_parts(truth), labelled_parts(predicted)
    keys, part = np.unique(true_part * len(found_labels) + found_part, return_inverse=True)
    pairs = [(true_labels[key // len(found_labels)], found_labels[key % len(found_labels)]) for key in keys.tolist()]
    ids = _matched_ids(pairs, np.bincount(part))
    pairs = [(true, found._replace(id=ids.get(found))) for true, found in pairs]
    scored = np.zeros(len(pairs), bool)
    if truth.segment is not None:
        scored[part[truth.segment >= 0]] = True
        part[truth.segment == REMOVED] = -1
    organs = predicted.instance is not None
    panes = {
        "Truth": [true for true, _ in pairs],
        "Predicted": [found for _, found in pairs],
        "Errors": [Label(_verdict(*pair, organs) if ok else UNSCORED) for pair, ok in zip(pairs, scored, strict=True)],
    }
    return preview_parts(truth, part, panes, np.asarray(up, float))


def _matched_ids(pairs: Sequence[tuple[Label, Label]], sizes: np.ndarray) -> dict[Label, int | None]:
    """Each predicted organ takes the id of one true organ, largest overlaps first, or else a new id."""
    ids: dict[Label, int | None] = {}
    taken = set()
    for true, found in (pairs[index] for index in np.argsort(-sizes, kind="stable")):
        if _same_class(true, found) and None not in (true.id, found.id) and found not in ids and true not in taken:
            ids[found] = true.id
            taken.add(true)
    spare = dict.fromkeys(found for _, found in pairs if found.id is not None and found not in ids)
    first = 1 + max((true.id for true, _ in pairs if true.id is not None), default=-1)
    return ids | {found: number for number, found in enumerate(spare, first)}


def _same_class(true: Label, found: Label) -> bool:
    return true.name.casefold() == found.name.casefold()


def _verdict(true: Label, found: Label, organs: bool) -> str:
    if not _same_class(true, found):
        return WRONG_CLASS
    return WRONG_ORGAN if organs and true.id not in (None, found.id) else RIGHT
