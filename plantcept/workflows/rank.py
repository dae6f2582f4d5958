"""Orders unlabelled scans by how much a model would learn from their correction."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from plantcept.cloud import Cloud
from plantcept.console import progress
from plantcept.data.valid_points import as_surface
from plantcept.experiment.inputs import Inputs, list_inputs, read_input
from plantcept.experiment.options import ScanOptions
from plantcept.experiment.source import digest
from plantcept.failures import Failures
from plantcept.inference.segmenter import Segmenter
from plantcept.labels.kinds import STALKS, kind_of
from plantcept.models.runs import Run

_STEM_SHARE_STEP = 0.125  # makes two plants as unlike as twice the organs do
_TINY = 1e-6


@dataclass(frozen=True)
class Candidate:
    scan: str
    confidence: float  # the mean over the plant's points
    organs: int
    stem_share: float  # of the plant's points
    note: str  # why correcting it would not help


@dataclass(frozen=True)
class Ranking:
    """The most useful scan first."""

    scans: Sequence[Candidate]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        rows = (
            f"{place:>4}  {each.confidence:>10.2f}  {each.organs:>6}  {each.scan}  {each.note}".rstrip()
            for place, each in enumerate(self.scans, 1)
        )
        return "\n".join(["rank  confidence  organs  scan", *rows])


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
    """Segment each scan, and put those first that the model is least sure of and that are unlike each other.

    A scan that cannot be read does not stop the others: the ranking is then the `result` of a `ScansFailedError`.
    """
    scans, run = list_inputs(inputs, ScanOptions(labels, sown=sown)), Run.open(weights, crop)
    segmenter, failures, candidates = Segmenter.load(run, device), Failures(len(scans)), []
    for scan in progress(scans, "ranking"):
        with failures.caught(scan.name):
            cloud = read_input(scan, ScanOptions(labels, unit, up))
            found = segmenter.label(cloud, segmenter.predict(cloud, clean=clean))  # the table says what is doubtful
            is_labelled = scan.name in run.scans or digest(cloud) in run.trained_scans
            note = "labelled already" if is_labelled else found.doubt * found.is_meaningless
            candidates.append(Candidate(scan.name, found.confidence, len(found.scores), _stem_share(found.cloud), note))
    ranking = Ranking(_ordered(candidates))
    failures.raise_any(ranking)
    return ranking


def _stem_share(cloud: Cloud) -> float:
    segment = np.asarray(as_surface(cloud).segment)
    stalks = [each.id for each in cloud.classes if kind_of(each.name) in STALKS]
    return float(np.isin(segment[segment >= 0], stalks).mean())


def _ordered(candidates: Sequence[Candidate]) -> list[Candidate]:
    """A scan's worth is its doubt, less what the scans above it would teach already, as far as they look like it."""
    useful = [each for each in candidates if not each.note]
    looks = np.array([(np.log2(each.organs + 1), each.stem_share / _STEM_SHARE_STEP) for each in useful])
    log_worth, order = np.log([1 - each.confidence + _TINY for each in useful]), []
    for _ in useful:
        order.append(best := int(log_worth.argmax()))
        log_worth += np.log(1 + _TINY - np.exp(-np.square(looks - looks[best]).sum(axis=1)))
        log_worth[best] = -np.inf
    return [useful[index] for index in order] + [each for each in candidates if each.note]
