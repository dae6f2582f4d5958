"""Points of a scene's surfaces, before a sensor adds its flaws."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from plantcept.cloud import Cloud
from plantcept.labels.plots import PLANT_FIELD
from plantcept.simulate.anyplant.random_draws import scaled
from plantcept.simulate.anyplant.sensors import FUZZ
from plantcept.simulate.anyscene.flaws import frayed
from plantcept.simulate.anyscene.labels import LARGE, clutter_labels, is_of, labelled, of_plants
from plantcept.simulate.anyscene.layouts import Layout
from plantcept.simulate.anyscene.site import Things
from plantcept.simulate.mesh import Mesh
from plantcept.simulate.occlusion import Cameras
from plantcept.simulate.scanner import Scanner
from plantcept.simulate.surface import Surface

Labelled = tuple[Mesh, np.ndarray]  # with the class, instance and plant of each face

_TRIAL_POINTS = 2000
_SHARE_OF_EACH = 0.02  # of the points, that each plant gets at least, until the plants have half
_LEAST_SEEN = 0.04  # of the plants' surface; with less, the scanner takes one more view


def with_labels(things: Things) -> list[Labelled]:
    return [(mesh, clutter_labels(name, len(mesh.faces))) for name, mesh in things]


def surface_of(parts: list[Labelled], thickness: float) -> tuple[Surface, np.ndarray]:
    """One surface of all the parts, and the labels of its faces."""
    meshes, labels = zip(*parts, strict=True)
    return Surface(Mesh.join(meshes), thickness), np.vstack(labels)


def small_and_large(layout: Layout) -> tuple[list[Labelled], list[Labelled]]:
    """The plants with their stakes, tags and cube; and the ground and walls."""
    labels, things = of_plants([plant.labels for plant in layout.plants]), layout.clutter.things
    plants = [(plant.mesh, own) for plant, own in zip(layout.plants, labels, strict=True)]
    small, large = [each for each in things if each[0] not in LARGE], [each for each in things if each[0] in LARGE]
    return plants + with_labels(small), with_labels(large)


def capture(layout: Layout, scanner: Scanner, points: int, rng: np.random.Generator) -> Cloud:
    """All that is in view gets the same density, unless the ground and walls would leave the plants too few points."""
    surfaces, labels = zip(
        *(surface_of(parts, scanner.thickness) for parts in small_and_large(layout) if parts), strict=True
    )
    views = [_within_reach(view, layout) for view in scanner.views]
    # Shadows are seen plainly where no other view fills them, so few views get sharper ones.
    cameras = Cameras(views, surfaces, rng, sharpness=1.8 if len(views) <= 2 else 1)
    seen = [_seen_share(surface, cameras, rng) for surface in surfaces]
    if seen[0] < _LEAST_SEEN:
        cameras = Cameras([*views, _within_reach((0, 40), layout)], surfaces, rng)
        seen = [_seen_share(surface, cameras, rng) for surface in surfaces]

    areas = [share * surface.area for share, surface in zip(seen, surfaces, strict=True)]
    kept = min(rng.uniform(0.55, 1.3), 1)  # of the ground and walls
    least = max(scaled(rng, 0.035, 0.6), min(_SHARE_OF_EACH * len(layout.plants), 0.5))
    large = int(points * (1 - max(areas[0] / (areas[0] + kept * sum(areas[1:])), least)))
    counts = [points - large, round(large / kept)] if large else [points]
    cloud = labelled(*scanner.record(surfaces[: len(counts)], labels[: len(counts)], counts, cameras, rng))
    cloud = frayed(cloud, len(cloud) - points, rng)
    fuzz = np.array([0, *(plant.fuzz for plant in layout.plants)])[cloud.fields[PLANT_FIELD].clip(0)]
    return replace(cloud, fields={**cloud.fields, FUZZ: fuzz * is_of(cloud.segment, "stem")})


def _within_reach(view: tuple[float, float], layout: Layout) -> tuple[float, float]:
    """No camera is behind a wall, or under the ground."""
    azimuth, elevation = view
    if layout.clutter.front is not None:
        azimuth = layout.clutter.front + (azimuth % 360 - 180) * 0.4
    if any(name in LARGE for name, _ in layout.clutter.things):
        elevation = max(abs(elevation), 10)
    return azimuth, elevation


def _seen_share(surface: Surface, cameras: Cameras, rng: np.random.Generator) -> float:
    side, weights = surface.draw(_TRIAL_POINTS, rng)
    return float(np.mean(cameras.exposure(surface.coord(side, weights), surface.normal[side]) > 0))
