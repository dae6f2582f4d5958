"""Grasses, from two leaves to adults with tillers. The sheaths are stem, and a leaf begins where it leaves them."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from plantcept.simulate.anyplant.random_draws import GREEN, ripples, scaled
from plantcept.simulate.blades import SIDES, ribbon
from plantcept.simulate.mesh import Mesh, cross
from plantcept.simulate.outlines import half_widths
from plantcept.simulate.plant import Part, Plant
from plantcept.simulate.shoots import Node, Shoot

_ALONG = np.linspace(0, 1, 41) ** 1.3  # denser at the base, where a blade unrolls
_ACROSS = (np.arange(4) + 0.5) / 4
_TIGHTEST = math.radians(175)  # how far round a rolled blade's margin reaches
_TIGHTLY_ROLLED = 0.7  # of the distance over which a blade unrolls


@dataclass(frozen=True)
class Kind:
    """What the leaves of one grass have in common."""

    slender: float  # a blade's length over its width
    stature: float  # shortens the culms of a tuft
    lean: float  # of an open blade from its culm
    droop: float  # beyond the vertical, the rest of a blade hangs
    ragged: float  # the relative error in a blade's width, where a scan loses its margins
    curl: float  # upwards, as a thirsty leaf rolls
    ruffle: float
    twist: float
    disorder: float  # the standard deviation of a leaf's azimuth
    broken: float = 0.1  # the chance of a broken midrib
    wavy: float = 0.0  # the standard deviation of a midrib's turns up and down
    first: tuple[float, float] = (0.13, 0.5)  # the range of its lowest blade's length, over the longest's
    wander: tuple[float, float] = (2, 22)  # the range for its culms
    spread: tuple[float, float] | None = None  # of its tillers; see `Shoot`
    scale: float = 1.0  # of the bends in its culms
    core_class: str | None = None  # for the tightly rolled core of the whorl, if that is not part of the leaves


class Culm(NamedTuple):
    shoot: Shoot
    axils: list[tuple[Node, float]]  # the collar and azimuth of each open leaf, lowest first


def grass(rng: np.random.Generator, scale: float = 1.0, core_class: str | None = None) -> Plant:
    """Its longest blade measures 100 to 300 mm, times `scale`."""
    leaves, length = round(scaled(rng, 2.1, 14)), scale * scaled(rng, 100, 300)
    slender = scaled(rng, 5, 13) if rng.random() < 0.7 else scaled(rng, 12, 40)
    tillers = int(rng.integers(1, 5)) if 3 < leaves < 10 and rng.random() < 0.18 else 0
    kind = replace(drawn_kind(slender, leaves, tillers, rng), scale=scale, core_class=core_class)
    plant = Plant()
    culm = add_culm(plant, kind, leaves, length, rng).shoot
    for _ in range(tillers):
        share = rng.uniform(0.4, 1)
        add_culm(plant, kind, max(2, round(share * min(leaves, 6))), share * length, rng, culm.node(0.01 * length))
    return plant


def grown_culm(plant: Plant, rng: np.random.Generator) -> Shoot:
    """A single culm that has stretched to its full height."""
    leaves, length = int(rng.integers(6, 17)), scaled(rng, 100, 300)
    return add_culm(plant, drawn_kind(scaled(rng, 6, 22), leaves, 0, rng), leaves, length, rng, is_grown=True).shoot


def drawn_kind(slender: float, leaves: int, tillers: int, rng: np.random.Generator) -> Kind:
    return Kind(
        slender,
        stature=rng.uniform(0.3, 1) if tillers else 1,
        lean=rng.uniform(12, 55),
        droop=rng.uniform(25, 150) if rng.random() < 0.8 else rng.uniform(150, 380),
        ragged=rng.uniform(0, 0.55) ** 2,
        curl=rng.uniform(-10, 40) if rng.random() < 0.85 else rng.uniform(40, 120),
        ruffle=rng.uniform(0, 55) * min(1, leaves / 6),
        twist=rng.uniform(10, 80),
        disorder=scaled(rng, 6, 45),
    )


def add_culm(
    plant: Plant,
    kind: Kind,
    leaves: int,
    length: float,
    rng: np.random.Generator,
    parent: Node | None = None,
    is_grown: bool = False,
) -> Culm:
    """A culm whose longest blade has this `length`. Its youngest leaves are still rolled in each other: the whorl."""
    is_adult = is_grown or (leaves > 7 and rng.random() < 0.5)
    rolled = int(rng.integers(0, 2)) if is_adult else int(np.clip(round(leaves * rng.uniform(0.2, 0.5)), 1, 4))
    collared = leaves - rolled
    height = length * (rng.uniform(0.1, 0.22) * leaves if is_adult else scaled(rng, 0.17, 0.7) * max(1, leaves / 6))
    height *= kind.stature
    gaps = rng.uniform(0.5, 1.5, collared + 1)
    gaps[0] *= scaled(rng, 0.8, 4)
    gaps[-1] *= rng.uniform(0.2, 0.8) ** 2  # the sheath above the last collar
    collars = height * gaps.cumsum() / gaps.sum()
    diameter = length / kind.slender * rng.uniform(0.18, 0.45) * (kind.slender / 10) ** 0.3
    top = rng.uniform(0.45, 0.9) if is_adult else rng.uniform(0.7, 1.3)
    diameters = diameter * (1 + (top - 1) * collars / height) * rng.uniform(0.9, 1.1, len(collars))
    wander, plane, spiral = scaled(rng, *kind.wander), rng.uniform(0, 360), rng.normal(0, kind.disorder / 2)
    foot = diameter * rng.uniform(0.7, 1.25)
    pose: dict = {"wander": wander, "parent": parent, "azimuth": plane + 90, "oval": scaled(rng, 0.6, 1.7)}
    culm = Shoot(
        [0, *collars], [foot, *diameters], GREEN, rng, spread=kind.spread if parent else None, scale=kind.scale, **pose
    )
    plant.add("stem", culm.part)

    longest = (leaves - 1) * rng.uniform(0.45, 0.7) if is_adult else collared - rng.uniform(0, 0.7)
    first, last = rng.uniform(*kind.first), rng.uniform(0.25, 0.9)
    start, axils = height, []
    for number in range(leaves):
        size = float(np.interp(number, [0, max(longest, 0.5), max(leaves - 1, longest + 0.7)], [first, 1, last]))
        size *= rng.uniform(0.85, 1.15)
        azimuth = plane + number * (180 + spiral) + rng.normal(0, kind.disorder)
        youth = max(number - collared + 1, 0) / (rolled + rng.uniform(0, 1))
        if youth:
            node, wrapped = _on_axis(culm, start, 1 - 0.4 * youth), size * length * rng.uniform(0.1, 0.25 + 0.5 * youth)
            start += min(wrapped, 0.3 * length) * rng.uniform(0.25, 0.7)
        else:
            node = _on_axis(culm, collars[number], 1)
            wrapped = min(node.radius * scaled(rng, 1.2, 7), 0.25 * size * length)
            axils.append((node, azimuth))
        above = height - collars[min(number, collared)]
        width = length / kind.slender * size**0.55 * rng.uniform(0.8, 1.2) * (1 - 0.5 * youth * rng.random())
        blade = _blade(node, above, azimuth, size * length, width, wrapped, youth, kind, rng)
        if youth and kind.core_class:
            core, blade = _split(blade, _TIGHTLY_ROLLED * wrapped / (size * length))
            if len(core.faces):
                plant.add(kind.core_class, Part(core, {}))
        plant.add("leaf", Part(blade, {"area": blade.area()}))
    return Culm(culm, axils)


def _on_axis(culm: Shoot, distance: float, narrowing: float) -> Node:
    """A node whose `up` is the culm's own direction, on a tiller too."""
    node = culm.node(distance)
    ahead = culm.node(distance + 0.1).position - node.position
    return Node(node.position, ahead / np.linalg.norm(ahead), node.radius * narrowing)


