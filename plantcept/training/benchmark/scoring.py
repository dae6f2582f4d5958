"""Scores a row on its validation and test plants, our way and the paper's."""

from __future__ import annotations

import time
from statistics import median
from typing import Any

import numpy as np

from plantcept import registry
from plantcept.cloud import Cloud, OrganClass
from plantcept.data.classes import relabelled, united
from plantcept.data.prepare import thin
from plantcept.data.valid_points import valid_points
from plantcept.experiment.source import Source
from plantcept.metrics import Scorer
from plantcept.training.benchmark.learning import Learnt
from plantcept.training.benchmark.rows import Row


def scored(row: Row, source: Source, learnt: Learnt) -> dict[str, Any]:
    """Each scan is read once. "paper" holds the scores on a sample of each test scan, which is labelled alone."""
    classes = united([*(learnt.run.classes if learnt.run else ()), *(OrganClass(**each) for each in row.classes)])
    sampler = row.conditions.paper_sampler and registry.load("samplers", row.conditions.paper_sampler)()
    scorers: dict[str, Scorer] = {}

    def add(part: str, truth: Cloud) -> float:
        began = time.perf_counter()
        found = learnt.label(truth)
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
                add("paper", thin(valid_points(cloud)[1], learnt.facts["points"], sampler, np.random.default_rng(0)))
    return {"inference_ms": 1000 * median(times), "scores": {k: each.result().to_dict() for k, each in scorers.items()}}
