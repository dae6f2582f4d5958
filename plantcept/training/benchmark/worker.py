"""What the process of one row does."""

from __future__ import annotations

import os
import traceback
from dataclasses import replace

import numpy as np
import torch

from plantcept.cloud import Cloud
from plantcept.conventions import GROUND_NAMES
from plantcept.errors import PlantceptError
from plantcept.experiment.options import ScanOptions
from plantcept.experiment.source import Source, open_sources
from plantcept.interfaces import Scan
from plantcept.io.outputs.atomic import atomic_write
from plantcept.models.baselines import BASELINES
from plantcept.models.runs import write_json
from plantcept.ops.runtime.threads import share_threads
from plantcept.parallel.child import GRACE_SECONDS, still_working
from plantcept.training.benchmark.learning import fitted_baseline, trained_network
from plantcept.training.benchmark.memory import PeakMemory
from plantcept.training.benchmark.rows import ERROR, LOG, RESULT, Row
from plantcept.training.benchmark.scoring import scored
from plantcept.training.fit import finish
from plantcept.training.folder import claimed


class _Watched(Source):
    def read(self, scan: Scan) -> Cloud:
        still_working()
        return super().read(scan)


class _WithoutGround(_Watched):
    def read(self, scan: Scan) -> Cloud:
        cloud = super().read(scan)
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
        note_error(row, str(error) if isinstance(error, PlantceptError) else f"{type(error).__name__}: {error}")
        traceback.print_exc()


def note_error(row: Row, message: str) -> None:
    with atomic_write(row.folder / ERROR) as file:
        file.write(" ".join(message.split()).encode(errors="backslashreplace"))


def _train_and_score(row: Row) -> None:
    source, device = _divided_source(row), torch.device(row.conditions.device)
    share_threads()
    is_baseline = row.settings["model"] in BASELINES
    learnt = fitted_baseline(row, source) if is_baseline else trained_network(row, source, device)
    memory = PeakMemory(device)
    result = learnt.facts | scored(row, source, learnt)
    write_json(row.folder / RESULT, result | {"inference_mb": memory.megabytes()})
    if learnt.run:
        learnt.run.scores = result["scores"].get("validation")
        finish(learnt.run, 60 * result["training_minutes"])


def _divided_source(row: Row) -> Source:
    given = dict(row.sources)
    source = open_sources(given.pop("groups"), given.pop("data"), ScanOptions(**given))[row.source]
    conditions = row.conditions
    parts: dict = dict.fromkeys(row.settings["validation_plants"], "val")
    parts |= dict.fromkeys(conditions.test_plants, "test")
    usable = [scan for scan in source.scans if scan.name not in conditions.left_out]
    source = replace(source, scans=[replace(scan, split=parts.get(scan.plant, "train")) for scan in usable])
    return (_WithoutGround if conditions.remove_ground else _Watched)(**vars(source))
