"""Tells a compound leaf from a leafy shoot.

The blades of a compound leaf are alike, stand in pairs on short stalks, face one way, and end in a terminal one.
A logistic model weighs these cues. `weights/leaflets.py` fits it.
"""

from __future__ import annotations

import numpy as np

from plantcept.graph.bearing import Bearing
from plantcept.ops.geometry.columns import norms
from plantcept.shapes.curve import Curve, unit

_MOST_LEAFLETS = 25
WEIGHTS: dict[str, float] = {
    "bias": 5.26,
    "blades": -1.82,
    "two": -3.32,
    "odd": 1.43,
    "share of the plant": -2.67,
    "share of the fork": -3.17,
    "side stalks": -3.45,
    "petiole": 1.64,
    "spacing": 2.39,
    "terminal size": 2.81,
    "unequal sizes": -1.51,
    "unpaired": -1.78,
    "terminal forward": 1.08,
    "sides forward": -1.33,
    "one face": 0.93,
    "face along the stalk": -1.71,
    "slender": -1.26,
    "thick": -0.52,
    "narrowing": -0.85,
    "upright": -1.39,
    "straight on": -0.22,
}


def compound_leaf(bearing: Bearing, start: int) -> list[int]:
    """The blades beyond this segment, the terminal one first, if they are the leaflets of one leaf."""
    own = bearing.beyond[start]
    if len(own) > _MOST_LEAFLETS or any(bearing.parts[each].kind != "leaf" for each in own):
        return []
    own = _terminal_first(bearing, start)
    return own if is_one_leaf(bearing, start, own) else []


def is_one_leaf(bearing: Bearing, start: int, own: list[int]) -> bool:
    return sum(WEIGHTS[name] * value for name, value in cues(bearing, start, own).items()) > 0


def cues(bearing: Bearing, start: int, own: list[int]) -> dict[str, float]:
    """What the blades `own` look like as a leaf whose petiole begins at `start`. None depends on the plant's size."""
    skeleton, blades = bearing.skeleton, [bearing.parts[each] for each in own]
    way, below = skeleton.way_between(start, bearing.segment[own[0]]), skeleton.way_down(skeleton.parent[start], 6)
    bases, sizes = bearing.bases[own], np.array([blade.size for blade in blades])
    rachis, size = Curve(np.vstack([skeleton.centres[[below[0], *way]], bases[0]])), sizes.mean()
    places, offsets, _ = rachis.project(bases)
    chord = unit(rachis.points[-1] - rachis.points[0])
    pointing = unit(np.array([blade.centre for blade in blades]) - bases)
    normals, radius = np.array([blade.axes[2] for blade in blades]), np.median(skeleton.radii[way]) + 1e-3 * size
    logs, forward = np.log(sizes), pointing @ chord
    # How unlike each side blade is to its best partner.
    unlike = np.abs(places[1:, None] - places[1:]) / size + np.abs(logs[1:, None] - logs[1:])
    unlike += np.abs(forward[1:, None] - forward[1:]) + 2 * np.eye(len(own) - 1)
    spread = np.array([((blade.points[:200] - blade.centre) @ blade.axes[:2].T).std(axis=0) for blade in blades])
    return {
        "bias": 1.0,
        "blades": np.log(len(own)),
        "two": len(own) == 2,
        "odd": len(own) % 2,
        "share of the plant": len(own) / len(bearing.parts),
        "share of the fork": bearing.load[start] / bearing.load[below[0]],
        "side stalks": np.log(0.2 + (norms(offsets[1:]) / sizes[1:]).mean()),
        "petiole": np.log(0.2 + max(places.min(), 0) / size),
        "spacing": np.log(0.1 + np.ptp(places) / size / len(own)),
        "terminal size": max(logs[0] - logs.max(), -1.5),
        "unequal sizes": min(logs.std(), 1),
        "unpaired": np.minimum(unlike.min(axis=1), 1.5).mean(),
        "terminal forward": forward[0],
        "sides forward": forward[1:].mean(),
        "one face": np.linalg.eigvalsh(normals.T @ normals)[2] / len(own),
        "face along the stalk": np.abs(normals @ chord).mean(),
        "slender": np.log(spread[:, 0] / (spread[:, 1] + 0.01 * spread[:, 0] + 1e-300) + 1e-300).mean(),
        "thick": np.log(radius / size),
        "narrowing": np.clip(np.log(radius / (np.median(skeleton.radii[below]) + 1e-3 * size)), -1.5, 0.5),
        "upright": chord[2],
        "straight on": chord @ unit(skeleton.centres[below[0]] - skeleton.centres[below[-1]]),
    }


def _terminal_first(bearing: Bearing, start: int) -> list[int]:
    skeleton, own = bearing.skeleton, bearing.beyond[start]
    way = bearing.heaviest(start, len(skeleton))
    rachis = Curve(skeleton.centres[[skeleton.parent[start], *way]])
    ends = np.array([(bearing.parts[each].centre + bearing.bases[each]) / 2 for each in own])
    return [own[each] for each in np.argsort(-rachis.project(ends)[0], kind="stable")]
