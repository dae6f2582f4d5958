import inspect
import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from plantcept import PlantceptError, registry
from plantcept.data.features import CHANNELS
from plantcept.models.baselines import BASELINES
from plantcept.models.runs import Run
from plantcept.training.benchmark.recipe import Recipe

ROOT = Path(__file__).parents[3]
RECIPES = sorted((ROOT / "configs").glob("*.toml"))
MANUAL = (ROOT / "docs/reference/benchmark.md").read_text("utf-8")


@pytest.fixture(autouse=True)
def plugins_listed_once(monkeypatch):
    monkeypatch.setattr(registry, "installed", cache(registry.installed))


@pytest.fixture
def written(tmp_path):
    def written(text):
        (tmp_path / "recipe.toml").write_text(text)
        return Recipe.read(tmp_path / "recipe.toml")

    return written


@pytest.mark.parametrize("path", RECIPES, ids=lambda path: path.stem)
def test_a_recipe_names_only_what_exists(path):
    recipe = Recipe.read(path)
    rows = list(recipe.rows([], {}).values())
    assert len(rows) > 1 and all(rows.count(row) == 1 for row in rows) and f"`{path.stem}`" in MANUAL
    assert {name for joined in recipe.datasets for name in joined.split("+")} <= set(registry.names("datasets"))
    for row in rows:
        assert set(row.get("inputs", ())) <= set(CHANNELS)
        if row["model"] not in BASELINES:
            options = inspect.signature(registry.load("backbones", row["model"])).parameters
            assert set(row.get("model_options", ())) <= set(options)


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("survey", ["dgcnn"]),
        ("squeezenet", ["squeezenet with age"]),
        ("rapeseed-baselines", ["ransac", "k-means"]),
        ("rapeseed-ablation", ["+ Moga"]),
        ("sesame-ablation", ["with CAA, varifocal-sesame"]),
    ],
)
def test_a_recipe_runs(compare, tmp_path, name, rows):
    small = {"size": "small", "points": 256, "steps": None, "epochs": 1, "sown": "D00"}
    comparison = compare(recipe=ROOT / "configs" / f"{name}.toml", model=rows, **small)
    assert not comparison.failures
    assert [each["name"] for each in comparison.records] == rows
    for each in comparison.records:
        assert (each["test_points"], each["paper_points"]) == (400 * each["test_scans"], 256 * each["test_scans"])
    assert "the paper's way" in (tmp_path / "out" / "benchmark.md").read_text("utf-8")


def test_ground_is_removed_from_training_and_scores(compare, ran, seedling, tmp_path):
    (tmp_path / "potted").mkdir()
    for plant in range(3):
        cloud, soil = seedling(plant, points=300), np.random.default_rng(plant).normal(0, [9, 1, 9, 0], (100, 4))
        np.savetxt(tmp_path / "potted" / f"{'abc'[plant]}.txt", np.r_[np.c_[cloud.coord, cloud.segment], soil])
    (tmp_path / "bare.toml").write_text("remove_ground = true")
    (record,) = compare(tmp_path / "potted", labels="soil=0,stem=2,leaf=3", recipe=tmp_path / "bare.toml").records
    assert record["test_points"] == 300 and record["test_iou_soil"] is None
    assert [each.name for each in Run.open(ran[0].folder).classes] == ["stem", "leaf"]


def test_the_manuals_recipe_is_a_grid(written):
    rows = written(re.findall(r"```toml\n(.*?)```", MANUAL, re.S)[0]).rows([], {"steps": 5})
    assert list(rows)[:3] == ["dgcnn, fps", "dgcnn, random", "squeezenet without ASPP, fps"] and len(rows) == 4
    assert rows["dgcnn, random"] == {"model": "dgcnn", "sampler": "random", "steps": 5, "views": 1}


def test_rows_are_picked_and_added_and_keep_their_meaning(written):
    assert list(Recipe().rows([], {})) == registry.names("backbones")
    recipe = written("[variants]\na = { loss = 'dice', epochs = 2 }\nb = { model = 'ransac' }")
    assert list(recipe.rows(["sprout", "k-means"], {})) == ["a", "k-means"]
    assert "epochs" not in recipe.rows(["a"], {"minutes": 1})["a"]
    with pytest.raises(PlantceptError, match="differ in --loss"):
        recipe.rows([], {"loss": "focal"})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model = 'a'", "model is none of"),
        ("models = 'a'", "Expected `array`.*models"),
        ("[settings]\npoint = 3", "point is not a setting"),
        ("[settings]\nsteps = 3\nepochs = 3", "not both"),
        ("[grid]\nloss = 'dice'", "Expected `array`.*grid"),
        ("test_share = 0.95", "must leave plants"),
        ("base = 'recipe.toml'", "cannot be read"),
        ("[[", "cannot be read"),
    ],
)
def test_a_faulty_recipe_is_explained(written, text, message):
    with pytest.raises(PlantceptError, match=message):
        written(text)
