import json
from dataclasses import replace

import numpy as np
import pytest

import plantcept
from plantcept import PlantceptError
from plantcept.conventions import AXES
from plantcept.data.frames import upright_frame
from plantcept.training.orientation import standing_axis


def standing_on(cloud, axis):
    return replace(cloud, coord=cloud.coord[:, [2, 0, 1]] @ upright_frame(cloud.coord, np.array(AXES[axis])))


@pytest.mark.parametrize("axis", AXES)
def test_one_single_scan_trains_and_shows_its_up_axis(axis, seedling, save, quick, tmp_path):
    run = quick(save(standing_on(seedling(0), axis), tmp_path / "only.txt"))
    assert (run.plan.up, run.plan.validation_plants, run.trained_plants) == (axis, [], ["only"])
    assert run.finished and run.scores is None


def test_plants_on_different_axes_are_noticed(seedling, save, quick, tmp_path):
    for seed, axis in enumerate(["+y", "+z", "+y", "+z"]):
        save(standing_on(seedling(seed), axis), tmp_path / "mixed" / f"{seed}.txt")
    assert quick(tmp_path / "mixed", validation_plants=[]).plan.up == "varies"


def test_whole_plants_are_kept_for_validation_and_test_plants_are_never_read(quick, capsys):
    run = quick()
    (held_out,) = run.plan.validation_plants
    assert sorted([*run.trained_plants, held_out]) == [f"plant{number}" for number in range(5)]
    assert all(name.startswith("train/") for name in run.scans)
    assert (run.scores["scans"], run.scores["points"], len(run.trained_scans)) == (2, 1400, 8)
    printed = capsys.readouterr().out
    assert "2 scans, D02 to D04  (validation)" in printed
    assert all(reason in printed for reason in run.plan.reasons.values())


def test_the_fingerprint_measures_the_scans(trained):
    fingerprint = json.loads((trained.folder / "fingerprint.json").read_text())
    assert fingerprint["class_shares"] == pytest.approx({"stem": 0.25, "leaf": 0.75})
    assert (fingerprint["points"], fingerprint["up_votes"]) == (700, {"+y": 4})
    assert trained.plan.class_weights["stem"] > trained.plan.class_weights["leaf"]


def test_plain_classes_need_no_head(quick):
    run = quick(labels="stem=2,leaf=3,leaf=4,leaf=5,leaf=6", loss="varifocal")
    assert (run.plan.head, run.plan.postprocessor) == ("none", "none")


def test_an_absent_class_is_announced_and_not_applicable(quick, capsys):
    run = quick(labels="fruit=1,stem=2,leaf=3+")
    assert "no training point is fruit" in capsys.readouterr().err
    assert run.plan.class_weights["fruit"] == 1
    assert run.scores["classes"]["fruit"]["iou"] is None


def test_colour_is_used_and_scans_without_it_still_work(seedling, tmp_path, quick):
    for seed in range(3):
        color = np.random.default_rng(seed).random((700, 3)) if seed else None
        plantcept.write(replace(seedling(seed), color=color), tmp_path / "scans" / f"{seed}.ply")
    run = quick(tmp_path / "scans", labels=None, validation_plants=[])
    assert "color" in run.plan.inputs
    assert set(plantcept.Segmenter.load(run)(seedling(5)).cloud.segment) <= {2, 3}


def test_a_recipe_sets_values_and_a_flag_overrides_it(quick, tmp_path):
    (tmp_path / "recipe.json").write_text('{"voxel": 3, "points": 300, "minutes": 50}')
    plan = quick(plan=tmp_path / "recipe.json", points=200).plan
    assert (plan.voxel, plan.points, plan.minutes, plan.steps) == (3, 200, None, 3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "sprut"}, "not among the installed backbones: .*sprout"),
        ({"loss": "cross-entropy+dise"}, "'dise' is not among"),
        ({"head": "none", "postprocessor": "affinity"}, "needs link, affinity"),
        ({"model_options": {"wide": 3}}, "Its options: widths"),
        ({"validation_plants": ["plant6"]}, "plant6 are not in this data"),
        ({"validation_plants": [f"plant{number}" for number in range(5)]}, "every plant"),
        ({"class_weights": {"steam": 2}}, "steam"),
        ({"inputs": ["label"]}, "--inputs takes"),
        ({"batch": 0}, "--batch must be a whole number from 1"),
        ({"steps": None, "minutes": float("nan")}, "--minutes must be"),
        ({"minutes": 1}, "not both"),
        ({"passes": 1}, "passes is not a setting"),
        ({"device": "cuda:99"}, "no device"),
        ({"labels": None}, "--labels"),
        ({"labels": "stem=2,leaf=3"}, "ids that --labels does not name: 4"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_is_written(options, message, quick, tmp_path):
    with pytest.raises(PlantceptError, match=message):
        quick(**options)
    assert not (tmp_path / "run").exists()


def test_large_organs_need_fewer_points_unless_there_is_time(seedling, save, quick, tmp_path):
    assert quick(save(seedling(0, points=6000), tmp_path / "a.txt")).plan.points == 2048
    many = save(seedling(0, points=6000, leaves=30), tmp_path / "b.txt")
    assert quick(many, out=tmp_path / "other").plan.points == 6000


@pytest.mark.parametrize(("degrees", "expected"), [(10, 0), (60, 60), (170, 0)])
def test_a_leaning_plant_is_stood_on_its_own_axis(degrees, expected):
    def leaning(angle):
        return np.array([np.sin(np.radians(angle)), 0, np.cos(np.radians(angle))])

    assert np.allclose(standing_axis(3 * leaning(degrees), "+z"), leaning(expected))
