"""Lays out a benchmark's rows, and says in words what they share."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from itertools import product

from plantcept.console import counted, listed
from plantcept.errors import PlantceptError
from plantcept.experiment.source import Source
from plantcept.models.baselines import BASELINES
from plantcept.training.benchmark.inventory import take_inventory
from plantcept.training.benchmark.options import BenchmarkOptions
from plantcept.training.benchmark.recipe import Settings
from plantcept.training.benchmark.results import Outcome
from plantcept.training.benchmark.rows import Conditions, Row
from plantcept.training.benchmark.splits import described, scored_on, split_plants
from plantcept.training.planning.given import budget_of
from plantcept.training.setup import plugins_of


def lay_out(sources: Sequence[Source], options: BenchmarkOptions, device: str, threads: int) -> list[Outcome]:
    """Every row of one seed and fold comes before any of the next, so that a whole table is there early."""
    recipe, variants, outcomes = options.recipe, options.variants, []
    for index, dataset in enumerate(_folder_names(each.title for each in sources)):
        source, rows = sources[index], []
        inventory = take_inventory(source)
        for name, settings in variants.items():
            if lacking := sorted(inventory.lacking & set(settings.get("inputs", ()))):
                advice = "; give --sown" if lacking[0] == "age" else ""
                raise PlantceptError(f"{name} takes {lacking[0]} as an input, which {source.title} lacks{advice}")
        named = next(iter(variants.values())).get("validation_plants")
        splits = split_plants(inventory.scans, recipe, options.folds, named)
        for repeat, (number, split) in product(range(options.seeds), enumerate(splits, 1)):
            for (name, shared), own in zip(variants.items(), _folder_names(variants), strict=True):
                seed, fold = shared.get("seed", 0) + repeat, number if options.folds else None
                settings = shared | {"seed": seed, "validation_plants": split.validation}
                conditions = Conditions(
                    data=inventory.digest,
                    left_out=inventory.left_out,
                    test_plants=split.test,
                    remove_ground=recipe.remove_ground,
                    paper_sampler=recipe.paper_sampler,
                    device=device,
                    threads=threads,
                    versions=[] if settings["model"] in BASELINES else plugins_of(settings),
                )
                folder = options.out / "runs" / dataset / own / (f"seed-{seed}-fold-{fold}" if fold else f"seed-{seed}")
                rows.append(Row(folder, name, fold, settings, conditions, options, index, inventory.classes))
        notes = [described(inventory.scans, splits), _protocol(options, device, threads), *inventory.notes]
        if source.dataset.simulated:
            notes.insert(0, "The plants are simulated, and say nothing about real ones.")
        classes = [each.name for each in inventory.classes]
        outcomes.append(Outcome(source.title, scored_on(inventory.scans), notes, classes, rows))
    return outcomes


def _protocol(options: BenchmarkOptions, device: str, threads: int) -> str:
    budgets = " or ".join(dict.fromkeys(map(_budget, options.variants.values())))
    views = max(each["views"] for each in options.variants.values())
    runs = options.seeds * (options.folds or 1)
    hardware = f"{device} with {counted(threads, 'thread')}"
    if options.cluster:
        hardware += ", on a cluster"
    elif (options.jobs or 1) > 1:
        hardware += f", {options.jobs} rows at a time"
    sentences = [
        f"Each row trains from scratch for {budgets}, on {hardware}.",
        f"{views} turned copies of a scan vote on its labels." if views > 1 else "A scan is labelled in one pass.",
        f"Figures are the mean ± the standard deviation of {runs} runs." if runs > 1 else "There is one seed.",
    ]
    if options.recipe.remove_ground:
        sentences.append("As in the paper, any soil, pot and background are removed from every scan.")
    if sampler := options.recipe.paper_sampler:
        sentences.append(f"The paper's way scores only the points that {sampler} sampling keeps.")
    return " ".join(sentences)


def _folder_names(titles: Iterable[str]) -> list[str]:
    names = [re.sub(r"[^\w+-]+", "_", title)[:80] or "_" for title in titles]
    folded = [name.casefold() for name in names]
    if clashing := [name for name in names if folded.count(name.casefold()) > 1]:
        raise PlantceptError(f"these would share a folder, so rename one: {listed(clashing)}")
    return names


def _budget(settings: Settings) -> str:
    name = str(budget_of(settings))
    return f"{settings[name]:,} {name[:-1] if settings[name] == 1 else name}".replace(".0 ", " ")