def _blade(
    node: Node,
    culm_above: float,
    azimuth: float,
    length: float,
    width: float,
    wrapped: float,
    youth: float,
    kind: Kind,
    rng: np.random.Generator,
) -> Mesh:
    """A blade that sets out round its culm, and opens and leans away over the distance `wrapped`."""
    distance = length * _ALONG
    closed = np.exp(-((distance / wrapped) ** rng.uniform(1.4, 3)))
    outline = half_widths(_ALONG, widest=rng.uniform(0.35, 0.68), pointed=rng.uniform(0.1, 0.6), clasp=rng.random())
    outline *= np.exp(kind.ragged * (ripples(distance[:, None] * np.ones(3), 0.25 * length, rng)[:, 0] - 1))
    neck = np.exp(-distance / min(wrapped, 0.2 * length))
    half_width = width / 2 * outline * (1 - neck) + node.radius * rng.uniform(1.3, 2.6) * neck

    lean = kind.lean * rng.uniform(0.6, 1.4) * (1 - rng.uniform(0.4, 0.95) * youth)
    droop = (
        kind.droop
        * rng.uniform(0.3, 1.4)
        * (1 - youth) ** rng.uniform(0.3, 1.6)
        * min(1, length / width / kind.slender) ** 2
    )
    turned = lean * (1 - closed) + droop * _ALONG ** rng.uniform(1, 2.6)
    if not youth and rng.random() < kind.broken:
        turned += rng.uniform(30, 90) * (rng.uniform(0.3, 0.8) < _ALONG)
    turned = np.minimum(turned, rng.uniform(160, 200))
    if kind.wavy:
        turned += kind.wavy * (1 - closed) * ripples(distance[:, None] * np.ones(3), 0.3 * length, rng)[:, 0]

    wrap = np.minimum(half_width / node.radius, _TIGHTEST) * closed
    curl = math.radians(kind.curl + rng.uniform(-20, 20) + 110 * youth**2 * rng.random())
    waves = np.sin(2 * np.pi * rng.uniform(2, 7) * _ALONG[:, None] + rng.uniform(0, 2 * np.pi, (2, 1, 1)))
    flat = rng.uniform(0, 35) + kind.ruffle * _ACROSS * waves + SIDES * rng.normal(0, kind.twist) * _ALONG[:, None]
    slope = wrap[:, None] * _ACROSS + (1 - closed[:, None]) * (curl * _ACROSS + np.radians(flat))
    grid = ribbon(np.diff(distance), np.radians(turned), half_width, slope)
    grid[..., 1] += rng.normal(0, 0.12) * length * _ALONG[:, None] ** 2.5

    base = node.surface(azimuth)
    inward = (node.position - base) / node.radius
    mesh = _beyond_culm(Mesh.from_grid(grid, GREEN, two_faced=True), node.radius, culm_above)
    return mesh.placed(base, np.array([node.up, cross(inward, node.up), inward]))


def _split(blade: Mesh, fraction: float) -> tuple[Mesh, Mesh]:
    """The faces below this fraction of a blade's length, and the rest."""
    row = blade.faces.max(axis=1) // (2 * len(_ACROSS) + 1)
    below = _ALONG[row] < fraction
    return _only(blade, below), _only(blade, ~below)


def _beyond_culm(blade: Mesh, radius: float, height: float) -> Mesh:
    """Without what lies flat on the culm above its collar: a scan shows one tube there, which is labelled stem."""
    ahead, left, inward = blade.vertices[blade.faces].mean(axis=1).T
    kept = (np.hypot(left, inward - radius) > 1.3 * radius) | (ahead > height) | (ahead < 0)
    return _only(blade, kept)


def _only(mesh: Mesh, kept: np.ndarray) -> Mesh:
    return replace(mesh, faces=mesh.faces[kept], two_faced=mesh.two_faced[kept])
