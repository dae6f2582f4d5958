"""The steps that `plantcept clean` lets its user choose from."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from plantcept.cleaning.colour import colour_filter
from plantcept.cleaning.filters import density_filter, radius_filter, statistical_filter, voxel_filter
from plantcept.cleaning.parts import Part
from plantcept.cloud import Cloud
from plantcept.errors import PlantceptError

DEFAULT_STEPS = ("floaters", "ground", "pot", "noise")

_PARTS = {
    "floaters": (Part.FLOATERS,),
    "ground": (Part.GROUND, Part.CLUTTER),
    "pot": (Part.POT, Part.SOIL, Part.CLUTTER),
    "noise": (Part.NOISE,),
}
# What may follow each filter's name, as in "statistical=20:2". A count is an int.
_NUMBERS: dict[str, dict[str, type]] = {
    "statistical": {"neighbours": int, "deviations": float},
    "radius": {"neighbours": int, "radius": float},
    "density": {"neighbours": int, "share": float},
    "voxel": {"edge": float},
    "exg": {"threshold": float},
    "nexg": {"threshold": float},
}
_MOST_NEIGHBOURS = 1_000
STEPS = (*_PARTS, *_NUMBERS)


@dataclass(frozen=True)
class Steps:
    """The parts to remove, and then the filters to run, each with its name and settings."""

    parts: frozenset[Part]
    filters: Sequence[tuple[str, dict]]

    @classmethod
    def parse(cls, steps: str | Sequence[str]) -> Steps:
        """From names such as "default,voxel=2.5" or ["ground", "statistical=20:2"]. "none" stands for no step."""
        words = [word.strip().lower() for word in (steps.split(",") if isinstance(steps, str) else steps)]
        words = [each for word in words for each in {"default": DEFAULT_STEPS, "none": ()}.get(word, (word,))]
        parts = frozenset(part for word in words for part in _PARTS.get(word, ()))
        return cls(parts, [_filter(word) for word in words if word not in _PARTS])

    def apply(self, cloud: Cloud, found: np.ndarray) -> np.ndarray:
        """Each row's part, given those that were found: PLANT unless a chosen step removes it."""
        part = np.where(np.isin(found, [Part.STRAY, Part.FILTERED, *self.parts]), found, Part.PLANT).astype(np.int8)
        for name, settings in self.filters:
            rows = np.flatnonzero(part == Part.PLANT)
            part[rows[~_kept(name, settings, cloud, rows)]] = Part.FILTERED
            if not (part == Part.PLANT).any():
                raise PlantceptError(f"{cloud.name}: the step {name} would remove every point")
        return part


def _filter(word: str) -> tuple[str, dict]:
    name, _, numbers = word.partition("=")
    if name not in _NUMBERS:
        raise PlantceptError(f"--steps takes default, none, {', '.join(STEPS)}, but not {word!r}")
    kinds, texts = _NUMBERS[name], numbers.split(":") if numbers else []
    try:
        settings = {key: kinds[key](text) for key, text in zip(list(kinds)[: len(texts)], texts, strict=True)}
    except ValueError:
        settings = {"": math.nan}
    lowest = -math.inf if "threshold" in kinds else 0
    if (
        not all(lowest < value < math.inf for value in settings.values())
        or settings.get("neighbours", 1) > _MOST_NEIGHBOURS
    ):
        raise PlantceptError(
            f"--steps takes {name}={':'.join(map(str.upper, kinds))} with sensible numbers, not {word!r}"
        )
    return name, settings


def _kept(name: str, settings: dict, cloud: Cloud, rows: np.ndarray) -> np.ndarray:
    if name in ("exg", "nexg"):
        if cloud.color is None:
            raise PlantceptError(f"{cloud.name} has no colour, which the step {name} needs")
        return colour_filter(cloud.coord[rows], cloud.color[rows], name, **settings)
    filters = {"statistical": statistical_filter, "radius": radius_filter, "density": density_filter}
    return filters.get(name, voxel_filter)(cloud.coord[rows], **settings)
