"""Cleans the real scans whose truth is known, each as it is and turned at random.

    python benchmarks/clean_real.py DATA [--test]

DATA is the folder of real scans. The `test` folders are read only with --test, so that they choose no setting.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

import plantcept
from plantcept.cleaning.cleaner import find_plant
from plantcept.cleaning.parts import Part, tally

NOISE_ROWS = 30_000


def kept(coord):
    return find_plant(plantcept.Cloud(coord)).part == Part.PLANT


def iou(one, other):
    return 100 * np.count_nonzero(one & other) / np.count_nonzero(one | other)


def potted(data):
    print("| Scan | Plant IoU | Pot IoU | Plant IoU, turned | Plant kept |\n|---|---|---|---|---|")
    rows = {}
    for path in sorted((data / "maize-potted" / "labelled").iterdir()):
        table = np.loadtxt(path)
        coord, truth = table[:, :3], table[:, 3] != table[:, 3].max()
        rows[path.stem] = np.array([truth, kept(coord), kept(Rotation.random(rng=0).apply(coord) / 1000 + 5e5)])
    for name, (truth, found, turned) in (rows | {"All points": np.hstack(list(rows.values()))}).items():
        scores = iou(truth, found), iou(~truth, ~found), iou(truth, turned), 100 * found[truth].mean()
        print(f"| {name} | {' | '.join(f'{score:.1f}' for score in scores)} |")


def noisy(data):
    stays = kept(plantcept.read(data / "raw" / "rapeseed_noisy.pcd").coord)
    removed, plant = 1 - stays[:NOISE_ROWS].mean(), stays[NOISE_ROWS:].mean()
    print(f"\nrapeseed_noisy: {removed:.1%} of the noise removed, {plant:.1%} of the plant kept")


def clean_sets(data, test):
    patterns = ["plantnet/test/*", "soybean/test/*"] if test else [
        "plantnet/train/*", "series/*/*", "maize-organs/*/", "soybean/train/*", "maize-leaf-area/scans/*", "raw/laser_*"
    ]  # fmt: skip
    print("\n| Clean scans | Number | Points lost | By the worst scan |\n|---|---|---|---|")
    for pattern in patterns:
        files = [sorted(path.glob("*.ply")) if path.is_dir() else [path] for path in sorted(data.glob(pattern))]
        lost = [~kept(np.vstack([plantcept.read(path).coord for path in own])) for own in files]
        print(f"| {pattern} | {len(lost)} | {np.hstack(lost).mean():.3%} | {max(map(np.mean, lost)):.2%} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--test", action="store_true", help="only the loss on the test folders")
    arguments = parser.parse_args()
    if not arguments.test:
        potted(arguments.data)
        noisy(arguments.data)
        part = find_plant(plantcept.read(arguments.data / "raw" / "polycam_maize.ply")).part
        print(f"\npolycam_maize: {tally(part, list(Part))}")
    clean_sets(arguments.data, arguments.test)


if __name__ == "__main__":
    main()
