"""Parses the `--labels` string."""

from __future__ import annotations

import math
import re
from itertools import combinations

from plantcept.conventions import UNLABELLED
from plantcept.errors import PlantceptError
from plantcept.labels.meaning import IGNORE, IdRange, Labels

_EXAMPLE = '"stem=2,leaf=3+"'
_COLUMNS = "column", "instance_column", "color_column", "normal_column"
_IDS = re.compile(r"(?P<first>-?\d{1,15})(?:\s*(?P<open>\+)|\s*-\s*(?P<last>\d{1,15}))?")


def parse_labels(text: str) -> Labels:
    """Parse a string such as "stem=2,leaf=3+", or raise `PlantceptError` saying what is wrong with it."""
    ranges: list[IdRange] = []
    columns: dict[str, str] = {}
    words: list[str] = []
    for part in filter(str.strip, re.split("[,;]", text)):
        name, _, value = (word.strip() for word in part.partition("="))
        keyword = name.lower().replace("-", "_")
        if not name or not value:
            raise PlantceptError(f"--labels: {part.strip()!r} is not NAME=ID; write it like {_EXAMPLE}")
        if keyword in _COLUMNS:
            if keyword in columns:
                raise PlantceptError(f"--labels: {keyword} is given twice")
            columns[keyword] = value
            continue
        if value[0].isalpha() and value.lower() != "nan":
            words.append(value.casefold())
            value = str(words.index(words[-1]))
        ranges.append(_parse_ids(IGNORE if keyword == IGNORE else name, value))
    if 0 < len(words) < len(ranges):
        raise PlantceptError(f"--labels: {words[0]} is not an id, as the others are; write it like {_EXAMPLE}")
    for one, other in combinations(ranges, 2):
        _check_overlap(one, other)
    labels = Labels(tuple(ranges), words=tuple(words), **columns)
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
