"""Shows what is read from some scans."""

from __future__ import annotations

from dataclasses import replace

from plantcept.console import progress
from plantcept.experiment.description import describe
from plantcept.experiment.inputs import Inputs, find_experiment, read_input
from plantcept.experiment.inspection import Inspection
from plantcept.experiment.options import ScanOptions
from plantcept.experiment.source import digest
from plantcept.failures import Failures


def inspect(inputs: Inputs, *, labels: str | None = None, unit: str | None = None, up: str | None = None) -> Inspection:
    """Describe every scan in some files or folders.

    A scan that cannot be read does not stop the others, which are then the `result` of a `ScansFailedError`.
    """
    experiment = find_experiment(inputs, options := ScanOptions(labels, unit, up))
    experiment.warn_of_doubts()
    scans = experiment.scans
    failures, described = Failures(len(scans)), []
    first_with: dict[str, str] = {}
    for scan in progress(scans, "reading"):
        with failures.caught(scan.name):
            cloud = read_input(scan, options)
            description = describe(cloud)
            if (first := first_with.setdefault(digest(cloud), scan.name)) != scan.name:
                description = replace(description, suspect=[*description.suspect, f"the same points as {first}"])
            described.append(description)
    failures.raise_any(Inspection(described) if described else None)
    return Inspection(described)
