"""Adam, for a set of Gaussians that grows and shrinks."""

from __future__ import annotations

import torch
from torch import Tensor

from plantcept_photos.splatting.gaussians import Gaussians


class Optimiser:
    def __init__(self, gaussians: Gaussians) -> None:
        self.gaussians = Gaussians(*(values.detach().clone().requires_grad_() for values in gaussians))
        self._adam = torch.optim.Adam([{"params": [values]} for values in self.gaussians], eps=1e-8, fused=True)

    def step(self, rates: dict[str, float]) -> None:
        """Follow the gradients, with a learning rate for each field."""
        for name, group in zip(Gaussians._fields, self._adam.param_groups, strict=True):
            group["lr"] = rates[name]
        self._adam.step()
        self._adam.zero_grad()

    def replace(self, gaussians: Gaussians, old_rows: Tensor) -> None:
        """Go on with other Gaussians, which inherit the moments of those rows."""
        self.gaussians = Gaussians(*(values.detach().requires_grad_() for values in gaussians))
        for values, group in zip(self.gaussians, self._adam.param_groups, strict=True):
            state = self._adam.state.pop(group["params"][0], {})
            self._adam.state[values] = {name: each[old_rows] if each.dim() else each for name, each in state.items()}
            group["params"] = [values]
