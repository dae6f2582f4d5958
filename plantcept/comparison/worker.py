"""The process of one row: `python -m plantcept.comparison.worker FOLDER`."""

from __future__ import annotations

import os
import signal
import sys
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from plantcept.cloud import Cloud
from plantcept.comparison.learning import fitted_baseline, trained_network
from plantcept.comparison.memory import PeakMemory
from plantcept.comparison.processes import note_error
from plantcept.comparison.rows import RESULT, Row
from plantcept.comparison.scoring import scored
from plantcept.data.source import Source, open_sources
from plantcept.errors import PlantceptError
from plantcept.interfaces import Scan
from plantcept.metrics.scores import GROUND_NAMES
from plantcept.models.baselines import BASELINES
from plantcept.ops.threads import share_threads
from plantcept.runs import write_json
from plantcept.training.fit import finish
from plantcept.training.folder import claimed


class _WithoutGround(Source):
    def read(self, scan: Scan) -> Cloud:
        cloud = super().read(scan)
        ground = [each for each in cloud.classes if each.name.lower() in GROUND_NAMES]
        plant = cloud[~np.isin(np.asarray(cloud.segment), [each.id for each in ground])]
        return replace(plant, classes=tuple(each for each in cloud.classes if each not in ground))


def work(row: Row) -> None:
    """Leave a result in the row's folder, or else the cause of its failure."""
    try:
        with claimed(row.folder):
            _train_and_score(row)
    except Exception as error:  # a plugin may fail in any way
        note_error(row, str(error) if isinstance(error, PlantceptError) else f"{type(error).__name__}: {error}")
        raise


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
    source, conditions = open_sources(**row.sources)[row.source], row.conditions
    parts: dict = dict.fromkeys(row.settings["validation_plants"], "val")
    parts |= dict.fromkeys(conditions.test_plants, "test")
    usable = [scan for scan in source.scans if scan.name not in conditions.left_out]
    source = replace(source, scans=[replace(scan, split=parts.get(scan.plant, "train")) for scan in usable])
    return _WithoutGround(**vars(source)) if conditions.remove_ground else source


def _stop_with_the_benchmark() -> None:
    """Our input closes when the benchmark asks us to stop, and also when it is killed."""
    os.read(sys.stdin.fileno(), 1)
    signal.raise_signal(signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=_stop_with_the_benchmark, daemon=True).start()
    work(Row.open(Path(sys.argv[1])))
