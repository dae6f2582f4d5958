"""One training and its scoring, and the folder in which it is kept."""

from __future__ import annotations

import json
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from plantcept.errors import PlantceptError
from plantcept.models import runs

ROW, RESULT, ERROR, CHECKS, LOG = "row.json", "result.json", "error.txt", "checks.json", "log.txt"


@dataclass(frozen=True)
class Conditions:
    """All that decides a row's figures, besides its settings."""

    data: str  # a digest
    left_out: list[str]
    test_plants: list[str]
    remove_ground: bool
    paper_sampler: str | None
    device: str
    threads: int
    versions: list[dict[str, str]]


@dataclass(frozen=True)
class Row:
    folder: Path
    name: str
    fold: int | None
    settings: dict[str, Any]
    conditions: Conditions
    sources: dict[str, Any]  # the arguments of `open_sources`
    source: int  # which of those
    classes: list[dict[str, Any]]

    @classmethod
    def open(cls, folder: Path) -> Row:
        saved = read_json(folder / ROW)
        return cls(folder, conditions=Conditions(**saved.pop("conditions")), **saved)

    def save(self) -> None:
        runs.write_json(self.folder / ROW, {key: value for key, value in asdict(self).items() if key != "folder"})

    @property
    def result(self) -> dict[str, Any] | None:
        return read_json(self.folder / RESULT) if (self.folder / RESULT).exists() else None

    @property
    def error(self) -> str | None:
        return (self.folder / ERROR).read_text("utf-8") if (self.folder / ERROR).exists() else None

    def has_work_to_keep(self) -> bool:
        """Whether the folder holds a result or a checkpoint of this row. One of any other is refused."""
        if not any((self.folder / name).exists() for name in (RESULT, runs.CHECKPOINT)):
            return False
        then, now = (each.settings | asdict(each.conditions) for each in (Row.open(self.folder), self))
        for name in then | now:
            if json.dumps(then.get(name), sort_keys=True) != json.dumps(now.get(name), sort_keys=True):
                change = "other data" if name == "data" else f"{name} {then.get(name)}, not {now.get(name)}"
                raise PlantceptError(f"{self.folder} was made with {change}; give another --out, or --overwrite")
        return True

    def clear(self) -> None:
        if (self.folder / ROW).exists():
            shutil.rmtree(self.folder)


def read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise PlantceptError(f"{path} is missing or damaged; delete its folder to run that row again") from error
