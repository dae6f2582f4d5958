"""The `measure` subcommand."""

from __future__ import annotations

from argparse import ArgumentParser

from plantcept.cli.options import CROP_HELP, SCAN_OPTIONS, WEIGHTS_HELP, add_shared
from plantcept.cli.workflow import Workflow


class Measure(Workflow):
    """Measure plants and their organs, and follow them over time."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_shared(parser, "inputs")
        parser.add_argument("--out", required=True, metavar="DIR", help="where to write traits.csv and report.html")
        add_shared(parser, "--overwrite", *SCAN_OPTIONS)
        purpose = "the model (default: anyplant, for scans without labels)"
        parser.add_argument("--weights", metavar="W", help=f"{WEIGHTS_HELP}: {purpose}")
        add_shared(parser, "--device", "--sown", "--no-clean", "--scale", "--plot")
        parser.add_argument("--plot-weights", metavar="W", help="a model that splits plots (default: geometry)")
        parser.add_argument("--crop", metavar="C", help=f"{CROP_HELP}, and whose own traits are added")
        parser.add_argument("--leaflets", action="store_true", help="each id is a leaflet, not a whole leaf")
        parser.add_argument(
            "--diameter-height",
            type=float,
            metavar="MM",
            help="how far above its base the stem's diameter is taken (default: on an internode near 20 mm)",
        )
        parser.add_argument("--groups", metavar="TABLE", help="a CSV of plants and their cultivar, treatment or such")
        parser.add_argument("--reference", metavar="TABLE", help="a CSV of your own measurements, to compare with")
        add_shared(parser, "--jobs", "--cluster")
