"""Finds and decodes the textures of a mesh, and reads colours from them."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import IO, TYPE_CHECKING

import numpy as np

from plantcept.cloud import Mesh
from plantcept.io.table import row_slices

if TYPE_CHECKING:
    from PIL.Image import Image

_LONGEST_SIDE = 4096  # pixels; far more than the points that are drawn from it
_NAMES_SOUGHT: ContextVar[list[str]] = ContextVar("companions")


@contextmanager
def recording_companions() -> Iterator[list[str]]:
    """Collects the names that `companion` is asked for, whether it finds them or not."""
    token = _NAMES_SOUGHT.set([])
    try:
        yield _NAMES_SOUGHT.get()
    finally:
        _NAMES_SOUGHT.reset(token)


def companion(mesh: Path, name: str) -> Path | None:
    """The file that a mesh names. It must lie in the mesh's folder or below, so no name can lead to a network."""
    _NAMES_SOUGHT.get([]).append(name)
    parts = PureWindowsPath(name).parts  # which takes either kind of slash
    for start in range(len(parts)):  # an exporter may have written the whole path that the file had then
        if not any(part == ".." or PureWindowsPath(part).anchor for part in parts[start:]):
            path = mesh.parent.joinpath(*parts[start:])
            try:
                if path.is_file():
                    return path
            except OSError:  # such as a name that is too long
                return None
    return None


def decoded(source: Path | IO[bytes] | Image | None) -> np.ndarray | None:
    """An image as rows x columns x 3 bytes, or None if there is none or it is damaged."""
    from PIL import Image

    if source is None:
        return None
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            source if isinstance(source, Image.Image) else Image.open(source) as image,
        ):
            if image.format == "EPS":  # which would start Ghostscript
                return None
            if image.mode not in ("RGB", "RGBA"):
                image = image.convert("RGB")
            image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE), Image.Resampling.NEAREST, reducing_gap=1)
            return np.asarray(image.convert("RGB"))
    except Exception:  # decoders raise nearly every type
        return None


def plain(color: Sequence[float] | np.ndarray) -> np.ndarray:
    """The texture of a material that has one colour, given in 0-1."""
    return np.rint(np.nan_to_num(np.array(color[:3], float)).clip(0, 1) * 255).astype(np.uint8).reshape(1, 1, 3)


def paint(mesh: Mesh, triangles: np.ndarray, uv: np.ndarray, color: np.ndarray) -> None:
    """Set the `color` of points at `uv` on some `triangles`, where those have a texture."""
    assert mesh.texture is not None
    order = np.argsort(texture := mesh.texture[triangles], kind="stable")
    numbers, starts = np.unique(texture[order], return_index=True)
    for number, rows in zip(numbers, np.split(order, starts[1:]), strict=False):
        if number >= 0:
            image, own = mesh.textures[number], np.nan_to_num(uv[rows], posinf=0, neginf=0)
            u, v = np.where(np.abs(own - 0.5) < 0.501, own, own % 1).T  # it repeats, but 1 is still its far edge
            height, width = image.shape[:2]
            line, column = ((1 - v) * height).astype(int), (u * width).astype(int)
            color[rows] = image[line.clip(0, height - 1), column.clip(0, width - 1)] / np.float32(255)


def with_vertex_colors(mesh: Mesh, color: np.ndarray | None, count: int) -> tuple[Mesh, np.ndarray | None]:
    """Colour the vertices from the textures. A mesh that would be coloured only in part is not coloured at all."""
    if mesh.texture is None or mesh.uv is None:
        return mesh, color
    if color is None and (mesh.texture < 0).any():
        return replace(mesh, textures=(), texture=None, uv=None), None
    color = np.zeros((count, 3), np.float32) if color is None else color
    corner = np.full(count, -1)  # one for each vertex
    for rows in row_slices(len(mesh.triangles)):
        corner[mesh.triangles[rows].ravel()] = np.arange(3 * rows.start, 3 * rows.stop)
    used = np.flatnonzero(corner >= 0)
    paint(mesh, corner[used] // 3, mesh.uv.reshape(-1, 2)[corner[used]], own := color[used])
    color[used] = own
    return mesh, color
