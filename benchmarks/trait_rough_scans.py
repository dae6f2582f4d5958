"""How far leaf sizes are from the truth on simulated maize, as a phone or a field lidar shows it.

python benchmarks/trait_rough_scans.py [--split train]
"""

from __future__ import annotations

import argparse
from collections import defaultdict

import numpy as np
from trait_accuracy import simulated
from trait_hidden_leaves import errors

from plantcept import Cloud
from plantcept.simulate import Plant, Scanner
from plantcept.simulate.anyplant.sensors import CLASSES, phone


def lidar(plant: Plant, noise: float, rng: np.random.Generator) -> Cloud:
    """At most one point in each cube of 20 mm."""
    cloud = Scanner(noise=noise).scan(plant, CLASSES, rng, 5_000)
    return cloud[np.unique(np.floor(cloud.coord / 20), axis=0, return_index=True)[1]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--split", choices=("train", "test"), default="test")
    split = parser.parse_args().split

    dataset, rng, found, leaves = simulated("maize", 1), np.random.default_rng(0), defaultdict(list), defaultdict(int)
    for scan in (scan for scan in dataset.scans() if scan.split == split):
        young, grown = (dataset.plant(scan, age) for age in (rng.uniform(0.4, 0.85), 1.0))
        scans = {"Phone": (young, phone(young, 10_000, rng))}
        scans |= {f"Lidar, {noise} mm of noise": (grown, lidar(grown, noise, rng)) for noise in (5, 10, 15)}
        for name, (plant, cloud) in scans.items():
            found[name] += errors(plant, cloud, "leaf")
            leaves[name] += sum(organ.class_name == "leaf" for organ in plant.organs)

    print("Median / mean absolute error in %\n")
    print("| Scan | Leaves with a size | Area | Length | Width |\n|---|---|---|---|---|")
    for name, rows in found.items():
        cells = (f"{np.median(each):.0f} / {each.mean():.0f}" for each in np.abs(rows).T)
        print(f"| {name} | {len(rows)} of {leaves[name]} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
