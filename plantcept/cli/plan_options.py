"""A flag for each setting of the plan."""

from __future__ import annotations

from argparse import ArgumentParser

from plantcept.models.plan import SETTINGS


def add_plan_options(parser: ArgumentParser, *without: str) -> None:
    """`--up` is among the scan options, and `--weights` among the model options."""
    group = parser.add_argument_group("the plan", "Each is decided from the data unless it is given.")
    for name, setting in SETTINGS.items():
        if name not in ("up", "weights", *without):
            flag = f"--{name.replace('_', '-')}"
            group.add_argument(flag, type=setting.parse, metavar=name[0].upper(), help=setting.meaning)
