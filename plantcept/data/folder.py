"""A user's own folder of scans, as a dataset."""

from __future__ import annotations

from pathlib import Path

from plantcept.cloud import Cloud
from plantcept.data.cache import read_cached
from plantcept.data.inputs import list_inputs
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
        return list_inputs(self.root, labels=self.labels)

    def read(self, scan: Scan) -> Cloud:
        assert scan.path is not None
        return read_cached(scan.path, labels=self.labels)
