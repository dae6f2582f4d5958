"""Makes a `Cloud` of a table, from the columns that hold coordinates, colour and normals."""

from __future__ import annotations

import re

import numpy as np

from plantcept.cloud import Cloud
from plantcept.errors import PlantceptError
from plantcept.io.byte_fields import join_bytes
from plantcept.io.colors import COLOR_NAMES, take_color
from plantcept.io.columns import NORMAL_NAMES, Triple, coord_names, counts_rows, first_present
from plantcept.io.field_names import without_spacers
from plantcept.io.meshes.textures import with_vertex_colors
from plantcept.io.table import Table


@np.errstate(invalid="ignore", over="ignore")  # stray bit patterns become NaN or infinity, without a warning
def to_cloud(table: Table, name: str) -> Cloud:
    fields = join_bytes(without_spacers(table.columns))
    numeric = [key for key, values in fields.items() if values.dtype.kind in "biuf"]
    axes = coord_names(numeric)
    if axes is None:
        raise PlantceptError(f"has no x, y and z among its columns ({', '.join(numeric)[:200]})")
    first = next(iter(fields))
    if re.fullmatch(r"column_1|index|idx|id|row|no\.?|n|#|unnamed:_0", first) and counts_rows(fields[first]):
        del fields[first]
    coord = _side_by_side([fields.pop(axis) for axis in axes])
    color = take_color(fields, first_present(COLOR_NAMES, numeric))
    normal = _take_normal(fields, first_present(NORMAL_NAMES, numeric))
    # Copies, so that a field does not keep the whole file in memory.
    fields = {key: np.require(values, values.dtype.newbyteorder("="), ["OWNDATA"]) for key, values in fields.items()}
    mesh, color = (None, color) if table.mesh is None else with_vertex_colors(table.mesh, color, len(coord))
    return Cloud(coord, color, normal, fields=fields, unit=table.unit, up=table.up, crs=table.crs, name=name, mesh=mesh)


def _side_by_side(columns: list[np.ndarray]) -> np.ndarray:
    """N x 3 doubles, without a copy if the reader laid them out so."""
    base = columns[0].base
    if isinstance(base, np.ndarray) and base.dtype == np.float64 and base.shape == (len(columns[0]), 3):
        layouts = [view.__array_interface__ for view in base.T]
        if base.flags.carray and layouts == [values.__array_interface__ for values in columns]:
            return base
    return np.stack(columns, axis=1, dtype=np.float64)


def _take_normal(fields: dict[str, np.ndarray], axes: Triple | None) -> np.ndarray | None:
    if axes is None:
        return None
    normal = np.stack([fields.pop(axis) for axis in axes], axis=1).astype(np.float32)
    return normal if normal.any() else None  # some writers fill in zeros
