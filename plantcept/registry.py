"""Finds plugins by their entry points, and imports one only when it is asked for by name."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from importlib.metadata import Distribution, EntryPoint, entry_points
from typing import Any

from plantcept import catalogue
from plantcept.errors import PlantceptError, PluginError
from plantcept.interfaces import KINDS, VERSION, Family


def installed(kind: str) -> list[EntryPoint]:
    return list(_groups(tuple(map(_stamp, sys.path))).get(f"plantcept.{kind}", ()))


def _stamp(folder: str) -> tuple[str, int] | None:
    try:
        return folder, os.stat(folder or ".").st_mtime_ns  # noqa: PTH116  # a Path costs more than the look
    except OSError:
        return None


@lru_cache(maxsize=4)
def _groups(changed: object) -> dict[str, list[EntryPoint]]:
    """The entry points by group. Listing them is slow, so it is cached until a folder on sys.path has `changed`."""
    every = entry_points()
    return {
        group: sorted(every.select(group=group), key=lambda entry: entry.name)
        for group in every.groups
        if group.startswith("plantcept.")
    }


def families(kind: str) -> list[EntryPoint]:
    return installed(f"{kind}.families")


def names(kind: str) -> list[str]:
    """The installed names, without the members of families, which only `members` looks for."""
    return sorted({entry.name for entry in installed(kind)})


def members(kind: str, family: str) -> Mapping[str, str]:
    """A family's members by their full names, each with "" or the reason why it is unavailable."""
    entry = find(kind, f"{family}:")
    with _running(entry, family):
        return {f"{family}:{name}": reason for name, reason in _imported(entry, Family).names().items()}


def provides(kind: str, name: str) -> bool:
    """Whether `name`, or the family that would serve it, is installed."""
    return bool(_claims(kind, name))


def package_of(entry: EntryPoint) -> str:
    return _name_of(entry.dist) if entry.dist else entry.module


@lru_cache(maxsize=1024)
def _name_of(package: Distribution) -> str:
    """A package's name, cached because each lookup parses its metadata."""
    return package.name


def find(kind: str, name: str) -> EntryPoint:
    """The entry point of a plugin, or of its family."""
    claims = _claims(kind, name)
    if not claims:
        refuse_if_not_installed(name, kind)
        choices = ", ".join(names(kind) + [f"{entry.name}:NAME" for entry in families(kind)]) or "none"
        raise PluginError(f"{name!r} is not among the installed {kind}: {choices}")
    if len(claims) > 1:
        packages = " and ".join(sorted(map(package_of, claims)))
        raise PluginError(f"{packages} both register {name!r} among the {kind}; uninstall one of them")
    _check_version(claims[0])
    return claims[0]


def refuse_if_not_installed(name: str, *kinds: str) -> None:
    """If one of our own packages would provide the name as any of these kinds, say how to install it."""
    for kind in kinds:
        if (folder := catalogue.folder_of(kind, name)) and not provides(kind, name):
            raise PluginError(f"{name!r} is not installed; {catalogue.how_to_install(folder)}")


def load(kind: str, name: str) -> Any:
    """The class (or, for crops and weights, the object) that a package registered under `name`."""
    entry = find(kind, name)
    _, colon, member = name.partition(":")
    with _running(entry, name):
        if colon:
            return _checked(_imported(entry, Family).load(member), KINDS[kind], member)
        return _imported(entry, KINDS[kind])


def describe(kind: str, name: str) -> dict[str, str]:
    """Where a plugin comes from, as a run records it."""
    entry = find(kind, name)
    version = entry.dist.version if entry.dist else ""
    return {"kind": kind, "name": name, "package": package_of(entry), "version": version}


def _claims(kind: str, name: str) -> list[EntryPoint]:
    first, colon, _ = name.partition(":")
    return [entry for entry in (families(kind) if colon else installed(kind)) if entry.name == first]


def _check_version(entry: EntryPoint) -> None:
    """Refuse a plugin for another interface version, before importing it. One that states none is for version 1."""
    stated = [each.name for each in installed("interface") if package_of(each) == package_of(entry)] or ["1"]
    if str(VERSION) not in stated:
        package, is_newer = package_of(entry), any(each.isdecimal() and int(each) > VERSION for each in stated)
        remedy = f"a later plantcept, or an earlier {package}" if is_newer else f"a later {package}"
        raise PluginError(
            f"{package} was built for version {' and '.join(stated)} of the plugin interface, "
            f"and this plantcept has version {VERSION}; install {remedy}"
        )


def _imported(entry: EntryPoint, interface: type) -> Any:
    return _checked(entry.load(), interface, entry.value)


def _checked(plugin: Any, interface: type, source: str) -> Any:
    if not issubclass(plugin if isinstance(plugin, type) else type(plugin), interface):
        raise PlantceptError(f"{source} is not a plantcept.interfaces.{interface.__name__}")
    return plugin


@contextmanager
def _running(entry: EntryPoint, name: str) -> Iterator[None]:
    """Turn any failure in a plugin's code into an error that names the plugin."""
    try:
        yield
    except PlantceptError as error:
        raise PluginError(f"{name!r} from {package_of(entry)} cannot be used: {error}") from error
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {error}"
        raise PluginError(f"the plugin {name!r} from {package_of(entry)} is broken: {cause}") from error
