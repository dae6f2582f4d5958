import json
import shutil
import signal
import subprocess
import sys
import time
from itertools import count

import numpy as np
import pytest
import torch
from tensorboardX.proto.event_pb2 import Event

import plantcept
from plantcept import PlantceptError
from plantcept.models.runs import Run
from plantcept.training import clock, folder, trainer
from plantcept.training.batches import Batches


def weights(run):
    return (run.folder / "weights.safetensors").read_bytes()


@pytest.fixture
def at_step(monkeypatch):
    """Does something with the batch of some steps."""
    original = Batches.__call__

    def hook(steps, action):
        def call(batches, step):
            point = original(batches, step)
            if step in steps:
                action(point)
            return point

        monkeypatch.setattr(Batches, "__call__", call)

    return hook


def ctrl_c(_):
    signal.raise_signal(signal.SIGINT)


def test_the_network_learns_unseen_plants(trained, scans):
    scores = plantcept.evaluate(scans, weights=trained, labels="stem=2,leaf=3+")
    assert (scores.plants, scores.seen_plants) == (["plant5", "plant6"], [])
    assert scores.miou > 0.95 and scores.mcov > 0.9 and scores.count_error == 0


def test_a_timed_run_is_replayed_exactly_by_its_plan(quick, scans, tmp_path, monkeypatch):
    ticks = count()
    monkeypatch.setattr(clock.Clock, "spent", property(lambda _: 0.01 * next(ticks)))
    first = quick(steps=None, minutes=0.04, seed=3)
    again = plantcept.train(scans, labels="stem=2,leaf=3+", plan=first.folder, out=tmp_path / "again", device="cpu")
    assert first.plan.steps == again.plan.steps > 5 and len(first.plan.pace) > 1
    assert weights(first) == weights(again)
    assert weights(first) != weights(quick(plan=first.folder, steps=None, seed=4, out=tmp_path / "other"))


def test_a_plan_replays_on_scans_of_mixed_density(seedling, save, quick, tmp_path):
    for seed, points in enumerate((600, 700, 9000)):
        save(seedling(seed, points), tmp_path / "mixed" / f"{seed}.txt")
    first = quick(tmp_path / "mixed", validation_plants=[])
    assert first.plan.points == 700
    assert weights(first) == weights(quick(tmp_path / "mixed", plan=first.folder, out=tmp_path / "again"))


def test_ctrl_c_and_resume_give_the_uninterrupted_run(quick, at_step, tmp_path, capsys):
    whole = quick(steps=8, out=tmp_path / "whole")
    at_step({4}, ctrl_c)
    with pytest.raises(KeyboardInterrupt, match="--resume"):
        quick(steps=8)
    plantcept.Segmenter.load(tmp_path / "run")
    assert "has not finished training" in capsys.readouterr().err
    moved = shutil.move(tmp_path / "run", tmp_path / "moved")
    assert weights(plantcept.train(resume=moved, device="cpu")) == weights(whole)
    assert "resuming at step 5" in capsys.readouterr().out
    assert weights(plantcept.train(resume=True, out=moved)) == weights(whole)


def test_a_killed_run_resumes_from_its_last_checkpoint(quick, scans, tmp_path, capsys):
    code = f"""
import plantcept, plantcept.training.trainer
plantcept.training.trainer.CHECKPOINT_SECONDS = 0
plantcept.train({str(scans)!r}, labels="stem=2,leaf=3+", steps=40, batch=2, views=1, out="run", device="cpu")
"""
    checkpoint, versions = tmp_path / "run" / "checkpoint.safetensors", set()
    with subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path) as process:
        while len(versions) < 4 and process.poll() is None:
            versions |= {checkpoint.stat().st_mtime_ns} if checkpoint.exists() else set()
            time.sleep(0.01)
        process.kill()
    resumed = quick(steps=40, resume=True)
    assert "resuming at step" in capsys.readouterr().out
    assert weights(resumed) == weights(quick(steps=40, out=tmp_path / "whole"))
    assert not list(resumed.folder.glob(".*"))


