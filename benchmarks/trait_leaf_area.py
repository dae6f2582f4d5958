"""Leaf area against areas that were measured on real maize leaves.

    python benchmarks/trait_leaf_area.py FOLDER

FOLDER has `scans/` and `leaf_area.csv` from github.com/gavrielbs/3D_Corn_Phenotype.github.io.
"""

from __future__ import annotations

import argparse
import csv
from collections import defaultdict
from pathlib import Path

import numpy as np
from trait_stability import labelled

from plantcept.traits import measure_plant


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder

    repeats = defaultdict(list)
    with (folder / "leaf_area.csv").open(encoding="utf-8-sig", newline="") as table:
        for row in csv.DictReader(table):
            repeats[int(row["plant_num"]), int(row["leaf_num"])].append(float(row["area"]))
    found = {}
    for path in sorted((folder / "scans").glob("*.txt")):
        traits = measure_plant(labelled(np.loadtxt(path), stem=1, unit="m", up="+z"))
        for each in traits.measurements:
            if each.trait == "leaf_area" and each.organ_id is not None and each.value is not None:
                found[int(path.name.split("_")[1]), each.organ_id - 1] = each.value / 100

    true, measured = np.array([(np.mean(repeats[leaf]), found[leaf]) for leaf in repeats if leaf in found]).T
    errors = measured / true - 1
    print(f"{len(true)} of {len(repeats)} measured leaves")
    print(f"R2 about y = x  {1 - ((measured - true) ** 2).mean() / true.var():.3f}")
    print(f"mean error      {np.abs(errors).mean():.1%} (median {np.median(np.abs(errors)):.1%})")
    print(f"bias            {errors.mean():+.1%} (of the sum {measured.sum() / true.sum() - 1:+.1%})")


if __name__ == "__main__":
    main()
