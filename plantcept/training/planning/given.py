"""The settings that the user gave: flags, over a saved plan or a recipe."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from plantcept.errors import PlantceptError
from plantcept.models.plan import BUDGETS, checked, read_settings
from plantcept.training.planning.planner import Choice


def given_settings(plan: str | Path | None, flags: Mapping[str, Any]) -> tuple[dict[str, Choice], list[list[int]]]:
    """Each given value with its reason, and the pace to replay if the saved length of training still holds."""
    saved, pace = read_settings(Path(plan)) if plan is not None else ({}, [])
    flags = checked(flags)
    if budget_of(flags):
        saved, pace = without_budget(saved), []
    if {"epochs", "steps"} & set(saved):
        saved.pop("minutes", None)
    if pace and pace[-1][1] != saved.get("steps"):
        pace = []
    choices = {name: (value, f"from {plan}" if value != {} else "") for name, value in saved.items()}
    return choices | {name: (value, "as given") for name, value in flags.items()}, pace


def budget_of(settings: Mapping[str, Any]) -> str | None:
    """The name of the one setting that says how long to train, if there is any."""
    names = [name for name in BUDGETS if name in settings]
    if len(names) > 1:
        raise PlantceptError(f"give --{names[0]} or --{names[1]}, not both")
    return names[0] if names else None


def without_budget(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if name not in BUDGETS}
