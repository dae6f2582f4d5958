"""Turns a scan's label columns into classes and organs."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from plantcept.cloud import Cloud, OrganClass
from plantcept.console import listed
from plantcept.conventions import NO_INSTANCE, REMOVED, UNLABELLED
from plantcept.errors import PlantceptError
from plantcept.labels.columns import LABEL_NAME, Fields, find_instance_column, find_label_column, holds_words

IGNORE = "ignore"
_LARGEST_ID = 2**53  # beyond it, a float column no longer tells neighbouring ids apart
_MOST_NAMED_CLASSES = 32


@dataclass(frozen=True)
class IdRange:
    """The ids from `first` to `last`, which belong to the class `name`."""

    name: str
    first: int
    last: float

    @property
    def is_single(self) -> bool:
        return self.first == self.last


@dataclass(frozen=True)
class Labels:
    """A parsed `--labels` string. The columns are field names, or None to find them in each scan.

    If the label column holds `words`, the id of each is its position among them.
    """

    ranges: tuple[IdRange, ...]
    column: str | None = None
    instance_column: str | None = None
    color_column: str | None = None  # the first of three, like `normal_column`
    normal_column: str | None = None
    words: tuple[str, ...] = ()

    @property
    def classes(self) -> tuple[OrganClass, ...]:
        """The classes in the order named. Each takes its first id; negative ids are reserved."""
        taken = {ids.first for ids in self.ranges}
        spare_ids = (number for number in count() if number not in taken)
        classes = []
        for name in dict.fromkeys(ids.name for ids in self.ranges if ids.name != IGNORE):
            own = [ids for ids in self.ranges if ids.name == name]
            usable = [ids.first for ids in own if ids.first >= 0]
            counted = not all(ids.is_single for ids in own)
            classes.append(OrganClass(name, usable[0] if usable else next(spare_ids), counted))
        return tuple(classes)

    def apply(self, cloud: Cloud) -> Cloud:
        """Fill in `segment`, `instance` and `classes` from the cloud's fields, which stay as they are."""
        column = self.column or find_label_column(cloud.fields, self.instance_column)
        if self.words:
            ids = self._ids_of_words(cloud.fields, column)
        else:
            ids = _whole_numbers(cloud.fields, column, missing=UNLABELLED)
        segment = self._segment(ids, column)
        classes = self.classes

        counted_ids = [organ_class.id for organ_class in classes if organ_class.counted]
        if counted_ids and not self.instance_column:
            instance = np.where(np.isin(segment, counted_ids) & (ids >= 0), ids, NO_INSTANCE)
            return replace(cloud, segment=segment, instance=instance, classes=classes)

        instance_column = self.instance_column or find_instance_column(cloud.fields, column)
        if instance_column is None:
            return replace(cloud, segment=segment, instance=None, classes=classes)
        instance = _whole_numbers(cloud.fields, instance_column, missing=NO_INSTANCE)
        instance[(segment < 0) | (instance < 0)] = NO_INSTANCE
        classes = tuple(
            replace(each, counted=each.counted or _varies(instance[(segment == each.id) & (instance >= 0)]))
            for each in classes
        )
        return replace(cloud, segment=segment, instance=instance, classes=classes)

    def _segment(self, ids: np.ndarray, column: str) -> np.ndarray:
        class_ids = {IGNORE: UNLABELLED} | {each.name: each.id for each in self.classes}
        segment = ids.copy()
        known = (ids == REMOVED) | (ids == UNLABELLED)
        # A later start wins, so that `pot=99` is cut out of `leaf=2+`.
        for id_range in sorted(self.ranges, key=lambda id_range: id_range.first):
            rows = (ids >= id_range.first) & (ids <= id_range.last)
            segment[rows] = class_ids[id_range.name]
            known |= rows
        if not known.all():
            unknown = np.unique(ids[~known])
            shown = ", ".join(map(str, unknown[:8])) + (", ..." if len(unknown) > 8 else "")
            raise PlantceptError(
                f"{column} holds ids that --labels does not name: {shown}; "
                f"add NAME={unknown[0]} for a class, or ignore={unknown[0]} to leave those points out"
            )
        return segment

    def _ids_of_words(self, fields: Fields, column: str) -> np.ndarray:
        found, place = np.unique(_column(fields, column).astype(str), return_inverse=True)
        ids = {"": UNLABELLED} | {word: number for number, word in enumerate(self.words)}
        words = [word.strip().casefold() for word in found]
        if unknown := [word for word in words if word not in ids]:
            raise PlantceptError(
                f"{column} holds words that --labels does not name: {listed(unknown)}; "
                f"add NAME={unknown[0]} for a class, or ignore={unknown[0]} to leave those points out"
            )
        return np.array([ids[word] for word in words], np.int64)[place]


def labelled_by_words(cloud: Cloud) -> Cloud:
    """A label column of words names its classes itself. Any other cloud is returned as it is."""
    columns = [name for name, values in cloud.fields.items() if LABEL_NAME.fullmatch(name) and holds_words(values)]
    if len(columns) != 1 or cloud.segment is not None:
        return cloud
    found = {word.strip().casefold() for word in np.unique(cloud.fields[columns[0]].astype(str))} - {""}
    words = tuple(sorted(found, key=lambda word: (word != "stem", word)))
    if not 0 < len(words) <= _MOST_NAMED_CLASSES or not all(word.replace(" ", "").isalpha() for word in words):
        return cloud
    try:
        ranges = tuple(IdRange(word, number, number) for number, word in enumerate(words))
        return Labels(ranges, columns[0], words=words).apply(cloud)
    except PlantceptError:
        return cloud  # unclear organ ids stop only a command that needs them


def _column(fields: Fields, column: str) -> np.ndarray:
    if column not in fields or fields[column].ndim != 1:
        raise PlantceptError(
            f"--labels asks for {column}, but the columns that could hold labels are: {', '.join(fields) or 'none'}"
        )
    return fields[column]


def _whole_numbers(fields: Fields, column: str, missing: int) -> np.ndarray:
    values = _column(fields, column)
    if holds_words(values):
        raise PlantceptError(f"{column} holds words, not ids; name classes by them, as in --labels leaf={values[0]}")
    if values.dtype.kind == "f":
        values = np.where(np.isnan(values), missing, values)
        wrong = (values != np.rint(values)) | (np.abs(values) > _LARGEST_ID)
        if wrong.any():
            row = wrong.argmax()
            raise PlantceptError(
                f"{column} holds {values[row]} at point {row + 1}, but ids are whole numbers; "
                "correct it, or add column=NAME to --labels if the labels are in another column"
            )
    return values.astype(np.int64)


def _varies(values: np.ndarray) -> bool:
    return bool((values != values[:1]).any())
