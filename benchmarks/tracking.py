"""Measures how many leaves keep their track on the TrackPlant3D series, with ids and rows shuffled in every scan.

Settings were chosen on the plants named plant1. Those named plant2 are held out.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

import plantcept
from plantcept.conventions import AXES
from plantcept.experiment.inputs import list_inputs
from plantcept.experiment.options import ScanOptions
from plantcept.traits import Specimen
from plantcept.traits.tracking.shoot import describe_shoot
from plantcept.traits.tracking.tracks import track_organs

LABELS = "stem=0,leaf=1+"
HALVES = {"development": "plant1", "held out": "plant2", "all": ""}


def read_series(root):
    """Each plant's scans, in order of date."""
    series = defaultdict(list)
    for scan in sorted(list_inputs(root, ScanOptions(LABELS)), key=lambda scan: int(scan.date[1:])):
        up = "+z" if scan.plant.startswith(("maize", "tomato2")) else "+y"
        series[scan.plant].append(plantcept.read(scan.path, labels=LABELS, unit="mm", up=up))
    return dict(sorted(series.items()))


def disguised(cloud, rng, moved):
    """The scan with other ids and another row order, perhaps turned about up and shifted, and each id's true one."""
    cloud = cloud[rng.permutation(len(cloud))]
    ids = rng.permutation(cloud.instance.max() + 1)
    cloud = replace(cloud, instance=np.where(cloud.instance < 0, -1, ids[cloud.instance]))
    if moved:
        turn = Rotation.from_rotvec(rng.uniform(0, 2 * np.pi) * np.array(AXES[cloud.up]))
        cloud = replace(cloud, coord=turn.apply(cloud.coord) + rng.uniform(-500, 500, 3))
    return cloud, np.argsort(ids)


def count_kept(clouds, rng, moved):
    """After the first scan: the leaves that have their first track, which was no other leaf's before, and all."""
    clouds, truths = zip(*(disguised(cloud, rng, moved) for cloud in clouds), strict=True)
    tracks = track_organs([describe_shoot(Specimen(cloud)) for cloud in clouds])
    first_track, first_leaf, kept = {}, {}, []
    for cloud, truth, found in zip(clouds, truths, tracks, strict=True):
        leaves = [each.id for each in cloud.classes if each.name == "leaf"]
        for organ in np.unique(cloud.instance[np.isin(cloud.segment, leaves)]):
            leaf, track = truth[organ], found.get(("leaf", organ))
            same = first_track.setdefault(leaf, track) == track, first_leaf.setdefault(track, leaf) == leaf
            if cloud is not clouds[0]:
                kept.append(all(same) and track is not None)
    return np.array([sum(kept), len(kept)])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("series", type=Path, help="the folder with maize, sorghum, tobacco, tomato1 and tomato2")
    parser.add_argument("--repeats", type=int, default=3, help="how often each scan is turned anew")
    arguments = parser.parse_args()
    series, rng = read_series(arguments.series), np.random.default_rng(0)
    crops = ["maize", "sorghum", "tobacco", "tomato", ""]
    print(f"{'% of leaves kept (of how many)':<34}" + "".join(f"{crop or 'all':>14}" for crop in crops))
    for title, moved, repeats in (("as given", False, 1), ("turned and shifted", True, arguments.repeats)):
        counts = {plant: sum(count_kept(own, rng, moved) for _ in range(repeats)) for plant, own in series.items()}
        for half, ending in HALVES.items():
            sums = (sum(n for p, n in counts.items() if p.startswith(crop) and p.endswith(ending)) for crop in crops)
            cells = (f"{100 * kept / leaves:.1f} ({leaves // repeats})" for kept, leaves in sums)
            print(f"{f'{title}, {half}':<34}" + "".join(f"{cell:>14}" for cell in cells))


if __name__ == "__main__":
    main()
