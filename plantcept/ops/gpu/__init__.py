"""Triton's kernels, and the switch that chooses them. Only this file can be imported without Triton."""

from __future__ import annotations

import os
from importlib.util import find_spec

import torch
from torch import Tensor

from plantcept.errors import PlantceptError

SWITCH = "PLANTCEPT_TRITON"


def asks_for_triton() -> bool:
    """The kernels are no default, since they have not run on a GPU."""
    setting = os.environ.get(SWITCH) or "0"
    if setting == "0":
        return False
    if setting != "1":
        raise PlantceptError(f"{SWITCH} must be 1 or 0, not {setting!r}")
    if find_spec("triton") is None:
        raise PlantceptError(
            f"{SWITCH}=1 asks for Triton, which is not installed. It comes with torch's CUDA builds for Linux; "
            f"unset {SWITCH} to do without it"
        )
    return True


def uses_triton(device: torch.device) -> bool:
    """Triton's interpreter also takes tensors on the CPU."""
    return asks_for_triton() and (device.type == "cuda" or os.environ.get("TRITON_INTERPRET") == "1")


def suits_triton(feat: Tensor) -> bool:
    """The convolution's kernels take float32 features, whatever they round them to."""
    return feat.dtype == torch.float32 and uses_triton(feat.device)
