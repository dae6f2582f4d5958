import csv
import shutil
import signal
import sys
import time
from statistics import fmean, stdev

import pytest
import torch

import plantcept
from plantcept import PlantceptError
from plantcept.cli import main
from plantcept.inference import segmenter
from plantcept.models.runs import Run
from plantcept.training.benchmark.convergence import Check, has_converged
from plantcept.training.schedule import Schedule
from plantcept.training.trainer import Trainer

LABELS = "stem=2,leaf=3+"


@pytest.mark.skipif(sys.platform != "linux", reason="signals and memory are Linux's")
def test_a_killed_row_harms_no_other(few, backbones, tmp_path, capsys):
    options = ["--labels", LABELS, "--steps", "2", "--head", "none", "--jobs", "2", "--device", "cpu"]
    assert main(["benchmark", str(few), "--model", "killed", "--model", "tiny", *options, "--out", str(tmp_path)]) == 1
    assert "killed (seed 0) on plants: its process was killed" in capsys.readouterr().err
    killed, tiny = csv.DictReader((tmp_path / "benchmark.csv").read_text().splitlines())
    assert "memory" in killed["error"] and not killed["test_miou"]
    assert (tiny["steps"], tiny["converged"], tiny["scored_on"]) == ("2", "False", "held-out plants")
    assert float(tiny["training_mb"]) > 50 and float(tiny["inference_mb"]) > 50


