"""Keeps the triangles of a mesh in fields of its vertices, so that a file of vertices alone is still a surface.

Each vertex has its number in `mesh_id`. Each triangle is kept by one of its corners, which has the numbers of the other
two in `mesh_1a` and `mesh_1b`, or `mesh_2a` and `mesh_2b`, and so on. An editor may thus reorder or delete rows.
"""

from __future__ import annotations

from dataclasses import replace
from itertools import count, takewhile

import numpy as np

from plantcept.cloud import Cloud, Mesh
from plantcept.errors import PlantceptError

_ID = "mesh_id"
_MOST_VERTICES = 250_000  # any more are close enough together to be measured as points
_MOST_PER_VERTEX = 32
_THINNED = 0.25  # the share of triangles that have lost a corner; cutting a part away harms only those at the cut


def face_fields(cloud: Cloud) -> dict[str, np.ndarray]:
    """The fields that hold the triangles. There are none if the cloud is no mesh, or has very many vertices."""
    if cloud.mesh is None or len(cloud) > _MOST_VERTICES or not len(cloud.mesh.triangles):
        return {}
    triangles = cloud.mesh.triangles
    triangles = triangles[np.sort(np.unique(np.sort(triangles, axis=1), axis=0, return_index=True)[1])]
    fields = {_ID: np.arange(len(cloud), dtype=np.int32)}
    for slot in range(1, _MOST_PER_VERTEX + 1):
        others = np.full((len(cloud), 2), -1, np.int32)
        for _ in range(3):
            keepers, first = np.unique(triangles[:, 0], return_index=True)
            taken = first[others[keepers, 0] < 0]
            others[triangles[taken, 0]] = triangles[taken, 1:]
            triangles = np.roll(np.delete(triangles, taken, axis=0), 1, axis=1)
        fields |= zip(_names(slot), others.T, strict=True)
        if not len(triangles):
            return fields
    raise PlantceptError(f"its faces form no surface: there are over {_MOST_PER_VERTEX} for each of some vertices")


def with_faces(cloud: Cloud) -> Cloud:
    """The reverse of `face_fields`. Vertices that were thinned, or merged with another mesh's, are only points."""
    slots = list(takewhile(lambda names: all(name in cloud.fields for name in names), map(_names, count(1))))
    names = [_ID, *(name for slot in slots for name in slot)]
    if not slots or not all(name in cloud.fields and cloud.fields[name].dtype.kind in "iuf" for name in names):
        return cloud
    ids, fields = cloud.fields[_ID], {name: values for name, values in cloud.fields.items() if name not in names}
    known, rows = np.unique(ids, return_index=True)
    others = np.vstack([np.column_stack([cloud.fields[name] for name in slot]) for slot in slots])
    kept = np.flatnonzero(others[:, 0] >= 0)
    corners = np.column_stack([ids[kept % len(ids)], others[kept]])
    places = np.searchsorted(known, corners).clip(max=len(known) - 1)
    triangles = rows[places[(known[places] == corners).all(axis=1)]].astype(np.int32)
    is_one_mesh = np.array_equal(cloud.coord[rows[np.searchsorted(known, ids)]], cloud.coord, equal_nan=True)
    is_surface = is_one_mesh and len(triangles) > (1 - _THINNED) * len(corners)
    return replace(cloud, fields=fields, mesh=cloud.mesh or (Mesh(triangles, len(triangles)) if is_surface else None))


def _names(slot: int) -> tuple[str, str]:
    return f"mesh_{slot}a", f"mesh_{slot}b"
