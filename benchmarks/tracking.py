"""Measures how many leaves keep their track on the TrackPlant3D series, and how steady the counts of leaves are.

Everything goes through `plantcept.measure`. Ids and rows are shuffled in every scan.
"""

import argparse
import logging
import tempfile
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.transform import Rotation

import plantcept
from plantcept import registry
from plantcept.data.frames import frame
from plantcept.experiment.inputs import list_inputs
from plantcept.experiment.options import ScanOptions

LABELS = "stem=0,leaf=1+"
TEST_PLANTS = {  # which the model and tracking have never learnt from
    *("sorghum_control_plant2", "sorghum_shade_plant2", "tobacco_control_plant2", "tobacco_shade_plant2"),
    *("tomato1_control2_plant2", "tomato1_drought_plant2", "tomato1_heat_plant2"),
}
SIMULATED = "maize", "rapeseed", "sesame", "soybean", "tomato"
TRIALS = {  # one scan in how many is used, their tilt in degrees, and whether one lies on its side
    "given": (1, 0, False),
    "moved": (1, 5, False),
    "halved": (2, 5, False),
    "thirds": (3, 5, False),
    "lying": (1, 5, True),
}
FOUND = 0.1  # the least IoU with which a blade stands for a true leaf


def read_series(root, is_test=False):
    """Each plant's scans in order of date, each with +z up and the id of its leaves, or 0, as the last column."""
    series = defaultdict(dict)
    for scan in sorted(list_inputs(root, ScanOptions(LABELS)), key=lambda scan: int(scan.date[1:])):
        if (scan.plant in TEST_PLANTS) == is_test:
            up = np.eye(3)[2 if scan.plant.startswith(("maize", "tomato2")) else 1]
            cloud = plantcept.read(scan.path, labels=LABELS)
            series[scan.plant][scan.date] = np.c_[cloud.coord @ frame(up).T, cloud.instance.clip(0)]
    return dict(sorted(series.items()))


def simulated_series(plants=3):
    """Test plants, on seven dates, from which their soil is taken."""
    series = {}
    for crop in SIMULATED:
        dataset = registry.load("datasets", f"{crop}-sim")(points=8000)
        ids = {each.name: each.id for each in dataset.classes}
        for number, scan in enumerate([scan for scan in dataset.scans() if scan.split == "test"][:plants]):
            series[f"{crop}_plant{number}"] = {
                cloud.date: np.c_[cloud.coord, (cloud.segment == ids["leaf"]) * (cloud.instance + 1)][
                    np.isin(cloud.segment, [ids["stem"], ids["leaf"]])
                ]
                for cloud in dataset.series(scan, 0.15 * number + 0.06 * np.arange(7))
            }
    return series


def thinned(series, step):
    """Every second or third scan, from each possible start."""
    return {
        f"{plant}{'abc'[start]}": dict(list(scans.items())[start::step])
        for plant, scans in series.items()
        for start in range(step)
        if len(scans) > start + step
    }


def disguised(scan, rng, tilt):
    """Its points with other ids, with any `tilt` also turned and shifted, and the true leaf of each."""
    scan = rng.permutation(scan)
    points, leaves = scan[:, :3], scan[:, 3].astype(int)
    if tilt:
        angles = rng.uniform(0, 360), tilt, rng.uniform(0, 360)
        points = Rotation.from_euler("zxz", angles, degrees=True).apply(points) + rng.uniform(-500, 500, 3)
    return points, np.r_[0, 1 + rng.permutation(leaves.max())][leaves], leaves


def blades_of(leaves, found):
    """The found blade that stands for each true leaf, or None. `found` is -1 where there is none."""
    true, own = np.unique(leaves[leaves > 0]), np.unique(found[found >= 0])
    is_true, is_own = leaves == true[:, None], found == own[:, None]
    shared = is_true.astype(float) @ is_own.T
    overlap = shared / (is_true.sum(axis=1)[:, None] + is_own.sum(axis=1) - shared)
    pairs = zip(*linear_sum_assignment(overlap, maximize=True), strict=True)
    return dict.fromkeys(true) | {true[row]: own[column] for row, column in pairs if overlap[row, column] > FOUND}


def count_kept(tracks):
    """`tracks` holds that of each true leaf, or None, scan by scan. A leaf is kept if it has its first track, which
    was no other leaf's before. The first scan does not count."""
    first_track, first_leaf, counts = {}, {}, Counter()
    for number, own in enumerate(tracks):
        for leaf, track in own.items():
            same = track and (first_track.setdefault(leaf, track), first_leaf.setdefault(track, leaf)) == (track, leaf)
            counts += {"leaves": 1, "found": bool(track), "kept": bool(same)} if number else {}
    return counts


