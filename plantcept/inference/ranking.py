"""Says how much a model would learn from the correction of each scan."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from plantcept.cloud import Cloud
from plantcept.data.valid_points import as_surface
from plantcept.experiment.source import digest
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


def candidate_of(cloud: Cloud, run: Run, segmenter: Segmenter, clean: bool) -> Candidate:
    found = segmenter.label(cloud, segmenter.predict(cloud, clean=clean))  # with no warning: the note says it
    note = found.doubt if found.is_meaningless else ""
    if cloud.name in run.scans or digest(cloud) in run.trained_scans:
        note = "labelled already"
    return Candidate(cloud.name, found.confidence, len(found.scores), _stem_share(found.cloud), note)


def _stem_share(cloud: Cloud) -> float:
    segment = np.asarray(as_surface(cloud).segment)
    stalks = [each.id for each in cloud.classes if kind_of(each.name) in STALKS]
    return float(np.isin(segment[segment >= 0], stalks).mean())


def ordered(candidates: Sequence[Candidate]) -> list[Candidate]:
    """A scan's worth is its doubt, less what the scans above it would teach already, as far as they look like it."""
    useful = [each for each in candidates if not each.note]
    looks = np.array([(np.log2(each.organs + 1), each.stem_share / _STEM_SHARE_STEP) for each in useful])
    log_worth, order = np.log([1 - each.confidence + _TINY for each in useful]), []
    for _ in useful:
        order.append(best := int(log_worth.argmax()))
        log_worth += np.log(1 + _TINY - np.exp(-np.square(looks - looks[best]).sum(axis=1)))
        log_worth[best] = -np.inf
    return [useful[index] for index in order] + [each for each in candidates if each.note]
