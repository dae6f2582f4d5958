"""What every dataset must do. The checks that read scans are skipped while its files are not there."""

from __future__ import annotations

from collections import Counter
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import SkipTest

import numpy as np

from plantcept.checks.case import Subject, expect
from plantcept.cloud import Cloud
from plantcept.console import listed
from plantcept.conventions import AXES, MILLIMETRES_PER_UNIT, REMOVED, UNLABELLED
from plantcept.errors import DatasetNotFoundError
from plantcept.experiment.combined import as_declared
from plantcept.experiment.source import dataset_root
from plantcept.interfaces import Dataset, Scan


def describes_itself(subject: Subject) -> None:
    """Give `classes` as `OrganClass`es with distinct names and distinct ids from 0 up. `unit` is mm, cm, m or None,
    `up` an axis such as "+z" or None, and `leaf_instance` is leaf, leaflet or mixed."""
    dataset = subject.plugin(_root(subject))
    names, ids = {each.name.casefold() for each in dataset.classes}, {each.id for each in dataset.classes}
    expect(dataset.classes or dataset.takes_labels, "it has no classes")
    expect(len(names) == len(ids) == len(dataset.classes), "two classes share a name or an id")
    expect(min(ids, default=0) >= 0, "a class has a negative id")
    expect(dataset.unit in (None, *MILLIMETRES_PER_UNIT), f"its unit is {dataset.unit!r}")
    expect(dataset.up in (None, *AXES), f"its up axis is {dataset.up!r}")
    expect(dataset.leaf_instance in ("leaf", "leaflet", "mixed"), f"leaf_instance is {dataset.leaf_instance!r}")


def says_how_to_get_its_files(subject: Subject) -> None:
    """Set `downloads` or `how_to_get`, and make `scans` raise `DatasetNotFoundError` with the folder that it looked in,
    as `PublishedDataset.not_found` does. A dataset that needs no files sets `simulated`."""
    if subject.plugin.simulated:
        raise SkipTest("it needs no files")
    with TemporaryDirectory() as empty:
        for root in (Path(empty), Path(empty) / "missing"):
            dataset = subject.plugin(root)
            try:
                expect(dataset.scans(), "without its files, it lists no scans and gives no reason")
            except DatasetNotFoundError as error:
                expect(str(root) in str(error), f"its message does not say where it looked: {error}")
                expect(dataset.downloads or dataset.how_to_get, "it has neither downloads nor how_to_get")


def lists_each_scan_once(subject: Subject) -> None:
    """Give each `Scan` a name of its own, and sort the files, so that the list is the same on every machine."""
    dataset, scans = _opened(subject)
    expect(scans, "it lists no scans")
    twice = [name for name, count in Counter(scan.name for scan in scans).items() if count > 1]
    expect(not twice, f"it lists {listed(twice)} more than once")
    expect(scans == list(dataset.scans()), "a second call lists other scans, or in another order")


def splits_by_plant(subject: Subject) -> None:
    """A model must not be scored on a plant that it was trained on. Give all the scans of one `plant` the same `split`:
    train, val or test, or None to have plantcept split them."""
    pairs = {(scan.plant, scan.split) for scan in _opened(subject)[1]}
    unknown = {str(split) for _, split in pairs if split not in (None, "train", "val", "test")}
    expect(not unknown, f"it has the split {listed(sorted(unknown))}")
    shared = sorted(plant for plant, count in Counter(plant for plant, _ in pairs).items() if count > 1)
    expect(not shared, f"{listed(shared)} is in more than one split")


def reads_labelled_clouds(subject: Subject) -> None:
    """`read` returns a `Cloud` whose `segment` holds integer ids from `classes`, or -2 for unlabelled points. The
    points of a `counted` class have their organ's id in `instance`."""
    cloud = _first(subject)
    expect(np.isfinite(cloud.coord).all(axis=1).any(), f"{cloud.name} has no points")
    expect(cloud.segment is not None and cloud.segment.dtype.kind in "iu", f"{cloud.name} has no integer segment")
    unknown = np.setdiff1d(np.asarray(cloud.segment), [REMOVED, UNLABELLED, *(each.id for each in cloud.classes)])
    expect(not len(unknown), f"{cloud.name} has the ids {listed(list(map(str, unknown)))}, which are of no class")
    counted = np.isin(np.asarray(cloud.segment), [each.id for each in cloud.classes if each.counted])
    if counted.any() and not subject.plugin.takes_labels:
        expect(cloud.instance is not None and cloud.instance[counted].max() >= 0, f"{cloud.name} has no instances")
    expect(cloud.color is None or not (cloud.color > 1).any(), f"the colours of {cloud.name} are not in 0-1")


def repeats_itself(subject: Subject) -> None:
    """Seed any random numbers by the scan's name: a scan is recognised by its coordinates."""
    first, (dataset, scans) = _first(subject), _opened(subject)
    second = dataset.read(scans[0])
    expect(np.array_equal(first.coord, second.coord, equal_nan=True), "reading a scan twice gave other points")


def _root(subject: Subject) -> Path:
    return dataset_root(subject.name, subject.data)


@lru_cache(maxsize=1)
def _opened(subject: Subject) -> tuple[Dataset, list[Scan]]:
    dataset = subject.plugin(_root(subject))
    try:
        return dataset, list(dataset.scans())
    except DatasetNotFoundError as error:
        if subject.data is not None:
            raise
        raise SkipTest(f"its files are not in {_root(subject)}; give --data DIR") from error


@lru_cache(maxsize=1)
def _first(subject: Subject) -> Cloud:
    dataset, scans = _opened(subject)
    cloud = dataset.read(scans[0])
    expect(isinstance(cloud, Cloud), f"read returned a {type(cloud).__name__}")
    return as_declared(cloud, dataset)
