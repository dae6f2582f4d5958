"""Turns a plant into the labelled cloud that a scanner would give."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from plantcept.cloud import Cloud, OrganClass
from plantcept.conventions import NO_INSTANCE
from plantcept.errors import PlantceptError
from plantcept.simulate.ground import ground_under
from plantcept.simulate.mesh import Mesh
from plantcept.simulate.occlusion import Cameras
from plantcept.simulate.plant import Plant
from plantcept.simulate.surface import Surface

_GROUND_NAMES = ("background", "soil")

_SURPLUS = 1.3  # visible candidates for each point kept, which leaves room to favour the well-seen ones
_SMALLEST_DRAW = 2_000
_LARGEST_DRAW = 500_000
_UNDERSIDE_PALENESS = 0.15


@dataclass(frozen=True)
class Scanner:
    """How a plant is captured."""

    views: Sequence[tuple[float, float]] = ((0, 90), (0, 25), (90, 25), (180, 25), (270, 25))  # as in `heading`
    noise: float = 0.2  # standard deviation along each axis
    thickness: float = 0.4  # between the two faces of a leaf, which photogrammetry exaggerates
    patchiness: float = 0.3  # the standard deviation of slow changes in log density
    color_noise: float = 0.02  # per point; the white balance is off by as much
    ground: Literal["soil", "pot"] | None = None  # a pot has soil in it
    ground_share: float = 0.15  # of the points

    @classmethod
    def random(cls, rng: np.random.Generator, *, ground: bool = True) -> Scanner:
        """Anything from a clean scan all round to a noisy one from a few sides."""
        sides = int(rng.integers(3, 7))
        azimuths = rng.uniform(0, 360) + 360 * (np.arange(sides) + rng.uniform(-0.3, 0.3, sides)) / sides
        top = rng.uniform(0, 360), rng.uniform(65, 90)
        grounds: list[Literal["soil", "pot"] | None] = ["pot", "pot", "soil", None] if ground else [None]
        return cls(
            views=(top, *zip(azimuths, rng.uniform(0, 50, sides), strict=True)),
            noise=rng.uniform(0.05, 0.5),
            thickness=rng.uniform(0.2, 1.5),
            patchiness=rng.uniform(0.1, 0.6),
            color_noise=rng.uniform(0.01, 0.04),
            ground=grounds[rng.integers(len(grounds))],
            ground_share=rng.uniform(0.1, 0.25),
        )

    def scan(
        self, plant: Plant, classes: Sequence[OrganClass], rng: np.random.Generator, points: int = 12_000
    ) -> Cloud:
        """Exactly `points` points, in random order. Soil and pot get the class named "background" or "soil"."""
        if points < 1 or not plant.organs or not self.views:
            raise PlantceptError("a simulated scan needs at least one point, one organ and one view")
        mesh, labels = labelled_mesh(plant, classes)
        surfaces, face_labels = [Surface(mesh, self.thickness)], [labels]
        counts = [points]
        if self.ground and (ground_points := int(points * self.ground_share)):
            ground = ground_under(mesh, rng, pot=self.ground == "pot")
            ground_name = ground_class(classes) or _GROUND_NAMES[0]
            surfaces.append(Surface(ground, self.thickness))
            face_labels.append(np.tile(_label(ground_name, NO_INSTANCE, classes), (len(ground.faces), 1)))
            counts = [points - ground_points, ground_points]

        coord, color, label = self.record(surfaces, face_labels, counts, Cameras(self.views, surfaces, rng), rng)
        segment, instance = label.T.copy()
        return Cloud(coord, color, segment=segment, instance=instance, classes=tuple(classes), unit="mm", up="+z")

    def record(
        self,
        surfaces: Sequence[Surface],
        face_labels: Sequence[np.ndarray],
        counts: Sequence[int],
        cameras: Cameras,
        rng: np.random.Generator,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The position, colour and row of labels of so many points from each surface, in random order."""
        points, captured = sum(counts), []
        for surface, face_label, count in zip(surfaces, face_labels, counts, strict=True):
            coord, color, face = self._capture(surface, cameras, count, rng)
            captured.append((coord, color, face_label.take(face, axis=0)))
        order = rng.permutation(points)
        coord, color, label = (np.concatenate(rows).take(order, axis=0) for rows in zip(*captured, strict=True))
        color = color * rng.uniform(0.85, 1.2) * rng.normal(1, self.color_noise, 3)
        coord = coord + rng.normal(0, self.noise, coord.shape)
        return coord, (color + rng.normal(0, self.color_noise, (points, 1))).clip(0, 1).astype(np.float32), label

    def _capture(
        self, surface: Surface, cameras: Cameras, count: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The position, colour and mesh face of `count` visible points."""
        side, weights, coord, exposure = _visible(surface, cameras, int(count * _SURPLUS) + 1, rng)
        density = np.sqrt(exposure) * np.exp(self.patchiness * _waves(coord, rng))
        # The smallest of these keys are a sample without replacement, weighted by density.
        kept = np.argpartition(rng.standard_exponential(len(side)) / density, count - 1)[:count]
        side = side[kept]
        color = surface.color(side, weights.take(kept, axis=1))
        color += _UNDERSIDE_PALENESS * surface.underside[side, None] * (1 - color)
        light = 0.7 + 0.3 * np.tanh(exposure[kept, None])
        return coord.take(kept, axis=0), color * light, surface.face[side]


def labelled_mesh(plant: Plant, classes: Sequence[OrganClass]) -> tuple[Mesh, np.ndarray]:
    """The whole plant as one mesh, and the class and instance of each face."""
    faces = [sum(len(part.mesh.faces) for part in organ.parts) for organ in plant.organs]
    labels = [_label(organ.class_name, organ.id, classes) for organ in plant.organs]
    return plant.mesh, np.repeat(labels, faces, axis=0)


def ground_class(classes: Sequence[OrganClass]) -> str | None:
    """The name of the class that soil and pot belong to, if there is one."""
    return next((each.name for each in classes if each.name in _GROUND_NAMES), None)


def _visible(
    surface: Surface, cameras: Cameras, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The sides, corner weights, positions and exposures of at least `count` points that a camera sees."""
    batches = []
    drawn = found = 0
    while found < count:
        if drawn >= _LARGEST_DRAW and not found:
            raise PlantceptError("the plant or its ground is hidden from every view of the scanner")
        needed = 1.1 * (count - found) * (drawn + 1) / (found + 1)
        side, weights = surface.draw(int(np.clip(needed, _SMALLEST_DRAW, _LARGEST_DRAW)), rng)
        coord = surface.coord(side, weights)
        exposure = cameras.exposure(coord, surface.normal.take(side, axis=0))
        seen = np.flatnonzero(exposure)
        batches.append((side[seen], weights.take(seen, axis=1), coord.take(seen, axis=0), exposure[seen]))
        drawn += len(side)
        found += len(seen)
    sides, all_weights, coords, exposures = zip(*batches, strict=True)
    return np.hstack(sides), np.hstack(all_weights), np.vstack(coords), np.hstack(exposures)


def _waves(coord: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A smooth random field of about unit variance, with a few crests across the points."""
    count = 4
    phase = coord @ rng.normal(0, 1 / coord.std(), (3, count)) + rng.uniform(0, 2 * np.pi, count)
    return np.sin(phase.astype(np.float32)) @ np.full(count, np.sqrt(2 / count))


def _label(class_name: str, organ_id: int, classes: Sequence[OrganClass]) -> tuple[int, int]:
    for organ_class in classes:
        if organ_class.name == class_name:
            return organ_class.id, organ_id if organ_class.counted else NO_INSTANCE
    names = ", ".join(organ_class.name for organ_class in classes)
    raise PlantceptError(f"the simulated scan shows {class_name!r}, which is not among its classes: {names}")
