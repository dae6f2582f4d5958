"""Keeps a fit on disk between its stages."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import torch
from torch import Tensor

from plantcept.io import atomic_write
from plantcept_photos.scene import Scene
from plantcept_photos.splatting.gaussians import Gaussians

_NAME = "splats.npz"


@dataclass(frozen=True)
class Splats:
    subject: Gaussians
    room: Gaussians  # coarse, and with the ground
    exposure: Tensor  # the logarithm of each photo's gain in red, green and blue
    zoom: float  # the size at which the photos were last used


def keys(scene: Scene, stages: Sequence[object]) -> list[str]:
    """For each stage, all that its result depends on."""
    digest = scene.digest()
    return [f"{digest} {list(stages[: number + 1])}" for number in range(len(stages))]


def save(folder: Path, key: str, splats: Splats) -> None:
    arrays: dict = {"key": key, "exposure": splats.exposure, "zoom": splats.zoom}
    for part in ("subject", "room"):
        arrays |= {f"{part}_{name}": values for name, values in getattr(splats, part)._asdict().items()}
    with atomic_write(folder / _NAME) as file:
        np.savez(file, **arrays)


def load(folder: Path) -> tuple[str, Splats]:
    with (folder / _NAME).open("rb") as file, np.load(file) as arrays:
        subject, room = (
            Gaussians(*(torch.from_numpy(arrays[f"{part}_{name}"]) for name in Gaussians._fields))
            for part in ("subject", "room")
        )
        return str(arrays["key"]), Splats(subject, room, torch.from_numpy(arrays["exposure"]), float(arrays["zoom"]))


def resume(folder: Path, stage_keys: list[str]) -> tuple[int, Splats | None]:
    """How many stages are done, and their result. A damaged checkpoint, or one of other photos, counts as none."""
    try:
        key, splats = load(folder)
        return stage_keys.index(key) + 1, splats
    except (FileNotFoundError, BadZipFile, EOFError, KeyError, ValueError):
        return 0, None
