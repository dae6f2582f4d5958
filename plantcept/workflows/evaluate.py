"""Scores a trained model on labelled scans."""

from __future__ import annotations

from pathlib import Path

from plantcept.experiment.inputs import Inputs
from plantcept.experiment.options import ScanOptions
from plantcept.experiment.source import open_source
from plantcept.inference.evaluation import Evaluation, score_source
from plantcept.inference.segmenter import Segmenter
from plantcept.io import writing_outputs
from plantcept.io.outputs.checks import check_out
from plantcept.models.runs import Run, write_json
from plantcept.report import write_scores_report

_KIND, _SCORES, _PAGE = "evaluate", "evaluation.json", "evaluation.html"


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
    evaluation, worst, failures = score_source(opened, run, Segmenter.load(run, device), clean, out is not None)
    if out is not None and worst is not None:
        title = f"{run.folder.resolve().name} on {opened.title}"
        notes = [
            *evaluation.cautions(),
            *(["the plants are simulated"] if evaluation.simulated else []),
            *failures.messages,
        ]
        with writing_outputs(_KIND, overwrite):
            write_json(Path(out, _SCORES), evaluation.to_dict())
            write_scores_report(Path(out, _PAGE), title=title, scores=evaluation, worst=worst, notes=notes)
    failures.raise_any(evaluation)
    return evaluation
