"""Pointcept's PT-v3m1 in the terms of our `ptv3`."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from torch import Tensor

from plantcept import PlantceptError

_DEFAULTS: dict[str, Any] = {
    "order": ("z", "z-trans"),
    "stride": (2, 2, 2, 2),
    "enc_depths": (2, 2, 2, 6, 2),
    "enc_channels": (32, 64, 128, 256, 512),
    "enc_num_head": (2, 4, 8, 16, 32),
    "enc_patch_size": (48,),
    "dec_depths": (2, 2, 2, 2),
    "dec_channels": (64, 64, 128, 256),
    "dec_num_head": (4, 4, 8, 16),
    "dec_patch_size": (48,),
    "mlp_ratio": 4,
    "drop_path": 0.3,
}
_FIXED: dict[str, Any] = {
    "qkv_bias": True,
    "qk_scale": None,
    "pre_norm": True,
    "enable_rpe": False,
    "pdnorm_bn": False,
    "pdnorm_ln": False,
}
_NAMES = (
    (r"^embedding\.stem\.conv", "stem"),
    (r"^embedding\.stem\.norm", "stem_norm"),
    (r"^enc\.enc(\d+)\.down", lambda found: f"down.{int(found[1]) - 1}"),
    (r"^dec\.dec(\d+)\.up\.proj_skip", r"from_skip.\1"),
    (r"^dec\.dec(\d+)\.up\.proj", r"from_coarse.\1"),
    (r"^(enc|dec)\.\1(\d+)\.block", r"\1oder.\2."),
    (r"\.cpe\.0\.weight", ".conv.weight"),
    (r"\.cpe\.0\.bias", ".conv_bias"),
    (r"\.cpe\.(\d)", lambda found: f".cpe.{int(found[1]) - 1}"),
    (r"\.(norm\d?|mlp)\.0", r".\1"),
)


def from_pointcept(
    settings: Mapping[str, Any], weights: Mapping[str, Tensor]
) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """Our options and state, from a config's `backbone` and its weights, whose convolutions are in our layout."""
    given = _DEFAULTS | _FIXED | dict(settings)
    for name, value in _FIXED.items():
        if given[name] != value:
            raise PlantceptError(f"ptv3 has nothing like {name}={given[name]}")
    if set(given["stride"]) != {2}:
        raise PlantceptError("ptv3 has no stride but 2")
    widths, heads = ([*given[f"enc_{name}"], *given[f"dec_{name}"]] for name in ("channels", "num_head"))
    head_widths = {width // count for width, count in zip(widths, heads, strict=True)}
    patches = {*given["enc_patch_size"], *given["dec_patch_size"]}
    if len(head_widths) > 1 or len(patches) > 1:
        raise PlantceptError("ptv3 has one patch size and one width of heads for all its stages")
    options = {
        "widths": list(given["enc_channels"]),
        "depths": list(given["enc_depths"]),
        "decoder_widths": list(given["dec_channels"]),
        "decoder_depths": list(given["dec_depths"]),
        "patch": patches.pop(),
        "curves": [given["order"]] if isinstance(given["order"], str) else list(given["order"]),
        "head_width": head_widths.pop(),
        "mlp_ratio": given["mlp_ratio"],
        "drop_path": given["drop_path"],
    }
    for theirs, ours in _NAMES:
        weights = {re.sub(theirs, ours, name): tensor for name, tensor in weights.items()}
    return options, dict(weights)
