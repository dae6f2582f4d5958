"""Scores a trained model on labelled scans."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from plantcept.cloud import OrganClass
from plantcept.console import counted, listed, log
from plantcept.data.classes import united
from plantcept.data.source import digest, open_source
from plantcept.errors import PlantceptError
from plantcept.inference.segmenter import Segmenter
from plantcept.metrics import Scorer, Scores
from plantcept.runs import Run


class Evaluation(Scores):
    """Scores, with what a reader must know to judge them."""

    def __init__(self, scores: Scores, plants: Iterable[str], seen_plants: Iterable[str], simulated: bool) -> None:
        super().__init__(scores.per_scan, scores.classes, scores.confusion)
        self.plants, self.seen_plants, self.simulated = sorted(plants), sorted(seen_plants), simulated

    def to_dict(self) -> dict[str, Any]:
        return {"plants": self.plants, "seen_plants": self.seen_plants, "simulated": self.simulated} | super().to_dict()

    def __str__(self) -> str:
        plants = counted(len(self.plants), "simulated plant" if self.simulated else "plant")
        seen = f" ({len(self.seen_plants)} seen in training)" if self.seen_plants else ""
        return f"{plants}{seen}, {super().__str__()}"


def evaluate(
    source: str | Path,
    *,
    weights: str | Path | Run | None = None,
    data: str | Path | None = None,
    labels: str | None = None,
    unit: str | None = None,
    up: str | None = None,
    device: str | None = None,
) -> Evaluation:
    """Score every point of a dataset's or folder's test scans; without any, of its val scans, or else of all.

    Classes are matched by name. Plants that the model was trained on are counted, but announced.
    """
    run = Run.open(weights)
    opened = open_source(source, data, labels, unit, up)
    segmenter = Segmenter.load(run, device)
    classes = united([*run.classes, *opened.dataset.classes])
    if opened.dataset.classes:
        _check_classes(opened.dataset.classes, run.classes)
    test, val = ([scan for scan in opened.scans if scan.split == split] for split in ("test", "val"))
    scans = test or val or opened.scans
    scorer, seen = Scorer(classes), set()
    for scan, cloud in opened.read_each(scans, "scoring"):
        if run.has_seen(scan.plant, digest(cloud)):
            seen.add(scan.plant)
        segmenter.score(cloud, scorer)
    scores = scorer.result()
    if seen:
        log.warning(
            f"plants of these names or coordinates were trained on, so the scores are too good: {listed(sorted(seen))}"
        )
    return Evaluation(scores, {scan.plant for scan in scans}, seen, opened.dataset.simulated)


def _check_classes(wanted: Sequence[OrganClass], known: Sequence[OrganClass]) -> None:
    lacking = united([*known, *wanted])[len(known) :]
    if len(lacking) == len(wanted):
        raise PlantceptError(f"the scans' classes ({_names(wanted)}) are none of the model's ({_names(known)})")
    if lacking:
        log.warning(f"the model knows only {_names(known)}, so it misses every point of {_names(lacking)}")


def _names(classes: Sequence[OrganClass]) -> str:
    return ", ".join(each.name for each in classes)
