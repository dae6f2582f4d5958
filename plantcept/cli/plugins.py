"""The `plugins` subcommand."""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from importlib.metadata import EntryPoint

from plantcept import registry
from plantcept.errors import PluginError
from plantcept.interfaces import KINDS, Command


class Plugins(Command):
    """List the installed crops, datasets, models and other plugins."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--json", action="store_true", help="print JSON")
        parser.add_argument("--load", action="store_true", help="import each plugin, to find the broken ones")

    def run(self, arguments: Namespace) -> None:
        listing = {kind: _rows(kind, arguments.load) for kind in KINDS}
        print(json.dumps(listing, indent=1) if arguments.json else _table(listing))


def _rows(kind: str, load: bool) -> list[dict[str, str]]:
    found = [(entry.name, entry, "") for entry in registry.installed(kind)]
    for entry in registry.families(kind):
        try:
            found += [(name, entry, reason) for name, reason in registry.members(kind, entry.name).items()]
        except PluginError as error:
            found.append((f"{entry.name}:NAME", entry, str(error)))
    return [_row(name, entry, reason or _fault(kind, name, load)) for name, entry, reason in found]


def _row(name: str, entry: EntryPoint, error: str) -> dict[str, str]:
    return {"name": name, "package": registry.package_of(entry)} | ({"error": error} if error else {})


def _fault(kind: str, name: str, load: bool) -> str:
    try:
        (registry.load if load else registry.find)(kind, name)
    except PluginError as error:
        return str(error)
    return ""


def _table(listing: dict[str, list[dict[str, str]]]) -> str:
    lines = []
    for kind, rows in listing.items():
        lines += [kind] if rows else []
        lines += [f"  {row['name']:<20} {row['package']:<24} {row.get('error', '')}".rstrip() for row in rows]
    return "\n".join(lines)
