"""One training and its scoring, and the folder in which it is kept."""

from __future__ import annotations

import json
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from plantcept.cloud import OrganClass
from plantcept.errors import PlantceptError
from plantcept.io import atomic_write
from plantcept.models import runs
from plantcept.training.benchmark.options import BenchmarkOptions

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
    options: BenchmarkOptions
    source: int  # which of the options' sources
    classes: tuple[OrganClass, ...]

    @property
    def result(self) -> dict[str, Any] | None:
        return read_json(self.folder / RESULT) if (self.folder / RESULT).exists() else None

    @property
    def error(self) -> str | None:
        return (self.folder / ERROR).read_text("utf-8") if (self.folder / ERROR).exists() else None

    def has_work_to_keep(self) -> bool:
        """Whether the folder holds a result or a checkpoint of this row. Refuses those made with other settings."""
        if not any((self.folder / name).exists() for name in (RESULT, runs.CHECKPOINT)):
            return False
        saved = read_json(self.folder / ROW)
        then, now = saved["settings"] | saved["conditions"], self.settings | asdict(self.conditions)
        for name in then | now:
            if json.dumps(then.get(name), sort_keys=True) != json.dumps(now.get(name), sort_keys=True):
                change = "other data" if name == "data" else f"{name} {then.get(name)}, not {now.get(name)}"
                raise PlantceptError(f"{self.folder} was made with {change}; give another --out, or --overwrite")
        return True

    def prepare(self, keep: bool) -> None:
        """Get the folder ready for another try."""
        if not keep and (self.folder / ROW).exists():
            shutil.rmtree(self.folder)
        (self.folder / ERROR).unlink(missing_ok=True)
        runs.write_json(self.folder / ROW, {"settings": self.settings, "conditions": asdict(self.conditions)})

    def note_error(self, message: str) -> None:
        with atomic_write(self.folder / ERROR) as file:
            file.write(" ".join(message.split()).encode(errors="backslashreplace"))


def read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise PlantceptError(f"{path} is missing or damaged; delete its folder to run that row again") from error
