"""From a `Cloud` to a file, losing none of its fields."""

from __future__ import annotations

import string
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

import numpy as np

from plantcept.cloud import Cloud
from plantcept.conventions import NO_INSTANCE
from plantcept.errors import PlantceptError
from plantcept.io.atomic import atomic_write
from plantcept.io.class_fields import class_field, classes_in
from plantcept.io.ply import write_ply
from plantcept.io.table import Table, free_name, plain_name


def write(cloud: Cloud, path: str | Path) -> None:
    """Write a binary PLY that CloudCompare opens and `read` takes back, whole or not at all."""
    path = Path(path)
    if path.suffix.lower() != ".ply":
        raise PlantceptError(f"{path}: only .ply can be written")
    standard = _standard_columns(cloud)
    scalars = {f"scalar_{name}": values for name, values in _scalars(cloud, set(standard)).items()}
    try:
        with atomic_write(path) as file:
            write_ply(Table(standard | scalars, unit=cloud.unit, up=cloud.up, crs=cloud.crs), file)
    except OSError as error:
        raise PlantceptError(f"{path}: {error.strerror}") from error
    except PlantceptError as error:
        raise PlantceptError(f"{path}: {error}") from None


def _standard_columns(cloud: Cloud) -> dict[str, np.ndarray]:
    columns = dict(zip("xyz", cloud.coord.T, strict=True))
    if cloud.color is not None:
        color = np.rint(np.nan_to_num(cloud.color).clip(0, 1) * 255).astype(np.uint8)
        columns.update(zip(("red", "green", "blue"), color.T, strict=True))
    if cloud.normal is not None:
        columns.update(zip(("nx", "ny", "nz"), cloud.normal.astype(np.float32).T, strict=True))
    return columns


def _scalars(cloud: Cloud, standard_names: set[str]) -> dict[str, np.ndarray]:
    """The labels, one field a class, then the cloud's other fields under names that are still free."""
    fields = dict(cloud.fields)
    scalars: dict[str, np.ndarray] = {}
    if cloud.segment is not None:
        scalars["segment"] = cloud.segment
        scalars["instance"] = np.full(len(cloud), NO_INSTANCE, np.int32)
    if cloud.instance is not None:
        scalars["instance"] = cloud.instance
    if cloud.segment is not None:
        for organ_class in cloud.classes:
            name = class_field(organ_class)
            scalars[name] = fields.pop(name, cloud.segment == organ_class.id).astype(np.float32)
    for name, values in _flat_columns(fields):
        # A class of an earlier labelling must not be read back as one of this labelling.
        is_stale = cloud.segment is not None and classes_in([name])
        scalars[free_name(f"input_{name}" if is_stale else name, {*standard_names, *scalars})] = values
    return scalars


def _flat_columns(fields: dict[str, np.ndarray]) -> Iterator[tuple[str, np.ndarray]]:
    for name, values in fields.items():
        name = quote(plain_name(name) or "unnamed", safe=string.punctuation).lower()
        if values.ndim == 1:
            yield name, values
        else:
            for position, index in enumerate(np.ndindex(values.shape[1:])):
                yield f"{name}_{position}", values[:, *index]
