import json
import sys
import tomllib
from pathlib import Path

import pytest

import plantcept
from plantcept import PlantceptError, catalogue, registry
from plantcept.cli import main
from plantcept.interfaces import KINDS, VERSION

ROOT = Path(__file__).parents[1]

OUTSIDER = """
import numpy as np
from torch import nn
from plantcept.interfaces import *

class Fixed(nn.Module, Backbone):
    out_channels, fixed_points = 8, 1024

    def __init__(self, in_channels):
        super().__init__()
        self.layer = nn.Linear(in_channels, 8)

    def forward(self, point):
        return self.layer(point.feat.view(len(point.offset), 1024, -1)).flatten(0, 1)

class StemsFirst(Sampler):
    uses_labels = True

    def __call__(self, cloud, count, rng):
        return np.argsort(cloud.segment + rng.random(len(cloud)) * 2)[:count]

class AllOne(Postprocessor):
    def __call__(self, cloud, predictions):
        return Instances(np.where(cloud.segment == 3, 0, -1), np.ones(1))

class Hello(Command):
    "Say hello."

    def add_arguments(self, parser):
        parser.add_argument("name")

    def run(self, arguments):
        print("hello", arguments.name)
"""

ZOO = """
from plantcept import PlantceptError
from plantcept.interfaces import Family
from plantcept.models.sprout import Sprout

class Zoo(Family):
    def names(self):
        return {"Sprout-v1": "", "Rare": "it needs CUDA"}

    def load(self, name):
        if reason := self.names().get(name, "there is no such model"):
            raise PlantceptError(reason)
        return Sprout

ZOO = Zoo()
"""


@pytest.fixture
def outsider(install):
    entries = {
        "backbones": {"fixed": "Fixed", "wrong-kind": "AllOne"},
        "samplers": {"stems-first": "StemsFirst"},
        "postprocessors": {"all-one": "AllOne"},
        "commands": {"hello": "Hello"},
    }
    install("plantcept-outsider", OUTSIDER, entries)


@pytest.mark.parametrize("postprocessor", ["all-one", "affinity"])
def test_an_outsider_s_plugins_train_and_segment(postprocessor, outsider, quick, unlabelled):
    run = quick(model="fixed", sampler="stems-first", postprocessor=postprocessor)
    assert {
        "kind": "backbones",
        "name": "fixed",
        "package": "plantcept-outsider",
        "version": "1.0",
    } in run.plugins
    for cloud in (unlabelled, unlabelled[::20]):
        assert len(plantcept.Segmenter.load(run)(cloud).cloud.instance) == len(cloud)
    with pytest.raises(PlantceptError, match="exactly 1024"):
        quick(model="fixed", points=500, overwrite=True)


def test_an_outsider_s_command_runs(outsider, capsys):
    assert main(["hello", "plant"]) == 0
    assert capsys.readouterr().out == "hello plant\n"


def test_a_plugin_of_the_wrong_kind_is_named(outsider):
    with pytest.raises(PlantceptError, match=r"is not a plantcept\.interfaces\.Backbone"):
        registry.load("backbones", "wrong-kind")


def test_a_broken_plugin_is_reported_and_harms_nothing_else(install, quick, capsys):
    entries = {"backbones": {"bad": "Bad"}, "commands": {"worse": "Bad"}}
    install("plantcept-bad", "raise OSError('undefined symbol')", entries)
    with pytest.raises(PlantceptError, match="'bad' from plantcept-bad is broken: OSError: undefined symbol"):
        quick(model="bad")
    assert quick().finished
    with pytest.raises(SystemExit, match="0"):
        main(["--help"])
    capsys.readouterr()
    assert main(["plugins", "--json", "--load"]) == 0
    errors = {row["name"]: row.get("error") for row in json.loads(capsys.readouterr().out)["backbones"]}
    assert "undefined symbol" in errors["bad"] and errors["sprout"] is None


def test_two_packages_that_claim_one_name_are_both_named(install):
    install("plantcept-rival", "", {"backbones": {"sprout": "Sprout"}})
    with pytest.raises(PlantceptError, match="plantcept and plantcept-rival both register 'sprout'"):
        registry.load("backbones", "sprout")


def test_installed_weights_are_found_by_name(install, trained):
    source = f"import pathlib, plantcept.interfaces as i\nW = i.Weights(pathlib.Path({str(trained.folder)!r}))"
    install("plantcept-shipped", source, {"weights": {"shipped": "W"}})
    assert plantcept.Segmenter.load("shipped").classes == trained.classes


