"""Trains a model, from naming the data to a finished run folder."""

from __future__ import annotations

import time
from collections.abc import Mapping
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch

from plantcept import runs
from plantcept.console import counted, log
from plantcept.data.source import Source, open_source
from plantcept.devices import choose_device
from plantcept.errors import PlantceptError
from plantcept.inference.segmenter import Segmenter
from plantcept.ops.threads import share_threads
from plantcept.planning.plan import checked, read_settings
from plantcept.planning.planner import Choice
from plantcept.runs import Run
from plantcept.training import folder as folders
from plantcept.training.batches import Batches
from plantcept.training.clock import Clock
from plantcept.training.monitor import Monitor
from plantcept.training.resume import resumed_settings, take_over
from plantcept.training.setup import Setup, set_up
from plantcept.training.trainer import Trainer
from plantcept.training.validation import final_scores, in_even_order, quick_scores

_QUICK_POINTS = 16384  # in the scans behind the progress bar's score
_FINAL_SCORING_SHARE = 0.03  # of the time, at most


def train(
    source: str | Path | None = None,
    *,
    data: str | Path | None = None,
    labels: str | None = None,
    unit: str | None = None,
    up: str | None = None,
    weights: str | Path | Run | None = None,
    out: str | Path | None = None,
    overwrite: bool = False,
    resume: bool | str | Path = False,
    plan: str | Path | None = None,
    device: str | None = None,
    started: float | None = None,
    **settings: Any,
) -> Run:
    """Train on a dataset, a folder of labelled scans, or else the one installed crop.

    `settings` override values of the plan, as in `minutes=5` or `model="spunet"`, and `plan` takes them from
    an earlier run or a JSON file. `resume` goes on with the run in `out`, or in the folder that it names.
    `started` is the `time.monotonic()` from which the minutes count; by default, now.
    """
    started = time.monotonic() if started is None else started
    if source is None and labels is not None:
        source, data = data, None  # `--data DIR --labels ...` can only mean a folder of the user's own
    chosen = choose_device(device)
    share_threads()
    given, pace = _given_settings(plan, settings | {"up": up})
    if not isinstance(resume, bool):
        if out is not None and Path(out).resolve() != Path(resume).resolve():
            raise PlantceptError(f"a run goes on in its own folder, but --resume names {resume} and --out {out}")
        out = resume
    folder = folders.default_folder(bool(resume)) if out is None else Path(out)
    arguments: dict[str, Any] = {
        "data": data and str(Path(data).resolve()),
        "labels": labels,
        "unit": unit,
        "up": up,
    }

    with folders.claimed(folder):
        earlier = Run.open(folder) if resume and (folder / runs.RECORD).exists() else None
        if earlier and earlier.finished:
            log.info(f"{folder} has finished training already")
            return earlier
        if earlier:
            given, pace = resumed_settings(earlier, given), earlier.plan.pace
            arguments = {name: value or earlier.data[name] for name, value in arguments.items()}
            source = source or earlier.data["source"]
            # A checkpoint holds the weights; before the first, they are still the starting ones.
            weights = None if (folder / runs.CHECKPOINT).exists() else weights or earlier.data["weights"]
        elif resume and source is None:
            raise PlantceptError(f"{folder} holds no run to resume")
        elif not overwrite:
            folders.refuse_if_used(folder)
        start = None if weights is None else Run.open(weights)
        if start and start.folder.resolve() == folder.resolve():
            raise PlantceptError(f"{folder} holds the starting weights; choose another --out")

        opened = open_source(source, **arguments)
        setup = set_up(folder, opened, given, start, chosen)
        run = setup.run
        run.plan = replace(run.plan, pace=pace)
        run.data = {"source": opened.name, "weights": str(start.folder.resolve()) if start else None, **arguments}
        run.hardware = {"device": str(chosen), "threads": torch.get_num_threads()}
        if earlier:
            take_over(run, earlier)
        log.info(f"plan, for {chosen} with {counted(torch.get_num_threads(), 'thread')}:\n{run.plan}")

        batches = Batches([each.samples for each in setup.training], run.plan, run.classes, setup.network.min_points)
        trainer = Trainer(run, setup.network, batches, chosen)
        if not earlier:
            folders.clear(folder)
        run.save()
        runs.write_json(folder / runs.FINGERPRINT, asdict(setup.fingerprint))
        spent = trainer.restore() if (folder / runs.CHECKPOINT).exists() else 0.0
        if spent:
            log.info(f"resuming at step {trainer.step:,}")
        _fit(setup, trainer, opened, Clock(started, None if run.plan.steps else run.plan.minutes, spent))
    return run


def _given_settings(plan: str | Path | None, flags: Mapping[str, Any]) -> tuple[dict[str, Choice], list[list[int]]]:
    saved, pace = read_settings(Path(plan)) if plan is not None else ({}, [])
    flags = checked(flags)
    if {"minutes", "steps"} <= set(flags):
        raise PlantceptError("give --minutes or --steps, not both")
    if {"minutes", "steps"} & set(flags):
        saved, pace = {name: value for name, value in saved.items() if name not in ("minutes", "steps")}, []
    if "steps" in saved:
        saved.pop("minutes", None)
    if pace and pace[-1][1] != saved.get("steps"):
        pace = []
    choices = {name: (value, f"from {plan}" if value != {} else "") for name, value in saved.items()}
    return choices | {name: (value, "as given") for name, value in flags.items()}, pace


def _fit(setup: Setup, trainer: Trainer, source: Source, clock: Clock) -> None:
    run, network = setup.run, setup.network
    scored, scored_on = (setup.validation, "validation") if setup.validation else (setup.training, "training")
    few = [
        scored[index].cloud for index in in_even_order(len(scored))[: -(-_QUICK_POINTS // max(run.plan.points, 2048))]
    ]
    hasty = Segmenter(network, replace(run.plan, views=1), run.classes)
    if clock.budget is not None:
        clock.reserved["final scores"] = min(_FINAL_SCORING_SHARE * clock.budget, 0.25 * len(setup.validation))
        if clock.spent > 0.5 * clock.budget and trainer.step == 0:
            log.warning(f"starting up took {clock.spent:.0f} s of the {clock.budget:.0f} s; give more --minutes")
    with closing(Monitor(run.folder / runs.CURVES, trainer.step, scored_on)) as monitor:
        trainer.fit(clock, lambda: quick_scores(hasty, few), monitor)
        monitor.validated(trainer.step, quick_scores(hasty, few))
    if setup.validation:
        scans = [each.scan for each in setup.validation]
        scores = final_scores(Segmenter(network, run.plan, run.classes), source, scans, clock)
        run.scores = scores.to_dict()
        log.info(f"\non {'simulated ' * run.simulated}validation plants, {scores}\n")
    run.finished, run.seconds = True, round(clock.spent, 1)
    run.save()
    (run.folder / runs.CHECKPOINT).unlink()
    log.info(
        f"trained {counted(trainer.step, 'step')} in {run.seconds / 60:.1f} minutes"
        f"{', on simulated plants only' * run.simulated}. "
        f"Next: plantcept segment SCANS --weights {run.folder} --out labelled"
    )
