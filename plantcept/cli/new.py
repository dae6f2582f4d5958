"""The `new` subcommand."""

from __future__ import annotations

import shlex
from argparse import ArgumentParser, Namespace

from plantcept.interfaces import Command


class New(Command):
    """Write a plugin package that works, with an example, a test, a README and CI."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        from plantcept.cli.scaffold import SINGULAR

        parser.add_argument("kind", choices=SINGULAR, metavar="KIND", help=", ".join(SINGULAR))
        parser.add_argument("name", metavar="NAME", help="what users will type, as in --model NAME")
        parser.add_argument("--out", default=".", metavar="DIR", help="where to write plantcept-NAME (default: here)")
        parser.add_argument("--weights", metavar="W", help="for the kind weights, the run to ship (default: anyplant)")

    def run(self, arguments: Namespace) -> None:
        from plantcept.cli.scaffold import new_package

        folder = new_package(arguments.kind, arguments.name, out=arguments.out, weights=arguments.weights)
        path = shlex.quote(folder.as_posix() if folder.is_absolute() else f"./{folder.as_posix()}")
        print(f"wrote {folder}; its README says what to edit. Next:")
        print(f"    pip install -e {path}\n    plantcept check {folder.name}")
