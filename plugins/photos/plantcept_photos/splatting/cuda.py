"""Draws with gsplat, where there is a GPU for it."""

from __future__ import annotations

from importlib import import_module
from importlib.util import find_spec

import numpy as np
import torch
from torch import Tensor

from plantcept_photos.splatting.blending import PIXELS, TILE
from plantcept_photos.splatting.gaussians import Gaussians
from plantcept_photos.splatting.projection import BLUR, NEAREST
from plantcept_photos.splatting.tiles import Tiles


def has_gsplat() -> bool:
    """Without the CUDA toolkit, gsplat installs and imports but has no kernels."""
    if not torch.cuda.is_available() or find_spec("gsplat") is None:
        return False
    return import_module("gsplat.cuda._backend")._C is not None


def rasterise_with_gsplat(gaussians: Gaussians, tiles: Tiles, pull: Tensor) -> Tensor:
    """As `rasteriser.rasterise`, on the device of the Gaussians."""
    camera, (lines, columns), position = tiles.camera, tiles.chosen.shape, gaussians.position
    pose, lens = np.eye(4), np.diag([*camera.focal, 1.0])
    pose[:3, :3], pose[:3, 3], lens[:2, 2] = camera.rotation, camera.translation, camera.principal
    coefficients = gaussians.coefficients()
    color, opacity, details = import_module("gsplat").rasterization(
        means=position,
        quats=gaussians.rotation,
        scales=gaussians.log_scale.exp(),
        opacities=gaussians.logit.sigmoid(),
        colors=coefficients,
        viewmats=torch.tensor(pose[None]).to(position),
        Ks=torch.tensor(lens[None]).to(position),
        width=columns * TILE,
        height=lines * TILE,
        near_plane=NEAREST,
        eps2d=BLUR,
        sh_degree=round(coefficients.shape[1] ** 0.5) - 1,
        packed=False,
        absgrad=True,
        rasterize_mode="antialiased",
    )
    centres = details["means2d"]

    def add_pull(_: Tensor) -> None:
        pull.add_(centres.absgrad[0].sum(dim=1))

    centres.register_hook(add_pull)
    grid = torch.cat([color, 1 - opacity], dim=3).view(lines, TILE, columns, TILE, 4).permute(0, 2, 4, 1, 3)
    return grid[torch.from_numpy(tiles.chosen).to(position.device)].reshape(-1, 4, PIXELS)
