from dataclasses import replace

import numpy as np
import pytest
import torch

import plantcept
from plantcept import OrganClass, PlantceptError
from plantcept.models.runs import Run

LABELS = "stem=2,leaf=3+"
FROZEN = {"learning_rate": 0.0, "steps": 1}
FIRST = "backbone.embed.0.weight"


@pytest.fixture(scope="module")
def shipped():
    return {name: tensor.float() for name, tensor in Run.open().read_tensors().items()}


def test_training_starts_from_anyplant_and_says_so(quick, shipped, capsys):
    run = quick(**FROZEN)
    assert "starting from the weights anyplant" in capsys.readouterr().out
    assert run.plan.weights == "anyplant" and run.barred_plants == Run.open().barred_plants
    for name in (FIRST, "classifier.weight", "head.ends.weight"):
        assert torch.equal(run.read_tensors()[name], shipped[name])


@pytest.mark.parametrize(
    "options", [{"from_scratch": True}, {"model_options": {"edges_after": 1}}, {"inputs": ["position", "shape"]}]
)
def test_another_network_or_the_flag_starts_from_nothing(options, quick, shipped):
    run = quick(**FROZEN, **options)
    assert (run.plan.weights, run.barred_plants) == ("none", [])
    assert not torch.equal(run.read_tensors()["classifier.weight"], shipped["classifier.weight"])


def test_a_replay_starts_where_its_run_did(quick, tmp_path):
    first = quick(from_scratch=True)
    again = quick(plan=first.folder, out=tmp_path / "again")
    assert again.plan.weights == "none"
    assert torch.equal(again.read_tensors()[FIRST], first.read_tensors()[FIRST])
    with pytest.raises(PlantceptError, match="not both"):
        quick(weights="anyplant", from_scratch=True, out=tmp_path / "both")


def test_new_inputs_and_classes_join_what_the_weights_know(seedling, quick, shipped, tmp_path):
    cloud = seedling(0)
    classes = OrganClass("berry", 1), OrganClass("stalk", 2), OrganClass("leaflet", 3, counted=True)
    color = np.random.default_rng(0).random((len(cloud), 3))
    plantcept.write(replace(cloud, color=color, classes=classes), tmp_path / "coloured.ply")
    run = quick(tmp_path / "coloured.ply", labels=None, **FROZEN)
    tensors, width = run.read_tensors(), shipped[FIRST].shape[1] - 3
    assert run.plan.inputs == ["position", "distance", "shape", "color"]
    assert not tensors[FIRST][:, width:-3].any()
    assert torch.equal(torch.cat([tensors[FIRST][:, :width], tensors[FIRST][:, -3:]], dim=1), shipped[FIRST])
    assert torch.equal(tensors["classifier.weight"][1:], shipped["classifier.weight"])


def test_no_score_counts_a_plant_that_the_starting_weights_know(trained, scans, quick, tmp_path, capsys):
    for path in scans.rglob("*.txt"):  # under other names, and with a later scan that alone gives its plant away
        (tmp_path / "renamed").mkdir(exist_ok=True)
        (tmp_path / "renamed" / f"my-{path.name}").write_bytes(path.read_bytes())
    known = [f"my-{plant}" for plant in trained.trained_plants]
    first = tmp_path / "renamed" / f"{known[0]}_D02.txt"
    np.savetxt(first, np.loadtxt(first)[1:])

    run = quick(tmp_path / "renamed", weights=trained)
    assert run.plan.validation_plants and not set(run.plan.validation_plants) & set(known)
    scores = plantcept.evaluate(tmp_path / "renamed", labels=LABELS, weights=run)
    assert scores.left_out == known and len(scores.per_scan) == 14 - 2 * len(known)
    with pytest.raises(PlantceptError, match="no plant is left to score"):
        plantcept.evaluate(scans / "train" / f"{trained.trained_plants[0]}_D02.txt", labels=LABELS, weights=run)

    forced = quick(tmp_path / "renamed", weights=trained, validation_plants=known[:1], overwrite=True)
    assert forced.scores is None and "are not scored" in capsys.readouterr().err


def test_a_benchmark_takes_no_weights(scans, tmp_path):
    with pytest.raises(PlantceptError, match="from scratch"):
        plantcept.benchmark(scans, labels=LABELS, weights="anyplant", out=tmp_path)
