"""Scores a model on the plants that it may be scored on."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from plantcept.cloud import OrganClass
from plantcept.console import counted, listed, log, progress
from plantcept.data.classes import united
from plantcept.errors import PlantceptError
from plantcept.experiment.source import Source, digest
from plantcept.failures import Failures
from plantcept.inference.segmenter import Segmenter
from plantcept.labels.alternatives import definite
from plantcept.labels.kinds import kind_of
from plantcept.metrics import Scorer, Scores
from plantcept.models.runs import Run
from plantcept.report import WorstScans

_BARRED = "the shipped or starting weights were trained on plants of these names or coordinates"


class Evaluation(Scores):
    """Scores, with what a reader must know to judge them."""

    def __init__(
        self,
        scores: Scores,
        plants: Iterable[str],
        seen_plants: Iterable[str],
        left_out: Iterable[str],
        simulated: bool,
    ) -> None:
        super().__init__(scores.per_scan, scores.classes, scores.confusion)
        self.plants, self.seen_plants, self.left_out = sorted(plants), sorted(seen_plants), sorted(left_out)
        self.simulated = simulated

    def to_dict(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("plants", "seen_plants", "left_out", "simulated")}
        return own | super().to_dict()

    def cautions(self) -> list[str]:
        about = {
            "plants of these names or coordinates were trained on, so the scores are too good": self.seen_plants,
            f"not scored, since {_BARRED}": self.left_out,
        }
        return [f"{caution}: {listed(plants)}" for caution, plants in about.items() if plants]

    def __str__(self) -> str:
        plants = counted(len(self.plants), "simulated plant" if self.simulated else "plant")
        seen = f" ({len(self.seen_plants)} seen in training)" if self.seen_plants else ""
        return f"{plants}{seen}, {super().__str__()}"


def score_source(
    source: Source, run: Run, segmenter: Segmenter, clean: bool, keep_worst: bool
) -> tuple[Evaluation, WorstScans | None, Failures]:
    classes = definite(united([*run.classes, *source.dataset.classes]))
    if source.dataset.classes:
        _check_classes(source.dataset.classes, run.classes, clean)
    test, val = ([scan for scan in source.scans if scan.split == split] for split in ("test", "val"))
    scans = test or val or source.scans
    if not source.dataset.takes_labels and run.leaf_instance not in (source.dataset.leaf_instance, "mixed"):
        log.warning(f"a leaf organ means {run.leaf_instance!r} to the model, but {source.dataset.leaf_instance!r} here")
    barred = {scan.plant for scan in scans if run.bars(scan.plant)}
    while True:
        scorer, failures, scored, seen = Scorer(classes), Failures(len(scans)), set(), set()
        worst = WorstScans() if keep_worst else None
        for scan in progress([scan for scan in scans if scan.plant not in barred], "scoring"):
            with failures.caught(scan.name):
                cloud = source.read(scan)
                if run.bars(scan.plant, own := digest(cloud)):
                    barred.add(scan.plant)
                    continue
                segmenter.score(cloud, scorer, worst, clean=clean)
                scored.add(scan.plant)
                seen |= {scan.plant} if run.has_seen(scan.plant, own) else set()
        if not scored & barred:  # else a later scan gave away a plant that had been counted
            break
    if not scored:
        failures.raise_any()
        raise PlantceptError(f"no plant is left to score, since {_BARRED}: {listed(sorted(barred))}")
    evaluation = Evaluation(scorer.result(), scored, seen, barred, source.dataset.simulated)
    for caution in evaluation.cautions():
        log.warning(caution)
    return evaluation, worst, failures


def _check_classes(wanted: Sequence[OrganClass], known: Sequence[OrganClass], clean: bool) -> None:
    lacking = definite(united([*known, *wanted]))[len(known) :]
    if len(lacking) == len(wanted):
        raise PlantceptError(f"the scans' classes ({_names(wanted)}) are none of the model's ({_names(known)})")
    if lacking := tuple(each for each in lacking if not (clean and kind_of(each.name) == "ground")):
        log.warning(f"the model knows only {_names(known)}, so it misses every point of {_names(lacking)}")


def _names(classes: Sequence[OrganClass]) -> str:
    return ", ".join(each.name for each in classes)
