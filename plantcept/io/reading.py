"""From a file to a `Cloud`: parse a table, give its columns their meaning, then apply the labels."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

from plantcept.cloud import Cloud
from plantcept.console import log
from plantcept.conventions import ARBITRARY_SCALE
from plantcept.errors import PlantceptError, UnreadableError
from plantcept.io.class_fields import classes_in, restore_labels
from plantcept.io.field_names import with_own_names
from plantcept.io.formats import is_pointcept_folder, read_table
from plantcept.io.meshes.face_fields import with_faces
from plantcept.io.meshes.parts import joined_meshes
from plantcept.io.organ_files import OrganFile, hang_on_a_stem, joined, organ_files, overlap
from plantcept.io.outputs.authorship import was_written_here
from plantcept.io.table import Table, plain_name
from plantcept.io.text.headerless import guess_names
from plantcept.io.to_cloud import to_cloud
from plantcept.labels import Labels, labelled_by_words, parse_labels, suggest_labels
from plantcept.labels.columns import ORGAN_FILE, label_candidates

_COMPARED_FILES = 8
_LONGEST_CAUSE = 300


def read(path: str | Path, *, labels: str | None = None, unit: str | None = None, up: str | None = None) -> Cloud:
    """Read one scan, keeping every row in its place: a file, a Pointcept folder, or a folder of one file per organ.

    `labels` says what the ids in the label column mean, as in "stem=2,leaf=3+". A file that `write` made
    needs none. `unit` and `up` override what the file says.
    """
    path = Path(path)
    meaning = None if labels is None else parse_labels(labels)
    has_organ_files = path.is_dir() and not is_pointcept_folder(path)
    cloud, meaning = _read_organs(path, meaning) if has_organ_files else _cloud_in(path, _parsed(path), meaning)
    return labelled(path, cloud, meaning, unit, up)


def is_organ_folder(folder: Path, labels: Labels | None) -> bool:
    """Whether a folder's files are the organs of one plant. Names such as 1.ply and 2.ply suit whole plants too."""
    return _are_organs(organ_files(folder), labels, _parsed)


def _are_organs(files: Sequence[OrganFile], labels: Labels | None, parsed: Callable[[Path], Table]) -> bool:
    kinds = {file.kind for file in files}
    is_named_so = len(kinds) > 1 and not kinds <= {"pot", "soil", "ground"}  # pot_1 is as likely a whole plant
    if is_named_so or (files and labels and labels.column == ORGAN_FILE):
        return True
    parts = []
    for file in files[:_COMPARED_FILES]:
        try:
            parts.append(_cloud_in(file.path, parsed(file.path), None)[0])
        except PlantceptError:
            continue  # it is reported when its scan is read
    if len(parts) < 2 or all(suggest_labels(part.fields) for part in parts) or overlap(parts):
        return False
    return bool(labels and not all(label_candidates(part.fields) for part in parts)) or hang_on_a_stem(parts)


def with_names(path: Path, table: Table, labels: Labels | None) -> tuple[Table, Labels | None]:
    """The table with the names that the user or its values give its columns, and the labels with their columns."""
    table = with_own_names(table)
    with naming(path, PlantceptError):
        labels = labels and _locate_columns(labels, table.without_padding())
        table = _with_named_triples(table, labels) if labels else table
    with naming(path, UnreadableError):
        if not table.named:
            reserved = {labels.column, labels.instance_column} if labels else set()
            reserved |= {name for name in table.columns if not name.startswith("column_")}
            table = guess_names(table, reserved, intensity_first=path.suffix.lower() == ".pts")
    return table, labels


def unlabelled(path: Path, table: Table) -> Cloud:
    with naming(path, UnreadableError):
        return to_cloud(table.without_padding(), path.stem if path.is_file() else path.absolute().name)


