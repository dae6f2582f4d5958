"""Takes a run that is set up through training and validation to its finished folder."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict, replace

import torch

from plantcept.console import counted, log
from plantcept.errors import PlantceptError
from plantcept.experiment.source import Source
from plantcept.inference.segmenter import Segmenter
from plantcept.io import writing_outputs
from plantcept.metrics import Scores
from plantcept.models import runs
from plantcept.models.runs import Run
from plantcept.report import WorstScans, write_scores_report
from plantcept.training.calibration import calibrated
from plantcept.training.clock import Clock
from plantcept.training.folder import clear
from plantcept.training.monitor import Curves, Monitor
from plantcept.training.process_group import ProcessGroup
from plantcept.training.setup import Setup
from plantcept.training.trainer import Trainer
from plantcept.training.validation import final_scores, in_even_order, quick_scores

_QUICK_POINTS = 16384  # in the scans behind the progress bar's score
_FINAL_SCORING_SHARE = 0.03  # of the time, at most
_CALIBRATION_SHARE = 0.015
_NOTES = {
    "validation": "The scores are on validation plants, which were not trained on.",
    "training": "No plant was kept for validation, so the scores are on training scans, and too good.",
}


def create_trainer(setup: Setup, group: ProcessGroup, is_resumed: bool) -> Trainer:
    """Write the run's records. The trainer is at the last checkpoint, if there is one."""
    run, threads = setup.run, torch.get_num_threads()
    run.hardware = {"device": str(group.device), "devices": group.size, "threads": threads}
    devices = f"{group.size} processes, each on {group.device.type}" if group.size > 1 else group.device
    log.info(f"plan, for {devices} with {counted(threads, 'thread')}:\n{run.plan}")
    trainer = Trainer(run, setup.network, [each.samples for each in setup.training], group)
    if not is_resumed:
        clear(run.folder)
    run.save()
    runs.write_json(run.folder / runs.FINGERPRINT, asdict(setup.fingerprint))
    if (run.folder / runs.CHECKPOINT).exists():
        trainer.restore()
        log.info(f"resuming at step {trainer.step:,}")
    return trainer


def fit(setup: Setup, trainer: Trainer, source: Source, clock: Clock) -> None:
    run, network, worst = setup.run, setup.network, WorstScans()
    if clock.budget is not None:
        clock.last_checks += 2  # for at least one scan scored in full
        clock.reserved["final scores"] = min(_FINAL_SCORING_SHARE * clock.budget, 0.25 * len(setup.validation))
        if clock.spent > 0.5 * clock.budget and trainer.step == 0:
            log.warning(f"starting up took {clock.spent:.0f} s of the {clock.budget:.0f} s; give more --minutes")
    scores, curves = train_and_calibrate(setup, trainer, clock, None if setup.validation else worst)
    if setup.validation:
        scans = [each.scan for each in setup.validation]
        scores = final_scores(Segmenter(network, run.plan, run.classes), source, scans, clock, worst)
        run.scores = scores.to_dict()
        log.info(f"\non {'simulated ' if run.simulated else ''}validation plants, {scores}\n")
    notes = [_NOTES[setup.scored_on]]
    if run.simulated:
        notes.append("The plants are simulated, and say nothing about real ones.")
    title, settings = f"Training on {source.title}", run.plan.explained()
    try:
        with writing_outputs("train"):
            page = run.folder / runs.REPORT
            write_scores_report(
                page, title=title, scores=scores, worst=worst, curves=curves, settings=settings, notes=notes
            )
    except PlantceptError as error:  # the weights matter more than their page
        log.warning(f"the training report was not written: {error}")
    finish(run, clock.spent)
    log.info(
        f"trained {counted(trainer.step, 'step')} in {run.seconds / 60:.1f} minutes"
        f"{', on simulated plants only' if run.simulated else ''}. "
        f"See {run.folder / runs.REPORT}\nNext: plantcept segment SCANS --weights {run.folder} --out labelled"
    )


def train_and_calibrate(
    setup: Setup,
    trainer: Trainer,
    clock: Clock,
    worst: WorstScans | None = None,
    on_check: Callable[[Scores], None] = lambda scores: None,
) -> tuple[Scores, Curves]:
    """Train the network and calibrate its post-processor. Returns the last of the quick checks on a few scans."""
    run, network, scored = setup.run, setup.network, setup.validation or setup.training
    count = math.ceil(_QUICK_POINTS / max(run.plan.points, 2048))
    few = [scored[index].cloud for index in in_even_order(len(scored))[:count]]
    one_view = Segmenter(network, replace(run.plan, views=1), run.classes)

    def check(worst: WorstScans | None = None) -> Scores:
        on_check(scores := quick_scores(one_view, few, worst))
        return scores

    if clock.budget is not None:
        clock.reserved["calibration"] = 0 if run.plan.head == "none" else min(_CALIBRATION_SHARE * clock.budget, 8)
    with closing(Monitor(run.folder / runs.CURVES, trainer.step, setup.scored_on)) as monitor:
        trainer.fit(clock, check, monitor)
        monitor.validated(trainer.step, scores := check(worst))
    training = [setup.training[index].cloud for index in in_even_order(len(setup.training))]
    run.plan = calibrated(
        Segmenter(network, run.plan, run.classes), training, clock.reserved.get("calibration", math.inf)
    )
    return scores, monitor.curves


def finish(run: Run, seconds: float) -> None:
    run.finished, run.seconds = True, round(seconds, 1)
    run.save()
    (run.folder / runs.CHECKPOINT).unlink()
