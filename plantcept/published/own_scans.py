"""The base of a dataset of the user's own scans, labelled as in a paper whose scans are not public."""

from __future__ import annotations

from pathlib import Path

from plantcept.errors import DatasetNotFoundError
from plantcept.experiment.folder import Folder
from plantcept.interfaces import Scan


class OwnScans(Folder):
    """A folder whose ids mean `default_labels`, unless the user says otherwise."""

    default_labels: str
    takes_labels = True
    licence = "your own"

    def __init__(self, root: Path, labels: str | None = None) -> None:
        super().__init__(root, labels or self.default_labels)
        self.ids_are_assumed = not labels

    def scans(self) -> list[Scan]:
        try:
            return super().scans()
        except DatasetNotFoundError as error:
            advice = "Put them in that folder, or pass --data DIR."
            raise DatasetNotFoundError(f"{error}. {self.how_to_get} {advice}") from None
