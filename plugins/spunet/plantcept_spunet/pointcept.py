"""Pointcept's SpUNet-v1m1 in the terms of ours."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from torch import Tensor

_NAMES = (
    (r"^conv_input", "stem"),
    (r"^enc\.(\d+)\.block", lambda found: f"unet.encoder.{int(found[1]) + 1}."),  # our first level has no blocks
    (r"^dec\.(\d+)\.block", r"unet.decoder.\1."),
    (r"^(down|up)\.", r"unet.\1."),
    (r"\.proj\.", ".shortcut."),
    (r"\.0\.weight$", ".conv.weight"),
    (r"\.1\.(\w+)$", r".norm.\1"),
    (r"\.conv1\.", ".first.conv."),
    (r"\.bn1\.", ".first.norm."),
    (r"\.conv2\.", ".second.conv."),
    (r"\.bn2\.", ".second.norm."),
)


def from_pointcept(
    settings: Mapping[str, Any], weights: Mapping[str, Tensor]
) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """Our options and state, from a config's `backbone` and its weights, whose convolutions are in our layout."""
    channels = settings.get("channels", (32, 64, 128, 256, 256, 128, 96, 96))
    layers = settings.get("layers", (2, 3, 4, 6, 2, 2, 2, 2))
    stages = len(layers) // 2
    options = {
        "widths": [settings.get("base_channels", 32), *channels[:stages]],
        "depths": [0, *layers[:stages]],
        "decoder_widths": list(reversed(channels[stages:])),
        "decoder_depths": list(reversed(layers[stages:])),
    }
    for theirs, ours in _NAMES:
        weights = {re.sub(theirs, ours, name): tensor for name, tensor in weights.items()}
    return options, dict(weights)
