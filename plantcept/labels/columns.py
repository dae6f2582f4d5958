"""Finds the columns that hold a scan's labels, and tells the user what could be meant."""

from __future__ import annotations

import re
from collections.abc import Mapping

import numpy as np

from plantcept.console import listed
from plantcept.errors import PlantceptError

Fields = Mapping[str, np.ndarray]

LABEL_NAME = re.compile(
    r"(segment|segmentation|labels?|class|classes|classification|category|organ|sem|semantics?|scalar_field)"
    r"(_?(id|label|class|gt|name))?"
)
ORGAN_FILE = "file"  # the field that holds the number in the name of each point's file
_INSTANCE_NAME = re.compile(r"(instances?|inst|ins)(_?(id|label|gt))?")
_MEASUREMENT_NAME = re.compile(
    r"i|intensity|reflectance|a|alpha|confidence|[rgb]|red|green|blue|opacity|(f_dc|f_rest|scale|rot)_\d+|curvature"
    r"|return_?(number|count|index)|number_?of_?returns|scan_?(direction_?flag|angle(_?rank)?)|scanner_channel|nir"
    r"|edge_?of_?flight_?line|gps_?time|synthetic|key_?point|withheld|overlap|\w+invalidstate|(row|column)index"
)


def holds_words(values: np.ndarray) -> bool:
    return values.dtype.kind in "OSTU"


def label_candidates(fields: Fields, instance_column: str | None = None) -> list[str]:
    """The columns whose names say that they are labels, or else all that could be."""
    others = [name for name, values in fields.items() if name != instance_column and values.ndim == 1]
    found = [name for name in others if LABEL_NAME.fullmatch(name)] or [*{ORGAN_FILE} & {*others}]
    if len(found) > 1:  # LAS files often have a `classification` of all 1 beside the labels
        found = [name for name in found if name != "classification" or len(_distinct(fields[name])) > 1]
    if not found:
        found = [name for name in others if not _MEASUREMENT_NAME.fullmatch(name)]
        if len(found) > 1:
            found = [name for name in found if _mostly_whole(fields[name])]
            found = [name for name in found if not _INSTANCE_NAME.fullmatch(name)] or found
    return found


def find_label_column(fields: Fields, instance_column: str | None) -> str:
    found = label_candidates(fields, instance_column)
    if not found:
        others = [name for name in fields if name != instance_column]
        hint = f"; if one of {listed(others)} is, add column=NAME to --labels" if others else ""
        raise PlantceptError(f"has no label column{hint}")
    if len(found) > 1:
        fewest, most = _by_variety(fields, found)
        raise PlantceptError(
            f"several columns could hold the labels: {_described(fields, found)}; say which in --labels, "
            f"for example by adding column={_flag(fewest)} or column={_flag(fewest)},instance_column={_flag(most)}"
        )
    return found[0]


def find_instance_column(fields: Fields, label_column: str) -> str | None:
    found = [name for name in fields if name != label_column and _INSTANCE_NAME.fullmatch(name)]
    if len(found) > 1:
        raise PlantceptError(
            f"several columns could hold the organ ids: {', '.join(found)}; "
            f"say which in --labels, for example by adding instance_column={found[0]}"
        )
    return found[0] if found else None


def suggest_labels(fields: Fields) -> str | None:
    """What an unlabelled scan's columns hold, and the flags that would make labels of them; None if none could."""
    found = [name for name in label_candidates(fields) if _mostly_whole(fields[name])]
    found = [name for name in found if len(_distinct(fields[name])) > 1]
    if not found:
        return None
    fewest, most = _by_variety(fields, found)
    ids = _distinct(fields[fewest])
    if not holds_words(ids):
        ids = ids[(ids >= 0) & (ids < 2**53)].astype(np.int64)
    columns = f",column={_flag(fewest)},instance_column={_flag(most)}" if fewest != most else ""
    names = ("stem", "leaf") if len(ids) == 2 else "ABCDE"
    classes = ",".join(f"{name}={each}" for name, each in zip(names, ids, strict=False))
    flags = [f'--labels "{classes}{columns}" if they are classes'] if 0 < len(ids) <= len(names) else []
    if len(ids) > 1 and not columns and not holds_words(ids):
        flags.insert(0, f'--labels "stem={ids[0]},leaf={ids[1]}+" if each leaf has an id of its own')
    return f"it has {_described(fields, found)}. Say what the ids mean, as in " + (
        ", or ".join(flags) or '--labels "stem=2,leaf=3+"'
    )


def describe_column(values: np.ndarray) -> str:
    distinct = _distinct(values)
    if len(distinct) == 0:
        return "empty"
    if holds_words(values):
        return listed([repr(str(word)) for word in distinct])
    return f"{len(distinct):,} distinct, {distinct[0]:g} to {distinct[-1]:g}"


def _described(fields: Fields, names: list[str]) -> str:
    return listed([f"{name} ({describe_column(fields[name])})" for name in names])


def _distinct(values: np.ndarray) -> np.ndarray:
    return np.unique(values if holds_words(values) else values[np.isfinite(values)])


def _by_variety(fields: Fields, names: list[str]) -> tuple[str, str]:
    ordered = sorted(names, key=lambda name: len(_distinct(fields[name])))
    return ordered[0], ordered[-1]


def _flag(name: str) -> str:
    return name.removeprefix("column_")


def _mostly_whole(values: np.ndarray) -> bool:
    return holds_words(values) or bool(np.mean((values == np.rint(values)) | np.isnan(values)) > 0.5)
