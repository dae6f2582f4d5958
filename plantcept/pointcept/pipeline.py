"""What a Pointcept config shows its network, as its validation transforms say, or else those of its training."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from plantcept.data.features import CHANNELS
from plantcept.errors import PlantceptError
from plantcept.pointcept.config_reader import entry
from plantcept.pointcept.grid import CARRIERS, MetricGrid

_WIDTHS = {"coord": 3, "color": 3, "normal": 3, "strength": 1, "displacement": 3}
_MOVES = {"PositiveShift": "positive", "NormalizeCoord": "sphere"}
_NO_MOVES = "Collect", "Copy", "InstanceParser", "NormalizeColor", "ShufflePoint", "ToTensor", "Update"
_OWN_INPUTS = "position", "distance", "shape"


class Pipeline:
    def __init__(self, config: Mapping[str, Any]) -> None:
        self.steps = entry(config, f"data.{'val' if 'val' in config.get('data', ()) else 'train'}.transform")
        self.features: Sequence[str] = entry({step["type"]: step for step in self.steps}, "Collect.feat_keys")
        if unknown := [name for name in self.features if name not in _WIDTHS]:
            raise PlantceptError(f"its network takes {unknown[0]}, which is none of {', '.join(_WIDTHS)}")
        # Colour is from 0 to 255, 0 to 1, or, before the version that brought `amp_dtype`, -1 to 1.
        is_scaled = any(step["type"] == "NormalizeColor" for step in self.steps)
        self.color_range = (0 if "amp_dtype" in config else -1, 1) if is_scaled else (0, 255)

    @property
    def inputs(self) -> list[str]:
        """plantcept's inputs for this network: the usual ones, and those that carry Pointcept's features."""
        return list(dict.fromkeys([*_OWN_INPUTS, *(CARRIERS[name] for name in self.features if name in CARRIERS)]))

    def widened(self, stem: Tensor) -> Tensor:
        """The first convolution (offsets x in x out) for `inputs`. The new channels' weights are zero."""
        widths = [_WIDTHS[name] for name in self.features]
        if sum(widths) != stem.shape[1]:
            raise PlantceptError(f"its network takes {stem.shape[1]} channels, but its feat_keys have {sum(widths)}")
        own = {name: stem.new_zeros(len(stem), CHANNELS[name], stem.shape[2]) for name in self.inputs}
        for name, weight in zip(self.features, stem.split(widths, dim=1), strict=True):
            if name == "color":  # ours runs from -1 to 1, beside a channel of ones
                low, high = self.color_range
                own[name] += torch.cat([weight * (high - low), weight.sum(1, keepdim=True) * (high + low)], 1) / 2
            elif name in CARRIERS:
                own[CARRIERS[name]][:, :3] += weight
        return torch.cat(list(own.values()), dim=1)

    def grid(self, unit: str | None, upright: bool) -> MetricGrid:
        """Raises `PlantceptError` if scans cannot be prepared as the network knows them."""
        if lacking := [name for name in self.features if name not in CARRIERS]:
            raise PlantceptError(f"its network takes {lacking[0]}, which plantcept does not feed to networks")
        moves: list[list[str]] = [[]]
        for step in self.steps:
            if step["type"] == "GridSample":
                size = step.get("grid_size", 0.05)
                moves.append([])
            elif step["type"] == "CenterShift":
                moves[-1].append("grounded" if step.get("apply_z", True) else "centred")
            elif step["type"] in _MOVES:
                moves[-1].append(_MOVES[step["type"]])
            elif step["type"] not in _NO_MOVES:
                raise PlantceptError(
                    f"its config prepares scans with {step['type']}, which plantcept does not reproduce"
                )
        if len(moves) != 2 or not isinstance(size, int | float) or size <= 0:
            raise PlantceptError("its config does not prepare scans with exactly one GridSample, of one positive size")
        return MetricGrid(size, unit, self.features, moves[0], moves[1], upright)
