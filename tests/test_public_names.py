"""Plugins import only what the table in docs/reference/plugins.md promises."""

import ast
import re
from pathlib import Path

import pytest

from plantcept.cli.scaffold import SINGULAR, new_package

ROOT = Path(__file__).parents[1]
PACKAGES = sorted(path for top in ("bridges", "datasets", "plugins") for path in ROOT.glob(f"{top}/*/plantcept_*/"))


def offered_by(module):
    """Its `__all__`, or else what it defines."""
    path = ROOT.joinpath(*module.split("."))
    body = ast.parse((path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_bytes()).body
    defined = {node.name: node for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    defined |= {ast.unparse(node.target): node for node in body if isinstance(node, ast.AnnAssign)}
    defined |= {ast.unparse(node.targets[0]): node for node in body if isinstance(node, ast.Assign)}
    names = ast.literal_eval(defined["__all__"].value) if "__all__" in defined else defined
    return {name for name in names if not name.startswith("_")}


@pytest.fixture(scope="module")
def public():
    page = (ROOT / "docs/reference/plugins.md").read_text(encoding="utf-8")
    found = set()
    for row in page.split("| Module | Names |")[1].split("\n\n")[0].splitlines()[2:]:
        modules, listed = (re.findall(r"`([\w.]+)`", cell) for cell in row.split("|")[1:3])
        offered = {(module, name) for module in modules for name in offered_by(module)}
        assert set(listed) <= {name for _, name in offered}, row
        found |= {f"{module}.{name}" for module, name in offered if not listed or name in listed}
    return found


def core_names(source):
    """Those that it imports, and those that it reaches through `import plantcept`."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and not node.level and node.module.partition(".")[0] == "plantcept":
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name.startswith("plantcept."))
        elif isinstance(node, ast.Attribute) and ast.unparse(node.value) == "plantcept":
            yield ast.unparse(node)


def private_names(folder, public):
    files = list(folder.rglob("*.py"))
    assert files
    return [f"{file.name}: {name}" for file in files for name in core_names(file.read_bytes()) if name not in public]


@pytest.mark.parametrize("package", PACKAGES, ids=lambda path: path.name)
def test_a_package_imports_only_public_names(package, public):
    assert private_names(package, public) == []


@pytest.mark.parametrize("kind", SINGULAR)
def test_a_new_package_imports_only_public_names(kind, public, tmp_path):
    new_package(kind, "mine", out=tmp_path)
    assert private_names(tmp_path, public) == []


@pytest.mark.parametrize(
    "line",
    [
        "from plantcept.io.ply.reader import ply_tables",
        "from plantcept.io import ply",
        "from plantcept.console import progress",
        "from plantcept.interfaces import dataclass",
        "import plantcept.models.runs",
        "def late(): return plantcept.registry",
    ],
)
def test_a_private_name_is_noticed(line, public, tmp_path):
    (tmp_path / "plugin.py").write_text(f"from plantcept import Cloud\n{line}")
    assert len(private_names(tmp_path, public)) == 1
