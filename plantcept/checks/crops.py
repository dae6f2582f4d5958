"""What every crop must do."""

from __future__ import annotations

from unittest import SkipTest

from plantcept import registry
from plantcept.checks.case import Subject, expect


def names_an_installed_dataset(subject: Subject) -> None:
    """`Crop.dataset` is the name of an entry point under plantcept.datasets, in this package or one it depends on."""
    registry.load("datasets", subject.plugin.dataset)


def falls_back_on_simulated_plants(subject: Subject) -> None:
    """`Crop.simulated` is None, or the name of an installed dataset that needs no files, such as a SimulatedDataset."""
    if (name := subject.plugin.simulated) is None:
        raise SkipTest("it has no simulated plants")
    expect(registry.load("datasets", name).simulated, f"{name} is not simulated")
