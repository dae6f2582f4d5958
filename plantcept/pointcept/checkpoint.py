"""Reads the tensors of a Pointcept checkpoint, and runs nothing that it names."""

from __future__ import annotations

from collections import OrderedDict
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.serialization import get_unsafe_globals_in_checkpoint, safe_globals

from plantcept.errors import PlantceptError


class _Skipped:
    """Takes the place of whatever is no tensor: NumPy's scalars, and the whole scheduler that older torch saves."""

    def __init__(self, *arguments: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        pass


class _SkippedMapping:
    """Takes the place of an unknown kind of dict. It becomes an OrderedDict, since torch fills only plain kinds."""

    def __new__(cls, *arguments: object) -> Any:
        return OrderedDict()


def read_checkpoint(path: Path) -> dict[str, Tensor]:
    """The model's tensors, on the CPU, without the prefix that several GPUs add."""
    if not path.is_file():
        raise PlantceptError(f"{path}: no such file; name a checkpoint such as exp/DATASET/NAME/model/model_best.pth")
    try:
        others = get_unsafe_globals_in_checkpoint(path)
        with safe_globals([(_SkippedMapping if name.lower().endswith("dict") else _Skipped, name) for name in others]):
            saved = torch.load(path, map_location="cpu", weights_only=True)
        state = saved.get("state_dict", saved)
        tensors = {name.removeprefix("module."): tensor.float() for name, tensor in state.items()}
    except Exception as error:  # a damaged archive or pickle may fail in any way
        raise PlantceptError(f"{path} is damaged, or is no checkpoint of tensors ({type(error).__name__})") from error
    if spoilt := [name for name, tensor in tensors.items() if not tensor.isfinite().all()]:
        raise PlantceptError(f"{path}: {spoilt[0]} is not finite, so the training that saved it had diverged")
    return tensors
