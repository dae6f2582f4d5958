"""Finds plugins by their entry points, and imports one only when it is asked for by name."""

from __future__ import annotations

import sys
from functools import lru_cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

from plantcept.errors import PluginError
from plantcept.interfaces import KINDS


def installed(kind: str) -> list[EntryPoint]:
    changed = tuple((str(folder), folder.stat().st_mtime_ns) for folder in map(Path, sys.path) if folder.exists())
    return list(_entries(kind, changed))


@lru_cache(maxsize=4 * len(KINDS))
def _entries(kind: str, changed: object) -> list[EntryPoint]:
    """Reading every package takes longer than labelling a scan, so it is repeated only after an installation."""
    return sorted(entry_points(group=f"plantcept.{kind}"), key=lambda entry: (entry.name, package_of(entry)))


def names(kind: str) -> list[str]:
    return sorted({entry.name for entry in installed(kind)})


def package_of(entry: EntryPoint) -> str:
    return entry.dist.name if entry.dist else entry.module


def find(kind: str, name: str) -> EntryPoint:
    claims = [entry for entry in installed(kind) if entry.name == name]
    if not claims:
        choices = ", ".join(names(kind)) or "none"
        raise PluginError(f"{name!r} is not among the installed {kind}: {choices}")
    if len(claims) > 1:
        packages = " and ".join(map(package_of, claims))
        raise PluginError(f"{packages} both register {name!r} among the {kind}; uninstall one of them")
    return claims[0]


def load(kind: str, name: str) -> Any:
    """The class (or, for crops and weights, the object) that a package registered under `name`."""
    entry = find(kind, name)
    broken = f"the plugin {name!r} from {package_of(entry)} is broken"
    try:
        plugin = entry.load()
    except (Exception, SystemExit) as error:  # importing runs a stranger's code, which may fail in any way
        raise PluginError(f"{broken}: {type(error).__name__}: {error}") from error
    if not issubclass(plugin if isinstance(plugin, type) else type(plugin), KINDS[kind]):
        raise PluginError(f"{broken}: {entry.value} is not a plantcept.interfaces.{KINDS[kind].__name__}")
    return plugin


def describe(kind: str, name: str) -> dict[str, str]:
    """Where a plugin comes from, as a run records it."""
    entry = find(kind, name)
    version = entry.dist.version if entry.dist else ""
    return {"kind": kind, "name": name, "package": package_of(entry), "version": version}
