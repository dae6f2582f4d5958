"""Trains a row's network, or fits its baseline."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch

from plantcept.cloud import Cloud
from plantcept.conventions import AXES
from plantcept.data.classes import relabelled
from plantcept.data.sampling.farthest import FarthestPoints
from plantcept.experiment.source import Source
from plantcept.failures import Failures
from plantcept.inference.segmenter import Segmenter
from plantcept.metrics import Scores
from plantcept.models import runs
from plantcept.models.baselines import BASELINES
from plantcept.models.plan import NO_WEIGHTS
from plantcept.models.runs import Run
from plantcept.training.benchmark.convergence import Check, has_converged, late_gain
from plantcept.training.benchmark.memory import PeakMemory
from plantcept.training.benchmark.rows import CHECKS, Row, read_json
from plantcept.training.examples import load_examples
from plantcept.training.fit import create_trainer, train_and_calibrate
from plantcept.training.options import TrainOptions
from plantcept.training.process_group import ProcessGroup
from plantcept.training.setup import set_up
from plantcept.training.validation import in_even_order

_BASELINE_POINTS, _BASELINE_SCANS = 2048, 24


@dataclass(frozen=True)
class Trained:
    label: Callable[[Cloud], tuple[Cloud, np.ndarray | None]]  # the labelled scan, and the confidence in each organ
    facts: dict[str, Any]
    run: Run | None = None


def trained_network(row: Row, source: Source, device: torch.device) -> Trained:
    """Train from scratch, or from the row's own checkpoint. The clock starts once the kernels are compiled."""
    earlier = Run.open(row.folder) if (row.folder / runs.CHECKPOINT).exists() else None
    settings = {"repair": "off"} | dict(row.settings)  # which would favour the one post-processor that has it
    given = {name: (value, "as in the benchmark") for name, value in settings.items()}
    options = TrainOptions(row.folder, {}, data=row.options.data, scans=row.options.scans)
    options = options.resuming(earlier) if earlier else replace(options, given=given | {"weights": (NO_WEIGHTS, "")})
    setup = set_up(options, source, device, earlier)
    run, network = setup.run, setup.network
    trainer = create_trainer(setup, ProcessGroup(device), is_resumed=earlier is not None)
    trainer.warm_up()
    Segmenter(network.eval(), replace(run.plan, views=1), run.classes)(setup.training[0].cloud, clean=False)

    saved = read_json(row.folder / CHECKS)["checks"] if (row.folder / CHECKS).exists() else []
    checks = [check for check in map(Check._make, saved) if check.step <= trainer.step]
    memory = PeakMemory(device)
    clock = trainer.clock(time.monotonic())

    def note(scores: Scores) -> None:
        checks.append(Check(trainer.step, clock.spent, scores.miou))
        runs.write_json(row.folder / CHECKS, {"checks": checks})

    train_and_calibrate(setup, trainer, clock, on_check=note)
    network.zero_grad()
    plan, segmenter = run.plan, Segmenter(network, run.plan, run.classes)

    def label(cloud: Cloud) -> tuple[Cloud, np.ndarray]:
        found = segmenter(replace(cloud, up=cloud.up or (plan.up if plan.up in AXES else None)), clean=False)
        return found.cloud, found.scores

    facts = {name: getattr(plan, name) for name in ("size", "points", "batch", "steps")} | {
        "inputs": ", ".join(plan.inputs),
        "parameters": sum(each.numel() for each in network.parameters()),
        "training_minutes": clock.spent / 60,
        "training_mb": memory.megabytes(),
        "converged": has_converged(checks, trainer.schedule),
        "late_gain": late_gain(checks, trainer.schedule),
        "checks": checks,
    }
    return Trained(label, facts, run)


def fitted_baseline(row: Row, source: Source) -> Trained:
    scans = [scan for scan in source.scans if scan.split == "train"]
    few = [scans[index] for index in in_even_order(len(scans))[:_BASELINE_SCANS]]
    points, seed = row.settings.get("points", _BASELINE_POINTS), row.settings["seed"]
    examples = load_examples(source, few, points, FarthestPoints(), seed, Failures(len(few)))
    began = time.monotonic()
    baseline = BASELINES[row.settings["model"]](row.classes, points, seed)
    baseline.fit([relabelled(each.cloud, row.classes) for each in examples])
    facts = {"points": points, "inputs": "xyz", "training_minutes": (time.monotonic() - began) / 60}
    return Trained(lambda cloud: (baseline(cloud), None), facts)
