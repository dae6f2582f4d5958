"""How well `reconstruct` recovers simulated plants from photos, with poses estimated and the scale from a cube.

    python benchmarks/photos_simulated.py WORK [CROP...] [--method M] [--plants N] [--turntable] [--weights W]

Photos and clouds are kept under WORK, and a second run resumes. A cloud is turned and shifted onto the true surface,
never scaled. F-score counts the whole plant, seen or not. Each point takes the organ of the nearest true point,
unless --weights names a model. Leaf errors are means of absolute errors, over the leaves that were measured.
"""

from __future__ import annotations

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from plantcept_photos import reconstruct
from plantcept_photos.simulated import Capture
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from trait_accuracy import error, pairs, simulated, summary

import plantcept
from plantcept import Cloud
from plantcept.io import atomic_folder
from plantcept.simulate import Plant
from plantcept.traits import measure_plant

CROPS = ("maize", "sesame", "tomato")
METHODS = ("stereo", "splats")
TOLERANCE = 0.01  # of the plant's height


def aligned(coord: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Iterated closest points, from the best of many turns about the vertical."""
    tree, sample = KDTree(truth[:: len(truth) // 30_000 + 1]), coord[:: len(coord) // 2_000 + 1]
    turns = [Rotation.from_euler("z", angle, degrees=True) for angle in range(0, 360, 5)]
    starts = [(turn, truth.mean(axis=0) - turn.apply(coord.mean(axis=0))) for turn in turns]
    turn, shift = min(starts, key=lambda start: tree.query(start[0].apply(sample[::10]) + start[1])[0].mean())
    for _ in range(60):
        distance, nearest = tree.query(turn.apply(sample) + shift)
        kept = distance < 3 * np.median(distance)
        source, target = sample[kept], tree.data[nearest[kept]]
        turn = Rotation.align_vectors(target - target.mean(axis=0), source - source.mean(axis=0))[0]
        shift = target.mean(axis=0) - turn.apply(source.mean(axis=0))
    return turn.apply(coord) + shift


def scores(cloud: Cloud, plant: Plant, truth: Cloud, leaf_instance: str, weights: str | None) -> dict[str, str]:
    coord = aligned(cloud.coord, truth.coord)
    distance, nearest = KDTree(truth.coord).query(coord)
    precision = (distance < TOLERANCE * plant.height).mean()
    recall = (KDTree(coord).query(truth.coord)[0] < TOLERANCE * plant.height).mean()
    organs = truth[nearest]
    carried = replace(cloud, segment=organs.segment, instance=organs.instance, classes=truth.classes)
    labelled = plantcept.Segmenter.load(weights)(cloud).cloud if weights else carried
    results = list(pairs(plant, carried, labelled, measure_plant(labelled, leaf_instance=leaf_instance)))
    signed = {trait: error(true, measured) for trait, true, measured in results[:2] if measured}
    means = summary(results)
    return {
        "Height, mm": f"{plant.height:.0f}",
        "Leaves": means["leaves"],
        "Precision": f"{precision:.3f}",
        "Recall": f"{recall:.3f}",
        "F-score": f"{2 * precision * recall / (precision + recall):.3f}",
        "Height, %": f"{signed['plant_height']:+.1f}",
        "Leaf length, %": means["leaf_length"],
        "Leaf area, %": means["leaf_area"],
        "Total leaf area, %": f"{signed['total_leaf_area']:+.1f}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("crops", nargs="*", default=CROPS)
    parser.add_argument("--method", choices=METHODS, action="append")
    parser.add_argument("--plants", type=int, default=1, help="of each crop")
    parser.add_argument("--split", choices=("train", "test"), default="test")
    parser.add_argument("--age", type=float, default=0.5, help="from 0 for a seedling to 1 for a grown plant")
    parser.add_argument("--turntable", action="store_true")
    parser.add_argument("--weights", help="segment with this model instead of carrying over the true labels")
    arguments = parser.parse_args()

    rows = []
    for crop in arguments.crops:
        dataset = simulated(crop, points=0)
        for scan in [scan for scan in dataset.scans() if scan.split == arguments.split][: arguments.plants]:
            plant = dataset.plant(scan, arguments.age)
            capture = Capture(plant, turntable=arguments.turntable)
            name = f"{crop}-{scan.name}-{arguments.age}{'-turntable' * arguments.turntable}"
            photos, out = arguments.work / name, arguments.work / f"{name}.ply"
            if not photos.exists():
                with atomic_folder(photos) as folder:
                    capture.save(folder)
            truth = capture.surface(dataset.classes)
            for method in arguments.method or METHODS:
                reconstruct(photos, out=out, method=method, cube="20mm")
                found = scores(plantcept.read(out), plant, truth, dataset.leaf_instance, arguments.weights)
                rows.append({"Plant": name, "Method": method, **found})

    print(f"| {' | '.join(rows[0])} |\n|{'---|' * len(rows[0])}")
    for row in rows:
        print(f"| {' | '.join(row.values())} |")


if __name__ == "__main__":
    main()
