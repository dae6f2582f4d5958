"""The cost of matching an organ of a new scan to an old one, relative to calling it a new organ.

Costs are negative log densities with heavy tails, so one odd number does not outweigh the rest.
"""

from __future__ import annotations

from dataclasses import dataclass
from math import lgamma, log, pi

import numpy as np
from scipy.spatial.distance import cdist

from plantcept.traits.tracking.shoot import Organs

_TAILS = 4  # degrees of freedom of Student's t
_VERTICAL = np.array([1.0, 1.0, 1.7])  # stems stretch and leaves nod more than either moves sideways
_UPSET = 0.05  # how often a cue says nothing, since the leaf was knocked or partly hidden
_BUD = 1.1, 0.4  # a new organ's smallness, and the spread of that
_UNCOVERED = 0.002  # how often a newcomer is no bud, but an older organ that was hidden


@dataclass(frozen=True)
class Cue:
    """The typical error with which one of an organ's numbers is foreseen."""

    at_rest: float
    with_growth: float  # more for each unit of growth in ln size

    def error(self, growth: np.ndarray) -> np.ndarray:
        return self.at_rest + self.with_growth * growth


SIZE = Cue(0.035, 0.2)
SLENDERNESS = Cue(0.03, 0.07)
ROLL = Cue(0.1, 0.45)
HEADING = Cue(0.1, 0.2)  # radians
BASE = Cue(0.065, 0.15)  # as a share of the plant's typical organ size


class Pairing:
    """Weighs old organs against those of one new scan."""

    def __init__(self, new: Organs) -> None:
        self.new = new
        # A newcomer is likely small and high up, but may be on any side and point any way.
        spread = np.sqrt(new.base.var(0).mean()) + 0.3 * new.typical_size
        as_bud = np.exp(-(((new.smallness - _BUD[0]) / _BUD[1]) ** 2) / 2) * 3 * new.youth**2
        self._small = -np.log(as_bud + _UNCOVERED)
        self._any = (
            _cost((new.slenderness - np.median(new.slenderness)) ** 2, 0.15),
            _cost(new.roll**2, 0.4),
            _cost(_squared(new.base.mean(0, keepdims=True), new.base)[0], spread, 3),
            log(2 * pi / _VERTICAL[2]),
        )
        self.all_new = float((self._small + sum(self._any)).sum())

    def costs(self, expected: Organs, growth: np.ndarray, doubt: float = 1.0) -> np.ndarray:
        """Old by new; below 0 the pair is the likelier. `doubt` widens the errors of place while that is a guess."""
        new, growth = self.new, growth[:, None]
        stalk = np.linalg.norm((expected.base - expected.base.mean(0))[:, :2], axis=1, keepdims=True)
        reach = new.typical_size * BASE.error(growth) + 0.4 * growth * stalk
        cues = (
            _cost((new.slenderness - expected.slenderness[:, None]) ** 2, SLENDERNESS.error(growth)),
            _cost((new.roll - expected.roll[:, None]) ** 2, ROLL.error(growth)),
            _cost(_squared(expected.base, new.base), doubt * reach, 3),
            _cost(_squared(expected.heading, new.heading), doubt * HEADING.error(growth), 2),
        )
        costs = _cost((new.size - expected.size[:, None]) ** 2, SIZE.error(growth)) - self._small
        for paired, unpaired in zip(cues, self._any, strict=True):
            costs -= np.log((1 - _UPSET) * np.exp(unpaired - paired) + _UPSET)
        return np.where(expected.kind[:, None] == new.kind, costs, np.inf)


def tail(squared: np.ndarray, dimensions: int) -> np.ndarray:
    """The cost of a residual, given as the square of its length in typical errors."""
    return (_TAILS + dimensions) / 2 * np.log1p(squared / _TAILS)


def _cost(squared: np.ndarray, error: np.ndarray | float, dimensions: int = 1) -> np.ndarray:
    constant = lgamma(_TAILS / 2) - lgamma((_TAILS + dimensions) / 2) + dimensions / 2 * log(_TAILS * pi)
    return tail(squared / error**2, dimensions) + (dimensions * np.log(error) + constant)


def _squared(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    return cdist(old / _VERTICAL, new / _VERTICAL, "sqeuclidean")
