"""Options that several commands share."""

from __future__ import annotations

from argparse import ArgumentParser, BooleanOptionalAction
from typing import Any

from plantcept.conventions import AXES, MILLIMETRES_PER_UNIT

SCAN_OPTIONS = "--labels", "--unit", "--up"
WEIGHTS_HELP = "a run folder or installed weights"
CROP_HELP = "an installed crop, whose own weights are used if it has any"

_DATA_HELP = "where a dataset lies, once for each (default: ~/plantcept-data/DATASET)"
_PLOT_HELP = "each scan shows several plants, or none does (default: judged by its looks)"
_SCALE_HELP = 'something of known size in each scan: cube=5cm, pot=200mm (across its rim) or "x,y,z to x,y,z=0.5m"'


def _axis(text: str) -> str:
    return f"+{text.lower()}" if len(text) == 1 else text.lower()


_SHARED: dict[str, dict[str, Any]] = {
    "inputs": {"nargs": "+", "metavar": "INPUT", "help": "a scan, or a folder of them"},
    "source": {"nargs": "+", "metavar": "DATASET | FOLDER"},
    "--data": {"action": "append", "metavar": "DIR", "help": _DATA_HELP},
    "--labels": {"help": 'what the ids in the label column mean, such as "stem=2,leaf=3+"'},
    "--unit": {"choices": MILLIMETRES_PER_UNIT, "help": "the scans' unit"},
    "--up": {"type": _axis, "choices": AXES, "help": "the scans' up axis; estimated if not given"},
    "--sown": {"metavar": "DATE", "help": "when the plants were sown, such as 2024-03-01 or D00"},
    "--leaflets": {"action": "store_true", "help": "a folder's leaf ids tell leaflets apart"},
    "--weights": {"metavar": "W", "help": f"{WEIGHTS_HELP}: the trained model (default: anyplant)"},
    "--device": {"help": "cpu, cuda or cuda:N (default: CUDA if there is one)"},
    "--crop": {"metavar": "C", "help": CROP_HELP},
    "--no-clean": {"dest": "clean", "action": "store_false", "help": "leave pot, ground and floaters in"},
    "--plot": {"action": BooleanOptionalAction, "help": _PLOT_HELP},
    "--scale": {"metavar": "SIZE", "help": _SCALE_HELP},
    "--jobs": {"type": int, "metavar": "N", "help": "scans at once (default: as many as speed it up)"},
    "--cluster": {"metavar": "ADDRESS", "help": "work on the Dask cluster whose scheduler is here"},
    "--overwrite": {"action": "store_true", "help": "also replace files that were changed or are your own"},
    "--json": {"action": "store_true", "help": "print JSON"},
}


def add_shared(parser: ArgumentParser, *names: str) -> None:
    for name in names:
        parser.add_argument(name, **_SHARED[name])


def add_copy_options(parser: ArgumentParser) -> None:
    """For a command that writes a copy of each scan."""
    from plantcept.io import OUTPUT_SUFFIXES

    add_shared(parser, "inputs")
    parser.add_argument("--out", required=True, metavar="DIR", help="where to write <scan>.ply")
    parser.add_argument("--format", choices=OUTPUT_SUFFIXES, default="ply", help="default: ply")
    parser.add_argument("--picture", action="store_true", help="also draw each result as <scan>.png")
    add_shared(parser, "--overwrite")
