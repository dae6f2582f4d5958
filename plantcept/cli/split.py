"""The `split` subcommand."""

from __future__ import annotations

from argparse import ArgumentParser

from plantcept.cli.options import SCAN_OPTIONS, WEIGHTS_HELP, add_shared
from plantcept.cli.workflow import Workflow


class Split(Workflow):
    """Split scans of rows, plots or fields into one file for each plant."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        from plantcept.plots.files import FORMATS

        add_shared(parser, "inputs")
        parser.add_argument("--out", required=True, metavar="DIR", help="where to write plants.csv and <scan>/plant_N")
        parser.add_argument("--format", choices=FORMATS, help="default: las or laz for such a scan, and else ply")
        add_shared(parser, *SCAN_OPTIONS)
        purpose = "a model with the class plant, in place of the geometric splitter"
        parser.add_argument("--weights", metavar="W", help=f"{WEIGHTS_HELP}: {purpose}")
        add_shared(parser, "--device")
        parser.add_argument("--picture", action="store_true", help="also draw each scan's plants as <scan>.png")
        add_shared(parser, "--overwrite")
