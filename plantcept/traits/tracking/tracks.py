"""Gives each organ of a plant a track that lasts over its scans.

Each scan is tried at every turn about up. The likeliest few histories are carried along, so that later scans
settle what one pair of scans cannot, such as which of two cotyledons is which.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy  # which loads a subpackage only once it is used

from plantcept.data.frames import turn
from plantcept.traits.tracking.change import Change, first_guess, first_vigour, fit_change
from plantcept.traits.tracking.likelihood import Pairing
from plantcept.traits.tracking.shoot import OrganKey, Organs, Shoot

_TURNS = [turn(angle) for angle in np.linspace(0, 2 * np.pi, 18, endpoint=False)]
_REFINEMENTS = 3
_HISTORIES = 6
_HOPELESS = 12.0  # a history this much costlier than the best is dropped
_REMEMBERED = 3  # scans for which a missing organ may still come back
_SAME_WAY = 0.35  # radians: how closely a pot is put back, by someone who tries

_VANISHES = -np.log(0.002)
_RETURNS = -np.log(0.2)
_LYING = -np.log(0.01)
_TILT = {False: 0.15, True: 0.6}  # radians between two scans' up axes, by whether one had to be stood up


@dataclass(frozen=True)
class _History:
    """One account of the scans so far. The arrays have a row for each organ that may still be seen."""

    organs: Organs
    track: np.ndarray
    vigour: np.ndarray
    missed: np.ndarray  # scans since it was last seen
    tracks_by_scan: tuple[np.ndarray, ...]
    cost: float
    lying: bool  # the last scan is taken to lie on its side
    aligned: float = 0.0  # how many scans faced the same way as the one before


@dataclass(frozen=True)
class _Step:
    """A way in which a history may go on: its organs in `rows` are the new ones in `columns`."""

    history: _History
    change: Change
    new: Organs
    rows: np.ndarray
    columns: np.ndarray
    cost: float
    lying: bool
    aligned: float


def track_organs(shoots: Sequence[Shoot]) -> list[dict[OrganKey, int]]:
    """For one plant's scans in order of date, each organ's track: 1, 2, ... within its kind, as they appear."""
    found = iter(_likeliest([shoot for shoot in shoots if shoot.keys]))
    numbers: dict[int, int] = {}
    counts: Counter[str] = Counter()
    named = []
    for shoot in shoots:
        tracks = dict(zip(shoot.keys, next(found).tolist() if shoot.keys else (), strict=True))
        for (kind, _), track in tracks.items():
            if track not in numbers:
                counts[kind] += 1
                numbers[track] = counts[kind]
        named.append({key: numbers[track] for key, track in tracks.items()})
    return named


def _likeliest(shoots: Sequence[Shoot]) -> Sequence[np.ndarray]:
    if not shoots:
        return ()
    track = np.arange(len(shoots[0].keys))
    histories = [
        _History(organs, track, first_vigour(organs), np.zeros_like(track), (track,), _LYING * pose, pose > 0)
        for pose, organs in enumerate(shoots[0].poses)
    ]
    for shoot in shoots[1:]:
        steps = [
            step
            for pose, pairing in enumerate(map(Pairing, shoot.poses))
            for history in histories
            for step in _steps(history, pairing, pose > 0)
        ]
        steps.sort(key=lambda step: step.cost)
        histories = [_taken(step) for step in steps[:_HISTORIES] if step.cost <= steps[0].cost + _HOPELESS]
    return histories[0].tracks_by_scan


def _steps(history: _History, pairing: Pairing, lying: bool) -> Iterator[_Step]:
    """From each turn, pair the organs and fit the motion in alternation. Yields every pairing met on the way."""
    old, vigour, new = history.organs, history.vigour, pairing.new
    absent = np.where(history.missed == 0, _VANISHES, 0.0)
    present = (np.where(history.missed == 0, 0.0, _RETURNS) - absent)[:, None]
    unpaired = history.cost + _LYING * lying + absent.sum() + pairing.all_new
    tilt, tried = _TILT[lying or history.lying], set()
    for rotation in _TURNS:
        change = first_guess(old, vigour, new, rotation)
        costs = pairing.costs(change.expected, change.growth, doubt=3.0) + present
        for _ in range(_REFINEMENTS):
            rows, columns = scipy.optimize.linear_sum_assignment(np.minimum(costs, 0))
            paired = costs[rows, columns] < 0
            rows, columns = rows[paired], columns[paired]
            if (key := (rows.tobytes(), columns.tobytes())) in tried:
                break
            tried.add(key)
            if len(rows):
                change = fit_change(old, vigour, new, rows, columns, tilt)
                costs = pairing.costs(change.expected, change.growth) + present
            turn_cost, aligned = _turn_cost(history, change.rotation)
            cost = unpaired + costs[rows, columns].sum() + change.cost + turn_cost
            yield _Step(history, change, new, rows, columns, cost, lying, aligned)


def _turn_cost(history: _History, rotation: np.ndarray) -> tuple[float, float]:
    """Pots are put back facing the same way, or any way; the series itself shows how often. Also, which this was."""
    angle = np.arctan2(rotation[1, 0] - rotation[0, 1], rotation[0, 0] + rotation[1, 1])
    usual = (history.aligned + 0.5) / (len(history.tracks_by_scan) + 1)
    same_way = usual * np.sqrt(2 * np.pi) / _SAME_WAY * np.exp(-((angle / _SAME_WAY) ** 2) / 2)
    density = same_way + 1 - usual
    return -np.log(density), same_way / density


def _taken(step: _Step) -> _History:
    history, change, new, rows, columns = step.history, step.change, step.new, step.rows, step.columns
    track = np.full(len(new), -1)
    track[columns] = history.track[rows]
    track[track < 0] = max(map(np.max, history.tracks_by_scan)) + 1 + np.arange(len(new) - len(rows))

    # A grown organ's shape is averaged over its scans, while a growing one's is soon forgotten.
    kept = 0.8 / (1 + change.growth[rows] / 0.1)
    shape = {name: getattr(new, name).copy() for name in ("size", "slenderness", "roll")}
    for name, values in shape.items():
        values[columns] += kept * (getattr(change.expected, name)[rows] - values[columns])

    # Growth slows with age, from a rate that is mostly the one just seen.
    fading = np.exp(-change.pace)
    surprise = (new.size[columns] - change.expected.size[rows]) / max(change.pace, 0.1)
    vigour = first_vigour(new)
    vigour[columns] = fading * (history.vigour[rows] + 0.7 * surprise)

    lost = np.setdiff1d(np.flatnonzero(history.missed < _REMEMBERED), rows)
    return _History(
        replace(new, **shape) + change.expected[lost],
        np.r_[track, history.track[lost]],
        np.r_[vigour, fading * history.vigour[lost]].clip(0.05),
        np.r_[np.zeros_like(track), history.missed[lost] + 1],
        (*history.tracks_by_scan, track),
        step.cost,
        step.lying,
        history.aligned + step.aligned,
    )
