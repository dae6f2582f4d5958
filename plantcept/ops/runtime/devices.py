"""Chooses where a network runs."""

from __future__ import annotations

import torch

from plantcept.errors import PlantceptError
from plantcept.ops.gpu import asks_for_triton


def choose_device(name: str | None = None) -> torch.device:
    """The named device, or else CUDA if there is one."""
    asks_for_triton()  # a wish that cannot be met stops a command before its work
    if name in (None, "auto"):
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    available = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if ("cuda:0" if name == "cuda" else name) not in available:
        raise PlantceptError(f"there is no device {name!r} here; choose from: auto, {', '.join(available)}")
    return torch.device(str(name))


def choose_devices(name: str | None, count: int) -> list[torch.device]:
    """One for each of so many processes on this machine: a GPU each, or the CPU for all."""
    if not isinstance(count, int) or count < 1:
        raise PlantceptError(f"--devices must be a whole number from 1, not {count!r}")
    device = choose_device(name)
    if count == 1 or device.type == "cpu":
        return [device] * count
    if device.index is not None:
        raise PlantceptError(f"--device {name} is one GPU; choose several with CUDA_VISIBLE_DEVICES")
    if count > torch.cuda.device_count():
        raise PlantceptError(f"{count} processes need a GPU each, and this machine has {torch.cuda.device_count()}")
    return [torch.device("cuda", index) for index in range(count)]
