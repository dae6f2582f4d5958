"""How many leaves of real scans keep their length and area to 3% when the scan is thinned to half, or turned.

    python benchmarks/trait_stability.py DATA

DATA has the folders series, maize-organs, maize-potted and originals. A leaf that gets a value in only one of the
two runs counts as changed.
"""

from __future__ import annotations

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

import plantcept
from plantcept import Cloud, OrganClass
from plantcept.conventions import AXES, NO_INSTANCE, UNLABELLED
from plantcept.traits import Specimen, blade_of

CLASSES = (OrganClass("stem", 0), OrganClass("leaf", 1, counted=True))
SIZES = {"under 300 points": 0, "300 to 999 points": 300, "1,000 points or more": 1_000}


def labelled(rows: np.ndarray, stem: int, unit: str | None, up: str) -> Cloud:
    """From rows that end in an id: the stem's, or a higher one for each leaf."""
    ids = rows[:, -1].astype(int)
    segment = np.select([ids == stem, ids > stem], [0, 1], UNLABELLED)
    instance = np.where(ids > stem, ids, NO_INSTANCE)
    return Cloud(rows[:, :3], segment=segment, instance=instance, classes=CLASSES, unit=unit, up=up)


def scans(data: Path) -> Iterator[tuple[str, Cloud]]:
    for path in sorted(data.glob("series/*/*.txt")):
        up = "+z" if path.parent.name in ("maize", "tomato2") else "+y"
        yield f"series/{path.parent.name}", labelled(np.loadtxt(path), 0, "mm", up)
    for folder in sorted(data.glob("maize-organs/*/")):
        organs = [(plantcept.read(path).coord, int(path.stem)) for path in sorted(folder.glob("*.ply"))]
        rows = np.vstack([np.column_stack([coord, np.full(len(coord), number)]) for coord, number in organs])
        yield "maize-organs", labelled(rows, 1, None, "+z")
    for path in sorted(data.glob("maize-potted/labelled/*.txt")):
        rows = np.loadtxt(path)
        yield "maize-potted", labelled(rows[rows[:, -1] < rows[:, -1].max()], 1, None, "+z")  # the last id is the pot
    for folder, stem, up in (("plantnet", 2, "+y"), ("syau", 0, "+z")):
        for path in sorted(data.glob(f"originals/{folder}/*.txt")):
            yield "originals", labelled(np.loadtxt(path), stem, "mm", up)


def sizes(cloud: Cloud) -> dict[int | None, np.ndarray]:
    found = defaultdict(lambda: np.full(2, np.nan))
    for leaf in Specimen(cloud).organs("leaf"):
        try:
            found[leaf.id] = np.array([leaf.fit(blade_of).midrib.length, leaf.fit(blade_of).area])
        except plantcept.PlantceptError:
            continue
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    rng, by_set, by_size = np.random.default_rng(0), defaultdict(list), {name: [] for name in (*SIZES, "all")}
    for name, cloud in scans(parser.parse_args().data):
        turn = Rotation.from_rotvec(rng.uniform(0, 2 * np.pi) * np.array(AXES[str(cloud.up)]))
        whole, half = sizes(cloud), sizes(cloud[rng.permutation(len(cloud))[: len(cloud) // 2]])
        turned = sizes(replace(cloud, coord=turn.apply(cloud.coord)))
        for leaf, count in zip(*np.unique(cloud.instance[cloud.segment == 1], return_counts=True), strict=True):
            changes = np.abs(np.array([half[leaf], turned[leaf]]) / whole[leaf] - 1)
            size = [size for size, fewest in SIZES.items() if count >= fewest][-1]
            for group in (by_set[name], by_size[size], by_size["all"]):
                group.append(changes)

    print("| | Leaves | Thinned: length | Thinned: area | Thinned: both | Median change in area | Turned: both |")
    print("|---|---|---|---|---|---|---|")
    for name, group in {**by_set, **by_size}.items():
        thinned, turned = np.moveaxis(np.array(group) <= 0.03, 1, 0)
        shares = " | ".join(f"{share:.0%}" for share in (*thinned.mean(axis=0), thinned.all(axis=1).mean()))
        median = np.nanmedian(np.array(group)[:, 0, 1])
        print(f"| {name} | {len(group)} | {shares} | {median:.1%} | {turned.all(axis=1).mean():.1%} |")


if __name__ == "__main__":
    main()
