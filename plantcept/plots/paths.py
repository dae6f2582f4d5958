"""Cheapest paths from the feet of plants through a `Web`."""

from __future__ import annotations

import heapq
import math

import numpy as np
from numba import njit

# What growth pays for each voxel, or squared voxel.
_TURNING, _RETURNING, _LEAVING, _STEPPING = 5.0, 2.0, 2.0, 0.02
_CORE = 9.0  # voxels from the stem, within which surfaces are too crowded to mean much
_MEMORY = 4.0  # voxels over which a path's heading is taken


@njit(cache=True, nogil=True)
def two_cheapest(
    starts: np.ndarray, ends: np.ndarray, costs: np.ndarray, feet: np.ndarray, tolls: np.ndarray, most: float
) -> tuple[np.ndarray, np.ndarray]:
    """For each node, the two feet that reach it most cheaply and their costs; or -1 and `most`.

    A path costs its foot's toll and the `costs` of its links.
    """
    foot_of, cost_of = np.full((len(starts) - 1, 2), -1), np.full((len(starts) - 1, 2), most)
    queue = [(tolls[foot], feet[foot], foot) for foot in range(len(feet))]
    for cost, node, foot in queue:
        foot_of[node, 0], cost_of[node, 0] = foot, cost
    heapq.heapify(queue)
    while queue:
        cost, node, foot = heapq.heappop(queue)
        rank = int(foot_of[node, 0] != foot)
        if foot_of[node, rank] != foot or cost_of[node, rank] != cost:
            continue
        for link in range(starts[node], starts[node + 1]):
            end, total = ends[link], cost + costs[link]
            if total < cost_of[end, 0]:
                if foot_of[end, 0] != foot:
                    foot_of[end, 1], cost_of[end, 1] = foot_of[end, 0], cost_of[end, 0]
                foot_of[end, 0], cost_of[end, 0] = foot, total
            elif total < cost_of[end, 1] and foot_of[end, 0] != foot:
                foot_of[end, 1], cost_of[end, 1] = foot, total
            else:
                continue
            heapq.heappush(queue, (total, end, foot))
    return foot_of, cost_of


@njit(cache=True, nogil=True)
def grow(
    coord: np.ndarray, starts: np.ndarray, ends: np.ndarray, costs: np.ndarray, feet: np.ndarray,
    plant: np.ndarray, cost_of: np.ndarray,
) -> None:  # fmt: skip
    """Hand each node to the plant that reaches it most cheaply, from the nodes that have a `plant` and a finite cost.

    Lengths are in voxels. Beyond the `costs` of its links, a path pays for turning, and for heading back to its stem.
    """
    heading = np.zeros((len(coord), 3))
    queue = [(cost_of[node], node) for node in range(len(coord)) if cost_of[node] < np.inf]
    heapq.heapify(queue)
    while queue:
        cost, node = heapq.heappop(queue)
        if cost > cost_of[node]:
            continue
        x, y = coord[node, 0] - feet[plant[node], 0], coord[node, 1] - feet[plant[node], 1]
        along_x, along_y, along_z = heading[node]
        reach, pace = math.hypot(x, y) + 1e-9, math.sqrt(along_x**2 + along_y**2 + along_z**2)
        for link in range(starts[node], starts[node + 1]):
            end = ends[link]
            if cost_of[end] <= cost:
                continue
            dx, dy, dz = coord[end, 0] - coord[node, 0], coord[end, 1] - coord[node, 1], coord[end, 2] - coord[node, 2]
            length = math.sqrt(dx * dx + dy * dy + dz * dz)
            turn = length * pace - (dx * along_x + dy * along_y + dz * along_z)
            inward = max(-(dx * x + dy * y) / reach, 0.0)
            total = cost + _TURNING * turn + (costs[link] + _RETURNING * inward) * reach / (reach + _CORE)
            if total < cost_of[end]:
                cost_of[end], plant[end] = total, plant[node]
                for axis in range(3):
                    step = coord[end, axis] - coord[node, axis]
                    heading[end, axis] = (_MEMORY * heading[node, axis] + step) / (_MEMORY + length)
                heapq.heappush(queue, (total, end))


@njit(cache=True, nogil=True)
def link_costs(coord: np.ndarray, normals: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Links cost little along a surface, and much where they leave it, as between two leaves that touch."""
    costs = np.empty(len(ends))
    for node in range(len(coord)):
        for link in range(starts[node], starts[node + 1]):
            end, squared, leaving, arriving = ends[link], 0.0, 0.0, 0.0
            for axis in range(3):
                step = coord[end, axis] - coord[node, axis]
                squared += step**2
                leaving += step * normals[node, axis]
                arriving += step * normals[end, axis]
            costs[link] = _LEAVING * max(leaving**2, arriving**2) + _STEPPING * squared
    return costs
