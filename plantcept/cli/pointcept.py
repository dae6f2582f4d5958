"""The `import-pointcept` and `export-pointcept` subcommands."""

from __future__ import annotations

from argparse import ArgumentParser

from plantcept.cli.options import SCAN_OPTIONS, add_shared
from plantcept.cli.workflow import Workflow
from plantcept.conventions import MILLIMETRES_PER_UNIT
from plantcept.pointcept.config_writer import BACKBONES


class ImportPointcept(Workflow):
    """Convert a SpUNet or PTv3 checkpoint of Pointcept's to weights that run here."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("checkpoint", metavar="CHECKPOINT", help="such as exp/plants/model/model_best.pth")
        parser.add_argument("--out", required=True, metavar="RUN", help="the run folder to write")
        parser.add_argument("--config", metavar="FILE", help="default: the config.py that Pointcept saved with it")
        parser.add_argument("--unit", choices=MILLIMETRES_PER_UNIT, help="of the scans that it was trained on")
        parser.add_argument("--overwrite", action="store_true", help="replace the run in --out")


class ExportPointcept(Workflow):
    """Write labelled scans in Pointcept's layout, split by plant, with a config."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_shared(parser, "source")
        parser.add_argument("--out", required=True, metavar="DIR", help="a new folder for the scans and config.py")
        parser.add_argument("--model", choices=BACKBONES, default="SpUNet-v1m1", help="default: SpUNet-v1m1")
        parser.add_argument("--overwrite", action="store_true", help="replace an earlier export in --out")
        add_shared(parser, "--data", *SCAN_OPTIONS)
