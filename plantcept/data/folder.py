"""A user's own folder of scans, as a dataset."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import Literal

from plantcept.cloud import Cloud
from plantcept.data.series import plant_and_date
from plantcept.errors import DatasetNotFoundError
from plantcept.interfaces import Dataset, Scan
from plantcept.io import SUFFIXES, read
from plantcept.labels import parse_labels

_SPLITS: dict[str, Literal["train", "val", "test"]] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_NOT_SCANS = ("readme", "license", "licence", "notes")


def scan_files(path: Path) -> list[Path]:
    """The scans in and below a folder, or the file itself."""
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise DatasetNotFoundError(f"{path}: no such file or folder")
    files = sorted(
        file
        for file in path.rglob("*")
        if file.suffix.lower() in SUFFIXES
        and file.stem.lower() not in _NOT_SCANS
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
        and not file.is_dir()
    )
    if not files:
        raise DatasetNotFoundError(f"{path}: no scans ({' '.join(SUFFIXES)}) are in or below this folder")
    return files


class Folder(Dataset):
    """Every scan below `root`. Folders named train, val and test are its split."""

    def __init__(self, root: Path, labels: str | None = None) -> None:
        super().__init__(root)
        self.labels = labels
        self.classes = () if labels is None else parse_labels(labels).classes

    def scans(self) -> list[Scan]:
        files = scan_files(self.root)
        base = self.root if self.root.is_dir() else self.root.parent
        folders_with = Counter(stem for stem, _ in {(file.stem, file.parent) for file in files})
        scans = []
        for file in files:
            relative = file.relative_to(base)
            name = relative.with_suffix("").as_posix()
            plant, date = plant_and_date(file.stem)
            if date is None and folders_with[file.stem] > 1:
                plant = name  # such as a/scan.ply and b/scan.ply
            splits = [_SPLITS[part.lower()] for part in relative.parent.parts if part.lower() in _SPLITS]
            scans.append(Scan(name, plant or file.absolute().parent.name, date, next(iter(splits), None), file))
        return scans

    def read(self, scan: Scan) -> Cloud:
        assert scan.path is not None
        return read(scan.path, labels=self.labels)
