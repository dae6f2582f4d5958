"""Tells a compound leaf from a leafy shoot.

The blades of a compound leaf are alike, stand in pairs on short stalks, face one way, and end in a terminal one.
A logistic model weighs these cues. `weights/graph.py` fits it.
"""

from __future__ import annotations

import numpy as np

from plantcept.graph.bearing import Bearing
from plantcept.ops.geometry.columns import norms
from plantcept.shapes.curve import Curve, unit

_MOST_LEAFLETS = 25
_MOST_OF_PLANT, _UPRIGHT, _AS_THICK = 0.6, 0.95, 0.85
WEIGHTS = {
    "bias": 8.2,
    "blades": -0.05,
    "two": -2.42,
    "odd": 0.29,
    "share of the plant": -1.18,
    "share of the fork": -3.27,
    "side stalks": -1.76,
    "longest side stalk": -2.58,
    "lopsided": -1.44,
    "crooked": -3.9,
    "hollow blades": -4.22,
    "upright and many": -3.07,
    "petiole": 0.48,
    "spacing": 1.45,
    "terminal size": 1.57,
    "terminal over sides": 2.06,
    "unequal sides": -1.52,
    "size in the plant": 0.06,
    "unpaired": -1.67,
    "terminal forward": 0.02,
    "sides forward": -2.28,
    "one face": 0.6,
    "face along the stalk": 0.21,
    "slender": -0.76,
    "thick": 1.45,
    "narrowing": -1.09,
    "upright": 1.36,
    "straight on": -0.53,
}


def log_odds(bearing: Bearing, start: int) -> float:
    """That the parts beyond this segment are the leaflets of one leaf."""
    if not could_be_leaf(bearing, start):
        return -np.inf
    found = cues(bearing, start)
    goes_on = found["straight on"] > _UPRIGHT and found["narrowing"] > np.log(_AS_THICK)
    if found["upright"] > _UPRIGHT and (goes_on or found["share of the plant"] > _MOST_OF_PLANT):
        return -np.inf  # it is the stem, which with stalkless leaves has all the other cues
    return sum(WEIGHTS[name] * value for name, value in found.items())


def could_be_leaf(bearing: Bearing, start: int) -> bool:
    own = bearing.beyond[start]
    return len(own) <= _MOST_LEAFLETS and all(bearing.parts[each].kind == "leaf" for each in own)


def cues(bearing: Bearing, start: int) -> dict[str, float]:
    """What the blades beyond this segment look like as one leaf. None depends on the plant's size."""
    own = bearing.terminal_first(start)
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
    spread = np.array([((blade.points[:200] - blade.centre) @ blade.axes.T).std(axis=0) for blade in blades])
    spread += 0.01 * spread[:, :1] + 1e-300
    stalks, sideways = norms(offsets[1:]) / sizes[1:], unit(pointing - forward[:, None] * chord)[1:]
    return {
        "bias": 1.0,
        "blades": np.log(len(own)),
        "two": len(own) == 2,
        "odd": len(own) % 2,
        "share of the plant": len(own) / len(bearing.parts),
        "share of the fork": bearing.load[start] / bearing.load[below[0]],
        "side stalks": np.log(0.2 + stalks.mean()),
        "longest side stalk": np.log(0.2 + stalks.max()),
        "lopsided": norms(sideways.mean(axis=0)[:2]),
        "crooked": np.log(rachis.length / (norms(rachis.points[-1] - rachis.points[0]) + 1e-300) + 1e-300).clip(0, 1),
        "hollow blades": (spread[:, 2] / spread[:, 0]).max(),
        "upright and many": max(chord[2], 0) ** 2 * np.log(len(own) / 2),
        "petiole": np.log(0.2 + max(places.min(), 0) / size),
        "spacing": np.log(0.1 + np.ptp(places) / size / len(own)),
        "terminal size": max(logs[0] - logs.max(), -1.5),
        "terminal over sides": np.clip(logs[0] - np.median(logs[1:]), -1, 1),
        "unequal sides": min(logs[1:].std(), 1),
        "size in the plant": np.log(sizes.max() / max(part.size for part in bearing.parts)),
        "unpaired": np.minimum(unlike.min(axis=1), 1.5).mean(),
        "terminal forward": forward[0],
        "sides forward": forward[1:].mean(),
        "one face": np.linalg.eigvalsh(normals.T @ normals)[2] / len(own),
        "face along the stalk": np.abs(normals @ chord).mean(),
        "slender": np.log(spread[:, 0] / spread[:, 1]).mean(),
        "thick": np.log(radius / size),
        "narrowing": np.clip(np.log(radius / (np.median(skeleton.radii[below]) + 1e-3 * size)), -1.5, 0.5),
        "upright": chord[2],
        "straight on": chord @ unit(skeleton.centres[below[0]] - skeleton.centres[below[-1]]),
    }
