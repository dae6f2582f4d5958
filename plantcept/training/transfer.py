"""Starts a new run from the weights of an earlier one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from torch import Tensor

from plantcept import registry
from plantcept.cloud import OrganClass
from plantcept.console import log
from plantcept.data.features import CHANNELS
from plantcept.errors import PlantceptError
from plantcept.labels.kinds import kind_of
from plantcept.models.network import Network
from plantcept.models.plan import NO_WEIGHTS
from plantcept.models.runs import DEFAULT_WEIGHTS, Run
from plantcept.training.planning.planner import Choice

_SHAPING = "model", "size", "model_options"
_INHERITED = *_SHAPING, "voxel", "neighbours"


def named_start(weights: str | Path | Run | None, from_scratch: bool) -> str | None:
    """What the user asked to start from, as the plan records it: the same from any working folder."""
    if from_scratch and weights not in (None, NO_WEIGHTS):
        raise PlantceptError("give --weights or --from-scratch, not both")
    if from_scratch or weights is None:
        return NO_WEIGHTS if from_scratch else None
    if weights == NO_WEIGHTS or (weights in registry.names("weights") and not Path(weights).exists()):
        return str(weights)
    return str(Path(weights).resolve())


def open_start(name: str, folder: Path) -> Run | None:
    """The weights that the run in `folder` starts from."""
    if name == NO_WEIGHTS:
        return None
    start = Run.open(name)
    if start.folder.resolve() == folder.resolve():
        raise PlantceptError(f"{folder} holds the starting weights; choose another --out")
    start.require_plugins()
    log.info(f"starting from the weights {name}")
    return start


def default_start(given: Mapping[str, Choice]) -> Choice:
    """The default weights, unless a given setting makes another network."""
    plan = Run.open(DEFAULT_WEIGHTS).plan
    other = [name for name in _SHAPING if name in given and given[name][0] != getattr(plan, name)]
    if "inputs" in given and not set(plan.inputs) <= set(given["inputs"][0]):
        other.append("inputs")
    if other:
        return NO_WEIGHTS, f"from scratch, since {DEFAULT_WEIGHTS} has other {other[0].replace('_', ' ')} settings"
    return DEFAULT_WEIGHTS, "it knows stems and leaves already; --from-scratch starts without"


def inherited_settings(start: Run) -> dict[str, Choice]:
    """The settings that give the backbone's weights their meaning."""
    takes_other_inputs = registry.load("backbones", start.plan.model).input_weight
    names = _INHERITED if takes_other_inputs else (*_INHERITED, "inputs")
    values = {name: getattr(start.plan, name) for name in names}
    return {name: (value, "as in the starting weights" if value else "") for name, value in values.items()}


def barred_by(start: Run | None) -> tuple[set[str], set[str]]:
    """The plants, and the digests of the scans, that the starting weights or theirs were trained on."""
    if start is None:
        return set(), set()
    return {*start.trained_plants, *start.barred_plants}, {*start.trained_scans, *start.barred_scans}


def transfer(start: Run, network: Network, inputs: Sequence[str], classes: Sequence[OrganClass]) -> None:
    """Take the backbone, the head if it is the same, and the classifier's rows for the classes that it knows."""
    saved, own = start.read_tensors(), network.state_dict()
    if (first := f"backbone.{network.backbone.input_weight}") in own and first in saved:
        saved[first] = _for_inputs(saved[first], start.plan.inputs, inputs)
    fitting = {name: saved[name] for name in own if name in saved and saved[name].shape == own[name].shape}
    if any(name.startswith("backbone.") and name not in fitting for name in own):
        raise PlantceptError(
            f"{start.folder} holds {start.plan.model} with the inputs {', '.join(start.plan.inputs)}, which does "
            "not fit this plan; leave out --weights, or the options that change the backbone"
        )
    for name in ("classifier.weight", "classifier.bias"):
        fitting[name] = own[name].clone()
        for row, known in enumerate(known_rows(start, classes)):
            if known is not None:
                fitting[name][row] = saved[name][known]
    network.load_state_dict(own | fitting)


def known_rows(start: Run, classes: Sequence[OrganClass]) -> list[int | None]:
    """For each class, the starting weights' class of the same name, or else of the same kind."""
    names = {each.name.casefold(): row for row, each in enumerate(start.classes)}
    kinds = {kind_of(each.name): row for row, each in reversed(list(enumerate(start.classes)))}
    return [names.get(each.name.casefold(), kinds.get(kind_of(each.name))) for each in classes]


def _for_inputs(weight: Tensor, before: Sequence[str], after: Sequence[str]) -> Tensor:
    """The columns in the new order. Those of a new input are zero, so at first it changes nothing."""
    widths = [CHANNELS[name] for name in before]
    *parts, rest = weight.split([*widths, weight.shape[1] - sum(widths)], dim=1)
    columns = dict(zip(before, parts, strict=True))
    return torch.cat([*(columns.get(name, torch.zeros(len(weight), CHANNELS[name])) for name in after), rest], dim=1)
