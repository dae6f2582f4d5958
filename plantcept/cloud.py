"""One scan as the user has it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from plantcept.conventions import AXES, MILLIMETRES_PER_UNIT
from plantcept.errors import PlantceptError

_PER_POINT = {"coord": (3,), "color": (3,), "normal": (3,), "segment": (), "instance": ()}
_OVERSHOOT = 0.5  # blending and noise take a colour a little past 0 or 1


@dataclass(frozen=True)
class OrganClass:
    """A kind of plant part, with the id that stands for it in `Cloud.segment` and in written files."""

    name: str
    id: int
    counted: bool = False  # its organs are told apart, as leaves are


@dataclass(frozen=True, eq=False, repr=False)
class Mesh:
    """The faces between the points of a `Cloud`.

    triangles        M x 3 rows of the cloud.
    faces            How many polygons they were cut from.
    missing          How many more the file announced, or held damaged.
    textures         Images of rows x columns x 3 bytes. A material of one colour has one pixel.
    texture          M positions in `textures`, or -1 where the vertices give the colour.
    uv               M x 3 x 2 places of the corners in their texture, from its lower left.
    unread_textures  The names of those that could not be read.
    """

    triangles: np.ndarray
    faces: int
    missing: int = 0
    textures: tuple[np.ndarray, ...] = ()
    texture: np.ndarray | None = None
    uv: np.ndarray | None = None
    unread_textures: tuple[str, ...] = ()

    def among(self, rows: np.ndarray | slice, count: int) -> Mesh:
        """The triangles that are left if only these of the `count` rows are kept."""
        kept, places = np.arange(count)[rows], np.full(count, -1, np.int32)
        places[kept] = np.arange(len(kept))
        triangles = places[self.triangles]
        if (is_whole := (triangles >= 0).all(axis=1)).all():
            return replace(self, triangles=triangles)
        texture, uv = (None if each is None else each[is_whole] for each in (self.texture, self.uv))
        return replace(self, triangles=triangles[is_whole], faces=int(is_whole.sum()), texture=texture, uv=uv)


@dataclass(frozen=True, eq=False, repr=False)
class Cloud:
    """The points of one scan, in the user's frame and row order, with what is known about them.

    coord     N x 3 float64. Rows that are not finite keep their place.
    color     N x 3 in 0-1. Whole numbers of 8 or 16 bits are scaled to that.
    normal    N x 3.
    segment   N ids from `classes`, or REMOVED (-1), or UNLABELLED (-2).
    instance  N organ ids, unique within a class, or NO_INSTANCE (-1).
    fields    Every other per-point column, by name.
    unit      A key of MILLIMETRES_PER_UNIT. It is never guessed.
    up        A key of AXES, such as "+z". It may be given as "z".
    crs       The coordinate system, as WKT or an authority code.
    date      An ISO date, or a day of the experiment such as "D04".
    age       Days since sowing.
    mesh      Its faces, if the points are the vertices of a mesh.

    Any per-point field may be given as a list.
    """

    coord: np.ndarray
    color: np.ndarray | None = None
    normal: np.ndarray | None = None
    segment: np.ndarray | None = None
    instance: np.ndarray | None = None
    fields: Mapping[str, np.ndarray] = field(default_factory=dict)
    classes: tuple[OrganClass, ...] = ()
    unit: str | None = None
    up: str | None = None
    crs: str | None = None
    name: str = "cloud"
    plant: str | None = None
    date: str | None = None
    age: float | None = None
    mesh: Mesh | None = None

    def __post_init__(self) -> None:
        for name, values in self._standard_fields().items():
            object.__setattr__(self, name, self._numbers(name, values))
        object.__setattr__(self, "coord", np.asarray(self.coord, dtype=np.float64))
        object.__setattr__(self, "fields", {name: np.asanyarray(values) for name, values in self.fields.items()})
        object.__setattr__(self, "classes", tuple(self.classes))
        object.__setattr__(self, "up", signed_axis(self.up))
        count = self.coord.shape[:1]
        for name, values in self._standard_fields().items():
            expected = count + _PER_POINT[name]
            if values.shape != expected:
                raise PlantceptError(f"{self.name}: {name} has shape {values.shape}, not {expected}")
        for name, values in self.fields.items():
            if len(values) != len(self):
                raise PlantceptError(f"{self.name}: field {name} has {len(values)} rows, not {len(self)}")
        for name, allowed in (("unit", MILLIMETRES_PER_UNIT), ("up", AXES)):
            if (value := getattr(self, name)) is not None and value not in allowed:
                raise PlantceptError(f"{name} must be one of {', '.join(allowed)}, not {str(value)[:40]!r}")
        if self.mesh is not None and self.mesh.triangles.max(initial=-1) >= len(self):
            raise PlantceptError(f"{self.name}: its mesh has corners beyond its {len(self)} points; give mesh=None")
        if self.color is not None and len(self):
            object.__setattr__(self, "color", self._in_unit_range(self.color))

    def __len__(self) -> int:
        return len(self.coord)

    def __getitem__(self, rows: np.ndarray | slice) -> Cloud:
        """The same scan with only these rows (indices, a mask or a slice) of every per-point field."""
        standard: dict = {name: _subset(values, rows) for name, values in self._standard_fields().items()}
        fields = {name: values[rows] for name, values in self.fields.items()}
        return replace(self, **standard, fields=fields, mesh=self.mesh and self.mesh.among(rows, len(self)))

    def __repr__(self) -> str:
        return f"Cloud({self.name!r}, {len(self)} points, {[*self._standard_fields(), *self.fields]})"

    def _standard_fields(self) -> dict[str, np.ndarray]:
        return {name: values for name in _PER_POINT if (values := getattr(self, name)) is not None}

    def _numbers(self, name: str, values: ArrayLike) -> np.ndarray:
        try:
            array = np.asanyarray(values)
            return array if array.dtype.kind in "biuf" else array.astype(np.float64)
        except (ValueError, TypeError) as error:
            raise PlantceptError(f"{self.name}: {name} must hold numbers, as many in each row") from error

    def _in_unit_range(self, color: np.ndarray) -> np.ndarray:
        """The values tell the depth, as they do in files: 0-255 is often kept in a wider type, or in floats."""
        low, high = float(np.fmin.reduce(color, axis=None)), float(np.fmax.reduce(color, axis=None))
        if color.dtype != np.uint8 and not (low < -_OVERSHOOT or high > 1 + _OVERSHOOT):
            return color if color.dtype.kind == "f" else color.astype(np.float32)
        if low < 0 or high > 65535 or (color > np.floor(color)).any():
            raise PlantceptError(
                f"{self.name}: color runs from {low:g} to {high:g}; give it in 0-1, or as whole numbers of 8 or 16 bits"
            )
        return color.astype(np.float32) / (255 if high <= 255 else 65535)


def signed_axis(up: Any) -> Any:
    """The key of AXES that a user means by "y" or "+Y". Anything else is left for the caller to refuse."""
    return next((axis for axis in AXES if str(up).lower() in (axis, axis.removeprefix("+"))), up)


def _subset(values: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
    """`values[rows]`, which NumPy takes three times as long for if a row has several numbers."""
    if values.ndim == 1 or not isinstance(rows, np.ndarray) or rows.ndim != 1:
        return values[rows]
    return values.take(np.arange(len(values))[rows] if rows.dtype == bool else rows, axis=0)
