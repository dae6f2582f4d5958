"""Runs blocks that need more than the features, which `nn.Sequential` cannot."""

from __future__ import annotations

from typing import Any

from torch import nn


class Blocks(nn.ModuleList):
    """Each block gets the result of the one before, and the same further arguments."""

    def forward(self, feat: Any, *shared: Any) -> Any:
        for block in self:
            feat = block(feat, *shared)
        return feat
