"""Orders unlabelled scans by how much a model would learn from their correction."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from plantcept.console import progress
from plantcept.conventions import CONFIDENCE
from plantcept.data.inputs import Inputs, list_inputs, read_input
from plantcept.data.source import digest
from plantcept.failures import Failures
from plantcept.inference.segmenter import Segmentation, Segmenter
from plantcept.runs import Run

_REPEAT = 0.5  # what is left of a scan's worth for each scan of its plant that ranks above it


@dataclass(frozen=True)
class Candidate:
    scan: str
    plant: str
    confidence: float  # the mean over the plant's points
    doubt: float  # the mean, over the organs, of 1 less their points' confidence
    note: str  # why correcting it would not help


@dataclass(frozen=True)
class Ranking:
    """The most useful scan first."""

    scans: Sequence[Candidate]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        rows = (
            f"{place:>4}  {each.doubt:>5.2f}  {each.confidence:>10.2f}  {each.scan}  {each.note}".rstrip()
            for place, each in enumerate(self.scans, 1)
        )
        return "\n".join(["rank  doubt  confidence  scan", *rows])


def rank(
    inputs: Inputs,
    *,
    weights: str | Path | Run | None = None,
    crop: str | None = None,
    labels: str | None = None,
    unit: str | None = None,
    up: str | None = None,
    sown: str | None = None,
    clean: bool = True,
    device: str | None = None,
) -> Ranking:
    """Segment each scan, and put those first whose organs the model is least sure of, spread over the plants.

    A scan that cannot be read does not stop the others: the ranking is then the `result` of a `ScansFailedError`.
    """
    scans, run = list_inputs(inputs, labels=labels, sown=sown), Run.open(weights, crop)
    segmenter, failures, candidates = Segmenter.load(run, device), Failures(len(scans)), []
    for scan in progress(scans, "ranking"):
        with failures.caught(scan.name):
            cloud = read_input(scan, labels=labels, unit=unit, up=up)
            found = segmenter(cloud, clean=clean)
            note = "trained on already" if digest(cloud) in run.trained_scans else found.doubt * found.is_meaningless
            candidates.append(Candidate(scan.name, scan.plant, found.confidence, _doubt(found), note))
    ranking = Ranking(_ordered(candidates))
    failures.raise_any(ranking)
    return ranking


def _doubt(found: Segmentation) -> float:
    """Each organ counts alike, as in the traits, and so do the points outside organs together."""
    cloud = found.cloud
    on_plant = np.asarray(cloud.segment) >= 0
    organ = np.zeros(len(cloud), int) if cloud.instance is None else cloud.instance + 1
    sizes = np.bincount(organ[on_plant])
    sums = np.bincount(organ[on_plant], cloud.fields[CONFIDENCE][on_plant])
    return 1 - float(np.mean(sums[sizes > 0] / sizes[sizes > 0]))


def _ordered(candidates: Sequence[Candidate]) -> list[Candidate]:
    """A plant's scans are much alike, so its second teaches less than another plant's first."""
    above: Counter[str] = Counter()
    worth = {}
    for each in sorted(candidates, key=lambda each: -each.doubt):
        worth[each.scan] = -1 if each.note else each.doubt * _REPEAT ** above[each.plant]
        above[each.plant] += not each.note
    return sorted(candidates, key=lambda each: -worth[each.scan])
