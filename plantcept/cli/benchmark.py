"""The `benchmark` subcommand."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from plantcept.cli.options import SCAN_OPTIONS, add_shared
from plantcept.cli.plan_options import add_plan_options
from plantcept.cli.workflow import call_workflow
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
        parser.add_argument("--jobs", type=int, metavar="N", help="rows at once, which share the threads (default: 1)")
        add_shared(parser, "--cluster")
        hung = "fail a row that makes no progress for so long (default: %(default)g)"
        parser.add_argument("--patience", type=float, default=15.0, metavar="MINUTES", help=hung)
        parser.add_argument(
            "--overwrite", action="store_true", help="run rows again that --out has, and replace edited tables"
        )
        add_shared(parser, "--device", "--data", *SCAN_OPTIONS, "--sown", "--leaflets")
        add_plan_options(parser, "model")

    def run(self, arguments: Namespace) -> None:
        if failures := call_workflow(**vars(arguments)).failures:
            heading = f"{counted(len(failures), 'run')} failed; each has a log.txt under {arguments.out}"
            raise PlantceptError("\n".join([heading, *failures]))
