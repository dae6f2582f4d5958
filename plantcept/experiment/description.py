"""What a scan holds, and what is suspect about it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from plantcept import splats
from plantcept.cloud import Cloud
from plantcept.console import counted, listed
from plantcept.conventions import MILLIMETRES_PER_UNIT, REMOVED, UNLABELLED
from plantcept.data.mesh_surface import is_mesh, lost_faces
from plantcept.data.prepare import is_painted
from plantcept.data.valid_points import has_surface, valid_points, valid_rows_as_points
from plantcept.io.crs import is_in_degrees
from plantcept.labels import describe_column, suggest_labels
from plantcept.ops.kdtree import KDTree

_PROBES = 2000
_FEW_POINTS = 500
_SPECK = 5  # points
_USUAL_MILLIMETRES = 5, 30_000  # of a plant's height or width; a field may be longer


@dataclass(frozen=True)
class Description:
    """Lengths are in the scan's own unit. `low` and `high` bound the points that are analysed."""

    name: str
    plant: str | None
    date: str | None
    points: int
    faces: int | None  # of a mesh
    low: list[float]
    high: list[float]
    spacing: float | None  # the median distance to the nearest other point, of those that are analysed
    unit: str | None
    up: str | None
    crs: str | None
    color: bool
    normals: bool
    fields: dict[str, str]
    classes: dict[str, dict[str, int]]  # the id, points and organs of each
    advice: str | None  # how its columns could be read as labels
    suspect: list[str]


def describe(cloud: Cloud) -> Description:
    in_degrees = is_in_degrees(cloud)
    rows, subject = valid_rows_as_points(cloud) if in_degrees else valid_points(cloud)
    probes = np.arange(len(subject))[:: len(subject) // _PROBES + 1]
    distance, nearest = KDTree(subject.coord).nearest(subject.coord[probes], 2)
    spacing = float(np.median(distance[:, 1])) if len(subject) > 1 else None

    suspect = list(_odd_rows(cloud, rows, subject))
    if in_degrees:
        suspect.append("x and y are degrees, not lengths; project the scan before it is analysed")
    else:
        suspect += _odd_shape(subject, spacing)
    color = None if has_surface(cloud) else subject.color
    if color is not None and is_painted(color[probes], color[nearest[:, -1]]):
        suspect.append("the colour is painted on, perhaps by label, so no network is given it")
    bounded = cloud.coord[rows] if is_mesh(cloud) else subject.coord
    return Description(
        name=cloud.name,
        plant=cloud.plant,
        date=cloud.date,
        points=len(cloud),
        faces=None if cloud.mesh is None else cloud.mesh.faces,
        low=bounded.min(axis=0).tolist(),
        high=bounded.max(axis=0).tolist(),
        spacing=spacing,
        unit=cloud.unit,
        up=cloud.up,
        crs=cloud.crs,
        color=cloud.color is not None,
        normals=cloud.normal is not None,
        fields={name: describe_column(values) for name, values in cloud.fields.items()},
        classes=dict(_class_counts(cloud)),
        advice=suggest_labels(cloud.fields) if cloud.segment is None else None,
        suspect=suspect + list(_odd_labels(cloud)),
    )


def _odd_rows(cloud: Cloud, rows: np.ndarray, subject: Cloud) -> Iterator[str]:
    finite = int(np.isfinite(cloud.coord).all(axis=1).sum())
    if finite < len(cloud):
        yield f"{counted(len(cloud) - finite, 'row')} without finite coordinates"
    if splats.is_splats(cloud):
        yield f"Gaussian splats: the surface of the {len(rows):,} solid ones is analysed"
        return
    if lost := lost_faces(cloud):
        yield lost
    if cloud.mesh is not None and cloud.mesh.unread_textures:
        yield f"no colour from {listed(cloud.mesh.unread_textures)}, which is not in its folder or cannot be read"
    if is_mesh(cloud):
        if len(rows) < finite:
            yield f"{counted(finite - len(rows), 'point')} on no face or far beyond the rest, left out"
        return
    if len(rows) < finite:
        yield f"{counted(finite - len(rows), 'stray point')} far beyond the rest, left out"
    if len(subject) < len(rows):
        yield counted(len(rows) - len(subject), "duplicate point")


def _odd_shape(subject: Cloud, spacing: float | None) -> Iterator[str]:
    extent = np.ptp(subject.coord, axis=0)
    if len(subject) < _FEW_POINTS:
        yield f"only {counted(len(subject), 'distinct point')}, too few to tell organs apart"
    elif extent.min() == 0:
        yield f"flat: every point has the same {'xyz'[extent.argmin()]}"
    for axis, values in zip("xyz", subject.coord.T, strict=True):
        step = float(np.spacing(np.float32(np.abs(values).max())))
        if spacing and step > spacing and (values.astype(np.float32) == values).all():
            yield f"striped: saved as 32-bit floats so far from the origin that {axis} has steps of {step:.3g}"
    if subject.unit:
        millimetres = np.sort(extent) * MILLIMETRES_PER_UNIT[subject.unit]
        if millimetres[2] < _USUAL_MILLIMETRES[0] or millimetres[0] > _USUAL_MILLIMETRES[1]:
            yield f"{extent.max():.4g} {subject.unit} across is no size for a plant; check the unit"


def _organ_sizes(cloud: Cloud, class_id: int) -> np.ndarray:
    ids = np.empty(0) if cloud.instance is None else cloud.instance[(cloud.segment == class_id) & (cloud.instance >= 0)]
    return np.unique(ids, return_counts=True)[1]


def _class_counts(cloud: Cloud) -> Iterator[tuple[str, dict[str, int]]]:
    for each in cloud.classes:
        organs = {"organs": len(_organ_sizes(cloud, each.id))} if each.counted else {}
        yield each.name, {"id": each.id, "points": int(np.count_nonzero(cloud.segment == each.id)), **organs}
    for name, special in (("(removed)", REMOVED), ("(unlabelled)", UNLABELLED)):
        if points := int(np.count_nonzero(cloud.segment == special)):
            yield name, {"id": special, "points": points}


def _odd_labels(cloud: Cloud) -> Iterator[str]:
    for each in cloud.classes:
        if not np.any(cloud.segment == each.id):
            yield f"no point is {each.name}"
        elif each.counted and (specks := int((_organ_sizes(cloud, each.id) < _SPECK).sum())):
            yield f"{counted(specks, f'{each.name} organ')} of under {_SPECK} points"
