"""A plant in its pot, beside a cube, and what each thing is made of."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from plantcept.simulate import Mesh, Plant, block, heading, pot, squircle, terrain

CUBE_EDGE = 20.0

# The contrast of each octave of mottling, the paleness of fine veins, and the sheen.
_TISSUE = (0.025, 0.04, 0.06)
_SOIL = (0.3, 0.0, 0.0)
_POT = (0.04, 0.0, 0.03)
_WOOD = (0.08, 0.0, 0.02)
_MAT = (0.2, 0.0, 0.0)


@dataclass(frozen=True)
class Setting:
    """In mm with +z up. The plant leaves the soil at the origin, and its faces come first."""

    mesh: Mesh
    materials: np.ndarray  # F x 3
    floor: float  # the height of the table
    centre: np.ndarray  # of a ball that holds plant, pot and cube
    radius: float

    @classmethod
    def around(cls, plant: Plant, rng: np.random.Generator, *, turntable: bool) -> Setting:
        shoot = plant.mesh
        width = max(0.13 * max(plant.height, *np.ptp(shoot.vertices, axis=0)), 1.5 * CUBE_EDGE)
        floor, aside = -1.4 * width, 1.3 * width + 1.5 * CUBE_EDGE
        cube = block(CUBE_EDGE / 2, 0, CUBE_EDGE, (0.8, 0.68, 0.48))
        things = [
            (shoot, _TISSUE),
            (pot(squircle(), width, 0.08 * width, floor, (0.66, 0.35, 0.22), rng), _POT),
            (terrain(squircle(), width, 0.02 * width, (0.27, 0.19, 0.13), rng), _SOIL),
            (cube.placed((0, aside, floor), heading(rng.uniform(0, 90), 0)), _WOOD),
        ]
        vertices = np.vstack([mesh.vertices for mesh, _ in things])
        centre = (vertices.min(axis=0) + vertices.max(axis=0)) / 2
        radius = 1.05 * float(np.linalg.norm(vertices - centre, axis=1).max())
        if turntable:
            things.append((block(aside + 2.5 * CUBE_EDGE, floor - 15, floor, (0.5, 0.5, 0.55), 2), _MAT))
            floor -= 15
        materials = np.repeat([material for _, material in things], [len(mesh.faces) for mesh, _ in things], axis=0)
        return cls(Mesh.join([mesh for mesh, _ in things]), materials, floor, centre, radius)

    def corner_normals(self) -> np.ndarray:
        """F x 3 x 3, smooth except across creases, since visible facets would be a texture that plants lack."""
        flat = self.mesh.area_vectors()
        smooth = np.zeros_like(self.mesh.vertices)
        np.add.at(smooth, self.mesh.faces, flat[:, None])
        flat, smooth = _unit(flat)[:, None], _unit(smooth)[self.mesh.faces]
        return np.where((flat * smooth).sum(axis=2, keepdims=True) > 0.8, smooth, flat)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