def labelled(path: Path, cloud: Cloud, labels: Labels | None, unit: str | None, up: str | None) -> Cloud:
    with naming(path, PlantceptError):
        if cloud.crs == ARBITRARY_SCALE and (cloud.unit or not was_written_here(path)):
            cloud = replace(cloud, crs=None)  # it has been scaled since, or another program may have done so
        if unit and cloud.crs == ARBITRARY_SCALE:
            raise PlantceptError(f"its scale is arbitrary, and not {unit}; leave out --unit, or scale it with --scale")
        cloud = labels.apply(cloud) if labels else labelled_by_words(restore_labels(cloud))
    given = replace(cloud, unit=unit or cloud.unit, up=up or cloud.up)
    for option, stated, own in (("--unit", cloud.unit, given.unit), ("--up", cloud.up, given.up)):
        if stated and stated != own:
            log.warning(f"{path}: the file says {stated}, but {option} {own} is used")
    return given


def _parsed(path: Path) -> Table:
    with naming(path, UnreadableError):
        return read_table(path)


def _cloud_in(path: Path, table: Table, labels: Labels | None) -> tuple[Cloud, Labels | None]:
    table, labels = with_names(path, table, labels)
    return with_faces(unlabelled(path, table)), labels


def _read_organs(folder: Path, labels: Labels | None) -> tuple[Cloud, Labels | None]:
    files, parsed = organ_files(folder), cache(_parsed)
    if not _are_organs(files, labels, parsed):
        raise UnreadableError(
            f"{folder}: is a folder, but not one scan: it has no coord.npy, and its files do not look like the organs "
            f"of one plant. If they are, and are named by number, add column={ORGAN_FILE} to --labels"
        )
    parts, located = zip(*(_cloud_in(file.path, parsed(file.path), labels) for file in files), strict=True)
    cloud = joined(files, [replace(part, mesh=None) for part in parts], folder.absolute().name)
    cloud, labels = replace(cloud, mesh=joined_meshes(parts)), located[0]
    if labels and files[0].kind and not labels.words and not labels.column and ORGAN_FILE in cloud.fields:
        labels = replace(labels, column=ORGAN_FILE)
    return cloud, labels


@contextmanager
def naming(path: Path, kind: type[PlantceptError]) -> Iterator[None]:
    """Puts the file's name before the cause of an error."""
    try:
        yield
    except OSError as error:
        raise kind(f"{path}: {error.strerror or error}") from error
    except PlantceptError as error:
        cause = str(error)  # it may quote a damaged header, of any length
        is_long = kind is UnreadableError and len(cause) > _LONGEST_CAUSE
        raise kind(f"{path}: {cause[:_LONGEST_CAUSE] + '...' if is_long else cause}") from None


def _field_name(given: str | None, table: Table) -> str | None:
    """A column as the user gave it, by position or in any spelling."""
    if given is None or not given.isdecimal():
        return given and plain_name(given)
    if f"column_{given}" not in table.columns and 1 <= int(given) <= len(table.columns):
        return list(table.columns)[int(given) - 1]
    return f"column_{given}"


def _locate_columns(labels: Labels, table: Table) -> Labels:
    column, instance_column = _field_name(labels.column, table), _field_name(labels.instance_column, table)
    if column in (None, "segment") and {"segment", "instance"} <= {*table.columns} and classes_in(table.columns):
        # `write` stores `leaf=3+` as 3, with the organs beside it.
        column, instance_column = "segment", instance_column or "instance"
    return replace(labels, column=column, instance_column=instance_column)


def _with_named_triples(table: Table, labels: Labels) -> Table:
    """The table with the colour and normals that the user pointed out under their usual names."""
    names = list(table.columns)
    for given, triple in ((labels.color_column, ["red", "green", "blue"]), (labels.normal_column, ["nx", "ny", "nz"])):
        if first := _field_name(given, table):
            start = names.index(first) if first in names[3:-2] else None
            if start is None or {labels.column, labels.instance_column} & {*names[start : start + 3]}:
                raise PlantceptError(f"--labels: {given} is not the first of three free columns in {', '.join(names)}")
            names = [f"input_{name}" if name in triple else name for name in names]
            names[start : start + 3] = triple
    return replace(table, columns=dict(zip(names, table.columns.values(), strict=True)))
