"""Draws points from a mesh."""

from __future__ import annotations

import numpy as np

from plantcept.simulate.mesh import Mesh, lengths


class Surface:
    """Every side of a mesh that could be seen. A two-faced sheet has two, `thickness` apart."""

    def __init__(self, mesh: Mesh, thickness: float) -> None:
        self.mesh = mesh
        vectors = mesh.area_vectors()
        areas = lengths(vectors)
        fronts = np.flatnonzero(areas > 0)
        backs = fronts[mesh.two_faced[fronts]]
        self.face = np.concatenate([fronts, backs])
        self.underside = np.arange(len(self.face)) >= len(fronts)
        signed_areas = np.concatenate([areas[fronts], -areas[backs]])
        self.normal = (vectors.take(self.face, axis=0) / signed_areas[:, None]).astype(np.float32)
        self._lift = (mesh.two_faced[self.face] * (thickness / 2)).astype(np.float32)
        self._running_area = np.abs(signed_areas).cumsum()
        self.area = float(self._running_area[-1])

    def draw(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """About `count` places, evenly by area: the side that each is on, and its three corner weights."""
        # Giving each side its share, instead of drawing sides by lot, leaves fewer holes for rays.
        running_count = (self._running_area * (count / self.area) + rng.random()).astype(np.intp)
        side = np.repeat(np.arange(len(self.face)), np.diff(running_count, prepend=0))
        first, second = rng.random((2, len(side)), dtype=np.float32)
        low, high = np.minimum(first, second), np.maximum(first, second)
        return side, np.array([low, high - low, 1 - high])

    def coord(self, side: np.ndarray, weights: np.ndarray) -> np.ndarray:
        lift = self.normal.take(side, axis=0) * self._lift[side, None]
        return self._blend(self.mesh.vertices, side, weights) + lift

    def color(self, side: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return self._blend(self.mesh.color, side, weights)

    def _blend(self, values: np.ndarray, side: np.ndarray, weights: np.ndarray) -> np.ndarray:
        corners = self.mesh.faces.take(self.face[side], axis=0).T
        return np.einsum("cn,cnk->nk", weights, values.astype(np.float32).take(corners, axis=0))
