"""How sure the model is of each point, and why a whole scan's labels may not be trusted."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from plantcept.data.prepare import radius
from plantcept.models.plan import Plan

TOO_SPARSE = "too few points for the model"
NO_PLANT = "does not look like a plant"
NO_STEM = "the model found no stem"
UNSURE = "the model is unsure of this scan"

_SPARSE = 8  # times fewer points than planned, beyond anything that training showed the network
_ONE_PIECE = 0.9  # of the points
_LEAST_STEM = 0.01  # of the points
_FLAT = 0.03  # thickness over width
_SOLID = 0.17  # the radius over the root of the count: 0.14 for 4,096 points that fill a volume, 0.25 for a dense bush
_LOW_CONFIDENCE = 0.8
_FEW_ORGANS, _LOW_CONFIDENCE_IN_FEW = 3, 0.9  # a seedling is easy, so less doubt is telling


def point_confidence(predictions: Mapping[str, np.ndarray], own_class: np.ndarray, organ: np.ndarray) -> np.ndarray:
    """The belief in each point's class, times how well its links to organs agree with how those were divided."""
    belief = predictions["probability"][np.arange(len(organ)), own_class]
    if "affinity" not in predictions:
        return belief
    linked, affinity = organ[predictions["link"] % len(organ)], predictions["affinity"]
    counts = (linked >= 0) & (organ[:, None] >= 0)
    agreement = np.where(linked == organ[:, None], affinity, 1 - affinity)
    return belief * ((agreement * counts).sum(axis=1) + 1) / (counts.sum(axis=1) + 1)


def scan_doubt(plan: Plan, coord: np.ndarray, organ: np.ndarray, is_stem: np.ndarray | None) -> str:
    """From the points that the network saw, in spacings. `is_stem` is None for a model without such a class."""
    if len(organ) * _SPARSE < plan.points:
        return TOO_SPARSE
    sizes = np.bincount(organ + 1)[1:]
    lacks_stem = is_stem is not None and is_stem.mean() < _LEAST_STEM
    # A model of plants takes a box, a ball or a pole for a stem, or for one or two great leaves.
    is_one_piece = plan.postprocessor != "none" and not 0 < sizes.max(initial=0) <= _ONE_PIECE * len(organ)
    if _is_flat_or_solid(coord) or is_one_piece or (lacks_stem and 0 < len(sizes) <= 2):
        return NO_PLANT
    return NO_STEM * bool(lacks_stem)


def confidence_doubt(confidence: float, organs: int) -> str:
    return UNSURE * (confidence < (_LOW_CONFIDENCE_IN_FEW if 0 < organs <= _FEW_ORGANS else _LOW_CONFIDENCE))


def _is_flat_or_solid(coord: np.ndarray) -> bool:
    thinnest, middle, _ = np.linalg.eigvalsh(np.cov(coord.T))
    return thinnest < _FLAT**2 * middle or radius(coord) < _SOLID * np.sqrt(len(coord))
