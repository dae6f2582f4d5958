"""Orders unlabelled scans by how much a model would learn from their correction."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from plantcept.console import progress
from plantcept.data.inputs import Inputs, list_inputs, read_input
from plantcept.data.source import digest
from plantcept.failures import Failures
from plantcept.inference.segmenter import Segmenter
from plantcept.runs import Run

_REPEAT = 0.5  # what is left of a scan's worth for each scan of its plant that ranks above it


@dataclass(frozen=True)
class Candidate:
    scan: str
    plant: str
    confidence: float  # the mean over the plant's points
    note: str  # why correcting it would not help


@dataclass(frozen=True)
class Ranking:
    """The most useful scan first."""

    scans: Sequence[Candidate]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        rows = (
            f"{place:>4}  {each.confidence:>10.2f}  {each.scan}  {each.note}".rstrip()
            for place, each in enumerate(self.scans, 1)
        )
        return "\n".join(["rank  confidence  scan", *rows])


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
    """Segment each scan, and put those first that the model is least sure of, spread over the plants.

    A scan that cannot be read does not stop the others: the ranking is then the `result` of a `ScansFailedError`.
    """
    scans, run = list_inputs(inputs, labels=labels, sown=sown), Run.open(weights, crop)
    segmenter, failures, candidates = Segmenter.load(run, device), Failures(len(scans)), []
    for scan in progress(scans, "ranking"):
        with failures.caught(scan.name):
            cloud = read_input(scan, labels=labels, unit=unit, up=up)
            found = segmenter(cloud, clean=clean)
            is_labelled = scan.name in run.scans or digest(cloud) in run.trained_scans
            note = "labelled already" if is_labelled else found.doubt * found.is_meaningless
            candidates.append(Candidate(scan.name, scan.plant, found.confidence, note))
    ranking = Ranking(_ordered(candidates))
    failures.raise_any(ranking)
    return ranking


def _ordered(candidates: Sequence[Candidate]) -> list[Candidate]:
    """A plant's scans are much alike, so its second teaches less than another plant's first."""
    above: Counter[str] = Counter()
    worth = {}
    for each in sorted(candidates, key=lambda each: each.confidence):
        worth[each.scan] = -1 if each.note else (1 - each.confidence) * _REPEAT ** above[each.plant]
        above[each.plant] += not each.note
    return sorted(candidates, key=lambda each: -worth[each.scan])