def test_a_family_is_imported_only_when_asked_for(install, capsys):
    install("plantcept-zoo", ZOO, {"backbones.families": {"zoo": "ZOO"}})
    assert not [name for name in registry.names("backbones") if "zoo" in name]
    assert registry.describe("backbones", "zoo:Sprout-v1")["package"] == "plantcept-zoo"
    assert "plantcept_zoo" not in sys.modules
    with pytest.raises(PlantceptError, match="'zoo:Rare' from plantcept-zoo cannot be used: it needs CUDA"):
        registry.load("backbones", "zoo:Rare")
    assert main(["plugins", "--json"]) == 0
    errors = {row["name"]: row.get("error") for row in json.loads(capsys.readouterr().out)["backbones"]}
    assert errors["zoo:Rare"] == "it needs CUDA" and errors["zoo:Sprout-v1"] is None


def test_a_run_of_a_family_s_member_opens_again(install, quick, unlabelled):
    install("plantcept-zoo", ZOO, {"backbones.families": {"zoo": "ZOO"}})
    run = quick(model="zoo:Sprout-v1", steps=1, model_options={"widths": [16, 16], "depths": [1, 1]})
    assert len(plantcept.Segmenter.load(run.folder)(unlabelled[::10]).cloud) == len(unlabelled[::10])


@pytest.mark.parametrize(
    ("stated", "remedy"),
    [(VERSION + 1, "a later plantcept, or an earlier plantcept-far"), (0, "a later plantcept-far")],
)
def test_a_plugin_for_another_interface_is_refused_before_it_is_imported(install, stated, remedy):
    install("plantcept-far", "import gone", {"backbones": {"far": "Far"}, "interface": {stated: "Far"}})
    with pytest.raises(PlantceptError, match=f"built for version {stated} of the plugin interface.*install {remedy}$"):
        registry.load("backbones", "far")
    assert registry.load("backbones", "sprout")


def test_a_run_whose_plugin_is_gone_names_the_package(outsider, quick, monkeypatch):
    run = quick(model="fixed", steps=1, head="none")
    monkeypatch.setattr(sys, "path", [folder for folder in sys.path if Path(folder) != run.folder.parent / "site"])
    with pytest.raises(PlantceptError, match="uses fixed; install plantcept-outsider"):
        plantcept.Segmenter.load(run.folder)


@pytest.mark.parametrize(
    ("words", "folders"),
    [
        ("train SCANS --model kpconv", "./plugins/kpconv"),
        ("train SCANS --model swin3d", "./plugins/swin3d ./plugins/stratified"),
        ("train SCANS --head mask3d", "./plugins/mask3d"),
        ("benchmark SCANS --model pointcept:PT-v3m1", "./bridges/pointcept"),
        ("measure SCANS --crop sesame", "./datasets/sesame"),
        ("reconstruct photos", "./plugins/photos"),
    ],
)
def test_a_known_name_that_is_not_installed_names_its_package(words, folders, scans, tmp_path, monkeypatch, capsys):
    every = registry.installed
    monkeypatch.setattr(registry, "installed", lambda kind: [e for e in every(kind) if e.dist.name == "plantcept"])
    words = [str(scans) if word == "SCANS" else word for word in words.split()]
    assert main([*words, "--labels", "stem=2,leaf=3+", "--out", str(tmp_path / "out")]) == 1
    package = f"plantcept-{Path(folders.split()[0]).name}"
    assert f"it comes with {package}. In a clone of plantcept, run `pip install {folders}`" in capsys.readouterr().err


def test_the_catalogue_says_what_the_packages_declare():
    files = [file for top in ("bridges", "datasets", "plugins") for file in ROOT.glob(f"{top}/*/pyproject.toml")]
    projects = {file.parent.relative_to(ROOT).as_posix(): tomllib.loads(file.read_text())["project"] for file in files}
    declared = {
        (folder, kind, name + colon)
        for folder, project in projects.items()
        for kind in KINDS.keys() - {"traits"}
        for group, colon in ((kind, ""), (f"{kind}.families", ":"))
        for name in project.get("entry-points", {}).get(f"plantcept.{group}", ())
    }
    listed = catalogue.PROVIDES.items()
    assert declared == {(at, kind, name) for at, kinds in listed for kind in kinds for name in kinds[kind].split()}
    assert catalogue.packages() == {project["name"] for project in projects.values()}
    for folder, project in projects.items():
        siblings = {projects[each]["name"] for each in catalogue.NEEDS.get(folder, "").split()}
        assert siblings == {name for name in project["dependencies"] if name.startswith("plantcept-")}, folder
