"""From a `Cloud` to a file, losing none of its fields."""

from __future__ import annotations

import string
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

import numpy as np

from plantcept.cloud import Cloud
from plantcept.console import listed
from plantcept.conventions import NO_INSTANCE
from plantcept.errors import PlantceptError
from plantcept.io.atomic import WriteError, atomic_write
from plantcept.io.byte_fields import as_words, exceeds_doubles, is_words, split_bytes
from plantcept.io.class_fields import class_field, classes_in
from plantcept.io.colors import RGB, color_columns
from plantcept.io.field_names import disguised, with_spacers
from plantcept.io.formats import OUTPUT_SUFFIXES, TEXT_SUFFIXES
from plantcept.io.meshes.face_fields import face_fields
from plantcept.io.ply.writer import write_ply
from plantcept.io.pointcept import write_pointcept
from plantcept.io.table import Columns, Table, flat_columns, free_name, plain_name, row_slices
from plantcept.io.text.writer import write_text
from plantcept.splats import is_splat_field, is_splats

_SUFFIXES = (".ply", ".las", ".laz", *TEXT_SUFFIXES)
_NORMAL = ("nx", "ny", "nz")


def write(cloud: Cloud, path: str | Path, format: str | None = None) -> None:
    """Write a scan so that `read` takes it back, whole or not at all.

    The suffix chooses PLY, LAS, LAZ or text, and a path without one becomes a Pointcept folder. `format`, a key of
    OUTPUT_SUFFIXES, overrides that, as a folder with a dot in its name needs.
    """
    path = Path(path)
    if format not in (None, *OUTPUT_SUFFIXES):
        raise PlantceptError(f"format must be one of {', '.join(OUTPUT_SUFFIXES)}, not {format!r}")
    suffix = path.suffix.lower() if format is None else OUTPUT_SUFFIXES[format]
    if suffix and suffix not in _SUFFIXES:
        raise PlantceptError(
            f"{path}: only {' '.join(_SUFFIXES)} and, without a suffix, Pointcept folders can be written"
        )
    try:
        _check_classes(cloud)
        if suffix:
            with atomic_write(path) as file:
                _write_file(cloud, file, suffix)
        else:
            write_pointcept(cloud, _scalars(cloud), path)
    except WriteError:
        raise
    except OSError as error:
        raise PlantceptError(f"{path}: {error.strerror or error}") from error
    except PlantceptError as error:
        raise PlantceptError(f"{path}: {error}") from None


def _check_classes(cloud: Cloud) -> None:
    """Refuse a segment id that has no class, since it could not be read back."""
    if cloud.segment is not None and cloud.classes:
        is_unnamed = (cloud.segment >= 0) & ~np.isin(cloud.segment, [each.id for each in cloud.classes])
        if ids := np.unique(cloud.segment[is_unnamed]).tolist():
            raise PlantceptError(
                f"segment holds ids that classes lacks ({listed(list(map(str, ids)))}); "
                "add an OrganClass for each, or give those points -2 for unlabelled"
            )


def _write_file(cloud: Cloud, file: BinaryIO, suffix: str) -> None:
    if suffix == ".ply":
        scalars = _as_bytes(_scalars(cloud), lambda values: is_words(values) or exceeds_doubles(values))
        # CloudCompare loads the fields with this prefix, and splat viewers look for theirs without it.
        plain = {name for name in scalars if is_splat_field(name)} if is_splats(cloud) else set()
        scalars = {name if name in plain else f"scalar_{name}": values for name, values in scalars.items()}
        write_ply(_table(cloud, scalars), file)
    elif suffix in TEXT_SUFFIXES:
        scalars = with_spacers(_as_bytes(_scalars(cloud), _is_unfit_for_text), _standard_names(cloud))
        write_text(_table(cloud, scalars), file, suffix)
    else:
        from lazrs import LazrsError

        from plantcept.io.las.writer import write_las

        try:
            write_las(cloud, _normal_columns(cloud) | _as_bytes(_scalars(cloud), is_words), file, suffix == ".laz")
        except LazrsError as error:  # it hides the system's own error
            raise PlantceptError(f"cannot be written; is the disk full? ({error})") from None


def _table(cloud: Cloud, scalars: Columns) -> Table:
    columns = dict(zip("xyz", cloud.coord.T, strict=True))
    colors = {} if cloud.color is None else color_columns(cloud.color)
    columns |= {name: colors.pop(name) for name in RGB if name in colors} | _normal_columns(cloud)
    columns |= {disguised(name, _standard_names(cloud)): values for name, values in scalars.items()}
    return Table(columns | colors, unit=cloud.unit, up=cloud.up, crs=cloud.crs)


def _standard_names(cloud: Cloud) -> set[str]:
    return {*"xyz", *(() if cloud.color is None else RGB), *(() if cloud.normal is None else _NORMAL)}


def _normal_columns(cloud: Cloud) -> Columns:
    return {} if cloud.normal is None else dict(zip(_NORMAL, cloud.normal.astype("f4", copy=False).T, strict=True))


def _as_bytes(columns: Columns, is_unfit: Callable[[np.ndarray], bool]) -> Columns:
    parts = (split_bytes(name, values) if is_unfit(values) else {name: values} for name, values in columns.items())
    return {name: values for part in parts for name, values in part.items()}


def _is_unfit_for_text(values: np.ndarray) -> bool:
    """Whether text would change these values: huge integers, or words with line breaks, tabs or outer spaces."""
    if not is_words(values):
        return exceeds_doubles(values)
    words = (word for rows in row_slices(len(values)) for word in set(values[rows].tolist()))
    return any(word != word.strip() or not word.isprintable() for word in words)


def _scalars(cloud: Cloud) -> Columns:
    """The labels, one field a class, then the cloud's other fields under names that are still free."""
    fields = {**cloud.fields, **face_fields(cloud)}
    scalars = _labels(cloud)
    if classes_in(fields) and all(np.array_equal(fields.get(name, ()), scalars[name]) for name in scalars):
        fields = {name: values for name, values in fields.items() if name not in scalars}  # our own, read back
    if cloud.segment is not None:
        for organ_class in cloud.classes:
            name = class_field(organ_class)
            is_member = fields.pop(name) if name in fields else cloud.segment == organ_class.id
            scalars[name] = is_member.astype(np.float32 if is_member.dtype.kind == "f" else np.uint8, copy=False)
    taken = _standard_names(cloud)
    quoted = ((quote(plain_name(name) or "unnamed", safe=string.punctuation), fields[name]) for name in fields)
    for name, values in flat_columns(quoted).items():
        # A class of an earlier labelling must not be read back as one of this labelling.
        is_stale = cloud.segment is not None and classes_in([name])
        name = free_name(f"input_{name}" if is_stale else name, {*taken, *scalars})
        scalars[name] = as_words(values) if is_words(values) else values
    return scalars


def _labels(cloud: Cloud) -> Columns:
    labels: Columns = {}
    if cloud.segment is not None:
        labels = {"segment": cloud.segment, "instance": np.broadcast_to(np.int32(NO_INSTANCE), len(cloud))}
    return labels if cloud.instance is None else labels | {"instance": cloud.instance}
