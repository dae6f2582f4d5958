"""Unpacks the compressed splat PLY of SuperSplat and PlayCanvas.

Each splat is four 32-bit words. Its numbers are shares of ranges, which a `chunk` element gives for every 256 splats.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from plantcept.errors import PlantceptError
from plantcept.io.colors import CONSTANT_HARMONIC
from plantcept.io.splats.splat import splat_table, unit_quaternions
from plantcept.io.table import Columns, Table

_WORDS = ("packed_position", "packed_scale", "packed_rotation", "packed_color")
_CHUNK = 256


@np.errstate(all="ignore")
def unpack_splats(element: Callable[[str], Columns]) -> Table:
    """`element` gives the columns of the element with a name, or none."""
    vertex, chunks, harmonics = map(element, ("vertex", "chunk", "sh"))
    if not all(name in vertex and vertex[name].dtype.str[1:] == "u4" for name in _WORDS):
        raise PlantceptError(f"is a damaged compressed splat PLY: each splat needs {', '.join(_WORDS)} as uint")
    position, scale, rotation, color = (vertex[name] for name in _WORDS)
    count = len(position)
    if any(len(each) != -(-count // _CHUNK) for each in chunks.values()) or any(
        len(each) != count for each in harmonics.values()
    ):
        raise PlantceptError(f"is a damaged compressed splat PLY: its elements do not suit its {count} splats")
    rgb = _shares(color >> 8, (8, 8, 8))
    if "min_r" in chunks:  # which early versions lack
        rgb = _in_range(rgb, chunks, ("r", "g", "b"))
    higher = None
    if harmonics:
        levels = np.column_stack(list(harmonics.values())).astype(np.float32)
        higher = 8 * (np.where(levels % 255 == 0, levels / 255, (levels + 0.5) / 256) - 0.5)
    smallest_three = (_shares(rotation, (10, 10, 10)) - 0.5) * np.float32(np.sqrt(2))
    return splat_table(
        _in_range(_shares(position, (11, 10, 11)), chunks, ("x", "y", "z")),
        harmonics=((rgb - 0.5) / CONSTANT_HARMONIC).astype(np.float32),
        alpha=color & 255,
        log_scale=_in_range(_shares(scale, (11, 10, 11)), chunks, ("scale_x", "scale_y", "scale_z")),
        rotation=unit_quaternions(smallest_three, rotation >> 30),  # the top two bits say which part is left out
        higher_harmonics=higher,
    )


def _shares(words: np.ndarray, bits: tuple[int, int, int]) -> np.ndarray:
    """Three numbers in 0-1 from each word's lowest bits, the highest first."""
    shifts, tops = (bits[1] + bits[2], bits[2], 0), [2**size - 1 for size in bits]
    return np.column_stack(
        [(words >> shift & top).astype(np.float32) / top for shift, top in zip(shifts, tops, strict=True)]
    )


def _in_range(shares: np.ndarray, chunks: Columns, names: tuple[str, ...]) -> np.ndarray:
    for share, name in zip(shares.T, names, strict=True):
        if not {f"min_{name}", f"max_{name}"} <= set(chunks):
            raise PlantceptError(f"is a damaged compressed splat PLY: it gives no range for {name}")
        low, high = (np.repeat(chunks[f"{end}_{name}"].astype(float), _CHUNK)[: len(share)] for end in ("min", "max"))
        share[:] = low + (high - low) * share
    return shares
