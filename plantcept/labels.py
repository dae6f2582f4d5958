"""The `--labels` string, which says what the ids in a scan's label column mean."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations, count

import numpy as np

from plantcept.cloud import Cloud, OrganClass
from plantcept.conventions import NO_INSTANCE, REMOVED, UNLABELLED
from plantcept.errors import PlantceptError

_IGNORE = "ignore"
_EXAMPLE = '"stem=2,leaf=3+"'
_LARGEST_ID = 2**53  # beyond it, a float column no longer tells neighbouring ids apart

_IDS = re.compile(r"(?P<first>-?\d{1,15})(?:\s*(?P<open>\+)|\s*-\s*(?P<last>\d{1,15}))?")
_LABEL_NAME = re.compile(
    r"(segment|segmentation|labels?|class|classes|classification|category|organ|sem|semantics?|scalar_field)"
    r"(_?(id|label|class|gt))?"
)
_INSTANCE_NAME = re.compile(r"(instances?|inst|ins)(_?(id|label|gt))?")
_MEASUREMENT_NAME = re.compile(r"i|intensity|reflectance|a|alpha|confidence|[rgb]|red|green|blue")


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
    """A parsed `--labels` string. The columns are field names, or None to find them in each scan."""

    ranges: tuple[IdRange, ...]
    column: str | None = None
    instance_column: str | None = None

    @property
    def classes(self) -> tuple[OrganClass, ...]:
        """The classes in the order named. Each takes its first id; negative ids are reserved."""
        taken = {ids.first for ids in self.ranges}
        spare_ids = (number for number in count() if number not in taken)
        classes = []
        for name in dict.fromkeys(ids.name for ids in self.ranges if ids.name != _IGNORE):
            own = [ids for ids in self.ranges if ids.name == name]
            usable = [ids.first for ids in own if ids.first >= 0]
            counted = not all(ids.is_single for ids in own)
            classes.append(OrganClass(name, usable[0] if usable else next(spare_ids), counted))
        return tuple(classes)

    def apply(self, cloud: Cloud) -> Cloud:
        """Fill in `segment`, `instance` and `classes` from the cloud's fields, which stay as they are."""
        column = self.column or self._find_column(cloud.fields)
        ids = _whole_numbers(cloud.fields, column, missing=UNLABELLED)
        segment = self._segment(ids, column)
        classes = self.classes

        counted_ids = [organ_class.id for organ_class in classes if organ_class.counted]
        if counted_ids and not self.instance_column:
            instance = np.where(np.isin(segment, counted_ids) & (ids >= 0), ids, NO_INSTANCE)
            return replace(cloud, segment=segment, instance=instance, classes=classes)

        instance_column = self.instance_column or _find_instance_column(cloud.fields, column)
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
        class_ids = {_IGNORE: UNLABELLED} | {each.name: each.id for each in self.classes}
        segment = ids.copy()
        known = (ids == REMOVED) | (ids == UNLABELLED)
        # A later start wins, so that `pot=99` is cut out of `leaf=2+`.
        for id_range in sorted(self.ranges, key=lambda id_range: id_range.first):
            rows = (ids >= id_range.first) & (ids <= id_range.last)
            segment[rows] = class_ids[id_range.name]
            known |= rows
        if not known.all():
            unknown = np.unique(ids[~known])
            listed = ", ".join(map(str, unknown[:8])) + (", ..." if len(unknown) > 8 else "")
            raise PlantceptError(
                f"{column} holds ids that --labels does not name: {listed}; "
                f"add NAME={unknown[0]} for a class, or ignore={unknown[0]} to leave those points out"
            )
        return segment

    def _find_column(self, fields: Mapping[str, np.ndarray]) -> str:
        others = [name for name in fields if name != self.instance_column]
        found = [name for name in others if _LABEL_NAME.fullmatch(name)]
        if not found:
            found = [name for name in others if not _MEASUREMENT_NAME.fullmatch(name)]
            if len(found) > 1:
                found = [name for name in found if _mostly_whole(fields[name])]
                found = [name for name in found if not _INSTANCE_NAME.fullmatch(name)] or found
        if not found:
            hint = f"; if one of {', '.join(others)} is, add column=NAME to --labels" if others else ""
            raise PlantceptError(f"has no label column{hint}")
        if len(found) > 1:
            described = ", ".join(_describe(name, fields[name]) for name in found)
            by_variety = sorted(found, key=lambda name: len(np.unique(fields[name])))
            fewest, most = (name.removeprefix("column_") for name in (by_variety[0], by_variety[-1]))
            raise PlantceptError(
                f"several columns could hold the labels: {described}; say which in --labels, "
                f"for example by adding column={fewest} or column={fewest},instance_column={most}"
            )
        return found[0]


