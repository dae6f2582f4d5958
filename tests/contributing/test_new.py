import json
import subprocess
import sys
import tomllib

import pytest

from plantcept import PlantceptError, registry
from plantcept.cli import main
from plantcept.cli.scaffold import SINGULAR, new_package
from plantcept.interfaces import KINDS, VERSION


def test_every_kind_of_package_builds_and_passes_its_own_tests(tmp_path, pip_install, capsys):
    assert sorted(SINGULAR.values()) == sorted(KINDS)
    for kind in SINGULAR:
        assert main(["new", kind, f"my-{kind}", "--out", str(tmp_path / "new")]) == 0
        pip_install(folder := tmp_path / "new" / f"plantcept-my-{kind}")
        assert registry.describe(SINGULAR[kind], f"my-{kind}")["package"] == folder.name
        assert (str(VERSION), folder.name) in [(each.name, each.dist.name) for each in registry.installed("interface")]
        assert "run: pytest" in (folder / ".github" / "workflows" / "test.yml").read_text()
        assert f"my-{kind}" in (folder / "README.md").read_text().partition("pytest")[2]
    capsys.readouterr()
    # In this process, since another would take seconds to import torch.
    options = ["-q", "-rs", "--import-mode=importlib", "-p", "no:cacheprovider", "--rootdir", str(tmp_path / "new")]
    assert pytest.main([*options, str(tmp_path / "new")]) == 0, capsys.readouterr().out
    for lint in (["check", "--extend-select", "I,B"], ["format", "--diff"]):
        subprocess.run([sys.executable, "-m", "ruff", *lint, "--no-cache", tmp_path / "new"], check=True)


def test_weights_are_shipped_with_their_needs_and_without_paths(quick, scans, tmp_path):
    start = quick(model="pointnet", head="none", steps=1)
    folder = new_package(
        "weights", "bean", out=tmp_path, weights=quick(weights=start, head="none", steps=1, out=tmp_path / "tuned")
    )
    assert "plantcept-pointnet" in tomllib.loads((folder / "pyproject.toml").read_text())["project"]["dependencies"]
    record, plan = ((folder / "plantcept_bean" / "run" / name).read_text() for name in ("run.json", "plan.json"))
    assert json.loads(record)["trained_plants"] and scans.parent.name not in record + plan


@pytest.mark.parametrize(
    ("kind", "name", "message"),
    [
        ("backbone", "../up", "lower-case letters"),
        ("backbone", "MyNet", "lower-case letters"),
        ("backbone", "sprout", "'sprout' is taken among the backbones"),
        ("head", "none", "taken"),
        ("crop", "plots", "'plots-sim' is taken among the datasets"),
        ("loss", "pheno4d", "a package plantcept-pheno4d already"),
        ("model", "mine", "the kind must be one of"),
    ],
)
def test_a_name_that_cannot_work_is_refused(kind, name, message, tmp_path):
    with pytest.raises(PlantceptError, match=message):
        new_package(kind, name, out=tmp_path)
    assert not list(tmp_path.iterdir())


def test_an_existing_package_is_kept(tmp_path):
    (module := new_package("loss", "mine", out=tmp_path) / "plantcept_mine" / "__init__.py").write_text("mine")
    with pytest.raises(PlantceptError, match="exists already"):
        new_package("backbone", "mine", out=tmp_path)
    assert module.read_text() == "mine"
