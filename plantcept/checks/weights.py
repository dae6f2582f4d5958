"""What all installed weights must do."""

from __future__ import annotations

from dataclasses import replace

from plantcept.checks.case import Subject, expect
from plantcept.checks.plant import seedling
from plantcept.inference.segmenter import Segmenter
from plantcept.models.runs import Run


def are_a_finished_run(subject: Subject) -> None:
    """`Weights.folder` must hold the run.json, plan.json and weights.safetensors of a run that has ended. Keep it
    inside the package's own folder, so that the wheel has it."""
    expect(Run.open(subject.plugin.folder).finished, "the run has not finished training")


def label_a_plant(subject: Subject) -> None:
    """Depend on the packages that run.json lists, in the versions that the run was trained with."""
    segmenter = Segmenter.load(subject.plugin.folder, subject.device)
    cloud = replace(seedling(segmenter.plan.points // 4 + 16), segment=None, instance=None, classes=())
    segmenter(cloud, clean=False)
