"""The unit, up axis and coordinate system in a PLY file's comments, and whether they still hold.

CloudCompare keeps comments when it rescales or levels a scan. So the comments also give a few of the points as they
were written, and the frame holds only as far as those are still in their places.
"""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count, takewhile

import numpy as np

from plantcept.conventions import AXES
from plantcept.errors import PlantceptError
from plantcept.io.table import Table

Frame = tuple[str | None, str | None, str | None]  # unit, up axis and coordinate system

_COMMENT = re.compile(r'comment\s+plantcept\s+(\w+)\s+(".*)')
_LONGEST_VALUE = 900  # CloudCompare stops at a header line of 1,024 characters
_CHECKED_POINTS = 32


def frame_comments(table: Table) -> Iterator[str]:
    facts = {key: value for key in ("unit", "up", "crs") if (value := getattr(table, key))}
    if facts and len(table):
        points = _points(table.columns, _checked_rows(len(table)))
        origin = np.nan_to_num(points[np.isfinite(points).all(axis=1).argmax()])
        with np.errstate(over="ignore"):
            packed = origin.astype("<f8").tobytes() + (points - origin).astype("<f4").tobytes()
        facts["points"] = f"{len(table)} {base64.b16encode(packed).decode()}"
    for key, value in facts.items():
        step = _LONGEST_VALUE // max(len(json.dumps(letter)) - 2 for letter in value)
        for number, start in enumerate(range(0, len(value), step)):
            yield f"comment plantcept {_part(key, number)} {json.dumps(value[start : start + step])}"


def stated_frame(comments: Sequence[str], chunks: Iterable[Mapping[str, np.ndarray]]) -> Frame:
    """`comments` are whole header lines. The vertices' `chunks` are gone through only if the comments state a frame."""
    try:
        facts = {found[1]: json.loads(found[2]) for found in map(_COMMENT.fullmatch, comments) if found}
        unit, up, crs, points = (_joined(facts, key) for key in ("unit", "up", "crs", "points"))
        written = _unpacked(points) if points else None
    except ValueError:
        raise PlantceptError("its header is damaged at a line that starts with 'comment plantcept'") from None
    if written is None:
        return (None, None, None) if any("CloudCompare" in line for line in comments) else (unit, up, crs)
    return _still_true((unit, up, crs), *written, chunks)


@np.errstate(invalid="ignore", over="ignore")
def _still_true(frame: Frame, total: int, then: np.ndarray, chunks: Iterable[Mapping[str, np.ndarray]]) -> Frame:
    is_finite = np.isfinite(then).all(axis=1)
    rows, then = _checked_rows(total)[is_finite], then[is_finite]
    if not len(then):
        return frame
    size = np.ptp(then, axis=0).max()
    tolerance = min(1e-5 * np.abs(then).max(), 1e-3 * size)  # for single precision, or six digits
    now, is_found, seen = np.full_like(then, np.nan), np.zeros(len(then), bool), 0
    are_rows_changed = False
    for columns in chunks:
        if not {*"xyz"} <= {*columns}:
            return None, None, None
        first, seen = seen, seen + len(columns["x"])
        is_here = (rows >= first) & (rows < seen)
        now[is_here] = _points(columns, rows[is_here] - first)
        is_in_place = np.abs(now - then).max(axis=1) <= tolerance
        is_found |= is_in_place
        are_rows_changed |= not is_in_place[is_here].all()
        if are_rows_changed or not is_found.any():
            is_found |= _are_among(then, columns, tolerance)
    # Deleted points take their share of the checked ones with them.
    if is_found.sum() >= max(1, len(then) * min(seen / total, 1) ** 2 / 2):
        return frame
    if seen != total or not np.isfinite(now).all():
        return None, None, None
    return _after_moving(frame, then - then.mean(axis=0), now - now.mean(axis=0), 1e-3 * size)


def _after_moving(frame: Frame, then: np.ndarray, now: np.ndarray, tolerance: float) -> Frame:
    """What still holds after the points moved: the unit if they were not scaled, and the up axis if not tilted."""
    unit, up, _ = frame
    distances = [np.linalg.norm(points[:, None] - points, axis=2) for points in (then, now)]
    scale = distances[0].max() / distances[1].max() if distances[1].any() else 0.0
    is_upright = up in AXES and np.abs((now * scale - then) @ AXES[up]).max() <= tolerance
    return unit if np.abs(distances[0] - distances[1]).max() <= tolerance else None, up if is_upright else None, None


def _are_among(points: np.ndarray, columns: Mapping[str, np.ndarray], tolerance: float) -> np.ndarray:
    x = np.ascontiguousarray(columns["x"], np.float64)
    near = (
        _points(columns, np.flatnonzero((x >= each[0] - tolerance) & (x <= each[0] + tolerance))) for each in points
    )
    return np.array(
        [(np.abs(own - each) <= tolerance).all(axis=1).any() for own, each in zip(near, points, strict=True)]
    )


def _checked_rows(total: int) -> np.ndarray:
    return np.array([(2 * each + 1) * total // (2 * _CHECKED_POINTS) for each in range(_CHECKED_POINTS)])


def _points(columns: Mapping[str, np.ndarray], rows: np.ndarray) -> np.ndarray:
    return np.stack([columns[axis][rows] for axis in "xyz"], axis=1, dtype=np.float64)


@np.errstate(invalid="ignore", over="ignore")
def _unpacked(text: str) -> tuple[int, np.ndarray]:
    total, digits = text.split()
    if not 0 < int(total) < 2**53:
        raise ValueError(total)
    packed = base64.b16decode(digits)
    return int(total), np.frombuffer(packed, "<f8", 3) + np.frombuffer(packed[24:], "<f4").reshape(_CHECKED_POINTS, 3)


def _joined(facts: Mapping[str, str], key: str) -> str | None:
    return "".join(facts[part] for part in takewhile(facts.__contains__, (_part(key, n) for n in count()))) or None


def _part(key: str, number: int) -> str:
    return f"{key}_{number + 1}" if number else key
