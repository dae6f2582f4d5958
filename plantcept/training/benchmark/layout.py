"""Lays out a benchmark's rows on one dataset, and says in words what they share."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from itertools import product
from pathlib import Path
from typing import Any

from plantcept.console import counted, listed
from plantcept.errors import PlantceptError
from plantcept.experiment.source import Source
from plantcept.models.baselines import BASELINES
from plantcept.training.benchmark.inventory import take_inventory
from plantcept.training.benchmark.recipe import Recipe, Settings
from plantcept.training.benchmark.records import Outcome
from plantcept.training.benchmark.rows import Conditions, Row
from plantcept.training.benchmark.splits import described, scored_on, split_plants
from plantcept.training.planning.given import budget_of
from plantcept.training.setup import plugins_of


@dataclass(frozen=True)
class Layout:
    recipe: Recipe
    variants: Mapping[str, Settings]
    seeds: int
    folds: int | None
    device: str
    threads: int
    jobs: int | None  # None on a cluster
    sources: dict[str, Any]  # the arguments of `open_sources`

    def outcome(self, source: Source, index: int, folder: Path) -> Outcome:
        """Every row of one seed and fold comes before any of the next, so that a whole table is there early."""
        inventory, recipe = take_inventory(source), self.recipe
        for name, settings in self.variants.items():
            if lacking := sorted(inventory.lacking & set(settings.get("inputs", ()))):
                advice = "; give --sown" * (lacking[0] == "age")
                raise PlantceptError(f"{name} takes {lacking[0]} as an input, which {source.title} lacks{advice}")
        named = next(iter(self.variants.values())).get("validation_plants")
        splits = split_plants(inventory.scans, recipe, self.folds, named)
        rows, classes = [], [asdict(each) for each in inventory.classes]
        for repeat, (number, split) in product(range(self.seeds), enumerate(splits, 1)):
            for (name, shared), own in zip(self.variants.items(), folder_names(self.variants), strict=True):
                settings = shared | {"seed": shared.get("seed", 0) + repeat, "validation_plants": split.validation}
                fold = number if self.folds else None
                conditions = Conditions(
                    data=inventory.digest,
                    left_out=inventory.left_out,
                    test_plants=split.test,
                    remove_ground=recipe.remove_ground,
                    paper_sampler=recipe.paper_sampler,
                    device=self.device,
                    threads=self.threads,
                    versions=[] if settings["model"] in BASELINES else plugins_of(settings),
                )
                place = folder / own / (f"seed-{settings['seed']}" + f"-fold-{fold}" * bool(fold))
                rows.append(Row(place, name, fold, settings, conditions, self.sources, index, classes))
        notes = ["The plants are simulated, and say nothing about real ones."] * source.dataset.simulated
        notes += [described(inventory.scans, splits), self._protocol(len(splits)), *inventory.notes]
        names = [each.name for each in inventory.classes]
        return Outcome(source.title, scored_on(inventory.scans), notes, names, rows, {}, {})

    def _protocol(self, folds: int) -> str:
        every = list(self.variants.values())
        budgets = dict.fromkeys(map(_budget, every))
        views = max(each["views"] for each in every)
        company = ", on a cluster" if self.jobs is None else f", {self.jobs} rows at a time" * (self.jobs > 1)
        sentences = [
            f"Each row trains from scratch for {' or '.join(budgets)}, on {self.device} with "
            f"{counted(self.threads, 'thread')}{company}.",
            f"{views} turned copies of a scan vote on its labels." if views > 1 else "A scan is labelled in one pass.",
            f"Figures are the mean ± the standard deviation of {runs} runs."
            if (runs := self.seeds * folds) > 1
            else "There is one seed.",
        ]
        if self.recipe.remove_ground:
            sentences.append("As in the paper, any soil, pot and background are removed from every scan.")
        if self.recipe.paper_sampler:
            sentences.append(f"The paper's way scores only the points that {self.recipe.paper_sampler} sampling keeps.")
        return " ".join(sentences)


def folder_names(titles: Iterable[str]) -> list[str]:
    names = [re.sub(r"[^\w+-]+", "_", title)[:80] or "_" for title in titles]
    folded = [name.casefold() for name in names]
    if clashing := [name for name in names if folded.count(name.casefold()) > 1]:
        raise PlantceptError(f"these would share a folder, so rename one: {listed(clashing)}")
    return names


def _budget(settings: Settings) -> str:
    name = str(budget_of(settings))
    return f"{settings[name]:,} {name[:-1] if settings[name] == 1 else name}".replace(".0 ", " ")
