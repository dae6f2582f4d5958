"""Finds the plugins of a package, and the checks of each."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from importlib.metadata import EntryPoint
from inspect import isfunction
from pathlib import Path
from typing import Any

from plantcept import registry
from plantcept.checks.case import Case, Check, Subject, loads
from plantcept.errors import PlantceptError, PluginError
from plantcept.interfaces import KINDS


def cases(package: str | Path | None = None, *, data: str | Path | None = None, device: str = "cpu") -> list[Case]:
    """Each check of each plugin of an installed package, given by its name or folder, or else of every package.

    Families are checked only if their package is given. `data` is the folder of the package's datasets, which
    by default are looked for where `plantcept train` looks.
    """
    found = _every_plugin() if package is None else _plugins_in(_installed_name(package))
    return [
        case
        for kind, name in dict.fromkeys(found)
        for case in _cases(kind, name, partial(registry.load, kind, name), data, device)
    ]


def cases_of(plugin: Any, *, data: str | Path | None = None, device: str = "cpu") -> list[Case]:
    """Each check of a class, a `Crop` or a `Weights` that need not be installed."""
    own = plugin if isinstance(plugin, type) else type(plugin)
    for kind, interface in KINDS.items():
        if issubclass(own, interface):
            return _cases(kind, own.__name__, lambda: plugin, data, device)
    raise PlantceptError(f"{own.__name__} is not a plugin: it subclasses none of plantcept.interfaces")


def checks_of(kind: str) -> list[Check]:
    """The public functions of a kind's module that return nothing, in the order in which it defines them."""
    module = import_module(f"plantcept.checks.{kind}")
    own = [each for each in vars(module).values() if isfunction(each) and each.__module__ == module.__name__]
    return [each for each in own if not each.__name__.startswith("_") and each.__annotations__["return"] == "None"]


def declares_plugins(folder: Path) -> bool:
    return (folder / "pyproject.toml").is_file() and bool(_declared_in(folder)[1])


def _declared_in(folder: Path) -> tuple[str, set[tuple[str, str]]]:
    """The name of the package in a folder, and the group and name of each of its plugins."""
    try:
        project = tomllib.loads((folder / "pyproject.toml").read_text(encoding="utf-8-sig")).get("project", {})
    except ValueError as error:
        raise PlantceptError(f"{folder / 'pyproject.toml'} cannot be read: {error}") from error
    groups = {f"plantcept.{kind}{family}" for kind in KINDS for family in ("", ".families")}
    entries = project.get("entry-points", {})
    return project.get("name", ""), {(group, name) for group in groups for name in entries.get(group, ())}


def _cases(kind: str, name: str, load: Callable[[], Any], data: str | Path | None, device: str) -> list[Case]:
    subject = Subject(kind, name, load, None if data is None else Path(data), device)
    return [Case(subject, check) for check in (loads, *checks_of(kind))]


def _every_plugin() -> list[tuple[str, str]]:
    return [(kind, name) for kind in KINDS for name in registry.names(kind)]


def _plugins_in(package: str) -> Iterator[tuple[str, str]]:
    for kind in KINDS:
        yield from ((kind, entry.name) for entry in registry.installed(kind) if _is_from(entry, package))
        for family in (entry.name for entry in registry.families(kind) if _is_from(entry, package)):
            yield from ((kind, name) for name, reason in registry.members(kind, family).items() if not reason)


def _installed_name(package: str | Path) -> str:
    entries = [entry for kind in KINDS for entry in (*registry.installed(kind), *registry.families(kind))]
    if declares_plugins(Path(package)):
        name, declared = _declared_in(Path(package))
        own = {(entry.group, entry.name) for entry in entries if _is_from(entry, name)}
        if missing := sorted(declared - own):
            where = Path(package).resolve()
            raise PluginError(f'{missing[0][1]!r} of {name} is not installed yet; run `pip install -e "{where}"`')
        package = name
    for name in (str(package), f"plantcept-{package}"):
        if any(_is_from(entry, name) for entry in entries):
            return name
    raise PluginError(f"{package} is not an installed package with plugins; `plantcept plugins` lists those that are")


def _is_from(entry: EntryPoint, package: str) -> bool:
    one, other = (re.sub(r"[-_.]+", "-", name).lower() for name in (registry.package_of(entry), package))
    return one == other
