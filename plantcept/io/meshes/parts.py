"""Joins the meshes of a scene, each already moved to its place, into one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from plantcept.cloud import Cloud, Mesh
from plantcept.io.colors import RGB
from plantcept.io.damage import check_count
from plantcept.io.meshes.polygons import Polygons, to_mesh
from plantcept.io.table import Table


@dataclass(frozen=True)
class MeshPart:
    coord: np.ndarray
    polygons: Polygons  # their materials count through the textures of the whole scene
    color: np.ndarray | None = None  # of the vertices, in 0-1


def joined_meshes(clouds: Sequence[Cloud]) -> Mesh | None:
    """The faces of some clouds whose rows are put end to end. Their vertices already have the textures' colour."""
    starts = np.cumsum([0, *map(len, clouds)]).tolist()
    meshes = {start: cloud.mesh for start, cloud in zip(starts, clouds, strict=False) if cloud.mesh}
    if not meshes:
        return None
    triangles = np.vstack([mesh.triangles + start for start, mesh in meshes.items()])
    return Mesh(triangles, sum(each.faces for each in meshes.values()), sum(each.missing for each in meshes.values()))


def joined_parts(
    parts: Sequence[MeshPart], textures: Sequence[np.ndarray | None], unread: Sequence[str], unit: str | None, up: str
) -> Table:
    check_count(sum(len(part.coord) for part in parts))
    axes = list(np.vstack([part.coord for part in parts]).T)
    columns = dict(zip("xyz", axes, strict=True))
    is_read = np.array([image is not None for image in textures] + [False])
    sizes, corners, uv, material, start = [], [], [], [], 0
    is_coloured = True
    for part in parts:
        own = part.polygons
        sizes.append(own.sizes)
        is_inside = (own.corners >= 0) & (own.corners < len(part.coord))
        corners.append(np.where(is_inside, own.corners.astype(np.int64) + start, -1))
        uv.append(np.broadcast_to(np.float32(np.nan), (len(own.corners), 2)) if own.uv is None else own.uv)
        material.append(np.full(len(own.sizes), -1) if own.material is None else own.material)
        is_coloured &= part.color is not None or bool(len(own.sizes) and is_read[material[-1]].all())
        start += len(part.coord)
    if not is_coloured:
        polygons = Polygons(np.concatenate(sizes), np.concatenate(corners))
    else:
        all_uv = np.concatenate(uv, dtype=np.float32) if is_read.any() else None
        polygons = Polygons(np.concatenate(sizes), np.concatenate(corners), all_uv, np.concatenate(material))
        if any(part.color is not None for part in parts):
            colors = [np.zeros_like(part.coord) if part.color is None else part.color for part in parts]
            columns |= zip(RGB, np.vstack(colors, dtype=np.float32).clip(0, 1).T, strict=True)
    return Table(columns, unit=unit, up=up, mesh=to_mesh(axes, polygons, textures, unread=unread))
