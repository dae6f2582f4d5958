"""The kinds of scene: which plants stand where, and among what."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from plantcept.simulate.anyplant import drawn
from plantcept.simulate.anyplant.random_draws import scaled
from plantcept.simulate.anyscene.clutter import (
    GROUNDS,
    Clutter,
    clutter_around,
    is_inside_crop,
    neighbour_feet,
    open_soil,
)
from plantcept.simulate.anyscene.colors import paint
from plantcept.simulate.anyscene.props import stake, tag, wire
from plantcept.simulate.anyscene.site import Things
from plantcept.simulate.anyscene.specimen import Specimen
from plantcept.simulate.anyscene.trays import cell_tray, flat
from plantcept.simulate.furniture import block
from plantcept.simulate.plant import Plant

Grow = Callable[[np.random.Generator, str | None], Plant]  # a plant of the named habit, or of any

_MOST_FACES = 200_000  # of the plants in a tray or row; more would take long, and get too few points each
_TRAY_HABITS = {"seedling": 0.55, "flat rosette": 0.13, "rosette": 0.12, "herb": 0.1, "grass": 0.1}
_ROW_HABITS = {None: 0.7, "maize": 0.17, "sorghum": 0.05, "grass": 0.08}


@dataclass(frozen=True)
class Layout:
    """A scene as it truly is. The first of `plants` has the `plant_id` 1."""

    plants: list[Specimen]
    clutter: Clutter = field(default_factory=lambda: Clutter([]))

    @property
    def detail(self) -> float:
        return float(np.median([plant.detail for plant in self.plants]))

    @property
    def size(self) -> float:
        """That of one plant."""
        return self.plants[0].site.size


def bare(grow: Grow, rng: np.random.Generator) -> Layout:
    """One plant and nothing else."""
    return Layout([Specimen.of(grow(rng, None))])


def single(grow: Grow, rng: np.random.Generator) -> Layout:
    """One plant among clutter. Part of a neighbour may reach into the scan."""
    first = Specimen.of(grow(rng, None))
    layout = _cluttered([first], rng)
    if rng.random() < 0.2:
        [foot] = neighbour_feet(first.site, 1, False, rng)
        neighbour = _neighbour(first, foot, grow, rng)
        is_kept = is_inside_crop(neighbour.mesh.vertices, foot, rng)[neighbour.mesh.faces].any(axis=1)
        return Layout([*layout.plants, neighbour.only(is_kept)], layout.clutter) if is_kept.any() else layout
    return layout


def group(grow: Grow, rng: np.random.Generator) -> Layout:
    """Two or three plants among clutter, each in its pot or all in one."""
    first = Specimen.of(grow(rng, None))
    feet = neighbour_feet(first.site, 1 + (rng.random() < 0.3), rng.random() < 0.35, rng)
    return _cluttered([first, *(_neighbour(first, foot, grow, rng) for foot in feet)], rng)


def tray(grow: Grow, rng: np.random.Generator) -> Layout:
    """Up to 54 seedlings of one species in a cell tray or a flat. Some places are empty."""
    kind = Specimen.of(grow(rng, drawn(_TRAY_HABITS, rng)))
    count = min(scaled(rng, 8, 80), 54, _MOST_FACES / len(kind.labels))
    rows = max(round(math.sqrt(count / rng.uniform(1, 3))), 1)
    gap = kind.site.room * scaled(rng, 0.45, 1.3)
    box = (cell_tray if rng.random() < 0.75 else flat)(max(int(count / rows), 2), rows, gap, rng)
    plants, things = _sown(kind.above_ground(), box.places, rng.uniform(0.08, 0.3), rng), list(box.things)
    if rng.random() < 0.35:
        half_sides = np.ptp(box.places, axis=0)[:2] / 2 + gap * rng.uniform(0.7, 2, 2)
        top = block(1, box.bottom - 0.05 * gap, box.bottom, paint("table", rng))
        things.append(("table", top.placed(box.places.mean(axis=0), np.diag([*half_sides, 1]))))
    if rng.random() < 0.25:
        things += [("tag", tag(plant.site, 0.4 * gap, rng)) for plant in plants[: rng.integers(1, 5)]]
    return Layout(plants, Clutter(things))


def row(grow: Grow, rng: np.random.Generator) -> Layout:
    """One short row of one species, or two, in soil or with the ground taken out."""
    kind = Specimen.of(grow(rng, drawn(_ROW_HABITS, rng)))
    rows = 1 + (rng.random() < 0.25)
    columns = int(np.clip(_MOST_FACES / len(kind.labels) / rows, 2, rng.integers(3, 11 - 2 * rows)))
    gaps = kind.site.room * np.array([scaled(rng, 0.35, 1.2), rng.uniform(0.9, 1.6), 0])
    places = (
        np.mgrid[:columns, :rows, :1].reshape(3, -1).T + rng.normal(0, [0.12, 0.04, 0], (columns * rows, 3))
    ) * gaps
    plants = _sown(kind.above_ground(), places, rng.uniform(0.05, 0.18), rng)
    things: Things = []
    if rng.random() < 0.55:
        things.append(("soil", open_soil([plant.site for plant in plants], rng)))
    if rng.random() < 0.12:
        things += [("stake", stake(plant.site, 0.3 * gaps[0], rng)) for plant in plants]
    if rng.random() < 0.1:
        half_span, color = np.array([0.55 * columns * gaps[0], 0, 0]), paint("stake", rng)
        for height in kind.site.height * rng.uniform(0.3, 1.2, rng.integers(1, 4)):
            middle = np.array([places[:, 0].mean(), 0, height])
            things.append(("stake", wire(middle, half_span, 0.005 * kind.site.size, color)))
    return Layout(plants, Clutter(things))


def _cluttered(plants: list[Specimen], rng: np.random.Generator) -> Layout:
    ground = drawn(GROUNDS, rng)
    if ground == "soil":
        plants = [plant.above_ground() for plant in plants]
    return Layout(plants, clutter_around([plant.site for plant in plants], ground, rng))


def _neighbour(first: Specimen, foot: np.ndarray, grow: Grow, rng: np.random.Generator) -> Specimen:
    """Mostly of the same species, and of much the same size."""
    other = first.sibling(rng) if rng.random() < 0.7 else Specimen.of(grow(rng, None))
    return other.standing_at(foot, first.site.size / other.site.size * scaled(rng, 0.55, 1.25), rng)


def _sown(kind: Specimen, places: np.ndarray, spread: float, rng: np.random.Generator) -> list[Specimen]:
    """Siblings at most of the places, and at two at least. `spread` is the standard deviation of their log size."""
    count = max(round(len(places) * min(rng.uniform(0.55, 1.2), 1)), 2)
    feet = places[rng.permutation(len(places))[:count]]
    return [kind.sibling(rng).standing_at(foot, math.exp(rng.normal(0, spread)), rng) for foot in feet]
