"""A benchmark's results, as one flat record for each row that has ended."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean, stdev
from typing import Any, NamedTuple

from plantcept.console import counted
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
    records: dict[int, Record] = field(default_factory=dict)  # by the row's place
    curves: dict[int, list[tuple[float, float]]] = field(default_factory=dict)  # minutes and mIoU, likewise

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

    def all_notes(self) -> list[str]:
        notes = [*self.notes, *(f"{run_title(each)} failed: {each['error']}" for each in self.ended if each["error"])]
        if waiting := len(self.rows) - len(self.records):
            notes.append(f"Not finished: {waiting} of {counted(len(self.rows), 'run')}.")
        return notes


@dataclass(frozen=True)
class Comparison:
    """What `plantcept.benchmark` returns. `records` are the lines of benchmark.csv, with scores in 0-1."""

    title: str
    outcomes: Sequence[Outcome]
    is_ranked: bool  # or else the rows keep the recipe's order

    @property
    def records(self) -> list[Record]:
        return [record for outcome in self.outcomes for record in outcome.ended]

    @property
    def failures(self) -> list[str]:
        return [f"{run_title(each)} on {each['dataset']}: {each['error']}" for each in self.records if each["error"]]

    def add(self, row: Row) -> Record:
        return self.outcomes[row.source].add(row)

    def groups(self, outcome: Outcome) -> dict[str, list[Record]]:
        """Ranked by the validation plants, which alone may decide."""
        groups = outcome.by_name()
        best_first = sorted(groups, key=lambda name: -(summarise(groups[name], "validation_miou").mean or 0))
        return {name: groups[name] for name in best_first} if self.is_ranked else groups


class Summary(NamedTuple):
    mean: float | None
    spread: float | None  # the standard deviation, over several runs


def summarise(records: Sequence[Record], key: str, scale: float = 1) -> Summary:
    values = [scale * record[key] for record in records if record.get(key) is not None]
    return Summary(fmean(values) if values else None, stdev(values) if len(values) > 1 else None)


def run_title(record: Record) -> str:
    fold = "" if record["fold"] is None else f", fold {record['fold']}"
    return f"{record['name']} (seed {record['seed']}{fold})"


def _plain(values: Mapping[str, Any]) -> Record:
    return {key: value for key, value in values.items() if key not in _NESTED}
