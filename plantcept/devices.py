"""Chooses where a network runs."""

from __future__ import annotations

import torch

from plantcept.errors import PlantceptError


def choose_device(name: str | None = None) -> torch.device:
    """The named device, or else CUDA if there is one."""
    if name in (None, "auto"):
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    available = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if ("cuda:0" if name == "cuda" else name) not in available:
        raise PlantceptError(f"there is no device {name!r} here; choose from: auto, {', '.join(available)}")
    return torch.device(str(name))
