"""The built-in subcommands. Each only calls the function of its name."""

from __future__ import annotations

import json
import time
from argparse import ArgumentParser, Namespace

import plantcept
from plantcept.cli.options import add_data_option, add_model_options, add_scan_options, keywords
from plantcept.interfaces import Command
from plantcept.planning.plan import SETTINGS


class Train(Command):
    """Train a model on labelled scans, with settings planned from the data."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("source", nargs="?", metavar="DATASET | FOLDER", help="default: the installed crop")
        add_data_option(parser)
        add_scan_options(parser)
        add_model_options(parser, "weights to start from")
        parser.add_argument("--out", metavar="RUN", help="the run folder (default: run, run-2, ...)")
        existing = parser.add_mutually_exclusive_group()
        existing.add_argument("--overwrite", action="store_true", help="replace the run in --out")
        existing.add_argument("--resume", nargs="?", const=True, default=False, metavar="RUN", help="go on with a run")
        parser.add_argument("--plan", metavar="FILE", help="replay a run, or take the settings in a JSON file")
        plan = parser.add_argument_group("the plan", "Each is decided from the data unless it is given.")
        for name, setting in SETTINGS.items():
            if name != "up":
                flag = f"--{name.replace('_', '-')}"
                plan.add_argument(flag, type=setting.parse, metavar=name[0].upper(), help=setting.meaning)

    def run(self, arguments: Namespace) -> None:
        started = time.monotonic()  # --minutes includes the import of torch
        plantcept.train(**keywords(arguments), started=started)


class Evaluate(Command):
    """Score a trained model on labelled scans."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("source", metavar="DATASET | FOLDER")
        add_data_option(parser)
        add_scan_options(parser)
        add_model_options(parser)
        parser.add_argument("--json", action="store_true", help="print JSON, with scores in 0-1")

    def run(self, arguments: Namespace) -> None:
        evaluation = plantcept.evaluate(**keywords(arguments, "json"))
        print(json.dumps(evaluation.to_dict(), indent=1) if arguments.json else evaluation)


class Segment(Command):
    """Label every point of some scans with its class and organ."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("inputs", nargs="+", metavar="INPUT", help="a scan, or a folder of them")
        parser.add_argument("--out", required=True, metavar="DIR", help="where to write <scan>.ply")
        add_scan_options(parser)
        add_model_options(parser)
        parser.add_argument("--picture", action="store_true", help="also draw each result as <scan>.png")
        parser.add_argument("--overwrite", action="store_true", help="replace files that other programs saved")

    def run(self, arguments: Namespace) -> None:
        plantcept.segment(**keywords(arguments))
