"""From a file to a `Cloud`: parse a table, give its columns their meaning, then apply the labels."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from plantcept.cloud import Cloud
from plantcept.errors import PlantceptError
from plantcept.io.class_fields import classes_in, restore_labels
from plantcept.io.columns import to_cloud
from plantcept.io.headerless import guess_names
from plantcept.io.ply import read_ply
from plantcept.io.table import Table, plain_name
from plantcept.io.text import read_text
from plantcept.labels import Labels, parse_labels

_READERS: dict[str, Callable[[Path], Table]] = {
    ".ply": read_ply,
    **dict.fromkeys((".txt", ".xyz", ".csv", ".asc", ".pts"), read_text),
}
SUFFIXES = tuple(_READERS)


def read(path: str | Path, *, labels: str | None = None, unit: str | None = None, up: str | None = None) -> Cloud:
    """Read one scan, keeping every row in its place.

    `labels` says what the ids in the label column mean, as in "stem=2,leaf=3+". A file that `write` made
    needs none. `unit` and `up` override what the file says.
    """
    path = Path(path)
    meaning = None if labels is None else parse_labels(labels)
    try:
        cloud = _read(path, meaning)
    except OSError as error:
        raise PlantceptError(f"{path}: {error.strerror}") from error
    except PlantceptError as error:
        raise PlantceptError(f"{path}: {error}") from None
    return replace(cloud, unit=unit or cloud.unit, up=up or cloud.up)


def _read(path: Path, labels: Labels | None) -> Cloud:
    suffix = path.suffix.lower()
    if path.stat().st_size == 0:
        raise PlantceptError("the file is empty")
    if suffix not in _READERS:
        raise PlantceptError(f"not a format that can be read ({' '.join(SUFFIXES)})")
    table = _READERS[suffix](path)
    if labels:
        labels = _locate_columns(labels, table)
    if not table.named:
        reserved = (labels.column, labels.instance_column) if labels else ()
        table = guess_names(table, reserved, intensity_first=suffix == ".pts")
    cloud = to_cloud(table, path.stem)
    return labels.apply(cloud) if labels else restore_labels(cloud)


def _locate_columns(labels: Labels, table: Table) -> Labels:
    """Turn the columns as the user gave them, by position or in any spelling, into field names."""
    names = list(table.columns)

    def field_name(given: str | None) -> str | None:
        if given is None or not given.isdecimal():
            return given and plain_name(given)
        if f"column_{given}" not in names and 1 <= int(given) <= len(names):
            return names[int(given) - 1]
        return f"column_{given}"

    column, instance_column = field_name(labels.column), field_name(labels.instance_column)
    if column in (None, "segment") and {"segment", "instance"} <= {*names} and classes_in(names):
        # `write` stores `leaf=3+` as 3, with the organs beside it.
        column, instance_column = "segment", instance_column or "instance"
    return replace(labels, column=column, instance_column=instance_column)
