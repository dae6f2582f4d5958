"""Cleans simulated raw scans of the installed crops in every setting, and compares with the truth.

    python benchmarks/clean_simulated.py [--plants 2] [--seed 0]

Every scan has 2% of floaters. All but those on a slope are turned at random, and none is told its up axis.
"""

import argparse
from collections import defaultdict

import numpy as np
from scipy.spatial.transform import Rotation

from plantcept import Cloud, registry
from plantcept.cleaning.cleaner import find_plant
from plantcept.cleaning.parts import Part
from plantcept.simulate.scenes import SETTINGS, stage

CROPS = ("maize", "rapeseed", "sesame", "soybean", "strawberry", "tomato")
COLUMNS = ("IoU, median", "mean", "worst", "mean with colour", "Up found", "Up error", "Soil error", "Pot width error")


def errors(plant, setting, rng):
    scene = stage(plant, setting, rng, points=20_000, floaters=0.02)
    turn = np.eye(3) if setting == "slope" else Rotation.random(rng=rng).as_matrix()
    plain, coloured = (find_plant(Cloud(scene.cloud.coord @ turn.T, color)) for color in (None, scene.cloud.color))
    for name, found in (("iou", plain), ("colour", coloured)):
        is_kept = found.part == Part.PLANT
        yield name, 100 * (is_kept & scene.is_plant).sum() / (is_kept | scene.is_plant).sum()
    if plain.up is not None:
        yield "up", np.degrees(np.arccos(min(1, plain.up @ turn[:, 2])))
    if len(soil := plain.soil @ turn):
        yield "soil", 100 * abs(soil[np.hypot(*soil[:, :2].T).argmin(), 2]) / plant.height
    if scene.pot_width and (width := plain.scene.pot_width()):
        yield "width", 100 * abs(width / scene.pot_width - 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plants", type=int, default=2, help="of each crop in each setting")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    datasets = [registry.load("datasets", f"{crop}-sim")() for crop in CROPS]
    rng = np.random.default_rng(arguments.seed)
    print(f"| Setting | {' | '.join(COLUMNS)} |\n{'|---' * (len(COLUMNS) + 1)}|")
    for setting in SETTINGS:
        found = defaultdict(list)
        for dataset in datasets * arguments.plants:
            for name, value in errors(dataset.grow(rng), setting, rng):
                found[name].append(value)
        ious = np.median(found["iou"]), np.mean(found["iou"]), min(found["iou"]), np.mean(found["colour"])
        units = {"up": "°", "soil": "%", "width": "%"}
        medians = [f"{np.median(found[name]):.1f}{unit}" if found[name] else "" for name, unit in units.items()]
        cells = [*(f"{iou:.1f}" for iou in ious), f"{len(found['up'])} of {len(found['iou'])}", *medians]
        print(f"| {setting} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
