"""The `import-pointcept` and `export-pointcept` subcommands."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from plantcept.cli.options import add_data_option, add_scan_options, keywords
from plantcept.conventions import MILLIMETRES_PER_UNIT
from plantcept.interfaces import Command
from plantcept.pointcept.config_writer import BACKBONES


class ImportPointcept(Command):
    """Convert a SpUNet or PTv3 checkpoint of Pointcept's to weights that run here."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("checkpoint", metavar="CHECKPOINT", help="such as exp/plants/model/model_best.pth")
        parser.add_argument("--out", required=True, metavar="RUN", help="the run folder to write")
        parser.add_argument("--config", metavar="FILE", help="default: the config.py that Pointcept saved with it")
        parser.add_argument("--unit", choices=MILLIMETRES_PER_UNIT, help="of the scans that it was trained on")
        parser.add_argument("--overwrite", action="store_true", help="replace the run in --out")

    def run(self, arguments: Namespace) -> None:
        from plantcept.workflows.import_pointcept import import_pointcept

        import_pointcept(**keywords(arguments))


class ExportPointcept(Command):
    """Write labelled scans in Pointcept's layout, split by plant, with a config."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("source", nargs="+", metavar="DATASET | FOLDER")
        parser.add_argument("--out", required=True, metavar="DIR", help="a new folder for the scans and config.py")
        parser.add_argument("--model", choices=BACKBONES, default="SpUNet-v1m1", help="default: SpUNet-v1m1")
        parser.add_argument("--overwrite", action="store_true", help="replace an earlier export in --out")
        add_data_option(parser)
        add_scan_options(parser)

    def run(self, arguments: Namespace) -> None:
        from plantcept.workflows.export_pointcept import export_pointcept

        export_pointcept(**keywords(arguments))
