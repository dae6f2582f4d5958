"""The settings that the user gave: flags, over a saved plan or a recipe."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from plantcept.errors import PlantceptError
from plantcept.planning.plan import checked, read_settings
from plantcept.planning.planner import Choice


def given_settings(plan: str | Path | None, flags: Mapping[str, Any]) -> tuple[dict[str, Choice], list[list[int]]]:
    """Each given value with its reason, and the pace to replay if the saved length of training still holds."""
    saved, pace = read_settings(Path(plan)) if plan is not None else ({}, [])
    flags = checked(flags)
    if {"minutes", "steps"} <= set(flags):
        raise PlantceptError("give --minutes or --steps, not both")
    if {"minutes", "steps"} & set(flags):
        saved, pace = {name: value for name, value in saved.items() if name not in ("minutes", "steps")}, []
    if "steps" in saved:
        saved.pop("minutes", None)
    if pace and pace[-1][1] != saved.get("steps"):
        pace = []
    choices = {name: (value, f"from {plan}" if value != {} else "") for name, value in saved.items()}
    return choices | {name: (value, "as given") for name, value in flags.items()}, pace
