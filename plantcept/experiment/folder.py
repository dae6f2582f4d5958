"""A user's own folder of scans, as a dataset."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from plantcept.cloud import Cloud
from plantcept.data.cache import read_cached
from plantcept.experiment.inputs import find_experiment
from plantcept.experiment.options import ScanOptions
from plantcept.interfaces import Dataset, Scan
from plantcept.labels import parse_labels


class Folder(Dataset):
    """Every scan below `root`. Folders named train, val and test are its split."""

    takes_labels = True

    def __init__(self, root: Path, labels: str | None = None) -> None:
        super().__init__(root)
        self.labels = labels
        self.classes = () if labels is None else parse_labels(labels).classes

    def scans(self) -> list[Scan]:
        """A plant that is in doubt is split by the best guess, which keeps together what may be one plant."""
        experiment = find_experiment(self.root, ScanOptions(self.labels), keep_outputs=self.labels is None)
        experiment.warn_of_doubts()
        dates = {scan.name: scan.date for scan in experiment.scans}
        return [replace(scan, date=dates[scan.name]) for scan in experiment.guesses]

    def read(self, scan: Scan) -> Cloud:
        assert scan.path is not None
        return read_cached(scan.path, labels=self.labels)