def score(series, tilt=0, segmenter=None, lying=False):
    """Counts for each plant, whose middle scan may be `lying`. Without a `segmenter`, scans have their true leaves."""
    rng, blades = np.random.default_rng(0), defaultdict(dict)
    middle = {plant: list(scans)[(len(scans) - 1) // 2] for plant, scans in series.items()}
    with tempfile.TemporaryDirectory() as folder:
        table = ["scan,plant,date"]
        for plant, date, scan in ((plant, *each) for plant, scans in series.items() for each in scans.items()):
            points, ids, leaves = disguised(scan, rng, 90 if lying and date == middle[plant] else tilt)
            np.save(path := Path(folder, f"{plant}_{date}.npy"), points if segmenter else np.c_[points, ids])
            table.append(f"{path.name},{plant},{date}")
            found = segmenter(replace(plantcept.read(path), up="+z")).cloud.instance if segmenter else ids - (ids == 0)
            blades[plant][date] = blades_of(leaves, found), len(set(found) - {-1})
        Path(folder, "scans.csv").write_text("\n".join(table))
        labels = None if segmenter else LABELS
        rows = plantcept.measure(folder, out=Path(folder, "out"), labels=labels, unit="mm", up="+z", jobs=1).rows
    tracks = {(row.plant, row.date, row.organ_id): row.track_id for row in rows if row.organ in ("leaf", "leaflet")}
    values = {(row.plant, row.date, row.trait): row.value for row in rows if row.organ == "plant"}
    scores = {}
    for plant, dates in blades.items():
        own = [{leaf: tracks.get((plant, date, id)) for leaf, id in ids.items()} for date, (ids, _) in dates.items()]
        true, alone = np.array([(len(ids), count) for ids, count in dates.values()]).T
        scores[plant] = count_kept(own) + Counter(scans=len(dates))
        height = values[plant, middle[plant], "plant_height"] / np.ptp(series[plant][middle[plant]][:, 2])
        scores[plant] += {"plants": 1, "heights": abs(height - 1) < 0.15}
        counted = np.array([values[plant, date, "leaflet_count"] for date in dates])
        for name, counts in (("alone", alone), ("in series", counted)):
            falls = (np.diff(counts) < 0) & (np.diff(true) >= 0)
            scores[plant] += {f"right {name}": (counts == true).sum(), f"falls {name}": falls.sum()}
    return scores


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("series", type=Path, help="the folder with maize, sorghum, tobacco, tomato1 and tomato2")
    parser.add_argument("--plants", choices=["development", "test", "simulated"], default="development")
    parser.add_argument("--model", action="store_true", help="use the model's leaves, and not the true ones")
    parser.add_argument("--trials", nargs="+", choices=TRIALS, default=TRIALS)
    given = parser.parse_args()
    logging.disable(logging.WARNING)
    series = simulated_series() if given.plants == "simulated" else read_series(given.series, given.plants == "test")
    segmenter = plantcept.Segmenter.load() if given.model else None
    crops = [*sorted({plant.split("_")[0].rstrip("12") for plant in series}), ""]
    print(f"{'':<34}" + "".join(f"{crop or 'all':>15}" for crop in crops))
    for title in given.trials:
        step, tilt, lying = TRIALS[title]
        scores = score(thinned(series, step), tilt, segmenter, lying)
        sums = [sum((own for plant, own in scores.items() if plant.startswith(crop)), Counter()) for crop in crops]
        lines = {
            f"{title}: % kept (of how many)": [f"{100 * n['kept'] / n['leaves']:.1f} ({n['leaves']})" for n in sums]
        }
        if segmenter:
            lines["  of those found"] = [f"{100 * n['kept'] / n['found']:.1f} ({n['found']})" for n in sums]
            for what in ("right", "falls"):
                cells = [f"{n[f'{what} alone']}, {n[f'{what} in series']} ({n['scans']})" for n in sums]
                lines[f"  count {what}: alone, in series"] = cells
        if lying:
            lines["  its height within 15%"] = [f"{n['heights']} ({n['plants']})" for n in sums]
        for heading, cells in lines.items():
            print(f"{heading:<34}" + "".join(f"{cell:>15}" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
