"""Writes a Pointcept config for an exported dataset. It has no `_base_`, so it may lie anywhere."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pprint import pformat
from typing import Any

from plantcept.pointcept.origin import KEY, Origin, quoted

_STEPS, _ROUNDS, _BATCH = 10_000, 100, 8
_HOOKS = "CheckpointLoader", "ModelHook", "IterationTimer", "InformationWriter", "SemSegEvaluator", "CheckpointSaver"
_RUNTIME = {
    **dict.fromkeys(("weight", "seed", "batch_size_val", "batch_size_test", "clip_grad", "param_dicts", "wandb_key")),
    **dict.fromkeys(("resume", "test_only", "sync_bn", "enable_amp", "enable_wandb", "find_unused_parameters"), False),
    **dict.fromkeys(("empty_cache", "empty_cache_per_epoch"), False),
    "evaluate": True,
    "save_path": "exp/plants",
    "wandb_project": "pointcept",
    "num_worker": 8,
    "gradient_accumulation_steps": 1,
    "amp_dtype": "float16",
    "mix_prob": 0,
    "hooks": [{"type": name} for name in (*_HOOKS, "PreciseEvaluator")],
    "train": {"type": "DefaultTrainer"},
    "test": {"type": "SemSegTester"},
}
# Each backbone's arguments, and the width of its features.
BACKBONES: dict[str, tuple[dict[str, Any], int]] = {
    "SpUNet-v1m1": ({"num_classes": 0}, 96),
    "PT-v3m1": (
        {
            "order": ["z", "z-trans", "hilbert", "hilbert-trans"],
            "enc_patch_size": [128] * 5,
            "dec_patch_size": [128] * 4,
            "enable_flash": False,  # so that it needs no flash_attn
        },
        64,
    ),
}


@dataclass(frozen=True)
class Exported:
    """What a config must know of the folders beside it."""

    names: Sequence[str]  # of the classes
    features: Sequence[str]
    grid_size: float
    counts: Mapping[str, int]  # of the scans in each split
    origin: Origin


def config_text(data: Exported, backbone: str) -> str:
    batch = min(_BATCH, data.counts["train"])
    val = "val" if data.counts.get("val") else "train"
    options, width = BACKBONES[backbone]
    config = {
        "model": {
            "type": "DefaultSegmentorV2",
            "num_classes": len(data.names),
            "backbone_out_channels": width,
            "backbone": {"type": backbone, "in_channels": 3 * len(data.features), **options},
            "criteria": [
                {"type": "CrossEntropyLoss", "ignore_index": -1},
                {"type": "LovaszLoss", "mode": "multiclass", "ignore_index": -1},
            ],
        },
        "batch_size": batch,
        "epoch": _ROUNDS * math.ceil(_STEPS * batch / data.counts["train"] / _ROUNDS),
        "eval_epoch": _ROUNDS,
        "optimizer": {"type": "AdamW", "lr": 0.002, "weight_decay": 0.05},
        "scheduler": {"type": "OneCycleLR", "max_lr": 0.002, "pct_start": 0.05},
        "data": {
            "num_classes": len(data.names),
            "ignore_index": -1,
            "names": [quoted(name) for name in data.names],
            "train": _dataset("train", _training(data)),
            "val": _dataset(val, _validation(data)),
            "test": _dataset(
                "test" if data.counts.get("test") else val,
                [*_sized(data), _SHIFT],
                test_mode=True,
                test_cfg=_test(data),
            ),
        },
        **_RUNTIME,
        KEY: data.origin.to_config(),
    }
    lines = (f"{name} = {pformat(value, width=110, compact=True, sort_dicts=False)}" for name, value in config.items())
    return "\n".join(["# Written by `plantcept export-pointcept`, for the scans in this folder.", *lines, ""])


_SHIFT = {"type": "CenterShift", "apply_z": True}


def _dataset(split: str, transform: list[dict], **more: Any) -> dict[str, Any]:
    # Pointcept puts the config's own folder in, so the export can be copied to another machine.
    return {"type": "DefaultDataset", "split": split, "data_root": "{{ fileDirname }}", "transform": transform, **more}


def _sized(data: Exported) -> list[dict]:
    """The transform that scales scans to one size, if they have no unit and so may differ in scale."""
    return [] if data.origin.unit else [{"type": "NormalizeCoord"}]


def _training(data: Exported) -> list[dict]:
    tilt = 1 / 32 if data.origin.upright else 1  # in half turns
    turns = [("x", tilt), ("y", tilt), ("z", 1)]
    return [
        *_sized(data),
        *({"type": "RandomRotate", "axis": axis, "angle": [-angle, angle], "p": 1} for axis, angle in turns),
        {"type": "RandomScale", "scale": [0.85, 1.15]},
        {"type": "RandomFlip"},
        {"type": "ChromaticTranslation"},
        _SHIFT,
        _grid(data, "train"),
        {"type": "SphereCrop", "point_max": 100_000},
        *_collected(data, "segment"),
    ]


def _validation(data: Exported) -> list[dict]:
    return [
        *_sized(data),
        _SHIFT,
        {"type": "Copy", "keys_dict": {"segment": "origin_segment"}},
        _grid(data, "train") | {"return_inverse": True},
        *_collected(data, "segment", "origin_segment", "inverse"),
    ]


def _test(data: Exported) -> dict[str, Any]:
    turn = {"type": "RandomRotateTargetAngle", "axis": "z", "center": [0, 0, 0], "p": 1}
    return {
        "voxelize": _grid(data, "test"),
        "crop": None,
        "post_transform": _collected(data, "index"),
        "aug_transform": [[turn | {"angle": [angle]}] for angle in (0, 0.5, 1, 1.5)],
    }


def _grid(data: Exported, mode: str) -> dict[str, Any]:
    return {"type": "GridSample", "grid_size": data.grid_size, "mode": mode, "return_grid_coord": True}


def _collected(data: Exported, *keys: str) -> list[dict]:
    collect = {"type": "Collect", "keys": ["coord", "grid_coord", *keys], "feat_keys": list(data.features)}
    return [{"type": "NormalizeColor"}, {"type": "ToTensor"}, collect]
