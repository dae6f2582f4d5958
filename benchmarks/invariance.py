"""Measures how far a model's labels survive a change of unit, offset, axis or density."""

import argparse
import logging
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

import plantcept
from plantcept.experiment.listing import scan_paths

CHANGES = {
    "mm to m": lambda coord: coord / 1000,
    "m at UTM": lambda coord: coord / 1000 + [665187, 5648349, 240],
    "+y to +z": lambda coord: coord[:, [0, 2, 1]] * [1, -1, 1],
    "a fifth": lambda coord: coord,
}


def same_organ(one, other):
    """How many points keep their organ, under the best matching of ids."""
    overlap = np.zeros((one.max() + 2, other.max() + 2))
    np.add.at(overlap, (one + 1, other + 1), 1)
    return overlap[0, 0] + overlap[1:, 1:][linear_sum_assignment(overlap[1:, 1:], maximize=True)].sum()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights")
    parser.add_argument("inputs", nargs="+", type=Path, help="scans or folders; a folder's points are pooled")
    arguments = parser.parse_args()
    logging.getLogger("plantcept").setLevel("ERROR")
    segmenter = plantcept.Segmenter.load(arguments.weights)
    print(f"{'% with the same class / organ':<32}" + "".join(f"{name:>16}" for name in CHANGES))
    for path in arguments.inputs:
        counts = np.zeros((len(CHANGES), 3))
        for file in scan_paths(path):
            cloud = plantcept.read(file)
            plain = segmenter(plantcept.Cloud(cloud.coord, cloud.color)).cloud
            for row, (name, change) in enumerate(CHANGES.items()):
                kept = plain[np.random.default_rng(0).random(len(plain)) < (0.2 if name == "a fifth" else 1)]
                found = segmenter(plantcept.Cloud(change(kept.coord), kept.color)).cloud
                counts[row] += (
                    (found.segment == kept.segment).sum(),
                    same_organ(found.instance, kept.instance),
                    len(kept),
                )
        cells = (f"{100 * classes / points:.1f} / {100 * organs / points:.1f}" for classes, organs, points in counts)
        print(f"{path.name[:31]:<32}" + "".join(f"{cell:>16}" for cell in cells))


if __name__ == "__main__":
    main()
