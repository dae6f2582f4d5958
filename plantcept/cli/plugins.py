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
        listing = {kind: [_row(kind, entry, arguments.load) for entry in registry.installed(kind)] for kind in KINDS}
        print(json.dumps(listing, indent=1) if arguments.json else _table(listing))


def _row(kind: str, entry: EntryPoint, load: bool) -> dict[str, str]:
    row = {"name": entry.name, "package": registry.package_of(entry)}
    try:
        (registry.load if load else registry.find)(kind, entry.name)
    except PluginError as error:
        row["error"] = str(error)
    return row


def _table(listing: dict[str, list[dict[str, str]]]) -> str:
    lines = []
    for kind, rows in listing.items():
        lines += [kind] if rows else []
        lines += [f"  {row['name']:<20} {row['package']:<24} {row.get('error', '')}".rstrip() for row in rows]
    return "\n".join(lines)
