"""The simulated plant that the checks share."""

from __future__ import annotations

from copy import deepcopy
from dataclasses import replace
from functools import cache

import numpy as np

from plantcept.cloud import Cloud, OrganClass
from plantcept.data.view import View
from plantcept.ops.search.farthest import farthest_rows
from plantcept.simulate import Plant, Scanner, arc, berry, blade, flower, heading, stem, tube

STEM, LEAF = OrganClass("stem", 2), OrganClass("leaf", 3, counted=True)  # ids that are not their places
LEAVES = 4
_MORE = tuple(OrganClass(name, number, counted=True) for number, name in enumerate(["petiole", "fruit", "flower"], 4))
_GREEN, _RED = (0.2, 0.5, 0.2), (0.8, 0.1, 0.1)


def seedling(points: int) -> Cloud:
    """A stem and leaves that are well apart, in mm. Every prefix covers it evenly."""
    return deepcopy(_even_seedling()[:points])


@cache
def grown() -> Cloud:
    """The same plant with its petioles told apart, a branch, a fruit and a flower."""
    plant = _shoot("petiole")
    plant.add("stem", tube(arc((0, 0, 20), 200, 45, 70), 4, _GREEN))
    plant.add("fruit", berry((25, 25, 40), heading(0, -90), 22, 18, _RED))
    plant.add("flower", flower((0, 0, 130), heading(0, 90), 20, _RED, _GREEN))
    return _scanned(plant, (STEM, LEAF, *_MORE), 3000)


def view(points: int) -> View:
    """The seedling as a network sees it. Each size is turned another way, so that batch mates differ."""
    return deepcopy(_view(points))


@cache
def _view(points: int) -> View:
    normal = np.random.default_rng(points).normal(size=(points, 3))
    return View.of(replace(seedling(points), normal=normal, age=9.0), 11).turned(heading(points, 0))


@cache
def _even_seedling() -> Cloud:
    cloud = _scanned(_shoot("stem"), (STEM, LEAF), 20_000)
    return cloud[farthest_rows(cloud.coord, len(cloud))]


def _shoot(petiole_class: str) -> Plant:
    plant = Plant()
    plant.add("stem", stem(125, 6, _GREEN))
    for leaf in range(LEAVES):
        azimuth = 137.5 * leaf
        path = arc((0, 0, 45 + 22 * leaf), azimuth, 35, 30)
        plant.add(petiole_class, tube(path, 3, _GREEN))
        plant.add("leaf", blade(path[-1], heading(azimuth, 20), 55 - 3 * leaf, 32, _GREEN, droop=25, fold=10))
    return plant


def _scanned(plant: Plant, classes: tuple[OrganClass, ...], points: int) -> Cloud:
    return Scanner(noise=0.1).scan(plant, classes, np.random.default_rng(0), points)