def test_resuming_refuses_other_settings_or_data(quick, scans, at_step, seedling, save, tmp_path):
    copy = shutil.copytree(scans, tmp_path / "copy")
    at_step({1}, ctrl_c)
    with pytest.raises(KeyboardInterrupt):
        quick(copy)
    with pytest.raises(PlantceptError, match="begun with --batch 2"):
        quick(copy, resume=True, batch=3)
    save(seedling(77), copy / "train" / "plant0_D02.txt")
    with pytest.raises(PlantceptError, match="data has changed: train/plant0_D02"):
        quick(copy, resume=True)


def test_a_step_that_is_not_finite_is_skipped_without_trace(quick, at_step, tmp_path):
    at_step({1}, lambda point: point.feat.fill_(np.nan))
    poisoned = quick()
    at_step({1}, lambda point: point.segment.fill_(-1))
    assert weights(poisoned) == weights(quick(out=tmp_path / "skipped"))


def test_lasting_divergence_stops_and_keeps_good_weights(quick, at_step, tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "CHECKPOINT_SECONDS", 0)
    at_step(range(2, 99), lambda point: point.feat.fill_(np.inf))
    with pytest.raises(PlantceptError, match="20 steps in a row"):
        quick(steps=50)
    run = Run.open(tmp_path / "run")
    for name in ("weights.safetensors", "checkpoint.safetensors"):
        assert all(tensor.isfinite().all() for tensor in run.read_tensors(name).values())


def test_a_run_is_replaced_only_when_asked_and_only_by_one_that_can_start(quick):
    run = quick()
    before = weights(run)
    (run.folder / "notes.md").write_text("mine")
    with pytest.raises(PlantceptError, match="--overwrite"):
        quick(seed=1)
    with pytest.raises(PlantceptError, match="does not name"):
        quick(overwrite=True, labels="stem=0")
    with folder.claimed(run.folder), pytest.raises(PlantceptError, match="another training"):
        quick(overwrite=True)
    assert weights(run) == before
    assert weights(quick(overwrite=True, seed=1)) != before
    assert (run.folder / "notes.md").read_text() == "mine"


def test_runs_without_a_name_get_folders_of_their_own(quick, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert [quick(out=None).folder.name for _ in range(2)] == ["run", "run-2"]


def test_curves_hold_losses_and_scores(trained):
    (file,) = (trained.folder / "curves").glob("events.*")
    records, tags = file.read_bytes(), set()
    while records:
        length = int.from_bytes(records[:8], "little")
        tags |= {value.tag for value in Event.FromString(records[12 : 12 + length]).summary.value}
        records = records[16 + length :]
    assert {"loss/total", "learning_rate", "validation/mIoU", "validation/mCov"} <= tags


def test_training_from_weights_keeps_what_they_know_and_whom_they_saw(trained, seedling, save, quick, tmp_path):
    scan = save(seedling(50), tmp_path / "new.txt")
    run = quick(scan, weights=trained.folder, labels="fruit=1,Stem=2,leaf=3+", learning_rate=0.0, steps=1)
    assert (run.trained_plants, run.barred_plants) == (["new"], trained.trained_plants)
    assert torch.equal(run.read_tensors()["classifier.weight"][1:], trained.read_tensors()["classifier.weight"])
    with pytest.raises(PlantceptError, match="does not fit"):
        quick(scan, weights=trained.folder, model_options={"out_channels": 32}, overwrite=True)


@pytest.mark.parametrize("name", ["run.json", "plan.json", "weights.safetensors"])
def test_a_damaged_run_names_the_file(name, trained, tmp_path):
    copy = shutil.copytree(trained.folder, tmp_path / "copy")
    (copy / name).write_bytes((copy / name).read_bytes()[:200])
    with pytest.raises(PlantceptError, match=f"{name} is missing or damaged"):
        plantcept.Segmenter.load(copy)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "later plantcept"),
        (
            {"plugins": [{"kind": "backbones", "name": "far", "package": "plantcept-far"}]},
            "install plantcept-far",
        ),
    ],
)
def test_a_run_from_elsewhere_says_what_it_needs(change, message, trained, tmp_path):
    record = shutil.copytree(trained.folder, tmp_path / "copy") / "run.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | change))
    with pytest.raises(PlantceptError, match=message):
        plantcept.Segmenter.load(record.parent)


def test_a_run_trains_on_any_device_and_segments_on_the_cpu(device, quick, unlabelled):
    run = quick(device=device, precision="bfloat16")
    assert set(plantcept.Segmenter.load(run, "cpu")(unlabelled).cloud.segment) <= {2, 3}
