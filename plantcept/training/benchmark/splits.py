"""Divides plants into training, validation and test plants, in the same way for every row."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from plantcept.console import counted
from plantcept.errors import PlantceptError
from plantcept.interfaces import Scan
from plantcept.training.benchmark.recipe import Recipe
from plantcept.training.planning.validation import spread_over
from plantcept.training.split import check_validation

_FEWEST_PLANTS = 3  # besides the test plants, to spare one for validation


@dataclass(frozen=True)
class Split:
    """All other plants are trained on."""

    test: list[str]
    validation: list[str]


def split_plants(scans: Sequence[Scan], recipe: Recipe, folds: int | None, named: Sequence[str] | None) -> list[Split]:
    """One split, or one for each fold. The data's own test plants stay so, and folds then rotate validation."""
    plants, own_test = sorted({scan.plant for scan in scans}), _plants_in(scans, "test")
    fixed = sorted(named) if named is not None else _plants_in(scans, "val") or None
    if own_test and folds:
        if named is not None:
            raise PlantceptError("with a test split, --folds chooses the validation plants; leave out one of the two")
        return [Split(own_test, fold) for fold in _folds(_without(plants, own_test), folds)]

    free = _without(plants, fixed or [])
    if not _without(free, own_test) or len(free) < 2:
        raise PlantceptError(f"a benchmark needs a plant to train on and another to test, and has {len(free)} in all")
    tests = _folds(free, folds) if folds else [own_test or spread_over(free, _count(recipe.test_share, plants, free))]
    splits = []
    for test in tests:
        rest = _without(plants, test)
        is_wanted = fixed is None and recipe.validation_share > 0 and len(rest) >= _FEWEST_PLANTS
        validation = spread_over(rest, _count(recipe.validation_share, plants, rest)) if is_wanted else fixed or []
        check_validation(set(validation), [scan for scan in scans if scan.plant not in test])
        splits.append(Split(test, validation))
    return splits


def scored_on(scans: Sequence[Scan]) -> str:
    return "the data's own test split" if _plants_in(scans, "test") else "held-out plants"


def described(scans: Sequence[Scan], splits: Sequence[Split]) -> str:
    def size(plants: Sequence[str]) -> str:
        return f"{counted(len(plants), 'plant')}, {counted(sum(scan.plant in plants for scan in scans), 'scan')}"

    first = splits[0]
    training = _without(sorted({scan.plant for scan in scans}), [*first.test, *first.validation])
    return (
        (f"There are {len(splits)} folds by plant, and the counts are the first's. " if len(splits) > 1 else "")
        + f"Scores are on every point of {scored_on(scans)} ({size(first.test)}), after training on {size(training)}. "
        + (
            f"Choose between rows by the validation plants ({size(first.validation)})."
            if first.validation
            else "No plant is kept for validation, so convergence is judged on training scans."
        )
    )


def _plants_in(scans: Sequence[Scan], split: str) -> list[str]:
    return sorted({scan.plant for scan in scans if scan.split == split})


def _without(plants: Sequence[str], others: Sequence[str]) -> list[str]:
    return sorted(set(plants) - set(others))


def _count(share: float, plants: Sequence[str], among: Sequence[str]) -> int:
    return min(max(1, round(share * len(plants))), len(among) - 1)


def _folds(plants: list[str], count: int) -> list[list[str]]:
    if count > len(plants):
        raise PlantceptError(f"--folds {count} needs as many plants to divide, and there are {len(plants)}")
    return [plants[fold::count] for fold in range(count)]
