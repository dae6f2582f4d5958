"""How far projected area, hull volume, and a plot's cover, leaf area index and leaf angles are from simulated truth.

python benchmarks/canopy_accuracy.py [--split train] [--plants N]

Organs have their true labels. Plots are split by the geometric splitter.
"""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial import ConvexHull
from trait_accuracy import CROPS, simulated

import plantcept
from plantcept.labels.kinds import kind_of
from plantcept.simulate import Mesh, Part, Plant, Scanner, heading
from plantcept.traits import measure_plant

ROWS, COLUMNS = 3, 4


def covered_area(mesh: Mesh, low: np.ndarray, high: np.ndarray, samples: int = 500) -> float:
    """The area under some triangle, within a rectangle, by a grid of vertical rays."""
    step = (high - low).max() / samples
    is_hit = np.zeros(np.rint((high - low) / step).astype(int), bool)
    corners = (mesh.vertices[mesh.faces][..., :2] - low) / step - 0.5
    start = np.ceil(corners.min(axis=1)).astype(int)
    spans = np.floor(corners.max(axis=1)).astype(int) - start
    for shift in np.ndindex(*spans.max(axis=0) + 1):
        rows = np.flatnonzero((spans >= shift).all(axis=1))
        rays = start[rows] + shift
        to = corners[rows] - rays[:, None]
        turns = to[..., 0] * np.roll(to[..., 1], 1, axis=1) - to[..., 1] * np.roll(to[..., 0], 1, axis=1)
        rays = rays[(turns > 0).all(axis=1) | (turns < 0).all(axis=1)]
        is_hit[tuple(rays[((rays >= 0) & (rays < is_hit.shape)).all(axis=1)].T)] = True
    return float(is_hit.mean() * (high - low).prod())


def plant_errors(crop: str, split: str, count: int, points: Sequence[int]) -> np.ndarray:
    """Plants x densities x (projected area, hull volume), in per cent."""
    errors = np.empty((count, len(points), 2))
    for row, scan in enumerate([each for each in simulated(crop, 1).scans() if each.split == split][:count]):
        mesh = simulated(crop, 1).plant(scan).mesh
        flat = mesh.vertices[:, :2]
        truth = covered_area(mesh, flat.min(axis=0), flat.max(axis=0)), ConvexHull(mesh.vertices).volume
        for column, number in enumerate(points):
            found = {each.trait: each.value for each in measure_plant(simulated(crop, number).read(scan)).measurements}
            errors[row, column] = 100 * (np.array([found["projected_area"], found["hull_volume"]], float) / truth - 1)
    return errors


def plot_values(crop: str, split: str, seed: int) -> list[tuple[float, float]]:
    """Each true value with the measured one, on rows of one plant at several turns and sizes."""
    dataset, rng = simulated(crop, 1), np.random.default_rng(seed)
    plants = [dataset.plant(scan) for scan in [each for each in dataset.scans() if each.split == split][:8]]
    plant = sorted(plants, key=lambda each: each.height)[3 + seed % 4]
    gaps = 2 * np.quantile(np.hypot(*plant.mesh.vertices[:, :2].T), 0.95) * np.array([0.7, 1.1])
    plot = Plant()
    for place in np.mgrid[:COLUMNS, :ROWS].reshape(2, -1).T * gaps:
        pose = heading(rng.uniform(0, 360), 0) * rng.uniform(0.9, 1.1)
        for organ in plant.organs:
            plot.add(organ.class_name, *(Part(part.mesh.placed([*place, 0], pose), {}) for part in organ.parts))
    low, high = -gaps / 2, gaps * [COLUMNS - 0.5, ROWS - 0.5]
    cloud = Scanner.random(rng, ground=False).scan(plot, dataset.classes, rng, 15_000 * ROWS * COLUMNS)
    soil = np.c_[rng.uniform(low - gaps / 2, high + gaps / 2, (30_000, 2)), np.zeros(30_000)]
    labels = {name: np.append(getattr(cloud, name), np.full(len(soil), -1)) for name in ("segment", "instance")}
    cloud = replace(cloud, coord=np.vstack([cloud.coord, soil]), color=None, normal=None, fields={}, **labels)
    with tempfile.TemporaryDirectory() as folder:
        plantcept.write(cloud, Path(folder, "plot.ply"))
        found = plantcept.measure(Path(folder, "plot.ply"), plot=True, jobs=1, out=Path(folder, "out")).canopies["plot"]

    blades = [part.mesh for organ in plot.organs if kind_of(organ.class_name) == "leaf" for part in organ.parts]
    vectors = Mesh.join(blades).area_vectors()
    areas, ground = np.linalg.norm(vectors, axis=1), (high - low).prod()
    angles = np.degrees(np.arctan2(np.hypot(*vectors[:, :2].T), np.abs(vectors[:, 2])))
    shares = np.histogram(angles, np.arange(0, 91, 10), weights=areas)[0] / areas.sum()
    return [
        (ROWS * COLUMNS, found.plants),
        (ground / 1e6, found.ground_area),
        (covered_area(plot.mesh, low, high) / ground, found.cover),
        (areas.sum() / ground, found.leaf_area_index),
        (np.average(angles, weights=areas), found.mean_leaf_inclination),
        (1, np.minimum(shares, found.leaf_angles).sum()),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", default="test")
    parser.add_argument("--plants", type=int, default=4, help="of each crop")
    parser.add_argument("--plots", type=int, default=1, help="of each crop")
    given, points = parser.parse_args(), (2_000, 10_000, 100_000)
    print(f"Mean error in %, and mean absolute error, at {points} points")
    for crop in CROPS if given.plants else ():
        errors = plant_errors(crop, given.split, given.plants, points)
        for name, own in zip(("projected_area", "hull_volume"), errors.T, strict=True):
            print(f"{crop:11}{name:15}", *(f"{each.mean():+6.1f} {np.abs(each).mean():5.1f}  " for each in own))
    print("True and measured: plants, ground area, cover, leaf area index, mean leaf angle, overlap of the histograms")
    for crop in CROPS:
        for seed in range(given.plots):
            print(
                f"{crop:11}", *(f"{true:6.3g} {found:6.3g}  " for true, found in plot_values(crop, given.split, seed))
            )
