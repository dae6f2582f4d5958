"""The `measure` subcommand."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

import plantcept
from plantcept.cli.options import (
    add_cleaning_option,
    add_crop_option,
    add_inputs,
    add_model_options,
    add_overwrite_option,
    add_plot_option,
    add_scale_option,
    add_scan_options,
    add_sowing_option,
    add_spread_options,
    keywords,
)
from plantcept.interfaces import Command


class Measure(Command):
    """Measure plants and their organs, and follow them over time."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_inputs(parser)
        parser.add_argument("--out", required=True, metavar="DIR", help="where to write traits.csv and report.html")
        add_overwrite_option(parser)
        add_scan_options(parser)
        add_model_options(parser, "the model (default: anyplant, for scans without labels)")
        add_sowing_option(parser)
        add_cleaning_option(parser)
        add_scale_option(parser)
        add_plot_option(parser)
        parser.add_argument("--plot-weights", metavar="W", help="a model that splits plots (default: geometry)")
        add_crop_option(parser, ", and whose own traits are added")
        parser.add_argument("--leaflets", action="store_true", help="each id is a leaflet, not a whole leaf")
        parser.add_argument(
            "--diameter-height",
            type=float,
            metavar="MM",
            help="how far above its base the stem's diameter is taken (default: on an internode near 20 mm)",
        )
        parser.add_argument("--groups", metavar="TABLE", help="a CSV of plants and their cultivar, treatment or such")
        parser.add_argument("--reference", metavar="TABLE", help="a CSV of your own measurements, to compare with")
        add_spread_options(parser)

    def run(self, arguments: Namespace) -> None:
        plantcept.measure(**keywords(arguments))
