"""Wraps a model of Pointcept's as a plantcept backbone."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Mapping
from functools import partial
from typing import Any, ClassVar, Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from plantcept import PlantceptError, Point
from plantcept.interfaces import Backbone
from plantcept.nn import Voxels, segment_mean

_VOXEL = 0.02  # Pointcept's default lengths are in metres, for voxels of this size
_FEATURES = 64  # asked of a model that ends in a classifier
_CLASS_COUNTS = "num_classes", "out_channels"
_MOMENTUM = 0.1  # at Pointcept's 0.01, the statistics of batch normalisation lag behind a short training
# Options for a CPU. A model gets those of the first entry whose every name it takes.
_SMALL: tuple[dict[str, Any], ...] = (
    {"channels": (32, 32, 64, 64, 64, 32, 32, 32), "layers": (1,) * 8},
    {
        "enc_channels": (36, 36, 72, 72, 72), "enc_num_head": (2, 2, 4, 4, 4), "enc_depths": (1,) * 5,
        "dec_channels": (36, 36, 72, 72), "dec_num_head": (2, 2, 4, 4), "dec_depths": (1,) * 4,
        "enc_patch_size": (32,) * 5, "dec_patch_size": (32,) * 4, "mlp_ratio": 2, "drop_path": 0.0,
    },
)  # fmt: skip


class Bridged(nn.Module, Backbone):
    """Points that share a voxel are averaged, since Pointcept's models expect one in each."""

    model_class: ClassVar[type]
    voxel = 1.0

    def __init__(self, in_channels: int, **options: Any) -> None:
        super().__init__()
        counts = {name: _FEATURES for name in _CLASS_COUNTS if name in _parameters(self.model_class)}
        try:
            self.model = self.model_class(in_channels=in_channels, **counts | options)
            self._adapt()
            self.out_channels = self._trial(in_channels)
        except PlantceptError:
            raise
        except Exception as error:  # the checkout's code may fail in any way
            raise PlantceptError(f"it fails with {error!r}") from error

    def train(self, mode: bool = True) -> Self:
        for layer in self._shuffling:
            layer.shuffle_orders = mode
        return super().train(mode)

    def forward(self, point: Point) -> Tensor:
        if self.training:
            return self._run(point.coord / point.grid_size, point.grid_coord, point.feat, point.batch)
        # One by one, since a curve's size and a patch's length depend on a cloud's batch mates.
        parts = point.coord / point.grid_size, point.grid_coord, point.feat, torch.zeros_like(point.batch)
        return torch.cat([self._run(*(part[rows] for part in parts)) for rows in point.spans()])

    def _run(self, coord: Tensor, grid_coord: Tensor, feat: Tensor, batch: Tensor) -> Tensor:
        voxels, voxel = Voxels.of(grid_coord, batch)
        out = self.model(
            {
                "coord": segment_mean(coord * _VOXEL, voxel, len(voxels)),
                "grid_coord": voxels.grid_coord,
                "feat": segment_mean(feat, voxel, len(voxels)),
                "offset": torch.bincount(voxels.batch).cumsum(0),
                "grid_size": _VOXEL,
            }
        )
        out = out["feat"] if isinstance(out, Mapping) else out
        if len(out) != len(voxels):
            raise PlantceptError(f"it gives {len(out)} rows for {len(voxels)} points, as an encoder alone would")
        return out.index_select(0, voxel)

    def _adapt(self) -> None:
        layers = list(self.model.modules())
        self._shuffling: list[Any] = [layer for layer in layers if getattr(layer, "shuffle_orders", False)]
        for layer in layers:
            if type(layer) is nn.BatchNorm1d and layer.track_running_stats:
                vars(layer).update(momentum=_MOMENTUM, forward=partial(_normalised, layer))
        if "spconv.pytorch" in sys.modules:  # not every model needs it
            from plantcept_pointcept.convolution import use_our_convolution

            use_our_convolution(self.model)

    def _trial(self, in_channels: int) -> int:
        """Run on a small slope, and return the width of the features. Some models run on CUDA alone."""
        grid = torch.tensor([(x, y, x // 2) for x in range(32) for y in range(16)])
        feat = torch.zeros(len(grid), in_channels)
        point = Point(coord=grid + 0.5, grid_coord=grid, feat=feat, offset=torch.tensor([len(grid)]), grid_size=1.0)
        device = "cuda" if torch.cuda.is_available() else "cpu"
        with torch.no_grad():
            width = self.to(device).eval()(point.to(device)).shape[1]
        self.cpu().train()
        return width


def backbone_class(model: type) -> type[Bridged]:
    """Raises `PlantceptError` if the model does not run. One that needs options is tried only once it has them."""
    taken = _parameters(model)
    options = [each.replace(kind=each.KEYWORD_ONLY) for each in taken.values() if each.name != "in_channels"]
    small = next((each for each in _SMALL if set(each) <= set(taken)), {})
    signature = inspect.Signature([inspect.Parameter("in_channels", inspect.Parameter.POSITIONAL_ONLY), *options])
    backbone = type(model.__name__, (Bridged,), {"model_class": model, "small": small, "__signature__": signature})
    own = inspect.signature(model).parameters.values()
    if all(
        each.default is not each.empty for each in own if each.name in taken.keys() - {"in_channels", *_CLASS_COUNTS}
    ):
        with torch.random.fork_rng(devices=[]):  # a seed must give the same weights whether or not this has run
            backbone(3, **small)
    return backbone


def _normalised(layer: nn.BatchNorm1d, feat: Tensor) -> Tensor:
    """A seedling's coarsest level may be one row, which has no statistics of its own."""
    if feat.numel() > layer.num_features:
        return nn.BatchNorm1d.forward(layer, feat)
    return F.batch_norm(feat, layer.running_mean, layer.running_var, layer.weight, layer.bias, eps=layer.eps)


def _parameters(model: type) -> dict[str, inspect.Parameter]:
    """Its constructor's named arguments, with those of its bases for as long as they are passed on."""
    found: dict[str, inspect.Parameter] = {}
    for base in model.__mro__[: model.__mro__.index(nn.Module)]:
        parameters = inspect.signature(base).parameters.values()
        found = {
            each.name: each for each in parameters if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
        } | found
        if not any(each.kind == each.VAR_KEYWORD for each in parameters):
            break
    return found
