"""How a plant grows and moves from one scan to the next."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import cdist

from plantcept.shapes.curve import unit
from plantcept.traits.tracking.likelihood import BASE, HEADING, SIZE, tail
from plantcept.traits.tracking.shoot import Organs

_LEAN = 0.15  # radians by which a stem typically leans anew
# For each unit of growth in ln size:
_RISE = 0.4  # of an organ's base above the others', as a share of the typical organ size
_DROOP = 0.4  # of its heading, in radians


@dataclass(frozen=True)
class Change:
    """The old organs as they should now look, and the motion that takes them there."""

    expected: Organs
    growth: np.ndarray  # of each, in ln size
    pace: float  # growth for each unit of vigour
    rotation: np.ndarray
    cost: float  # of the motion as a whole


def first_vigour(organs: Organs) -> np.ndarray:
    """The smaller an organ is beside the largest of its kind, the faster it will grow."""
    return 0.5 + organs.smallness


def first_guess(old: Organs, vigour: np.ndarray, new: Organs, rotation: np.ndarray) -> Change:
    """Before any organ is paired: the plant turns, and its organs' bases keep their middle."""
    count = min(len(old), len(new))
    largest = np.argsort(-old.size)[:count]
    pace = _clipped((np.sort(new.size)[-count:] - old.size[largest]).sum() / vigour[largest].sum())
    size, base = old.size + pace * vigour, old.base @ rotation.T
    base += _mean(new.base, np.exp(new.size)) - _mean(base, np.exp(size))
    expected = replace(old, base=base, heading=old.heading @ rotation.T, size=size)
    return Change(expected, pace * vigour, pace, rotation, 0.0)


def fit_change(
    old: Organs, vigour: np.ndarray, new: Organs, rows: np.ndarray, columns: np.ndarray, tilt: float
) -> Change:
    """The growth and motion that best explain old[rows] becoming new[columns].

    The plant's own growth is the clock, so dates may be uneven and any crop may take its own time.
    `tilt` is the angle by which the two scans' up axes typically differ.
    """
    weight = vigour[rows] / SIZE.error(vigour[rows] / 4) ** 2
    pace = _clipped(weight @ (new.size[columns] - old.size[rows]) / (weight @ vigour[rows]))
    growth, scale = pace * vigour, new.typical_size

    # The rotation that best aligns the bases, the headings, the way up the stem, and up itself.
    firmness = (scale * BASE.error(growth[rows])) ** -2
    was, now = _mean(old.base[rows], firmness), _mean(new.base[columns], firmness)
    before, after = old.base[rows] - was, new.base[columns] - now
    sway = _LEAN * np.linalg.norm(now) + scale * BASE.at_rest
    votes = (after.T * firmness) @ before + np.outer(now, was) / sway**2
    votes += (new.heading[columns].T / HEADING.error(growth[rows]) ** 2) @ old.heading[rows]
    votes[2, 2] += tilt**-2
    rotation = _nearest_rotation(votes)
    lean = ((rotation @ was - now)[:2] ** 2).sum() / sway**2
    cost = tail(2 * (1 - rotation[2, 2]) / tilt**2, 2) + tail(lean, 2)

    # The stem stretches as a whole, while each organ moves out on its stalk as fast as it grows itself.
    stretch = np.sqrt(((firmness @ after**2).sum() + 1) / ((firmness @ before**2).sum() + 1))
    outward, upward = np.exp(growth), np.full(len(old), min(max(stretch, 1), np.exp(growth.max())))
    base = now + np.array([outward, outward, upward]).T * ((old.base - was) @ rotation.T)
    base[:, 2] += _RISE * scale * (growth - _mean(growth[rows], firmness))
    # Neighbours move together, as the leaflets of a leaf do. No organ vouches for itself.
    near = np.exp(cdist(base, base[rows], "sqeuclidean") / -(scale**2))
    near[rows, np.arange(len(rows))] = 0
    base += near @ (new.base[columns] - base[rows]) / (near.sum(1, keepdims=True) + 1)

    heading = old.heading @ rotation.T
    heading[:, 2] -= _DROOP * growth
    expected = replace(old, base=base, heading=unit(heading), size=old.size + growth)
    return Change(expected, growth, pace, rotation, float(cost))


def _clipped(pace: float) -> float:
    return min(max(float(pace), 0.02), 2.0)


def _mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return weights @ values / weights.sum()


def _nearest_rotation(matrix: np.ndarray) -> np.ndarray:
    left, _, right = np.linalg.svd(matrix)
    left[:, 2] *= np.sign(np.linalg.det(left @ right))
    return left @ right
