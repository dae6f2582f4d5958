"""Compares each organ of an earlier scan with each of a later one. No cue depends on the unit or on the dates."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from plantcept.shapes.curve import unit
from plantcept.traits.tracking.shoot import Organs

TURNS = np.linspace(0, 2 * np.pi, 18, endpoint=False)  # about up, from the earlier scan to the later

CHANGES = "size", "length", "slenderness", "rank", "rank by height", "place", "height", "girth", "roll", "bend", "taper"
SHIFTS = "heading", "blade", "base"


@dataclass(frozen=True)
class Comparison:
    old: Organs
    new: Organs

    @cached_property
    def pace(self) -> float:
        """How much the whole has grown, in ln size. This is the clock, so any crop may take its own time."""
        return float(np.clip(np.log(self.new.area.sum() / self.old.area.sum()) / 2, 0.02, 1.5))

    @cached_property
    def ages(self) -> np.ndarray:
        """For each old organ, what shows its share of that growth: being high, small, upright and still rolled."""
        old = self.old
        small = old.smallness.clip(max=2)
        signs = np.c_[old.youth, small, old.heading[:, 2], old.slenderness]
        signs -= old.area @ signs / old.area.sum()
        is_top = np.exp(-old.ranks_from_top.sum(axis=1))
        ages = np.c_[np.ones(len(old)), signs, (old.youth - 0.5) * small, signs[:, 3] * small, is_top]
        return ages * np.sqrt(self.pace * (self.pace + 0.1)) / (1 + self.pace / 2)

    @cached_property
    def changes(self) -> np.ndarray:
        """Old x new x `CHANGES`."""
        unit_length = np.sqrt(self.old.typical_size * self.new.typical_size)

        def numbers(organs: Organs, bases: np.ndarray) -> np.ndarray:
            sizes = np.c_[organs.size, np.log(organs.length) - organs.size, organs.slenderness]
            return np.c_[sizes, organs.ranks, organs.place / unit_length, bases[:, 2], organs.shape].astype(np.float32)

        old, new = map(numbers, (self.old, self.new), self._bases)
        return new - old[:, None]

    @cached_property
    def shifts(self) -> np.ndarray:
        """`TURNS` x old x new x `SHIFTS`: how far each would have swung round, or moved sideways."""

        def level(organs: Organs, bases: np.ndarray) -> np.ndarray:
            vectors = np.stack([organs.heading, unit(organs.centre - organs.base), bases], axis=1)
            return (vectors @ [1, 1j, 0]).astype(np.complex64)

        old, new = map(level, (self.old, self.new), self._bases)
        return np.abs(np.exp(1j * TURNS).astype(np.complex64)[:, None, None, None] * old[:, None] - new)

    @cached_property
    def chances(self) -> tuple[np.ndarray, np.ndarray]:
        """What makes it likely that an old organ has gone, and that a new one has only just appeared."""
        old, new = self.old, self.new
        whole = np.tile([1, np.log(self.pace + 0.05), np.log(len(new))], (len(old), 1))
        is_lowest, is_top = np.exp(-old.ranks.sum(axis=1)), np.exp(-new.ranks_from_top[:, 0])
        is_bud = expit((new.smallness - 0.7) / 0.25)
        return (
            np.c_[whole, old.smallness, 1 - old.weight, old.youth, is_lowest, old.slenderness],
            np.c_[new.smallness, is_bud, new.youth, is_bud * new.youth, is_top, new.heading[:, 2], new.slenderness],
        )

    @cached_property
    def _bases(self) -> tuple[np.ndarray, np.ndarray]:
        """About each crown, with the old ones spread as the plant has grown."""
        old, new = self.old, self.new
        reach = np.sqrt(old.typical_size * new.typical_size) + new.crown_radius
        return (old.base - old.crown) * np.exp(0.7 * self.pace) / reach, (new.base - new.crown) / reach
