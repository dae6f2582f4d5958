"""A plant as one labelled mesh, which can stand in a scene many times."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from plantcept.simulate.anyplant.random_draws import ripples
from plantcept.simulate.anyplant.sensors import finest_detail, stem_fuzz
from plantcept.simulate.anyscene.labels import CLASSES, is_of
from plantcept.simulate.anyscene.site import Site
from plantcept.simulate.mesh import Mesh, lengths
from plantcept.simulate.paths import heading
from plantcept.simulate.plant import Plant
from plantcept.simulate.scanner import labelled_mesh
from plantcept.simulate.surface import Surface

_SITE_POINTS = 1500


@dataclass(frozen=True, eq=False)
class Specimen:
    mesh: Mesh
    labels: np.ndarray  # the class and instance of each face
    foot: np.ndarray
    detail: float  # the finest that matters, to which a sensor's flaws are sized
    fuzz: float  # how far points stray from its stems

    @classmethod
    def of(cls, plant: Plant) -> Specimen:
        mesh, labels = labelled_mesh(plant, CLASSES)
        # Only about a third of a stalk or fruit faces any one way, as all of a blade does.
        area = lengths(mesh.area_vectors()) @ np.where(mesh.two_faced, 1, 1 / 3)
        organs = len(np.unique(labels[:, 1])) - 1
        return cls(mesh, labels, np.zeros(3), finest_detail(area, organs), stem_fuzz(plant))

    @cached_property
    def site(self) -> Site:
        coord, rng = self.mesh.vertices, np.random.default_rng(0)
        stems, stem = self.only(is_of(self.labels[:, 0], "stem")), np.empty((0, 3))
        if len(stems.labels):
            surface = Surface(stems.mesh, 0)
            stem = surface.coord(*surface.draw(_SITE_POINTS, rng))
        return Site(coord[:: 1 + len(coord) // (3 * _SITE_POINTS)], stem, self.foot)

    def only(self, is_kept: np.ndarray) -> Specimen:
        """With these of its faces."""
        mesh = replace(self.mesh, faces=self.mesh.faces[is_kept], two_faced=self.mesh.two_faced[is_kept])
        return replace(self, mesh=mesh, labels=self.labels[is_kept])

    def standing_at(self, foot: np.ndarray, scale: float, rng: np.random.Generator) -> Specimen:
        """Moved from the origin, turned, leaning a little, and at another size."""
        frame = heading(rng.uniform(0, 360), *rng.normal(0, 4, 2)) * scale
        return Specimen(self.mesh.placed(foot, frame), self.labels, foot, self.detail * scale, self.fuzz * scale)

    def sibling(self, rng: np.random.Generator) -> Specimen:
        """Another plant of its species: bent, of other proportions and shade, and perhaps short of some organs."""
        size, vertices = self.site.size, self.mesh.vertices
        bends = ripples(np.vstack([np.zeros(3), vertices]), size * rng.uniform(0.8, 1.6), rng, 3)
        vertices = (vertices + 0.035 * size * (bends[1:] - bends[0]) * [1, 1, 0.5]) * np.exp(rng.normal(0, 0.1, 3))
        mesh = replace(self.mesh, vertices=vertices, color=self.mesh.color * rng.normal(1, 0.04, 3))
        is_lost = rng.random(self.labels[:, 1].max() + 2) < rng.uniform(-0.1, 0.15)
        is_lost[-1] = False  # what has no instance
        return replace(self, mesh=mesh).only(~is_lost[self.labels[:, 1]])

    def above_ground(self) -> Specimen:
        """What would hang below the soil lies on it."""
        vertices = self.mesh.vertices.copy()
        vertices[:, 2] = np.maximum(vertices[:, 2], -0.03 * vertices[:, 2])
        return replace(self, mesh=replace(self.mesh, vertices=vertices))
