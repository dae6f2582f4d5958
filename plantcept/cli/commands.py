"""The built-in subcommands. Each only calls the function of its name."""

from __future__ import annotations

import json
import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import Any

import plantcept
from plantcept.cli.options import (
    add_cleaning_option,
    add_copy_options,
    add_crop_option,
    add_data_option,
    add_inputs,
    add_leaflets_option,
    add_model_options,
    add_overwrite_option,
    add_plot_option,
    add_scan_options,
    add_sowing_option,
    add_spread_options,
    keywords,
)
from plantcept.cli.plan_options import add_plan_options
from plantcept.errors import ScansFailedError
from plantcept.interfaces import Command


class Train(Command):
    """Train a model on labelled scans, with settings planned from the data."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("source", nargs="*", metavar="DATASET | FOLDER", help="default: the installed crop")
        add_data_option(parser)
        add_scan_options(parser)
        add_sowing_option(parser)
        add_leaflets_option(parser)
        add_model_options(parser, "weights to start from (default: anyplant, if the backbone is the same)")
        parser.add_argument("--devices", type=int, metavar="N", help="train on N GPUs, or in N processes on a CPU")
        parser.add_argument("--from-scratch", action="store_true", help="start from no weights")
        parser.add_argument("--out", metavar="RUN", help="the run folder (default: run, run-2, ...)")
        existing = parser.add_mutually_exclusive_group()
        existing.add_argument("--overwrite", action="store_true", help="replace the run in --out")
        existing.add_argument("--resume", nargs="?", const=True, default=False, metavar="RUN", help="go on with a run")
        parser.add_argument("--plan", metavar="FILE", help="replay a run, or take the settings in a JSON file")
        add_plan_options(parser)

    def run(self, arguments: Namespace) -> None:
        started = time.monotonic()  # --minutes includes the import of torch
        plantcept.train(**keywords(arguments), started=started)


class Evaluate(Command):
    """Score a trained model on labelled scans."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("source", nargs="+", metavar="DATASET | FOLDER")
        add_data_option(parser)
        add_scan_options(parser)
        add_sowing_option(parser)
        add_model_options(parser)
        add_crop_option(parser)
        add_cleaning_option(parser)
        parser.add_argument("--out", metavar="DIR", help="also write a page with the worst scans, and the JSON")
        add_overwrite_option(parser)
        parser.add_argument("--json", action="store_true", help="print JSON, with scores in 0-1")

    def run(self, arguments: Namespace) -> None:
        _print(lambda: plantcept.evaluate(**keywords(arguments, "json")), arguments.json)


class Segment(Command):
    """Label every point of some scans with its class and organ."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_copy_options(parser)
        add_scan_options(parser)
        add_sowing_option(parser)
        add_model_options(parser)
        add_crop_option(parser)
        add_cleaning_option(parser)
        add_plot_option(parser)
        add_spread_options(parser)

    def run(self, arguments: Namespace) -> None:
        plantcept.segment(**keywords(arguments))


class Rank(Command):
    """List unlabelled scans by how much the model would learn from their correction."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_inputs(parser)
        add_scan_options(parser)
        add_sowing_option(parser)
        add_model_options(parser)
        add_crop_option(parser)
        add_cleaning_option(parser)
        parser.add_argument("--json", action="store_true", help="print JSON")

    def run(self, arguments: Namespace) -> None:
        _print(lambda: plantcept.rank(**keywords(arguments, "json")), arguments.json)


class Inspect(Command):
    """Show what is read from some scans, and anything suspect about them."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_inputs(parser)
        add_scan_options(parser)
        parser.add_argument("--json", action="store_true", help="print JSON")

    def run(self, arguments: Namespace) -> None:
        _print(lambda: plantcept.inspect(**keywords(arguments, "json")), arguments.json)


def _print(work: Callable[[], Any], as_json: bool) -> None:
    """Print a function's result, even if some scans failed. With JSON, nothing else reaches standard output."""
    result = None
    try:
        with redirect_stdout(sys.stderr if as_json else sys.stdout):
            result = work()
    except ScansFailedError as error:
        result = error.result
        raise
    finally:
        if result is not None:
            print(json.dumps(result.to_dict(), indent=1) if as_json else result)
