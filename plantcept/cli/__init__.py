"""The `plantcept` command. Only a subcommand that runs imports anything heavy."""

from __future__ import annotations

import atexit
import gc
import re
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from importlib.metadata import version

from plantcept import own_process, registry
from plantcept.errors import PlantceptError, PluginError
from plantcept.interfaces import Command


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        own_process.claim()
        _spare_the_collector()
    words = _join_negative_axes(sys.argv[1:] if argv is None else argv)
    parser = ArgumentParser(prog="plantcept", description="Turns 3D scans of plants into labelled organs.")
    parser.add_argument("--version", action="version", version=f"plantcept {version('plantcept')}")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    names = registry.names("commands")
    try:
        # Other commands are loaded only to be listed, so a broken one harms none but itself.
        if words and words[0] in names:
            command: Command = registry.load("commands", words[0])()
            command.add_arguments(subparsers.add_parser(words[0], description=command.__doc__, allow_abbrev=False))
            command.run(parser.parse_args(words))
        else:
            if words:
                registry.refuse_if_not_installed(words[0], "commands")
            for name in names:
                subparsers.add_parser(name, help=_summary(name).replace("%", "%%"))
            parser.parse_args(words or ["--help"])
    except (PlantceptError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt as interrupt:
        print(f"interrupted. {interrupt}".strip(), file=sys.stderr)
        return 130
    return 0


def _spare_the_collector() -> None:
    """Walking the objects of torch, as it is imported and again at the exit, would be a third of a short command."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def _summary(name: str) -> str:
    try:
        return (registry.load("commands", name).__doc__ or "").strip().partition("\n")[0]
    except PluginError as error:
        return str(error)


def _join_negative_axes(words: Sequence[str]) -> list[str]:
    """argparse would take the -y of `--up -y` for an option."""
    joined: list[str] = []
    for word in words:
        if joined[-1:] == ["--up"] and re.fullmatch("-[xyzXYZ]", word):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined
