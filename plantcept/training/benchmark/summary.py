"""A whole benchmark, as far as it has come."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from plantcept.console import counted
from plantcept.training.benchmark.convergence import RULE
from plantcept.training.benchmark.records import Outcome, Record, run_title
from plantcept.training.benchmark.tables import Sheet, best_first, overall, sheets

LEGEND = (
    RULE,
    "Training minutes leave out starting, reading and compiling. Inference is the median time to label one test scan, "
    "from sampling to organs. Memory is the peak of the process, with its libraries, or of the GPU if one is used.",
)


@dataclass(frozen=True)
class Part:
    title: str
    notes: Sequence[str]
    sheets: Sequence[Sheet]
    outcome: Outcome | None = None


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

    def groups(self, outcome: Outcome) -> dict[str, list[Record]]:
        return best_first(outcome.by_name()) if self.is_ranked else outcome.by_name()

    def parts(self) -> list[Part]:
        parts = [Part(each.dataset, _notes(each), sheets(each, self.groups(each)), each) for each in self.outcomes]
        if means := overall(self.outcomes):
            parts.append(Part("Mean over the datasets", [], means))
        return parts


def _notes(outcome: Outcome) -> list[str]:
    notes = [*outcome.notes, *(f"{run_title(each)} failed: {each['error']}" for each in outcome.ended if each["error"])]
    if waiting := len(outcome.rows) - len(outcome.records):
        notes.append(f"Not finished: {waiting} of {counted(len(outcome.rows), 'run')}.")
    return notes
