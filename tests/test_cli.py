import json
import subprocess
import sys

import pytest

import plantcept
from plantcept import registry
from plantcept.cli import main
from plantcept.experiment.source import open_source

LABELS = "stem=2,leaf=3+"


@pytest.fixture
def only_strawberry(monkeypatch, tmp_path):
    names = registry.names
    monkeypatch.setattr(registry, "names", lambda kind: ["strawberry"] if kind == "crops" else names(kind))
    monkeypatch.setenv("PLANTCEPT_DATA", str(tmp_path / "data"))
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("words", ["--help", "plugins", "plugins --json", "train --help"])
def test_help_and_plugins_answer_without_torch(words):
    command = [sys.executable, "-X", "importtime", "-m", "plantcept", *words.split()]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "train" in result.stdout
    assert "plantcept.registry" in imported and not imported & {"torch", "numba"}


def test_reading_and_datasets_need_no_torch(scans):
    code = f"""
import sys, plantcept, plantcept.registry
plantcept.read({str(scans / "test" / "plant5_D02.txt")!r})
plantcept.registry.load("datasets", "strawberry-sim")
print("torch" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_plugins_lists_names_and_packages(capsys):
    assert main(["plugins", "--json"]) == 0
    assert {"name": "spunet", "package": "plantcept-spunet"} in json.loads(capsys.readouterr().out)["backbones"]


def test_train_evaluate_and_segment(scans, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    options = [
        "--steps",
        "2",
        "--model-options",
        '{"widths": [16, 16], "depths": [1, 1]}',
        "--validation-plants",
        "none",
    ]
    assert main(["train", str(scans), "--labels", LABELS, "--up", "Y", "--out", "run", *options]) == 0
    capsys.readouterr()
    assert main(["evaluate", str(scans), "--labels", LABELS, "--weights", "run", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == plantcept.evaluate(scans, labels=LABELS, weights="run").to_dict()
    assert main(["segment", str(scans / "test"), "--weights", "run", "--up", "-y", "--unit", "mm", "--out", "out"]) == 0
    cloud = plantcept.read("out/plant5_D02.ply")
    assert (cloud.up, cloud.unit) == ("-y", "mm")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("train nowhere", "neither a file or folder nor an installed dataset"),
        ("train .", "no scans"),
        ("train --resume", "holds no run"),
        ("train last-straw", "--data DIR"),
        ("train --data nowhere", "last-straw is not in"),
        ("evaluate strawberry-sim --crop turnip", "turnip"),
        ("evaluate strawberry-sim --weights .", "is not a run"),
        ("segment nowhere.ply --out out", "no such file"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(words, message, only_strawberry, tmp_path, capsys):
    assert main(words.split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not list(tmp_path.iterdir())


def test_bare_train_uses_simulated_plants_and_says_so(only_strawberry, monkeypatch, capsys):
    monkeypatch.setattr(registry.load("datasets", "strawberry-sim"), "train_plants", 4)
    assert main(["train", "--steps", "2", "--points", "512"]) == 0
    printed = capsys.readouterr()
    assert "simulated strawberry plants" in printed.err and "plantcept download last-straw" in printed.err
    assert "on simulated plants only" in printed.out


def test_bare_train_prefers_the_real_dataset_on_disk(only_strawberry, tmp_path, capsys):
    (folder := tmp_path / "data" / "last-straw").mkdir(parents=True)
    (folder / "A2_20220512_a.xyz").write_text("0 0 0 10 200 10 1 1\n")
    assert open_source(None).name == "last-straw"
    assert "very few plants" in capsys.readouterr().err


def test_with_several_crops_train_asks_for_a_name(install, tmp_path, capsys):
    install(
        "plantcept-kale",
        "from plantcept.interfaces import Crop\nKALE = Crop('kale')",
        {"crops": {"kale": "KALE"}},
    )
    assert main(["train", "--out", str(tmp_path / "run")]) == 1
    error = capsys.readouterr().err
    assert "several crops" in error and "kale" in error and "strawberry" in error
