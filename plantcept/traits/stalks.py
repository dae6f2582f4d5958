"""The branching of a plant's stalks, as a tree of short segments."""

from __future__ import annotations

import numpy as np

from plantcept.ops.clustering.components import connected_pieces
from plantcept.ops.geometry.columns import norms
from plantcept.ops.kdtree import KDTree
from plantcept.shapes.routes import SampleGraph

_NODES = 1_500
_POINTS_PER_NODE = 3


class StalkTree:
    """A segment is a connected band of points at about one distance from the foot. Parents come before children.

    segment  Each point's segment.
    centres  The middle of each segment.
    parent   The segment below each. The first, at the foot, has -1.
    step     About how long a segment is.
    """

    def __init__(self, points: np.ndarray, foot: np.ndarray) -> None:
        graph = SampleGraph(points, min(_NODES, len(points) // _POINTS_PER_NODE))
        distance, before = graph.routes(int(norms(graph.nodes - foot).argmin()))
        self.step = 2 * graph.link
        level = (distance / self.step).astype(int)
        gaps, rows = KDTree(graph.nodes).neighbours(9)
        band = connected_pieces(rows, (level[rows] == level[:, None]) & (gaps < 1.2 * graph.link))

        order = distance.argsort()
        entries = order[np.sort(np.unique(band[order], return_index=True)[1])]
        band = band[entries].argsort()[band]
        self.parent = np.append(-1, band[before[entries[1:]]])
        self.segment = band[graph.cell]
        counts = np.bincount(self.segment)
        self.centres = np.column_stack([np.bincount(self.segment, axis) / counts for axis in points.T])
        self._nodes, self._band = KDTree(graph.nodes), band
        self.mass = np.bincount(band) / len(band)  # each segment's share of the surface

    def nearest(self, points: np.ndarray) -> np.ndarray:
        return self._band[self._nodes.nearest(points, 1)[1][:, 0]]

    def carried(self, amounts: np.ndarray) -> np.ndarray:
        """For each segment, the sum of `amounts` over itself and all that grows from it."""
        totals = amounts.tolist()
        for segment, parent in reversed(list(enumerate(self.parent.tolist()))[1:]):
            totals[parent] += totals[segment]
        return np.array(totals)

    def heaviest_path(self, load: np.ndarray) -> np.ndarray:
        """From the foot to a tip, by the child that carries most and keeps most nearly upright."""
        path = [0]
        while len(children := np.flatnonzero(self.parent == path[-1])):
            rays = self.centres[children] - self.centres[path[max(len(path) - 2, 0)]]
            path.append(int(children[(load[children] * (2 + rays[:, 2] / (norms(rays) + 1e-300))).argmax()]))
        return np.array(path)

    def way_down(self, segment: int, until: set[int]) -> list[int]:
        """The segments from this one down to the first that is in `until`."""
        way = [segment]
        while way[-1] not in until:
            way.append(int(self.parent[way[-1]]))
        return way
