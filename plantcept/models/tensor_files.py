"""Safetensors that carry their own checksum, since the format notices no damage to the numbers."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping

import safetensors.torch
import torch
from torch import Tensor


def packed(tensors: Mapping[str, Tensor]) -> bytes:
    copies = {key: each.detach().cpu().clone(memory_format=torch.contiguous_format) for key, each in tensors.items()}
    return safetensors.torch.save(copies, {"checksum": checksum(copies)})


def unpacked(content: bytes, expected: str = "") -> dict[str, Tensor]:
    """`expected` stands in if the file has no checksum. With neither, it is taken on trust."""
    tensors = safetensors.torch.load(content)
    header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
    expected = (header.get("__metadata__") or {}).get("checksum", expected)
    if expected and checksum(tensors) != expected:
        raise ValueError("its numbers do not match their checksum; copy, install or train it again")
    return tensors


def checksum(tensors: Mapping[str, Tensor]) -> str:
    """SHA-256 of each tensor's name, type, shape and bytes, in the order of the names."""
    digest = hashlib.sha256()
    for name, tensor in sorted(tensors.items()):
        digest.update(json.dumps([name, str(tensor.dtype), list(tensor.shape)]).encode())
        if tensor.numel():
            digest.update(tensor.flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()