def parse_labels(text: str) -> Labels:
    """Parse a string such as "stem=2,leaf=3+", or raise `PlantceptError` saying what is wrong with it."""
    ranges: list[IdRange] = []
    columns: dict[str, str] = {}
    for part in filter(str.strip, re.split("[,;]", text)):
        name, _, value = (word.strip() for word in part.partition("="))
        keyword = name.lower().replace("-", "_")
        if not name or not value:
            raise PlantceptError(f"--labels: {part.strip()!r} is not NAME=ID; write it like {_EXAMPLE}")
        if keyword in ("column", "instance_column"):
            if keyword in columns:
                raise PlantceptError(f"--labels: {keyword} is given twice")
            columns[keyword] = value
        else:
            ranges.append(_parse_ids(_IGNORE if keyword == _IGNORE else name, value))
    for one, other in combinations(ranges, 2):
        _check_overlap(one, other)
    labels = Labels(tuple(ranges), **columns)
    if not labels.classes:
        raise PlantceptError(f"--labels names no class; write it like {_EXAMPLE}")
    return labels


def _parse_ids(name: str, text: str) -> IdRange:
    if text.lower() == "nan":
        return IdRange(name, UNLABELLED, UNLABELLED)
    match = _IDS.fullmatch(text)
    if match:
        first = int(match["first"])
        last = math.inf if match["open"] else int(match["last"] or first)
        if first == last or 0 <= first < last:
            return IdRange(name, first, last)
    raise PlantceptError(f"--labels: {name}={text} is not an id (2), a range (3-9) or an open range (3+)")


def _check_overlap(one: IdRange, other: IdRange) -> None:
    """A range gives way to ids named inside it, above its start. No other id may have two meanings."""
    low, high = sorted((one, other), key=lambda ids: ids.first)
    gives_way = low.first < high.first and high.last <= low.last
    if low.name != high.name and high.first <= low.last and not gives_way:
        raise PlantceptError(f"--labels: id {high.first} is given to both {one.name} and {other.name}")


def _find_instance_column(fields: Mapping[str, np.ndarray], label_column: str) -> str | None:
    found = [name for name in fields if name != label_column and _INSTANCE_NAME.fullmatch(name)]
    if len(found) > 1:
        raise PlantceptError(
            f"several columns could hold the organ ids: {', '.join(found)}; "
            f"say which in --labels, for example by adding instance_column={found[0]}"
        )
    return found[0] if found else None


def _whole_numbers(fields: Mapping[str, np.ndarray], column: str, missing: int) -> np.ndarray:
    if column not in fields:
        raise PlantceptError(
            f"--labels asks for {column}, but the columns that could hold labels are: {', '.join(fields) or 'none'}"
        )
    values = fields[column]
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


def _mostly_whole(values: np.ndarray) -> bool:
    return bool(np.mean((values == np.rint(values)) | np.isnan(values)) > 0.5)


def _varies(values: np.ndarray) -> bool:
    return bool((values != values[:1]).any())


def _describe(name: str, values: np.ndarray) -> str:
    distinct = np.unique(values[~np.isnan(values)])
    if len(distinct) == 0:
        return f"{name} (empty)"
    return f"{name} ({len(distinct)} distinct, {distinct[0]:g} to {distinct[-1]:g})"
