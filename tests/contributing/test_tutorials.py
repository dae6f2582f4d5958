"""Runs each block of a tutorial in turn. Only the simulated plants are made fewer and sparser, to save time."""

import csv
import re
import shlex
from pathlib import Path

import pytest

from plantcept import registry
from plantcept.cli import main
from plantcept.models.runs import Run
from plantcept.simulate import SimulatedDataset
from plantcept.training.benchmark import runner, worker

DOCS = Path(__file__).parents[2] / "docs" / "reference"


@pytest.fixture
def follow(tmp_path, monkeypatch, pip_install):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PLANTCEPT_DATA", str(tmp_path / "data"))
    monkeypatch.setattr(SimulatedDataset, "train_plants", 3)
    monkeypatch.setattr(SimulatedDataset, "test_plants", 1)
    monkeypatch.setitem(SimulatedDataset.__init__.__kwdefaults__, "points", 600)

    def run(words):
        match words:
            case ["plantcept", *arguments]:
                assert main(arguments) == 0, words
            case ["pip", "install", "-e", folder]:
                pip_install(Path(folder).resolve(), editable=True)
            case ["python", "-c", code]:
                exec(code, {})
            case _:
                pytest.fail(f"{words} cannot be run")

    def follow(page):
        for prose, language, block in re.findall(r"(.*?)```(\w+)\n(.*?)```", (DOCS / page).read_text("utf-8"), re.S):
            if language == "python":
                (path,) = re.findall(r"Replace\s`(.*)` with:", prose)
                assert Path(path).is_file()
                Path(path).write_text(block)
            else:
                for line in block.splitlines():
                    run(shlex.split(line))

    return follow


def test_the_model_tutorial(follow, monkeypatch):
    # In this process, which knows the smaller dataset and has imported torch already.
    monkeypatch.setattr(runner, "run_rows", lambda rows, *_: ((worker.work(row), row)[1] for row in rows))
    follow("tutorial-model.md")
    assert Run.open("run").read_tensors()["backbone.among_points.from_own.weight"].shape == (64, 64)
    rows = list(csv.DictReader(Path("comparison/benchmark.csv").read_text("utf-8-sig").splitlines()))
    assert {row["model"] for row in rows if row["test_miou"]} == {"mine", "sprout"}


def test_the_crop_tutorial(follow):
    follow("tutorial-crop.md")
    assert "each blade" in registry.load("datasets", "basil-scans").how_to_get
    assert Run.open("run").simulated
    rows = csv.DictReader(Path("results/traits.csv").read_text("utf-8-sig").splitlines())
    assert [row for row in rows if row["trait"] == "plant_height" and float(row["value"]) > 50]
