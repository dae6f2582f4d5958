"""The `split` subcommand."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

import plantcept
from plantcept.cli.options import add_inputs, add_model_options, add_overwrite_option, add_scan_options, keywords
from plantcept.interfaces import Command


class Split(Command):
    """Split scans of rows, plots or fields into one file for each plant."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        from plantcept.plots.files import FORMATS

        add_inputs(parser)
        parser.add_argument("--out", required=True, metavar="DIR", help="where to write plants.csv and <scan>/plant_N")
        parser.add_argument("--format", choices=FORMATS, help="default: las or laz for such a scan, and else ply")
        add_scan_options(parser)
        add_model_options(parser, "a model with the class plant, in place of the geometric splitter")
        parser.add_argument("--picture", action="store_true", help="also draw each scan's plants as <scan>.png")
        add_overwrite_option(parser)

    def run(self, arguments: Namespace) -> None:
        plantcept.split(**keywords(arguments))
