"""How far leaf sizes are from the truth on simulated plants when a fifth of each blade is hidden.

    python benchmarks/trait_hidden_leaves.py [CROP...] [--points N] [--split train]

What is hidden is a band across the blade, a patch within it, or a bite from its side.
"""

from __future__ import annotations

import argparse
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from scipy.spatial import KDTree
from trait_accuracy import CROPS, simulated

from plantcept import Cloud, PlantceptError
from plantcept.labels.kinds import kind_of
from plantcept.simulate import Mesh, Plant
from plantcept.simulate.surface import Surface
from plantcept.traits import Specimen, blade_of

SHAPES = ("nothing", "band", "patch", "bite")
SHARE = 0.2


def places(mesh: Mesh, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Points spread evenly over a blade, with how far along it (0 to 1) and across it (-1 to 1) each is."""
    columns = mesh.faces[0, 1] - mesh.faces[0, 0]
    midrib = mesh.vertices[columns // 2 :: columns]
    along = np.append(0, np.linalg.norm(np.diff(midrib, axis=0), axis=1).cumsum())
    chart = np.column_stack([(along / along[-1]).repeat(columns), np.tile(np.linspace(-1, 1, columns), len(along))])
    surface = Surface(mesh, 0)
    side, weights = surface.draw(4_000, rng)
    u, v = np.einsum("cn,nck->kn", weights, chart[mesh.faces[surface.face[side]]])
    return surface.coord(side, weights), u, v


def hidden(plant: Plant, cloud: Cloud, shape: str, rng: np.random.Generator) -> Cloud:
    """The scan without the points on a fifth of each blade's area."""
    seen = np.ones(len(cloud), bool)
    for leaf in plant.organs if shape != "nothing" else ():
        if kind_of(leaf.class_name) != "leaf":
            continue
        samples, covered = [], []
        for part in leaf.parts:
            coord, u, v = places(part.mesh, rng)
            ahead, margin = u - rng.uniform(0.35, 0.65), rng.choice([-1, 1])
            remoteness = {"band": abs(ahead), "patch": np.hypot(2 * ahead, v), "bite": np.hypot(4 * ahead, v - margin)}
            samples.append(coord)
            covered.append(remoteness[shape] < np.quantile(remoteness[shape], SHARE))
        rows = np.flatnonzero(cloud.instance == leaf.id)
        seen[rows] = ~np.concatenate(covered)[KDTree(np.vstack(samples)).query(cloud.coord[rows])[1]]
    return cloud[seen]


def errors(plant: Plant, cloud: Cloud, leaf_instance: str) -> Iterator[np.ndarray]:
    """Of the area, length and width of each leaf that can be measured, in percent."""
    truths = {organ.id: organ.traits for organ in plant.organs}
    for leaf in Specimen(cloud, leaf_instance).blades:
        with suppress(PlantceptError):
            blade, true = leaf.fit(blade_of), [truths[leaf.id][name] for name in ("area", "length", "width")]
            yield 100 * np.array([blade.area, blade.midrib.length, blade.width]) / true - 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("crops", nargs="*", default=CROPS)
    parser.add_argument("--points", type=int, default=100_000)
    parser.add_argument("--split", choices=("train", "test"), default="test")
    arguments = parser.parse_args()

    print("Mean absolute error of area / length / width in %, and the leaves that were measured\n")
    print(f"| Hidden | {' | '.join(SHAPES)} |\n|{'---|' * (len(SHAPES) + 1)}")
    for crop in arguments.crops:
        dataset, rng, found = simulated(crop, arguments.points), np.random.default_rng(0), defaultdict(list)
        for scan in (scan for scan in dataset.scans() if scan.split == arguments.split):
            plant, cloud = dataset.plant(scan), dataset.read(scan)
            for shape in SHAPES:
                found[shape] += errors(plant, hidden(plant, cloud, shape, rng), dataset.leaf_instance)
        cells = [
            " / ".join(f"{mean:.1f}" for mean in np.abs(rows).mean(axis=0)) + f" ({len(rows)})"
            for rows in found.values()
        ]
        print(f"| {crop} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
