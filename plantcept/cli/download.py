"""The `download` subcommand."""

from __future__ import annotations

from argparse import ArgumentParser

from plantcept.cli.workflow import Workflow


class Download(Workflow):
    """Fetch and unpack a dataset, or say how to get it."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("dataset", metavar="DATASET", help="a dataset, or a crop for its default one")
        parser.add_argument("--data", metavar="DIR", help="where to put it (default: below ~/plantcept-data)")
