"""The `check` subcommand."""

from __future__ import annotations

import textwrap
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from plantcept.console import counted
from plantcept.errors import PlantceptError
from plantcept.interfaces import Command

if TYPE_CHECKING:
    from plantcept.checks import Case


class Check(Command):
    """Check that a package's plugins do what their interfaces ask."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        which = "an installed package, by name or folder (default: the one in this folder, or else all)"
        parser.add_argument("package", nargs="?", metavar="PACKAGE", help=which)
        parser.add_argument("--data", metavar="DIR", help="where its dataset lies (default: ~/plantcept-data/DATASET)")
        parser.add_argument("--device", default="cpu", help="cpu, cuda or cuda:N (default: cpu)")

    def run(self, arguments: Namespace) -> None:
        from plantcept.checks.collecting import cases, declares_plugins

        if arguments.device != "cpu":
            from plantcept.ops.runtime.devices import choose_device

            choose_device(arguments.device)
        package = arguments.package or (Path() if declares_plugins(Path()) else None)
        outcomes: Counter[str] = Counter()
        found = cases(package, data=arguments.data, device=arguments.device)
        for subject, own in groupby(found, key=lambda case: case.subject):
            tally, notes = _run(own)
            print(f"{subject.kind} {subject.name}: {_summary(tally)}", *notes, sep="\n", flush=True)
            outcomes += tally
        if not outcomes:
            raise PlantceptError(f"{package} has no plugin that can be used here; `plantcept plugins` says why")
        if outcomes["failed"]:
            raise PlantceptError(f"{outcomes['failed']} of {counted(outcomes.total(), 'check')} failed")
        print(f"{counted(outcomes.total(), 'check')}: {_summary(outcomes)}")


def _run(cases: Iterable[Case]) -> tuple[Counter[str], list[str]]:
    """A fault that stops several checks is told once, with the advice of the first, which is the most basic."""
    from unittest import SkipTest

    from plantcept.checks import CheckFailedError

    tally: Counter[str] = Counter()
    notes: dict[str, list[str]] = {}
    for case in cases:
        try:
            case.run()
            tally["passed"] += 1
        except SkipTest as reason:
            tally["skipped"] += 1
            notes.setdefault(str(reason), [f"  skipped {case.name}: {reason}"])
        except CheckFailedError as error:
            tally["failed"] += 1
            advice = textwrap.wrap(error.advice, 100, initial_indent="    ", subsequent_indent="    ")
            notes.setdefault(error.finding, [f"  FAILED {case.name}: {error.finding}", *advice])
    return tally, [line for lines in notes.values() for line in lines]


def _summary(tally: Counter[str]) -> str:
    return ", ".join(f"{tally[each]} {each}" for each in ("passed", "failed", "skipped") if tally[each])
