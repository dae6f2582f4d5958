"""Cheapest paths from the stem bases of plants through a `VoxelGraph`."""

from __future__ import annotations

import heapq
import math

import numpy as np
from numba import njit

# What growth pays for each voxel, or squared voxel.
_TURNING, _RISING, _RETURNING, _LEAVING, _STEPPING = 12.0, 4.0, 4.0, 4.0, 0.005
_CORE = 6.0  # voxels from the stem, within which surfaces are too crowded to mean much
_MEMORY = 6.0  # voxels over which a path's heading is taken
_STRAIGHT = 0.97  # the cosine of a turn that is only the scatter of the points
_HOPELESS = 40.0  # a path ends where it costs so much more than another plant's


@njit(cache=True, nogil=True)
def two_cheapest(
    starts: np.ndarray, ends: np.ndarray, costs: np.ndarray, bases: np.ndarray, tolls: np.ndarray, most: float
) -> tuple[np.ndarray, np.ndarray]:
    """For each node, the two stem bases that reach it most cheaply and their costs; or -1 and `most`.

    A path costs its stem base's toll and the `costs` of its links.
    """
    base_of, cost_of = np.full((len(starts) - 1, 2), -1), np.full((len(starts) - 1, 2), most)
    queue = [(tolls[base], bases[base], base) for base in range(len(bases))]
    for cost, node, base in queue:
        base_of[node, 0], cost_of[node, 0] = base, cost
    heapq.heapify(queue)
    while queue:
        cost, node, base = heapq.heappop(queue)
        rank = int(base_of[node, 0] != base)
        if base_of[node, rank] != base or cost_of[node, rank] != cost:
            continue
        for link in range(starts[node], starts[node + 1]):
            end, total = np.int64(ends[link]), cost + costs[link]
            if total < cost_of[end, 0]:
                if base_of[end, 0] != base:
                    base_of[end, 1], cost_of[end, 1] = base_of[end, 0], cost_of[end, 0]
                base_of[end, 0], cost_of[end, 0] = base, total
            elif total < cost_of[end, 1] and base_of[end, 0] != base:
                base_of[end, 1], cost_of[end, 1] = base, total
            else:
                continue
            heapq.heappush(queue, (total, end, base))
    return base_of, cost_of


@njit(cache=True, nogil=True)
def grow(
    coord: np.ndarray, starts: np.ndarray, ends: np.ndarray, costs: np.ndarray, bases: np.ndarray,
    plant: np.ndarray, cost_of: np.ndarray,
) -> None:  # fmt: skip
    """Fill in the two `plant`s that reach each node most cheaply, in any order, from the nodes with a finite cost.

    With two to a node, a stalk can pass through another plant's leaf. Beyond the `costs` of its links, a path pays
    for turning, more so upwards since leaves droop, and for heading back to its stem. Lengths are in voxels.
    """
    heading = np.zeros((len(coord), 2, 3))
    queue = [(cost_of[node, 0], 2 * node) for node in range(len(coord)) if cost_of[node, 0] < np.inf]
    heapq.heapify(queue)
    while queue:
        cost, place = heapq.heappop(queue)
        node, slot = place // 2, place % 2
        if cost > cost_of[node, slot] or cost > cost_of[node, 1 - slot] + _HOPELESS:
            continue
        own = plant[node, slot]
        x, y = coord[node, 0] - bases[own, 0], coord[node, 1] - bases[own, 1]
        along_x, along_y, along_z = heading[node, slot]
        reach, pace = math.hypot(x, y) + 1e-9, math.sqrt(along_x**2 + along_y**2 + along_z**2)
        for link in range(starts[node], starts[node + 1]):
            end = ends[link]
            into = int(plant[end, 1] == own or (plant[end, 0] != own and cost_of[end, 1] > cost_of[end, 0]))
            limit = min(cost_of[end, into], cost_of[end, 1 - into] + _HOPELESS)
            if limit <= cost:
                continue
            dx, dy, dz = coord[end, 0] - coord[node, 0], coord[end, 1] - coord[node, 1], coord[end, 2] - coord[node, 2]
            length = math.sqrt(dx * dx + dy * dy + dz * dz)
            turn = max(_STRAIGHT * length * pace - (dx * along_x + dy * along_y + dz * along_z), 0.0)
            rise, inward = max(dz * pace - along_z * length, 0.0), max(-(dx * x + dy * y) / reach, 0.0)
            price = costs[link] + _TURNING * turn + _RISING * rise + _RETURNING * inward
            total = cost + price * reach / (reach + _CORE)
            if total < limit:
                cost_of[end, into], plant[end, into] = total, own
                for axis in range(3):
                    step = coord[end, axis] - coord[node, axis]
                    heading[end, into, axis] = (_MEMORY * heading[node, slot, axis] + step) / (_MEMORY + length)
                heapq.heappush(queue, (total, 2 * end + into))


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
