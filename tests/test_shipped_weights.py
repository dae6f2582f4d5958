import re

import build
import numpy as np
import pytest
import score

import plantcept
from plantcept import Cloud, registry
from plantcept.conventions import AXES
from plantcept.data.frames import frame
from plantcept.inference import confidence
from plantcept.interfaces import Scan
from plantcept.models.runs import Run

ROWS = [(weights, name) for weights, names in score.SETS.items() for name in names]


@pytest.fixture(scope="module")
def anyplant():
    return plantcept.Segmenter.load()


def card_of(weights):
    if weights not in registry.names("weights"):
        pytest.skip(f"plantcept-{weights} is not installed")
    return (Run.open(weights).folder / "README.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(("weights", "name"), ROWS)
def test_the_weights_score_what_their_card_says(weights, name, request):
    data = request.getfixturevalue("real_data") if name in score.FOLDERS else None
    scans, miou, mcov = map(float, re.search(rf"\| `{name}` \| (\S+) \| (\S+) \| (\S+) \|", card_of(weights)).groups())
    scores = score.score(weights, name, data)
    assert len(scores.per_scan) == scans and not scores.left_out
    # Another processor rounds differently, which may flip a leaf or two.
    assert 100 * scores.miou == pytest.approx(miou, abs=0.5)
    assert 100 * scores.classes["leaf"].mcov == pytest.approx(mcov, abs=1.0)


@pytest.mark.parametrize("weights", score.SETS)
def test_shipped_weights_are_small_and_name_no_folder(weights):
    card_of(weights)
    files = list(Run.open(weights).folder.iterdir())
    assert sum(path.stat().st_size for path in files) < 15e6
    assert not any(re.search(r'"(/|[A-Z]:\\)', path.read_text()) for path in files if path.suffix == ".json")


@pytest.mark.parametrize("weights", score.SETS)
def test_the_build_replaces_the_weights_that_are_shipped(weights):
    assert (build.shipped_folder(weights) / "README.md").read_text(encoding="utf-8") == card_of(weights)


def test_the_plants_that_anyplant_learnt_from_are_never_scored(real_data):
    with pytest.raises(plantcept.PlantceptError, match="no plant is left"):
        plantcept.evaluate(real_data / "series" / "tomato2", labels="stem=0,leaf=1+")
    with pytest.raises(plantcept.PlantceptError, match="no plant is left"):
        plantcept.evaluate(real_data / "maize-organs" / "1", labels="stem=1,leaf=2+")


def objects():
    rng = np.random.default_rng(0)
    even, normal = rng.random((5000, 3)), rng.normal(size=(5000, 3))
    box = even.copy()
    box[np.arange(len(box)), rng.integers(3, size=len(box))] = rng.integers(2, size=len(box))
    ball = normal / np.linalg.norm(normal, axis=1, keepdims=True)
    return {
        "noise": even,
        "ball": ball,
        "wall": even * [1, 0.002, 1],
        "box": box,
        "pole": ball * [1, 1, 0] + even * [0, 0, 50],
    }


@pytest.mark.parametrize("name", objects())
def test_what_is_no_plant_is_doubted(name, anyplant):
    doubt = anyplant(Cloud(objects()[name])).doubt
    assert doubt == confidence.NO_PLANT or (name == "pole" and doubt)


def test_measure_needs_no_training_and_flags_the_scans_that_the_model_cannot_handle(seedling, tmp_path):
    plant, rng = seedling(0, points=4000).coord, np.random.default_rng(0)
    scans = {
        "a_D01": plant,
        "a_D02": 1.2 * plant,
        "a_D03": 50 * objects()["ball"],
        "a_D04": plant[::20],
        "blurred": seedling(1, points=4000, leaves=14).coord + rng.normal(0, 1.0, (4000, 3)),
    }
    for name, coord in scans.items():
        plantcept.write(Cloud(coord), tmp_path / "scans" / f"{name}.ply")
    results = plantcept.measure(tmp_path / "scans", unit="mm", up="+y", out=tmp_path / "out")
    counts = {row.scan: row for row in results.rows if row.trait == "leaf_count"}
    assert (counts["a_D01"].value, counts["a_D01"].flag) == (3, "")
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    for scan, doubt in {
        "a_D03": confidence.NO_PLANT,
        "a_D04": confidence.TOO_SPARSE,
        "blurred": confidence.UNSURE,
    }.items():
        assert all(doubt in row.flag for row in results.rows if row.scan == scan and row.value is not None)
        assert doubt in counts[scan].flag and doubt in page
    assert {point.date for curve in results.curves for point in curve.points} == {"D01", "D02"}


@pytest.mark.parametrize(("crop", "trait"), [("strawberry", "fruit_count"), ("sesame", "petiole_length")])
def test_a_crop_brings_its_own_weights_which_say_that_they_saw_no_real_plant(crop, trait, tmp_path):
    card_of(crop)
    dataset = registry.load("datasets", f"{crop}-sim")()
    cloud = dataset.read(Scan("sim-test-000", "sim-test-000"))
    plantcept.write(Cloud(cloud.coord, color=cloud.color, unit="mm"), tmp_path / "scan.ply")
    results = plantcept.measure(tmp_path / "scan.ply", crop=crop, out=tmp_path / "out")
    values = [row for row in results.rows if row.value is not None]
    assert trait in {row.trait for row in values}
    assert all(f"no real {crop} plant" in row.flag for row in values)
    assert any(f"no real {crop} plant" in note for note in results.notes)
    assert any(f"found by the model {crop}" in note for note in results.notes)


@pytest.mark.parametrize("axis", AXES)
def test_a_seedling_is_stood_on_its_axis_whichever_that_is(axis, anyplant, seedling):
    upright = seedling(0, points=3000).coord @ frame(np.array(AXES["+y"])).T
    assert tuple(anyplant(Cloud(upright @ frame(np.array(AXES[axis])))).up) == AXES[axis]
