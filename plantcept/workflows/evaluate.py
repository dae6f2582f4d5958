"""Scores a trained model on labelled scans."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from plantcept.cloud import OrganClass
from plantcept.console import counted, listed, log, progress
from plantcept.data.classes import united
from plantcept.errors import PlantceptError
from plantcept.experiment.inputs import Inputs
from plantcept.experiment.options import ScanOptions
from plantcept.experiment.source import digest, open_source
from plantcept.failures import Failures
from plantcept.inference.segmenter import Segmenter
from plantcept.io import writing_outputs
from plantcept.io.outputs.checks import check_out
from plantcept.labels.kinds import kind_of
from plantcept.metrics import Scorer, Scores
from plantcept.models.runs import Run, write_json
from plantcept.report import WorstScans, write_scores_report

_KIND, _SCORES, _PAGE = "evaluate", "evaluation.json", "evaluation.html"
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


def evaluate(
    source: Inputs,
    *,
    weights: str | Path | Run | None = None,
    crop: str | None = None,
    out: str | Path | None = None,
    data: Inputs | None = None,
    labels: str | None = None,
    unit: str | None = None,
    up: str | None = None,
    sown: str | None = None,
    clean: bool = True,
    overwrite: bool = False,
    device: str | None = None,
) -> Evaluation:
    """Score every point of a dataset's or folder's test scans; without any, of its val scans, or else of all.

    Classes are matched by name, and what cleaning takes for pot or ground is scored as that.
    Plants that the shipped or starting weights were trained on are left out. A run's own are counted, but announced.
    `out` gets evaluation.html and evaluation.json. If those have been changed, they are replaced only with `overwrite`.
    A scan that cannot be used does not stop the others: the scores are then the `result` of a `ScansFailedError`.
    """
    if out is not None:
        check_out(Path(out), [Path(out, _SCORES), Path(out, _PAGE)], [], _KIND, overwrite)
    run = Run.open(weights, crop)
    opened = open_source(source, data, ScanOptions(labels, unit, up, sown))
    segmenter = Segmenter.load(run, device)
    classes = united([*run.classes, *opened.dataset.classes])
    if opened.dataset.classes:
        _check_classes(opened.dataset.classes, run.classes, clean)
    test, val = ([scan for scan in opened.scans if scan.split == split] for split in ("test", "val"))
    scans = test or val or opened.scans
    if not opened.dataset.takes_labels and run.leaf_instance not in (opened.dataset.leaf_instance, "mixed"):
        log.warning(f"a leaf organ means {run.leaf_instance!r} to the model, but {opened.dataset.leaf_instance!r} here")
    barred = {scan.plant for scan in scans if run.bars(scan.plant)}
    while True:
        scorer, failures, scored, seen = Scorer(classes), Failures(len(scans)), set(), set()
        worst = None if out is None else WorstScans()
        for scan in progress([scan for scan in scans if scan.plant not in barred], "scoring"):
            with failures.caught(scan.name):
                cloud = opened.read(scan)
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
    evaluation = Evaluation(scorer.result(), scored, seen, barred, opened.dataset.simulated)
    for caution in evaluation.cautions():
        log.warning(caution)
    if out is not None and worst is not None:
        title = f"{run.folder.resolve().name} on {opened.title}"
        notes = [*evaluation.cautions(), *["the plants are simulated"] * evaluation.simulated, *failures.messages]
        with writing_outputs(_KIND, overwrite):
            write_json(Path(out, _SCORES), evaluation.to_dict())
            write_scores_report(Path(out, _PAGE), title=title, scores=evaluation, worst=worst, notes=notes)
    failures.raise_any(evaluation)
    return evaluation


def _check_classes(wanted: Sequence[OrganClass], known: Sequence[OrganClass], clean: bool) -> None:
    lacking = united([*known, *wanted])[len(known) :]
    if len(lacking) == len(wanted):
        raise PlantceptError(f"the scans' classes ({_names(wanted)}) are none of the model's ({_names(known)})")
    if lacking := tuple(each for each in lacking if not (clean and kind_of(each.name) == "ground")):
        log.warning(f"the model knows only {_names(known)}, so it misses every point of {_names(lacking)}")


def _names(classes: Sequence[OrganClass]) -> str:
    return ", ".join(each.name for each in classes)
