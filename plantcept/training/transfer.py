"""Starts a new run from the weights of an earlier one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from plantcept.cloud import OrganClass
from plantcept.errors import PlantceptError
from plantcept.models.network import Network
from plantcept.runs import Run

_INHERITED = "model", "size", "model_options", "inputs", "voxel", "neighbours"


def inherited_settings(start: Run) -> dict[str, tuple[Any, str]]:
    """The settings that give the backbone's weights their meaning."""
    values = {name: getattr(start.plan, name) for name in _INHERITED}
    return {name: (value, "as in the starting weights" if value else "") for name, value in values.items()}


def transfer(start: Run, network: Network, classes: Sequence[OrganClass]) -> None:
    """Take the backbone, the head if it is the same, and the classifier's rows for classes of the same name."""
    saved, own = start.read_tensors(), network.state_dict()
    fitting = {name: saved[name] for name in own if name in saved and saved[name].shape == own[name].shape}
    if any(name.startswith("backbone.") and name not in fitting for name in own):
        raise PlantceptError(
            f"{start.folder} holds {start.plan.model} with the inputs {', '.join(start.plan.inputs)}, which does "
            "not fit this plan; leave out --weights, or the options that change the backbone"
        )
    rows = {each.name.casefold(): row for row, each in enumerate(start.classes)}
    for name in ("classifier.weight", "classifier.bias"):
        fitting[name] = own[name].clone()
        for row, each in enumerate(classes):
            if each.name.casefold() in rows:
                fitting[name][row] = saved[name][rows[each.name.casefold()]]
    network.load_state_dict(own | fitting)
