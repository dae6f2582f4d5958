from functools import cache

import pytest

import plantcept
from plantcept import registry
from plantcept.training.benchmark import runner, worker

BACKBONES = """
import os, signal
from torch import nn
from plantcept.interfaces import Backbone

class Tiny(nn.Module, Backbone):
    out_channels = 8

    def __init__(self, in_channels):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(in_channels, 8), nn.BatchNorm1d(8), nn.Dropout(0.1))

    def forward(self, point):
        return self.layers(point.feat)

class Faulty(Tiny):
    def forward(self, point):
        raise RuntimeError("a | <b>bug</b>")

class Killed(Tiny):
    def forward(self, point):
        os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.fixture
def backbones(install, monkeypatch):
    install("plantcept-trial", BACKBONES, {"backbones": {"tiny": "Tiny", "faulty": "Faulty", "killed": "Killed"}})
    monkeypatch.setattr(registry, "installed", cache(registry.installed))


@pytest.fixture
def ran(monkeypatch):
    """The rows that were run. They run in this process, which saves seconds each."""
    rows = []

    def run_rows(waiting, workers):
        for row in waiting:
            rows.append(row)
            worker.work(row)
            yield row

    monkeypatch.setattr(runner, "run_rows", run_rows)
    return rows


@pytest.fixture(scope="session")
def few(seedling, save, tmp_path_factory):
    """Five small plants, with no split."""
    root = tmp_path_factory.mktemp("few") / "plants"
    for plant in range(5):
        save(seedling(plant, points=400), root / f"plant{plant}_D0{plant + 1}.txt")
    return root


@pytest.fixture
def compare(few, tmp_path, backbones, ran):
    def compare(source=few, **options):
        defaults = {"labels": "stem=2,leaf=3+", "model": "tiny", "steps": 4, "batch": 2, "device": "cpu"}
        return plantcept.benchmark(source, **defaults | {"out": tmp_path / "out"} | options)

    return compare
