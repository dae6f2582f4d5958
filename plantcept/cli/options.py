"""Options that several commands share."""

from __future__ import annotations

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from typing import Any

from plantcept.conventions import AXES, MILLIMETRES_PER_UNIT


def add_inputs(parser: ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="a scan, or a folder of them")


def add_scan_options(parser: ArgumentParser) -> None:
    parser.add_argument("--labels", help='what the ids in the label column mean, such as "stem=2,leaf=3+"')
    parser.add_argument("--unit", choices=MILLIMETRES_PER_UNIT, help="the scans' unit")
    parser.add_argument("--up", type=_axis, choices=AXES, help="the scans' up axis; estimated if not given")


def add_data_option(parser: ArgumentParser) -> None:
    where = "where a dataset lies, once for each (default: ~/plantcept-data/DATASET)"
    parser.add_argument("--data", action="append", metavar="DIR", help=where)


def add_sowing_option(parser: ArgumentParser) -> None:
    parser.add_argument("--sown", metavar="DATE", help="when the plants were sown, such as 2024-03-01 or D00")


def add_leaflets_option(parser: ArgumentParser) -> None:
    parser.add_argument("--leaflets", action="store_true", help="a folder's leaf ids tell leaflets apart")


def add_device_option(parser: ArgumentParser) -> None:
    parser.add_argument("--device", help="cpu, cuda or cuda:N (default: CUDA if there is one)")


def add_model_options(parser: ArgumentParser, purpose: str = "the trained model (default: anyplant)") -> None:
    parser.add_argument("--weights", metavar="W", help=f"a run folder or installed weights: {purpose}")
    add_device_option(parser)


def add_crop_option(parser: ArgumentParser, also: str = "") -> None:
    parser.add_argument(
        "--crop", metavar="C", help=f"an installed crop, whose own weights are used if it has any{also}"
    )


def add_copy_options(parser: ArgumentParser) -> None:
    """For a command that writes a copy of each scan."""
    from plantcept.io import OUTPUT_SUFFIXES

    add_inputs(parser)
    parser.add_argument("--out", required=True, metavar="DIR", help="where to write <scan>.ply")
    parser.add_argument("--format", choices=OUTPUT_SUFFIXES, default="ply", help="default: ply")
    parser.add_argument("--picture", action="store_true", help="also draw each result as <scan>.png")
    add_overwrite_option(parser)


def add_overwrite_option(parser: ArgumentParser) -> None:
    parser.add_argument("--overwrite", action="store_true", help="also replace files that were changed or are your own")


def add_cleaning_option(parser: ArgumentParser) -> None:
    parser.add_argument("--no-clean", dest="clean", action="store_false", help="leave pot, ground and floaters in")


def add_plot_option(parser: ArgumentParser) -> None:
    several = "each scan shows several plants, or none does (default: judged by its looks)"
    parser.add_argument("--plot", action=BooleanOptionalAction, help=several)


def add_scale_option(parser: ArgumentParser) -> None:
    sizes = 'cube=5cm, pot=200mm (across its rim) or "x,y,z to x,y,z=0.5m"'
    parser.add_argument("--scale", metavar="SIZE", help=f"something of known size in each scan: {sizes}")


def add_spread_options(parser: ArgumentParser, jobs: str = "scans at once (default: as many as pay)") -> None:
    parser.add_argument("--jobs", type=int, metavar="N", help=jobs)
    parser.add_argument("--cluster", metavar="ADDRESS", help="work on the Dask cluster whose scheduler is here")


def keywords(arguments: Namespace, *without: str) -> dict[str, Any]:
    """The options, as the keyword arguments of the function behind a command."""
    return {name: value for name, value in vars(arguments).items() if name not in ("command", *without)}


def _axis(text: str) -> str:
    return f"+{text.lower()}" if len(text) == 1 else text.lower()
