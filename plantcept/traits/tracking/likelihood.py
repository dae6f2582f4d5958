"""The log odds that two organs are one, against the one having gone and the other having appeared.

Each cue has an expected change and an error, both of which grow with the organ. `weights/pairing.py` fits them, and
how much each cue counts, once for grasses and once for broad leaves.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from plantcept.traits.tracking.cues import CHANGES, Comparison
from plantcept.traits.tracking.shoot import Shoot

FITTED = Path(__file__).with_name("likelihood.json")
TAILS = 4  # degrees of freedom of Student's t, so that one odd number does not outweigh the rest

_POSE = CHANGES.index("height")  # this cue and those after it say nothing of a leaf that was knocked or has wilted
KNOCKED = 8.0  # the most that they can cost
_LASTING = 2.0  # in favour of any pair, since a track that breaks is wrong in all later scans
_SHRUNK = 0.06  # in ln size, as a scan may make an organ seem
_GRASS = 0.05  # the slenderness of a plant's blades, which a maize seedling passes with its third


@dataclass(frozen=True)
class Likelihood:
    growth: np.ndarray  # from `Comparison.ages`
    drift: np.ndarray  # of each change, from the first of `contexts`
    errors: np.ndarray  # their logarithms, of each change and shift, from the second
    weights: np.ndarray  # of the `terms`, in their order

    def log_odds(self, compared: Comparison) -> np.ndarray:
        """Turns x old x new."""
        lasting, pose = self.terms(compared)
        count = lasting.shape[-1]
        return lasting @ self.weights[:count] + np.logaddexp(pose @ self.weights[count:], -KNOCKED) + _LASTING

    def terms(self, compared: Comparison) -> tuple[np.ndarray, np.ndarray]:
        """Those that hold in any pose, as old x new x terms, and the others for each turn."""
        growth, context = (each.astype(np.float32) for each in contexts(compared, self.growth))
        errors = np.exp(context @ self.errors)[:, None]
        breadth, count = (context[:, 1:] @ self.errors[1:])[:, None], len(CHANGES)
        changes = (compared.changes - (growth @ self.drift)[:, None]) / errors[..., :count]
        changes = _log_density(changes, breadth[..., :count], 1)
        shifts = _log_density(compared.shifts / errors[..., count:], breadth[..., count:], 2)
        shrunk = -np.log1p((compared.changes[..., :1].clip(max=0) / _SHRUNK) ** 2)
        gone, appeared = compared.chances
        return _joined(gone[:, None], appeared, shrunk, changes[..., :_POSE]), _joined(changes[..., _POSE:], shifts)


def contexts(compared: Comparison, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each old organ: its expected growth with the plant's, and what the errors of its cues depend on."""
    old = compared.old
    growth = np.c_[(compared.ages @ weights).clip(0), np.full(len(old), compared.pace)]
    return growth, np.c_[np.ones(len(old)), np.log(growth + 0.05) + 1.5, old.slenderness, old.smallness - 0.5]


def habit_of(shoots: Sequence[Shoot]) -> str:
    """The leaves of a grass soon outgrow the older ones and swing about, while broad leaves keep their bearings."""
    blades = [shoot.organs["leaf"] for shoot in shoots if "leaf" in shoot.organs]
    is_grass = any(each.area @ each.slenderness > _GRASS * each.area.sum() for each in blades[len(blades) // 2 :])
    return "grass" if is_grass else "broad"


@cache
def fitted() -> dict[str, Likelihood]:
    return {
        habit: Likelihood(**{name: np.array(values, np.float32) for name, values in own.items()})
        for habit, own in json.loads(FITTED.read_text()).items()
    }


def _log_density(residuals: np.ndarray, breadth: np.ndarray, dimensions: int) -> np.ndarray:
    return -(TAILS + dimensions) / 2 * np.log1p(residuals**2 / TAILS) - dimensions * breadth


def _joined(*parts: np.ndarray) -> np.ndarray:
    shape = np.broadcast_shapes(*(part.shape[:-1] for part in parts))
    return np.concatenate([np.broadcast_to(part, (*shape, part.shape[-1])) for part in parts], -1, dtype=np.float32)
