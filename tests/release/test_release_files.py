import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import plantcept
from plantcept.models.runs import Run

FILES = Path(__file__).parent / "files"
CLASSES, ORGANS = np.loadtxt(FILES / "labels.txt", int).T
LEAST_AGREEMENT = 0.97


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FILES, tmp_path / "files"))


def agreement(weights):
    (path,) = plantcept.segment("plant.ply", weights=weights, clean=False, device="cpu", out="again")
    return np.mean(plantcept.read(path).segment == CLASSES)


def test_one_class_for_every_point_would_not_pass():
    assert np.bincount(CLASSES).max() / len(CLASSES) < LEAST_AGREEMENT - 0.03


def test_a_finished_run_gives_the_same_classes():
    run = Run.open("finished")
    assert run.finished and run.plan.steps == 200 and len(run.trained_plants) == 4 and run.scores["miou"] > 0.5
    assert run.plan.repair == "off"
    assert agreement("finished") >= LEAST_AGREEMENT


def test_an_unfinished_run_goes_on_from_its_checkpoint(capsys):
    before = json.loads(Path("unfinished/curves/curves.json").read_text())["loss/total"]
    run = plantcept.train(resume="unfinished", device="cpu")
    assert run.finished and "resuming at step 150" in capsys.readouterr().out
    after = json.loads(Path("unfinished/curves/curves.json").read_text())["loss/total"]
    assert after[: len(before)] == before and len(after) > len(before)
    assert agreement("unfinished") >= LEAST_AGREEMENT


def test_a_plan_is_replayed():
    run = plantcept.train("scans", plan="finished/plan.json", device="cpu", out="replayed")
    assert run.plan == Run.open("finished").plan
    assert agreement("replayed") >= LEAST_AGREEMENT


@pytest.mark.parametrize("suffix", ["ply", "las", "txt"])
def test_a_labelled_scan_opens_whole(suffix):
    cloud, scan = plantcept.read(f"labelled/plant.{suffix}"), plantcept.read("plant.ply")
    assert [(each.name, each.counted) for each in cloud.classes] == [("stem", False), ("leaf", True)]
    assert (cloud.unit, cloud.up) == ("mm", "+z") and "confidence" in cloud.fields
    assert np.array_equal(cloud.segment, CLASSES) and np.array_equal(cloud.instance, ORGANS)
    assert np.allclose(cloud.coord, scan.coord, atol=1e-3) and np.allclose(cloud.color, scan.color, atol=1 / 255)