def test_a_row_has_the_weights_of_train_and_the_scores_of_evaluate(compare, ran, scans, quick, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(segmenter, "UpEstimator", None)  # the planned axis must serve
        (record,) = compare(scans).records
    run = Run.open(ran[0].folder)
    assert record["scored_on"] == "the data's own test split" and run.plan.up == "+y"
    assert (run.plan.repair, run.plan.reasons["repair"]) == ("off", "as in the benchmark")
    assert sorted(run.trained_plants + run.plan.validation_plants) == [f"plant{number}" for number in range(5)]
    alone = quick(model="tiny", steps=4, validation_plants=run.plan.validation_plants)
    assert (alone.folder / "weights.safetensors").read_bytes() == (run.folder / "weights.safetensors").read_bytes()
    scores = plantcept.evaluate(scans, weights=run, labels=LABELS, up="+y", device="cpu", clean=False)
    assert (record["test_iou_stem"], record["test_mcov"]) == (scores.classes["stem"].iou, scores.mcov)
    assert (record["test_scans"], record["validation_scans"]) == (4, 2)


def test_a_baseline_never_asks_the_gpu_for_its_memory(compare, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    comparison = compare(model="k-means", device="cuda:0")
    assert not comparison.failures and comparison.records[0]["inference_mb"] != 0


def test_seeds_give_the_spread_and_failures_stay_text(compare, tmp_path):
    comparison = compare(model=["faulty", "tiny"], seeds=2, head="none")
    values = [100 * each["test_iou_leaf"] for each in comparison.records if not each["error"]]
    text = (tmp_path / "out" / "benchmark.md").read_text("utf-8")
    assert stdev(values) > 0 and f"| {fmean(values):.1f} ± {stdev(values):.1f} |" in text
    assert len(comparison.failures) == 2 and r"RuntimeError: a \| \<b\>bug\</b\>" in text
    assert str(tmp_path) not in text


def test_an_interrupted_row_goes_on_to_the_same_result(compare, ran, tmp_path, monkeypatch):
    (whole,) = compare(out=tmp_path / "whole").records
    take_step, steps = Trainer._take_step, []

    def interrupted(trainer, rate):
        steps.append(trainer.step)
        if trainer.step == 2:
            signal.raise_signal(signal.SIGINT)
        return take_step(trainer, rate)

    monkeypatch.setattr(Trainer, "_take_step", interrupted)
    with pytest.raises(KeyboardInterrupt):
        compare()
    assert "Not finished: 1 of 1 run" in (tmp_path / "out" / "benchmark.md").read_text("utf-8")
    with pytest.raises(PlantceptError, match="steps 4, not 5"):
        compare(steps=5)
    (resumed,) = compare().records
    assert steps == [0, 1, 2, 3]
    assert (resumed["test_miou"], resumed["late_gain"]) == (whole["test_miou"], whole["late_gain"])


def test_finished_rows_are_kept_but_never_mixed(compare, ran, few, tmp_path, seedling, save):
    data = shutil.copytree(few, tmp_path / "moved" / few.name)
    compare(model="k-means")
    assert len(compare(data, model=["k-means", "ransac"]).records) == 2
    assert [row.name for row in ran] == ["k-means", "ransac"]
    relabelled = seedling(0, points=400)
    relabelled.segment[0] = relabelled.instance[0] = 3
    save(relabelled, data / "plant0_D01.txt")
    with pytest.raises(PlantceptError, match="other data"):
        compare(data, model="k-means")
    compare(data, model="k-means", overwrite=True)
    assert len(ran) == 3


def test_the_first_step_does_not_count_against_the_minutes(compare, monkeypatch):
    warm_up, real, skipped = Trainer.warm_up, time.monotonic, []
    monkeypatch.setattr(time, "monotonic", lambda: real() + sum(skipped))
    monkeypatch.setattr(Trainer, "warm_up", lambda trainer: (warm_up(trainer), skipped.append(600)))
    (record,) = compare(steps=None, minutes=0.005, head="none").records
    assert skipped and record["training_minutes"] < 5


def test_test_plants_are_not_trained_on_under_any_name(compare, ran, scans, tmp_path):
    data = shutil.copytree(scans, tmp_path / "leaky")
    shutil.copy(data / "test" / "plant5_D02.txt", data / "train" / "copy_D02.txt")
    shutil.move(data / "test" / "plant6_D02.txt", data / "train")
    (data / "train" / "broken_D01.ply").write_text("ply\n")
    compare(data, head="none")
    assert not {"copy", "plant5", "plant6", "broken"} & set(Run.open(ran[0].folder).trained_plants)
    text = (tmp_path / "out" / "benchmark.md").read_text("utf-8")
    assert "train/copy_D02, train/plant6_D02" in text and "broken_D01" in text


def test_a_copy_of_a_held_out_plant_is_not_trained_on(compare, few, ran, tmp_path):
    data = shutil.copytree(few, tmp_path / "twice")
    for scan in few.iterdir():
        shutil.copy(scan, data / f"twin-{scan.name}")
    compare(data, model="k-means")
    assert ran[0].conditions.left_out == sorted(f"twin-{scan.stem}" for scan in few.iterdir())


def test_each_dataset_has_its_table_unless_they_are_joined(compare, few, scans, tmp_path):
    first, second, joined = compare([few, scans, f"{few}+{scans}"], model="k-means").records
    assert (first["test_scans"], second["test_scans"], joined["dataset"]) == (1, 4, f"plants + {scans.name}")
    mean = fmean(100 * each["test_miou"] for each in (first, second, joined))
    assert f"| {mean:.1f} |" in (tmp_path / "out" / "benchmark.md").read_text("utf-8").partition("Mean over")[2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": ["tiny", "tinny"]}, "not among the installed backbones"),
        ({"minutes": 1}, "not both"),
        ({"jobs": 0}, "--jobs"),
        ({"folds": 6}, "there are 5"),
        ({"inputs": ["xyz", "age"]}, "--sown"),
    ],
)
def test_mistakes_are_refused_before_any_row(compare, tmp_path, options, message):
    with pytest.raises(PlantceptError, match=message):
        compare(**options)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("mious", "steps", "expected"),
    [((0.9, 0.89, 0.91, 0.91), 1000, True), ((0.7, 0.8, 0.88, 0.88), 1000, False), ((0.4, 0.4, 0.4, 0.4), 40, False)],
)
def test_a_flat_end_is_not_convergence(mious, steps, expected):
    checks = [Check(steps * quarter // 4, quarter, miou) for quarter, miou in enumerate(mious, 1)]
    assert has_converged(checks, Schedule([[0, steps]])) == expected
