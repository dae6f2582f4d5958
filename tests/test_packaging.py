import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FOLDERS = [ROOT, *sorted(path.parent for path in ROOT.glob("*/*/pyproject.toml") if path.parts[-3][0] != ".")]
PROJECTS = {folder: tomllib.loads((folder / "pyproject.toml").read_text(encoding="utf-8")) for folder in FOLDERS}
PROVIDERS = packages_distributions()


def name_of(requirement):
    return re.sub(r"[_.]", "-", re.match(r"[\w.-]+", requirement)[0].lower())


def imported_by(folder):
    (package,) = PROJECTS[folder]["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    trees = [ast.parse(path.read_text(encoding="utf-8")) for path in (folder / package).rglob("*.py")]
    nodes = [node for tree in trees for node in ast.walk(tree)]
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
    modules += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    given = {"compression", *sys.stdlib_module_names, "triton"}  # torch brings the one Triton that fits it
    return {module.partition(".")[0] for module in modules} - {package, *given}


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: PROJECTS[folder]["project"]["name"])
def test_a_package_declares_what_it_imports_and_nothing_else(folder):
    project = PROJECTS[folder]["project"]
    required = set(map(name_of, project["dependencies"]))
    extras = {name: each for name, each in project.get("optional-dependencies", {}).items() if name != "dev"}
    declared = required | {name_of(each) for extra in extras.values() for each in extra}
    providers = {module: set(map(name_of, PROVIDERS.get(module, [module]))) for module in imported_by(folder)}
    assert {module for module, names in providers.items() if not names & declared} == set()
    if folder.parent.name != "bridges":  # which also declare what the other framework imports
        assert required - set().union(*providers.values()) == set()


@pytest.mark.parametrize("folder", FOLDERS[1:], ids=lambda folder: folder.name)
def test_a_package_carries_the_licence_and_the_version_of_the_core(folder):
    assert (folder / "LICENSE").read_bytes() == (ROOT / "LICENSE").read_bytes()
    assert PROJECTS[folder]["project"]["version"] == PROJECTS[ROOT]["project"]["version"]


def test_the_extra_all_brings_everything_but_the_bridge():
    extras = PROJECTS[ROOT]["project"]["optional-dependencies"]
    ours = {PROJECTS[folder]["project"]["name"] for folder in FOLDERS[1:] if folder.parent.name != "bridges"}
    others = sorted(name for name in extras if name not in ("all", "dev"))
    assert set(extras["all"]) == {*ours, f"plantcept[{','.join(others)}]"}
