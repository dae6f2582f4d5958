"""Makes sure that a resumed run is the run that was interrupted."""

from __future__ import annotations

from collections.abc import Mapping

from plantcept.console import listed
from plantcept.errors import PlantceptError
from plantcept.models.plan import SETTINGS
from plantcept.models.runs import Run
from plantcept.training.planning.planner import Choice


def resumed_settings(earlier: Run, given: Mapping[str, Choice]) -> dict[str, Choice]:
    """The earlier plan. Of all its values, only a time limit may change."""
    plan = earlier.plan
    settings = {name: (getattr(plan, name), plan.reasons.get(name, "")) for name in SETTINGS}
    for name, (value, reason) in given.items():
        if name == "minutes" and plan.steps is None:
            settings[name] = value, reason
        elif (list(value) if isinstance(value, tuple) else value) != settings[name][0]:
            raise PlantceptError(
                f"{earlier.folder} was begun with --{name.replace('_', '-')} {settings[name][0]}, and cannot go "
                f"on with {value}; leave the option out, or start a new run"
            )
    return settings


def take_over(run: Run, earlier: Run) -> None:
    """Carry on the earlier records, if the data is still the same."""
    changed = sorted({name for name, _ in run.scans.items() ^ earlier.scans.items()})
    if changed or run.classes != earlier.classes:
        raise PlantceptError(
            f"{earlier.folder} cannot go on, since its data has changed: {listed(changed) or 'the classes'}. "
            f"To train on the new data from its weights, give --weights {earlier.folder} and a new --out"
        )
