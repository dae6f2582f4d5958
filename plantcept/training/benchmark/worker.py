"""What the process of one row does."""

from __future__ import annotations

import os
import time
import traceback
from dataclasses import dataclass, replace
from statistics import median
from typing import Any

import numpy as np
import torch

from plantcept import registry
from plantcept.cloud import Cloud
from plantcept.conventions import GROUND_NAMES
from plantcept.data.classes import relabelled, united
from plantcept.data.prepare import thin
from plantcept.data.valid_points import valid_points
from plantcept.errors import PlantceptError
from plantcept.experiment.source import Source
from plantcept.interfaces import Scan
from plantcept.metrics import Scorer
from plantcept.models.baselines import BASELINES
from plantcept.models.runs import write_json
from plantcept.ops.runtime.threads import share_threads
from plantcept.parallel.process import GRACE_SECONDS, heartbeat
from plantcept.training.benchmark.memory import PeakMemory
from plantcept.training.benchmark.rows import LOG, RESULT, Row
from plantcept.training.benchmark.training import Trained, fitted_baseline, trained_network
from plantcept.training.fit import finish
from plantcept.training.folder import claimed


@dataclass(frozen=True)
class _RowSource(Source):
    """Reading a scan counts as progress."""

    remove_ground: bool = False

    def read(self, scan: Scan) -> Cloud:
        heartbeat()
        cloud = super().read(scan)
        if not self.remove_ground:
            return cloud
        ground = [each for each in cloud.classes if each.name.lower() in GROUND_NAMES]
        plant = cloud[~np.isin(np.asarray(cloud.segment), [each.id for each in ground])]
        return replace(plant, classes=tuple(each for each in cloud.classes if each not in ground))


def work_with_log(row: Row) -> None:
    """All that this process prints from now on goes to the row's log."""
    with (row.folder / LOG).open("ab") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    work(row)


def work(row: Row) -> None:
    """Leave a result in the row's folder, or else the cause of its failure."""
    try:
        # The process of a worker that has just died may still be writing its checkpoint, or have finished.
        with claimed(row.folder, seconds=2 * GRACE_SECONDS):
            if row.result is None:
                _train_and_score(row)
    except (Exception, SystemExit) as error:  # a plugin may fail in any way
        row.note_error(str(error) if isinstance(error, PlantceptError) else f"{type(error).__name__}: {error}")
        traceback.print_exc()


def _train_and_score(row: Row) -> None:
    source, is_baseline = _divided_source(row), row.settings["model"] in BASELINES
    device = torch.device("cpu" if is_baseline else row.conditions.device)  # a baseline never starts CUDA
    share_threads()
    trained = fitted_baseline(row, source) if is_baseline else trained_network(row, source, device)
    memory = PeakMemory(device)
    result = trained.facts | _scored(row, source, trained)
    write_json(row.folder / RESULT, result | {"inference_mb": memory.megabytes()})
    if trained.run:
        trained.run.scores = result["scores"].get("validation")
        finish(trained.run, 60 * result["training_minutes"])


def _divided_source(row: Row) -> Source:
    source, conditions = row.options.open_sources()[row.source], row.conditions
    parts: dict = dict.fromkeys(row.settings["validation_plants"], "val")
    parts |= dict.fromkeys(conditions.test_plants, "test")
    usable = [scan for scan in source.scans if scan.name not in conditions.left_out]
    source = replace(source, scans=[replace(scan, split=parts.get(scan.plant, "train")) for scan in usable])
    return _RowSource(**vars(source), remove_ground=conditions.remove_ground)


def _scored(row: Row, source: Source, trained: Trained) -> dict[str, Any]:
    """Each scan is read once. "paper" holds the scores on a sample of each test scan, which is labelled alone."""
    classes = united([*(trained.run.classes if trained.run else ()), *row.classes])
    sampler = row.conditions.paper_sampler and registry.load("samplers", row.conditions.paper_sampler)()
    scorers: dict[str, Scorer] = {}

    def add(part: str, truth: Cloud) -> float:
        began = time.perf_counter()
        found = trained.label(truth)
        seconds = time.perf_counter() - began
        scorers.setdefault(part, Scorer(classes)).add(relabelled(truth, classes), *found)
        return seconds

    times = []
    for scan in source.scans:
        if scan.split == "val":
            add("validation", source.read(scan))
        elif scan.split == "test":
            times.append(add("test", cloud := source.read(scan)))
            if sampler:
                add("paper", thin(valid_points(cloud)[1], trained.facts["points"], sampler, np.random.default_rng(0)))
    return {"inference_ms": 1000 * median(times), "scores": {k: each.result().to_dict() for k, each in scorers.items()}}
