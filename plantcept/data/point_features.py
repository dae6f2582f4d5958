"""Works out a network's inputs, on the device of the views."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from plantcept.cloud import Cloud
from plantcept.data.features import CHANNELS, OPTIONAL
from plantcept.data.tensor_view import TensorView
from plantcept.data.view import View
from plantcept.ops.geometry.local_shape import local_shape


def input_features(views: Sequence[TensorView], neighbour: Tensor, inputs: Sequence[str]) -> Tensor:
    """One float32 row for each point of some views. `neighbour` links them as one batch."""
    sizes, coord = [len(view) for view in views], torch.cat([view.coord.T for view in views], dim=1).T
    widths = [CHANNELS[name] for name in inputs]
    feat = coord.new_zeros(len(coord), sum(widths), dtype=torch.float32)
    for name, columns in zip(inputs, feat.split(widths, dim=1), strict=True):
        if name == "shape":
            columns.copy_(local_shape(coord, neighbour))
            continue
        for view, own in zip(views, columns.split(sizes), strict=True):
            if name not in OPTIONAL or getattr(view, name) is not None:
                own.copy_(_MAKERS[name](view))
    return feat


def point_features(cloud: Cloud, neighbour: np.ndarray, inputs: Sequence[str]) -> np.ndarray:
    """The same for one centred cloud whose lengths are in spacings."""
    view = TensorView.of(View(cloud, neighbour, np.empty(0)))
    return input_features([view], view.neighbour.long(), inputs).numpy()


def plain_color(view: TensorView) -> Tensor:
    """N x 3, with zeros for what the scan lacks."""
    return _finite(view, view.color)


def unit_normals(view: TensorView) -> Tensor:
    """N x 3, with zeros for those that the scan lacks."""
    return F.normalize(_finite(view, view.normal), eps=1e-300)


def _finite(view: TensorView, values: Tensor | None) -> Tensor:
    return torch.zeros_like(view.coord) if values is None else values.nan_to_num(posinf=0, neginf=0)


def _position(view: TensorView) -> Tensor:
    return torch.cat([view.xyz.T, (view.radius / 25).log().expand(1, len(view))]).T


def _distance(view: TensorView) -> Tensor:
    return view.xyz.square().sum(dim=1, keepdim=True).sqrt_().mul_(2).sub_(2)


def _color(view: TensorView) -> Tensor:
    assert view.color is not None
    return F.pad((2 * view.color - 1).nan_to_num(), (0, 1), value=1)


def _normal(view: TensorView) -> Tensor:
    """As an outer product, since programs disagree on a normal's sign."""
    normal = unit_normals(view).T.contiguous()
    thrice = 3 * normal
    squares = thrice * normal
    is_given = squares.sum(dim=0, keepdim=True).sign()
    return torch.cat([squares - is_given, thrice[:1] * normal[1:], thrice[1:2] * normal[2:], is_given]).T


def _age(view: TensorView) -> Tensor:
    days = view.age or 0
    return view.beside(np.array([np.log1p(days) - 2.5, min(days, 200) / 40 - 1, 1]))


_MAKERS: dict[str, Callable[[TensorView], Tensor]] = {
    "xyz": lambda view: view.xyz,
    "position": _position,
    "distance": _distance,
    "color": _color,
    "normal": _normal,
    "age": _age,
    "facing": unit_normals,
}
