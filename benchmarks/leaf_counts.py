"""How often the shipped model counts a plant's leaves right, without the repair of its labels and with it.

    python benchmarks/leaf_counts.py DATA [--only NAME ...] [--changed]

Scans are segmented as `plantcept segment` does by default. A count is right if it lies between the number of true
leaves with 1% of the points or more, and the number of all. `--changed` says instead how often a count stays the
same when the scan is changed a little.
"""

from __future__ import annotations

import argparse
import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

import plantcept
from plantcept import Cloud, Segmenter
from plantcept.inference.segmenter import Segmentation
from plantcept.metrics import Scorer

sys.path.append(str(Path(__file__).parents[1] / "weights"))
from mixture import TEST_PLANTS, plant_name, stems_and_leaves

SMALL = 0.01  # of the points
MAIZE_MILLIMETRES = 300  # `maize-organs` mixes units, so its plants are taken to be this large
Changes = dict[str, Callable[[Cloud, np.random.Generator], Cloud]]


def read(pattern: str, labels: str | None, data: Path) -> Iterator[Cloud]:
    return (plantcept.read(path, labels=labels) for path in sorted(data.glob(pattern)))


def maize_organs(data: Path) -> Iterator[Cloud]:
    for folder in sorted(data.glob("maize-organs/*")):
        if f"seg4maize-{folder.name}" in TEST_PLANTS:
            cloud = plantcept.read(folder, labels="stem=1,leaf=2+")
            yield replace(cloud, coord=cloud.coord * MAIZE_MILLIMETRES / np.ptp(cloud.coord, axis=0).max())


def maize_potted(data: Path) -> Iterator[Cloud]:
    """Each scan's highest id is its pot."""
    for cloud in read("maize-potted/labelled/*.txt", "stem=1,leaf=2+", data):
        yield cloud[np.asarray(cloud.instance) != np.max(cloud.instance)]


def series_of_test_plants(crop: str, data: Path) -> Iterator[Cloud]:
    for path in sorted(data.glob(f"series/{crop}/*.txt")):
        if plant_name(path.stem.partition("_")[2].rpartition("_D")[0]) in TEST_PLANTS:
            yield plantcept.read(path, labels="stem=0,leaf=1+")


SETS: dict[str, Callable[[Path], Iterable[Cloud]]] = {
    "plantnet/test, tobacco": partial(read, "plantnet/test/benthi*", "stem=2,leaf=3+"),
    "plantnet/test, sorghum": partial(read, "plantnet/test/sorghum*", "stem=2,leaf=3+"),
    "plantnet/test, tomato": partial(read, "plantnet/test/m82D*", "stem=2,leaf=3+"),
    "series/tobacco": partial(series_of_test_plants, "tobacco"),
    "series/sorghum": partial(series_of_test_plants, "sorghum"),
    "soybean/test": partial(read, "soybean/test/*", "stem=0,leaf=1,column=5,instance_column=4"),
    "maize-organs": maize_organs,
    "maize-potted": maize_potted,
    "maize-leaf-area": partial(read, "maize-leaf-area/scans/*", "stem=1,leaf=2+"),
    "originals/syau": partial(read, "originals/syau/*", "stem=0,leaf=1+"),
    "series/maize": partial(read, "series/maize/*", "stem=0,leaf=1+"),
}
IN_MILLIMETRES = "plantnet/test, tobacco", "plantnet/test, sorghum", "plantnet/test, tomato", "maize-organs"
SINGLE_SCANS = "maize-adult/4226.ply", "raw/rapeseed.pcd"
CHANGES: Changes = {
    "Half the points": lambda cloud, rng: cloud[rng.permutation(len(cloud))[: len(cloud) // 2]],
    "0.3 mm of noise": lambda cloud, rng: replace(cloud, coord=rng.normal(cloud.coord, 0.3)),
    "A tilt of 3°": lambda cloud, rng: replace(cloud, coord=Rotation.from_euler("x", 3, True).apply(cloud.coord)),
}


class Comparison:
    """One prediction, labelled without the repair and with it."""

    def __init__(self) -> None:
        self.model = model = Segmenter.load(device="cpu")
        self.ways = [Segmenter(model.network, replace(model.plan, repair=way), model.classes) for way in ("off", "on")]

    def found(self, cloud: Cloud) -> list[Segmentation]:
        bare = Cloud(cloud.coord)
        predicted = self.model.predict(bare, clean=True)
        return [way.label(bare, predicted) for way in self.ways]

    def counts(self, cloud: Cloud) -> list[int]:
        return [len(each.scores) for each in self.found(cloud)]

    def accuracy(self, clouds: Iterable[Cloud]) -> list[str]:
        scorers, right, exact = [Scorer(self.model.classes) for _ in self.ways], [], []
        for cloud in clouds:
            ids, found = np.asarray(stems_and_leaves(cloud).instance), self.found(cloud)
            sizes = np.unique(ids[ids >= 0], return_counts=True)[1]
            right.append([(sizes >= SMALL * len(ids)).sum() <= len(each.scores) <= len(sizes) for each in found])
            exact.append([len(each.scores) == len(sizes) for each in found])
            truth = replace(cloud, segment=(ids >= 0).astype(int), instance=ids, classes=self.model.classes)
            for scorer, each in zip(scorers, found, strict=True):
                scorer.add(truth, each.cloud, each.scores)
        coverage = [100 * (scorer.result().mcov or 0) for scorer in scorers]
        return [str(len(right)), pair(np.sum(right, axis=0)), pair(np.sum(exact, axis=0)), pair(coverage, ".1f")]

    def stability(self, clouds: Iterable[Cloud]) -> list[str]:
        rng = np.random.default_rng(0)
        counts = np.array(
            [[self.counts(c) for c in (cloud, *(f(cloud, rng) for f in CHANGES.values()))] for cloud in clouds]
        )
        return [str(len(counts)), *map(pair, (counts[:, 1:] == counts[:, :1]).sum(axis=0))]


def pair(values: Iterable[float], style: str = "d") -> str:
    return " → ".join(format(value, style) for value in values)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", default=[""], metavar="NAME", help="the sets whose names begin so")
    parser.add_argument("--changed", action="store_true")
    given = parser.parse_args()
    logging.getLogger("plantcept").setLevel("ERROR")
    comparison, only = Comparison(), tuple(given.only)
    headings = ["Set", "Scans", *(CHANGES if given.changed else ("Count right", "Every leaf counted", "Leaf mCov"))]
    print(f"| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    for name in IN_MILLIMETRES if given.changed else SETS:
        if name.startswith(only):
            cells = (comparison.stability if given.changed else comparison.accuracy)(SETS[name](given.data))
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
    for name in () if given.changed else SINGLE_SCANS:
        if name.startswith(only):
            print(f"{name}: {pair(comparison.counts(plantcept.read(given.data / name)))} leaves")


if __name__ == "__main__":
    main()
