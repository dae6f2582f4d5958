"""The colours of clutter, and what light and cameras do to a scene."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from plantcept.cloud import Cloud
from plantcept.simulate.anyplant.random_draws import ripples, scaled
from plantcept.simulate.anyscene.labels import NO_PLANT, is_of

_BLACK, _GREY, _WHITE = (0.08, 0.08, 0.09), (0.5, 0.5, 0.52), (0.9, 0.9, 0.88)
_CLAY, _WOOD, _BLUE, _YELLOW = (0.64, 0.34, 0.22), (0.72, 0.6, 0.4), (0.15, 0.28, 0.62), (0.9, 0.8, 0.2)
_GREEN, _DARK_GREEN = (0.25, 0.48, 0.22), (0.1, 0.3, 0.2)
_PEAT, _LOAM, _SAND = (0.12, 0.09, 0.07), (0.3, 0.22, 0.15), (0.58, 0.48, 0.36)
_USUAL = {
    "soil": (_PEAT, _PEAT, _LOAM, _LOAM, _LOAM, _SAND, (0.42, 0.25, 0.16), (0.4, 0.38, 0.35)),
    "mulch": (_WOOD, _LOAM, _SAND, _GREY, _WHITE),
    "pot": (_BLACK, _BLACK, _BLACK, _CLAY, _CLAY, _WHITE, _WHITE, _GREY, _GREEN, _DARK_GREEN, _BLUE),
    "table": (_BLACK, _GREY, _GREY, _WHITE, _WHITE, _WOOD, _DARK_GREEN, _BLUE),
    "wall": (_BLACK, _BLACK, _GREY, _WHITE, _WHITE, _WHITE, _BLUE, _GREEN),
    "stake": (_WOOD, _WOOD, _WOOD, _GREEN, _DARK_GREEN, _GREY, _WHITE, _BLACK),
    "tag": (_WHITE, _WHITE, _WHITE, _YELLOW, _YELLOW, _WOOD, _BLUE, _GREEN, (0.8, 0.2, 0.2)),
    "cube": (_WHITE, _WOOD, _BLACK, _BLUE, _YELLOW),
}
_ANY_COLOR = 0.12  # the share of made things that have none of their usual colours


def paint(kind: str, rng: np.random.Generator) -> np.ndarray:
    """A colour for one kind of thing."""
    if kind not in ("soil", "mulch") and rng.random() < _ANY_COLOR:
        return rng.uniform(0.05, 0.95, 3)
    return (rng.choice(_USUAL[kind]) * scaled(rng, 0.75, 1.25) * rng.normal(1, 0.04, 3)).clip(0, 1)


def textured(cloud: Cloud, size: float, rng: np.random.Generator) -> Cloud:
    """With stains and print on the clutter, and grains in the soil, around a plant of this `size`."""
    color = np.array(cloud.color)
    for name in NO_PLANT:
        if not len(rows := np.flatnonzero(is_of(cloud.segment, name))):
            continue
        stains, marks = ripples(cloud.coord[rows], size * scaled(rng, 0.04, 0.5), rng, 2).T
        color[rows] *= np.exp(scaled(rng, 0.02, 0.25) * stains)[:, None]
        if name == "soil":
            color[rows] *= np.exp(rng.normal(0, rng.uniform(0.05, 0.3), (len(rows), 1)))
            color[rows[rng.random(len(rows)) < rng.uniform(-0.08, 0.08)]] = _WHITE  # perlite
        elif rng.random() < 0.25:
            color[rows[marks > rng.uniform(0.3, 1.8)]] = paint("cube", rng)
    return replace(cloud, color=color.clip(0, 1))


def photographed(cloud: Cloud, size: float, rng: np.random.Generator) -> Cloud:
    """Under uneven light of some tint, duller or more vivid, and with the background bleeding into patches."""
    color = np.asarray(cloud.color)
    shade, bleed = ripples(cloud.coord, size * scaled(rng, 0.1, 0.8), rng, 2).T
    grey = color.mean(axis=1, keepdims=True)
    color = (grey + (color - grey) * rng.uniform(0.7, 1.35)) * np.exp(rng.uniform(0.03, 0.3) * shade)[:, None]
    if rng.random() < 0.35:
        share = (bleed + rng.normal(0, 0.5, len(cloud)) - rng.uniform(0.5, 1.5)).clip(0, 0.9)
        color += share[:, None] * (rng.choice([_BLACK, _GREY, _WHITE]) - color)
    color *= scaled(rng, 0.62, 1.45) * rng.normal(1, 0.05, 3)
    return replace(cloud, color=color.clip(0, 1).astype(np.float32))
