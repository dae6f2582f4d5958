"""The built-in subcommands. Each only calls the function of its name."""

from __future__ import annotations

import time
from argparse import ArgumentParser, Namespace

from plantcept.cli.options import SCAN_OPTIONS, WEIGHTS_HELP, add_copy_options, add_shared
from plantcept.cli.plan_options import add_plan_options
from plantcept.cli.workflow import PrintingWorkflow, Workflow, call_workflow
from plantcept.interfaces import Command


class Train(Command):
    """Train a model on labelled scans, with settings planned from the data."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("source", nargs="*", metavar="DATASET | FOLDER", help="default: the installed crop")
        add_shared(parser, "--data", *SCAN_OPTIONS, "--sown", "--leaflets")
        purpose = "weights to start from (default: anyplant, if the backbone is the same)"
        parser.add_argument("--weights", metavar="W", help=f"{WEIGHTS_HELP}: {purpose}")
        add_shared(parser, "--device")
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
        call_workflow(**vars(arguments), started=started)


class Evaluate(PrintingWorkflow):
    """Score a trained model on labelled scans."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_shared(parser, "source", "--data", *SCAN_OPTIONS, "--sown", "--weights", "--device", "--crop", "--no-clean")
        parser.add_argument("--out", metavar="DIR", help="also write a page with the worst scans, and the JSON")
        add_shared(parser, "--overwrite")
        parser.add_argument("--json", action="store_true", help="print JSON, with scores in 0-1")


class Segment(Workflow):
    """Label every point of some scans with its class and organ."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_copy_options(parser)
        add_shared(parser, *SCAN_OPTIONS, "--sown", "--weights", "--device", "--crop", "--no-clean", "--plot")
        add_shared(parser, "--jobs", "--cluster")


class Rank(PrintingWorkflow):
    """List unlabelled scans by how much the model would learn from their correction."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_shared(parser, "inputs", *SCAN_OPTIONS, "--sown", "--weights", "--device", "--crop", "--no-clean", "--json")


class Inspect(PrintingWorkflow):
    """Show what is read from some scans, and anything suspect about them."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_shared(parser, "inputs", *SCAN_OPTIONS, "--json")
