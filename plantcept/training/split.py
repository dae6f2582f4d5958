"""Divides a source's scans by plant, and shows the user how."""

from __future__ import annotations

from collections.abc import Sequence

from plantcept.console import counted, listed, log
from plantcept.errors import PlantceptError
from plantcept.experiment.grouping import show_grouping
from plantcept.experiment.source import Source
from plantcept.interfaces import Scan
from plantcept.training.examples import Example


def usable_scans(source: Source) -> list[Scan]:
    scans = [scan for scan in source.scans if scan.split != "test"]
    if not scans:
        raise PlantceptError(f"{source.name} holds only test scans, which are never trained on")
    if shared := {scan.plant for scan in scans} & {scan.plant for scan in source.scans if scan.split == "test"}:
        log.warning(f"the data's own split has these plants in both train and test: {listed(sorted(shared))}")
    return scans


def check_validation(held_out: set[str], scans: Sequence[Scan]) -> None:
    plants = {scan.plant for scan in scans}
    if unknown := held_out - plants:
        raise PlantceptError(
            f"the validation plants {listed(sorted(unknown))} are not in this data, which has "
            f"{listed(sorted(plants))}; name others with --validation-plants"
        )
    if held_out == plants:
        raise PlantceptError("every plant is a validation plant; name fewer with --validation-plants")


def training_part(examples: Sequence[Example], held_out: set[str]) -> list[Example]:
    if training := [each for each in examples if each.scan.plant not in held_out]:
        return training
    raise PlantceptError("only validation plants have labels; name others with --validation-plants")


def show_split(source: Source, scans: Sequence[Scan], held_out: set[str]) -> None:
    plants = counted(len({scan.plant for scan in scans}), "simulated plant" if source.dataset.simulated else "plant")
    tests = len(source.scans) - len(scans)
    log.info(
        f"{source.name}: {counted(len(scans), 'scan')} of {plants}"
        + (f"; {counted(tests, 'test scan')} left alone" if tests else "")
    )
    show_grouping(scans, held_out)
