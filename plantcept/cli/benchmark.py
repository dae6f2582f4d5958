"""The `benchmark` subcommand."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

import plantcept
from plantcept.cli.options import (
    add_data_option,
    add_device_option,
    add_leaflets_option,
    add_scan_options,
    add_sowing_option,
    add_spread_options,
    keywords,
)
from plantcept.cli.plan_options import add_plan_options
from plantcept.console import counted
from plantcept.errors import PlantceptError
from plantcept.interfaces import Command


class Benchmark(Command):
    """Train and score several models under one split and budget."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        each = "each gets its own table, and A+B joins two (default: the recipe's, or the installed crop)"
        parser.add_argument("source", nargs="*", metavar="DATASET | FOLDER", help=each)
        parser.add_argument("--out", required=True, metavar="DIR", help="where to write the tables and keep the runs")
        parser.add_argument("--model", action="append", metavar="M", help="once for each (default: all installed)")
        parser.add_argument("--recipe", metavar="FILE", help="a TOML file of rows and settings, as in configs/")
        parser.add_argument("--seeds", type=int, default=1, metavar="N", help="repeat each row with N seeds")
        parser.add_argument("--folds", type=int, metavar="K", help="repeat each row over K folds by plant")
        add_spread_options(parser, "rows at once, which share the threads (default: 1)")
        hung = "fail a row that makes no progress for so long (default: %(default)g)"
        parser.add_argument("--patience", type=float, default=15.0, metavar="MINUTES", help=hung)
        parser.add_argument(
            "--overwrite", action="store_true", help="run rows again that --out has, and replace edited tables"
        )
        add_device_option(parser)
        add_data_option(parser)
        add_scan_options(parser)
        add_sowing_option(parser)
        add_leaflets_option(parser)
        add_plan_options(parser, "model")

    def run(self, arguments: Namespace) -> None:
        if failures := plantcept.benchmark(**keywords(arguments)).failures:
            heading = f"{counted(len(failures), 'run')} failed; each has a log.txt under {arguments.out}"
            raise PlantceptError("\n".join([heading, *failures]))
