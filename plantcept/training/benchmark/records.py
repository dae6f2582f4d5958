"""A benchmark's results, as one flat record for each row that has ended."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from plantcept.training.benchmark.rows import Row

Record = dict[str, Any]

_NESTED = "checks", "scores", "classes", "confusion", "per_scan"


@dataclass(frozen=True)
class Outcome:
    """All rows on one dataset."""

    dataset: str
    scored_on: str
    notes: Sequence[str]
    classes: Sequence[str]
    rows: Sequence[Row]
    records: dict[int, Record]  # by the row's place
    curves: dict[int, list[tuple[float, float]]]  # minutes and mIoU, likewise

    def add(self, row: Row) -> Record:
        place, result = self.rows.index(row), row.result or {}
        record = {"dataset": self.dataset, "name": row.name, "model": row.settings["model"]}
        record |= {"seed": row.settings["seed"], "fold": row.fold, "scored_on": self.scored_on}
        record |= {"device": row.conditions.device, "threads": row.conditions.threads, "error": row.error}
        record |= _plain(result)
        for part, scores in result.get("scores", {}).items():
            record |= {f"{part}_{key}": value for key, value in _plain(scores).items()}
            for name, own in scores["classes"].items():
                record |= {f"{part}_{key}_{name}": value for key, value in own.items()}
        self.records[place] = record
        self.curves[place] = [(seconds / 60, miou) for _, seconds, miou in result.get("checks", ())]
        return record

    @property
    def ended(self) -> list[Record]:
        return [self.records[place] for place in sorted(self.records)]

    def by_name(self) -> dict[str, list[Record]]:
        """The finished runs of each row, over seeds and folds."""
        groups: dict[str, list[Record]] = {}
        for record in self.ended:
            if not record["error"]:
                groups.setdefault(record["name"], []).append(record)
        return groups


def run_title(record: Record) -> str:
    fold = "" if record["fold"] is None else f", fold {record['fold']}"
    return f"{record['name']} (seed {record['seed']}{fold})"


def _plain(values: Mapping[str, Any]) -> Record:
    return {key: value for key, value in values.items() if key not in _NESTED}
