"""Gives each blade, fruit and flower of a plant a track that lasts over its scans.

Each scan is paired with the few before it, at every turn about up, so that one poor scan breaks no track. The
likeliest few histories are carried along, and later scans settle what one pair cannot, as with two like cotyledons.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import scipy  # which loads a subpackage only once it is used

from plantcept.traits.tracking.breaks import without_breaks
from plantcept.traits.tracking.cues import TURNS, Comparison
from plantcept.traits.tracking.likelihood import Likelihood, fitted, habit_of
from plantcept.traits.tracking.shoot import Shoot, Tracks

_WEIGHTS = np.array([1, 1, 0.5])  # of the scan before, and of those before that
_PAIRINGS = 6  # tried for each of these
_HISTORIES = 8
_HOPELESS = 10.0  # a history this much less likely than the best, in log odds, is dropped
_SAME_WAY = 0.35  # radians: how closely a pot is put back, by someone who tries
_ALIGNED = np.sqrt(2 * np.pi) / _SAME_WAY * np.exp(-((np.angle(np.exp(1j * TURNS)) / _SAME_WAY) ** 2) / 2)

Pairs = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class _History:
    tracks: tuple[np.ndarray, ...]  # for each scan so far, those of all its kinds in a row
    log_odds: float = 0.0
    aligned: float = 0.0  # how many scans faced the same way as the one before


def follow(shoots: Sequence[Shoot], likelihoods: Mapping[str, Likelihood] | None = None) -> list[Tracks]:
    """For one plant's scans in order of date. Tracks have higher numbers as they appear, whatever their kind."""
    likelihood = (likelihoods or fitted())[habit_of(shoots)]
    seen = [shoot for shoot in shoots if shoot.organs]
    histories = [_History((np.arange(_count(seen[0])),) if seen else ())]
    for now in range(1, len(seen)):
        odds = [log_odds(old, seen[now], likelihood) for old in seen[now - 1 :: -1][: len(_WEIGHTS)]]
        pairings = list(map(_pairings, odds))
        found = {
            np.concatenate(longer.tracks).tobytes(): longer
            for history in histories
            for longer in _continued(history, odds, pairings)
        }
        histories = sorted(found.values(), key=lambda history: -history.log_odds)[:_HISTORIES]
        histories = [each for each in histories if each.log_odds > histories[0].log_odds - _HOPELESS]
    tracks = iter(histories[0].tracks)
    return without_breaks(shoots, [_by_kind(shoot, next(tracks)) if shoot.organs else {} for shoot in shoots])


def log_odds(old: Shoot, new: Shoot, likelihood: Likelihood) -> np.ndarray:
    """Turns x old x new, over the organs of all kinds."""
    odds = np.full((len(TURNS), _count(old), _count(new)), -1e6, np.float32)
    rows, columns = (_by_kind(shoot, np.arange(_count(shoot))) for shoot in (old, new))
    for kind in rows.keys() & columns.keys():
        compared = Comparison(old.organs[kind], new.organs[kind])
        odds[:, rows[kind][:, None], columns[kind]] = likelihood.log_odds(compared)
    return odds


def likeness(old: Shoot, new: Shoot, likelihood: Likelihood) -> float:
    """The log odds of the best pairing of two scans."""
    return max(float(each[paired(each)].sum()) for each in log_odds(old, new, likelihood))


def paired(odds: np.ndarray) -> Pairs:
    """The rows and columns with the greatest sum. Any may stay single."""
    rows, columns = scipy.optimize.linear_sum_assignment(np.maximum(odds, 0), maximize=True)
    is_likely = odds[rows, columns] > 0
    return rows[is_likely], columns[is_likely]


def _pairings(odds: np.ndarray) -> list[Pairs]:
    """The best few, each of which is the best at some turn."""
    found = sorted(((each[pairs].sum(), pairs) for each in odds for pairs in [paired(each)]), key=lambda each: -each[0])
    return list({np.array(pairs).tobytes(): pairs for _, pairs in found}.values())[:_PAIRINGS]


def _continued(history: _History, odds: Sequence[np.ndarray], pairings: Sequence[list[Pairs]]) -> Iterator[_History]:
    """A pairing with any earlier scan suggests how each of them was turned, and then all of them have a say."""
    earlier = history.tracks[::-1][: len(odds)]
    tracks, count = np.unique(np.concatenate(earlier)), odds[0].shape[-1]
    rows = [np.searchsorted(tracks, own) for own in earlier]
    by_track = np.zeros((len(odds), len(TURNS), len(tracks), count), np.float32)
    for back, own in enumerate(rows):
        by_track[back][:, own] = _WEIGHTS[back] * odds[back]
    # Pots are put back facing the same way, or any way; the series itself shows how often.
    same_way = (history.aligned + 0.5) / (len(history.tracks) + 1)
    density = same_way * _ALIGNED + 1 - same_way
    prior = np.vstack([np.log(density), np.zeros((len(odds) - 1, len(TURNS)))])

    def by_turn(old: np.ndarray, new: np.ndarray) -> np.ndarray:
        return by_track[:, :, old, new].sum(axis=2) + prior

    suggested = (by_turn(own[old], new) for own, pairs in zip(rows, pairings, strict=True) for old, new in pairs)
    for turns in dict.fromkeys(tuple(each.argmax(axis=1)) for each in suggested):
        old, new = paired(by_track[np.arange(len(odds)), turns].sum(axis=0))
        now = np.full(count, -1)
        now[new] = tracks[old]
        now[now < 0] = max(map(np.max, history.tracks)) + 1 + np.arange(count - len(new))
        sums = by_turn(old, new)
        aligned = (same_way * _ALIGNED / density)[sums[0].argmax()]
        yield _History((*history.tracks, now), history.log_odds + sums.max(axis=1).sum(), history.aligned + aligned)


def _count(shoot: Shoot) -> int:
    return sum(map(len, shoot.organs.values()))


def _by_kind(shoot: Shoot, values: np.ndarray) -> Tracks:
    ends = np.cumsum([len(each) for each in shoot.organs.values()], dtype=int)
    return dict(zip(shoot.organs, np.split(values, ends)[:-1], strict=True))
