"""Reads a dataset once before any row starts, to check it and to take a digest of it."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass

import numpy as np

from plantcept.cloud import OrganClass
from plantcept.console import listed, progress
from plantcept.data.classes import united
from plantcept.data.features import OPTIONAL
from plantcept.errors import UnreadableError
from plantcept.experiment.source import Source, digest
from plantcept.failures import Failures
from plantcept.interfaces import Scan
from plantcept.labels.alternatives import definite


@dataclass(frozen=True)
class Inventory:
    scans: list[Scan]  # those that can be used
    left_out: list[str]
    classes: tuple[OrganClass, ...]
    lacking: set[str]  # the optional inputs that no scan has
    digest: str  # of all that can change a score
    notes: list[str]


def take_inventory(source: Source) -> Inventory:
    """Leaves out damaged files, and any scan that would show a test plant to training."""
    unreadable, content = Failures(len(source.scans)), hashlib.sha256()
    digests: dict[str, str] = {}
    classes, lacking = source.dataset.classes, set(OPTIONAL)
    for scan in progress(source.scans, "checking"):
        with unreadable.caught(scan.name, UnreadableError):
            cloud = source.read(scan)
            digests[scan.name] = digest(cloud)
            facts = scan.name, scan.plant, scan.split, digests[scan.name], cloud.classes, cloud.up, cloud.age
            content.update(ascii(facts).encode())
            for values in (cloud.segment, cloud.instance, cloud.color, cloud.normal):
                content.update(b"none" if values is None else np.ascontiguousarray(values).data)
            classes = united([*classes, *cloud.classes])
            lacking -= {name for name in OPTIONAL if getattr(cloud, name) is not None}
    if not digests:
        unreadable.raise_any()

    readable = [scan for scan in source.scans if scan.name in digests]
    test_plants = {scan.plant for scan in source.scans if scan.split == "test"}
    # Any plant may be held out, so points count for one plant only: a test plant, or else the first that has them.
    first_to_last = sorted(readable, key=lambda scan: scan.split != "test")
    owners = {digests[scan.name]: scan.plant for scan in reversed(first_to_last)}
    leaks = {
        scan.name
        for scan in readable
        if scan.split != "test" and (scan.plant in test_plants or owners[digests[scan.name]] != scan.plant)
    }
    notes = [f"Left out: {message}" for message in unreadable.messages]
    if leaks:
        notes.append(f"Left out, since they show a test plant or repeat another plant: {listed(sorted(leaks))}.")
    usable = [scan for scan in readable if scan.name not in leaks]
    left_out = [scan.name for scan in source.scans if scan.name not in digests or scan.name in leaks]
    return Inventory(usable, left_out, definite(classes), lacking, content.hexdigest()[:16], notes)
