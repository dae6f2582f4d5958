"""Fills in the templates."""

from __future__ import annotations

import re
import shutil
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import jinja2

from plantcept import catalogue, registry
from plantcept.errors import PlantceptError
from plantcept.interfaces import KINDS, VERSION
from plantcept.io.atomic import atomic_folder

SINGULAR = {interface.__name__.lower(): kind for kind, interface in KINDS.items()}
_RESERVED = {"none", "ransac", "k-means"}  # as options, these mean no plugin and the benchmark's baselines


def new_package(kind: str, name: str, *, out: str | Path = ".", weights: str | Path | None = None) -> Path:
    """Write `out`/plantcept-`name`, with one plugin of a kind such as "backbone". Weights are a copy of `weights`."""
    if kind not in SINGULAR:
        raise PlantceptError(f"the kind must be one of {', '.join(SINGULAR)}, not {kind!r}")
    if not re.fullmatch(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*", name) or len(name) > 40:
        raise PlantceptError(f"a name is up to 40 lower-case letters, digits and dashes, like my-net2, not {name!r}")
    if weights is not None and kind != "weights":
        raise PlantceptError("--weights is for `plantcept new weights`")
    package = f"plantcept-{name.replace('_', '-')}"
    module, folder = package.replace("-", "_"), Path(out) / package
    prefix = name.title().replace("-", "").replace("_", "")
    entry_points = _entry_points(kind, name, prefix)
    if folder.exists():
        raise PlantceptError(f"{folder} exists already; choose another name, or move it away")
    _refuse_taken(package, entry_points)

    loader = jinja2.FileSystemLoader(Path(__file__).parent / "templates")
    templates = jinja2.Environment(loader=loader, undefined=jinja2.StrictUndefined, keep_trailing_newline=True)
    values = {"kind": kind, "name": name, "package": package, "module": module, "prefix": prefix}
    with atomic_folder(folder) as partial:
        example = templates.get_template(f"{kind}.jinja").make_module(values)
        needed = _copy_run(weights, partial / module / "run") if kind == "weights" else []
        requirements = [f"plantcept>={version('plantcept')}", *needed]
        files = {
            "pyproject.toml": "pyproject",
            "README.md": "readme",
            ".gitignore": "gitignore",
            ".github/workflows/test.yml": "workflow",
            f"{module}/__init__.py": "module",
            f"tests/test_{module}.py": "test",
        }
        for path, template in files.items():
            text = templates.get_template(f"common/{template}.jinja").render(
                values, example=example, entry_points=entry_points, requirements=requirements, interface=VERSION
            )
            (partial / path).parent.mkdir(parents=True, exist_ok=True)
            (partial / path).write_text(text, encoding="utf-8")
    return folder


def _entry_points(kind: str, name: str, prefix: str) -> dict[str, dict[str, str]]:
    if kind == "crop":
        datasets = {f"{name}-scans": f"{prefix}Scans", f"{name}-sim": f"{prefix}Seedlings"}
        return {"crops": {name: "CROP"}, "datasets": datasets}
    return {SINGULAR[kind]: {name: "WEIGHTS" if kind == "weights" else prefix + kind.title()}}


def _refuse_taken(package: str, entry_points: dict[str, dict[str, str]]) -> None:
    for kind, names in entry_points.items():
        for name in names:
            if name in _RESERVED or registry.provides(kind, name) or catalogue.folder_of(kind, name):
                raise PlantceptError(f"{name!r} is taken among the {kind}; choose another name")
    installed = {registry.package_of(entry) for kind in KINDS for entry in registry.installed(kind)}
    if package in installed | catalogue.packages():
        raise PlantceptError(f"there is a package {package} already; choose another name")


def _copy_run(weights: str | Path | None, folder: Path) -> list[str]:
    """Copy what labelling needs, without this machine's paths. Returns the other packages that it uses."""
    from plantcept.models.runs import WEIGHTS, Run

    run = Run.open(weights)
    if not run.finished:
        raise PlantceptError(f"{run.folder} has not finished training; `plantcept train --resume {run.folder}` goes on")
    replace(run, folder=folder, data={}, plan=replace(run.plan, weights=Path(run.plan.weights).name)).save()
    shutil.copyfile(run.folder / WEIGHTS, folder / WEIGHTS)
    return sorted({each["package"] for each in run.plugins} - {"plantcept"})
