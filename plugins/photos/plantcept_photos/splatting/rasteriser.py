"""The differentiable tile rasteriser for the CPU."""

from __future__ import annotations

from typing import Any, NamedTuple

import numba
import numpy as np
import torch
from torch import Tensor

from plantcept.ops.host import as_array, suits_kernels
from plantcept_photos.splatting import blending, projection
from plantcept_photos.splatting.blending import PIXELS
from plantcept_photos.splatting.gaussians import Gaussians
from plantcept_photos.splatting.tiles import Tiles

_SKIN = 0.25  # the share of a pixel's opacity before its surface. Solids fill up inwards, so a half would shrink them


def rasterise(gaussians: Gaussians, tiles: Tiles, pull: Tensor | None = None) -> Tensor:
    """Tiles x 4 x PIXELS: the Gaussians' red, green and blue over black, and the share of light that passes them.

    The backward pass adds to `pull` how hard the pixels pull at each Gaussian, in whatever directions.
    """
    return _Rasterise.apply(tiles, pull, *gaussians)


def depth_and_opacity(gaussians: Gaussians, tiles: Tiles) -> tuple[np.ndarray, np.ndarray]:
    """Two images: the depth of the surface that the Gaussians draw, and how opaque it is."""
    drawn = _draw(gaussians, tiles)
    opacity = 1 - drawn.image[:, 3 * PIXELS :]
    both = tiles.paste(np.stack([blending.surface_depth(*drawn.lists, 1 - _SKIN * opacity), opacity], axis=1))
    return both[..., 0], both[..., 1]


class _Drawn(NamedTuple):
    shapes: tuple[np.ndarray, ...]  # position, scale, rotation and opacity
    camera: np.ndarray
    lists: tuple[np.ndarray, ...]  # footprints, each tile's start among the members, the members, and the corners
    image: np.ndarray
    used: np.ndarray


def _draw(gaussians: Gaussians, tiles: Tiles) -> _Drawn:
    if not all(map(suits_kernels, gaussians)):
        raise ValueError("the Gaussians must be float32, on the CPU")
    position, log_scale, rotation, logit, color, harmonics = (values.detach() for values in gaussians)
    shapes = tuple(map(as_array, (position, log_scale.exp(), rotation, logit.sigmoid())))
    view = tiles.camera
    lens = np.column_stack([view.focal, view.principal, (view.width, view.height)])
    camera = np.ascontiguousarray(np.vstack([view.rotation, view.position, lens]), np.float64)
    footprints = np.empty((gaussians.size, projection.FOOTPRINT), np.float32)
    projection.project(*shapes, as_array(color), as_array(harmonics), camera, footprints)

    visible = np.flatnonzero(footprints[:, 5] > blending.FAINTEST)
    order, count = visible[np.argsort(footprints[visible, 9])], len(tiles.corners)
    lists = (footprints, *blending.sort_into_tiles(footprints, order, tiles.slots, count), tiles.corners)
    image, used = np.empty((count, 4 * PIXELS), np.float32), np.empty(count, np.int64)
    blending.blend(*lists, numba.get_num_threads(), image, used)
    return _Drawn(shapes, camera, lists, image, used)


class _Rasterise(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, tiles: Tiles, pull: Tensor | None, *values: Tensor) -> Tensor:
        ctx.drawn = _draw(Gaussians(*values), tiles)
        ctx.pull, ctx.sizes = pull, [each.shape for each in values]
        return torch.from_numpy(ctx.drawn.image.reshape(-1, 4, PIXELS))

    @staticmethod
    def backward(ctx: Any, d_image: Tensor) -> tuple[Tensor | None, ...]:
        shapes, camera, lists, image, used = ctx.drawn
        footprints, threads = lists[0], numba.get_num_threads()
        parts = np.zeros((threads, len(footprints), blending.GRADIENT), np.float32)
        states = np.empty((threads, 5 * PIXELS), np.float32)
        blending.blend_backward(*lists, used, image, as_array(d_image).reshape(image.shape), states, parts)
        grad = parts.sum(axis=0)
        if ctx.pull is not None:
            ctx.pull += torch.from_numpy(grad[:, -1])
        results = [torch.zeros(size) for size in ctx.sizes]
        projection.project_backward(*shapes, camera, footprints, grad, *map(as_array, results))
        return None, None, *results
