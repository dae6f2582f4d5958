"""Turns a Pointcept model's tensors into those of our network."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from torch import Tensor

from plantcept import registry
from plantcept.errors import PlantceptError
from plantcept.models.network import Network
from plantcept.nn import from_spconv
from plantcept.pointcept.config_reader import entry
from plantcept.pointcept.pipeline import Pipeline

_WRAPPERS = "DefaultSegmentor", "DefaultSegmentorV2", "PG-v1m1", "PG-v1m2"
# Our backbone, whose `from_pointcept` does the rest, and the weight of Pointcept's first convolution.
_BACKBONES = {"SpUNet-v1m1": ("spunet", "conv_input.0.weight"), "PT-v3m1": ("ptv3", "embedding.stem.conv.weight")}


@dataclass(frozen=True)
class Converted:
    model: str
    options: dict[str, Any]
    state: dict[str, Tensor]

    def tensors_for(self, network: Network) -> dict[str, Tensor]:
        """The network's whole state. Pointcept has no layer that predicts up, so ours starts at zero."""
        own = network.state_dict()
        state = self.state | {name: own[name].zero_() for name in own if name.startswith("compass.")}
        for name in sorted({*own, *state}):
            if name not in own or name not in state or own[name].shape != state[name].shape:
                raise PlantceptError(f"its tensors are not those that its config describes, first at {name}")
        return {name: state[name].to(own[name].dtype) for name in own}


def convert(config: Mapping[str, Any], tensors: Mapping[str, Tensor], pipeline: Pipeline) -> Converted:
    wrapper, settings = entry(config, "model.type"), entry(config, "model.backbone")
    if wrapper not in _WRAPPERS or settings["type"] not in _BACKBONES:
        raise PlantceptError(
            f"it is {settings['type']} in {wrapper}, and only {' or '.join(_BACKBONES)} can be imported, "
            f"in {', '.join(_WRAPPERS)}"
        )
    if settings.get("enc_mode") or settings.get("cls_mode"):
        raise PlantceptError("its backbone has no decoder")
    model, stem = _BACKBONES[settings["type"]]
    weights = {
        name.removeprefix("backbone."): from_spconv(tensor) if tensor.ndim == 5 else tensor
        for name, tensor in tensors.items()
        if name.startswith("backbone.")
    }
    if stem not in weights:
        raise PlantceptError(f"its tensors are not those of {settings['type']}, which its config names")
    weights[stem] = pipeline.widened(weights[stem])
    if "seg_head.weight" in tensors:
        classifier = tensors["seg_head.weight"], tensors["seg_head.bias"]
    else:
        classifier = weights.pop("final.weight")[0].T, weights.pop("final.bias")
    options, weights = registry.load("backbones", model).from_pointcept(settings, weights)
    state = {f"backbone.{name}": tensor for name, tensor in weights.items()}
    return Converted(
        model, options, state | dict(zip(("classifier.weight", "classifier.bias"), classifier, strict=True))
    )
