"""Colour in 0-1 from the channels that files hold, and back."""

from __future__ import annotations

import numpy as np

from plantcept.io.table import row_slices

RGB = ("red", "green", "blue")
COLOR_NAMES: list[tuple[str, ...]] = [
    RGB,
    ("r", "g", "b"),
    ("rf", "gf", "bf"),
    ("diffuse_red", "diffuse_green", "diffuse_blue"),
]
CONSTANT_HARMONIC = 0.5 / np.sqrt(np.pi)
_HARMONIC_NAMES = ("f_dc_0", "f_dc_1", "f_dc_2")
_DEEP_NAMES = ("red_16bit", "green_16bit", "blue_16bit")


def take_color(fields: dict[str, np.ndarray], channels: tuple[str, ...] | None) -> np.ndarray | None:
    """Move these channels out of `fields`. Without any, splats take their colour from their harmonics."""
    if channels is None:
        harmonics = _stack(fields, _HARMONIC_NAMES)
        return None if harmonics is None else np.clip(0.5 + CONSTANT_HARMONIC * harmonics, 0, 1).astype(np.float32)
    stored = _stack(fields, channels)
    if stored is None or (color := to_unit_range(stored)) is None:
        return None
    deep = _stack(fields, _DEEP_NAMES)
    # The deep channels are stale if an editor has painted over the colour that it shows.
    if deep is not None and all(np.abs(deep[rows] / 257 - stored[rows]).max() < 1 for rows in row_slices(len(deep))):
        color, channels = deep.astype(np.float32) / 65535, channels + _DEEP_NAMES
    for channel in channels:
        del fields[channel]
    return color


def to_unit_range(stored: np.ndarray) -> np.ndarray | None:
    """Scale channels to 0-1, if they can be colour. Their type is no guide: 0-255 is often kept in 16 bits."""
    brightest = float(stored.max())
    if stored.min() < 0 or brightest > 65535:
        return None
    color = stored.astype(np.float32)
    if stored.dtype.kind == "f" and brightest < 2:  # blending overshoots 1 a little
        return color.clip(0, 1, out=color)
    color /= 255 if brightest <= 255 else 65535
    return color


def color_columns(color: np.ndarray) -> dict[str, np.ndarray]:
    """8-bit channels, which every viewer shows, and 16-bit ones beside them if the colour is finer than that."""
    columns = dict(zip(RGB, quantize(color, np.uint8).T, strict=True))
    if not is_8_bit(color):
        columns.update(zip(_DEEP_NAMES, quantize(color, np.uint16).T, strict=True))
    return columns


def quantize(color: np.ndarray, dtype: type[np.unsignedinteger]) -> np.ndarray:
    levels = np.empty(color.shape, dtype)
    for rows in row_slices(len(color)):
        levels[rows] = np.rint(
            np.nan_to_num(color[rows].clip(0, 1), copy=False).astype(np.float64) * np.iinfo(dtype).max
        )
    return levels


def is_8_bit(color: np.ndarray) -> bool:
    return not any((quantize(color[rows], np.uint16) % 257).any() for rows in row_slices(len(color)))


def _stack(fields: dict[str, np.ndarray], names: tuple[str, ...]) -> np.ndarray | None:
    if not all(name in fields and fields[name].dtype.kind in "biuf" for name in names):
        return None
    return np.nan_to_num(np.stack([fields[name] for name in names], axis=1), copy=False)
