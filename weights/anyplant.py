"""Trains the `anyplant` stem-and-leaf model on simulated plants and real training scans.

    python weights/anyplant.py DATA --out FOLDER [--without-soybean]

FOLDER gets the mixed scans, and the run `anyplant/` or `twin/`. The same command goes on after an interruption.
See README.md beside this file for what DATA holds.
"""

from __future__ import annotations

import argparse
import csv
import io
import math
import re
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

import plantcept
from plantcept import Cloud, PlantceptError, registry
from plantcept.data.prepare import neighbourhoods
from plantcept.data.source import open_source
from plantcept.interfaces import Scan
from plantcept.io.atomic import atomic_write
from plantcept.sampling.farthest import spread_evenly
from plantcept.simulate.anyplant import AnyPlant
from plantcept.simulate.anyplant.sensors import by_phone

POINTS = 4096
SETTINGS: dict = {"points": POINTS, "batch": 3, "inputs": ["position", "distance", "shape"], "smallest_organ": 0.0015}

TEST_PLANTS = {
    *("benthi_control_B", "benthi_shade_B", "m82D_control2_B", "m82D_drought_B", "m82D_heat_B"),
    *("sorghum_control_B", "sorghum_shade_B"),
    *(f"seg4maize-{number}" for number in (5, 13, 19, 25, 32, 38, 44, 50, 56, 62, 68, 74)),
}
VALIDATION_PLANTS = {"m82D_control2_A", "sorghum_highlight_B", "seg4maize-14", "seg4maize-43", "seg4maize-64"}

_PLANTNET_CROPS = {"tobacco": "benthi", "tomato1": "m82D", "sorghum": "sorghum"}
_FEWEST_POINTS, _LEAF_POINTS = 1000, 25  # of a thinned scan, in all and for each leaf
_UNEVEN_SHARE = 0.2
_SIMULATED_POINTS = 2 * POINTS  # enough to leave an even cover when thinned


@dataclass(frozen=True)
class RealSet:
    folder: str
    labels: str
    up: str | None  # None: plants lean, and training stands each up by its labels
    share: float  # of the mixed scans
    swollen: float = 0.2  # the share of its copies that are made to look like phone scans
    prefix: str = ""  # for plants that are only numbered


REAL = (
    RealSet("plantnet/train", "stem=2,leaf=3+", "+y", 0.15),
    RealSet("soybean/train", "stem=0,leaf=1,column=5,instance_column=4", "+y", 0.07, swollen=0),
    RealSet("maize-organs", "stem=1,leaf=2+", None, 0.11, swollen=0.35, prefix="seg4maize-"),
    RealSet("series/sorghum", "stem=0,leaf=1+", "+y", 0.015),
    RealSet("series/tobacco", "stem=0,leaf=1+", "+y", 0.01),
    RealSet("series/tomato1", "stem=0,leaf=1+", "+y", 0.015),
    RealSet("series/maize", "stem=0,leaf=1+", "+z", 0.015),
    RealSet("series/tomato2", "stem=0,leaf=1+", "+z", 0.015),
)
# Strawberry is left out: its instance is a whole leaf of three leaflets.
SIMULATED = {
    "anyplant-sim": 0.5,
    **dict.fromkeys(("maize-sim", "tomato-sim", "rapeseed-sim", "sesame-sim", "soybean-sim"), 0.02),
}


def plant_name(name: str) -> str:
    """One name for a plant that both `series` and `plantnet` show: the latter's."""
    match = re.fullmatch(r"([a-z0-9]+)_(\w+)_plant(\d)", name)
    if not match or match[1] not in _PLANTNET_CROPS:
        return name
    return f"{_PLANTNET_CROPS[match[1]]}_{match[2]}_{chr(ord('A') + int(match[3]) - 1)}"


def real_scans(data: Path, part: RealSet, count: int) -> Iterator[Cloud]:
    """Every scan as it is, so that the run knows it again, and then thinned copies until there are `count`."""
    source = open_source(data / part.folder, labels=part.labels, up=part.up)
    named = [replace(scan, plant=part.prefix + plant_name(scan.plant)) for scan in source.scans]
    allowed = [scan for scan in named if scan.split != "test" and scan.plant not in TEST_PLANTS]
    clouds = [stems_and_leaves(source.read(scan)) for scan in allowed]
    yield from clouds
    rng = np.random.default_rng(0)
    training = [cloud for cloud in clouds if cloud.plant not in VALIDATION_PLANTS]
    for index in np.resize(rng.permutation(len(training)), max(count - len(clouds), 0)):
        cloud = training[index]
        yield thinned(swollen(cloud, rng) if rng.random() < part.swollen else cloud, rng)


def swollen(cloud: Cloud, rng: np.random.Generator) -> Cloud:
    """A real plant, with its real labels, as a phone would have scanned it."""
    spacing = neighbourhoods(cloud.coord[spread_evenly(cloud.coord, POINTS // 2)], 4)[1]
    return by_phone(cloud, spacing, _SIMULATED_POINTS, rng)


def simulated_scans(name: str, count: int) -> Iterator[Cloud]:
    dataset = registry.load("datasets", name)(points=_SIMULATED_POINTS)
    rng = np.random.default_rng(0)
    for plant in (f"{name}-{number}" for number in range(count)):
        yield thinned(stems_and_leaves(dataset.read(Scan(plant, plant))), rng)


def stems_and_leaves(cloud: Cloud) -> Cloud:
    """With petioles as stem, and without colour, soil or fruit."""
    is_stem, is_leaf = (
        np.isin(np.asarray(cloud.segment), [each.id for each in cloud.classes if each.name in names])
        for names in (("stem", "petiole"), ("leaf",))
    )
    labels: dict = {"segment": is_leaf.astype(int), "instance": np.where(is_leaf, np.asarray(cloud.instance), -1)}
    return Cloud(cloud.coord, **labels, classes=AnyPlant.classes, up=cloud.up, plant=cloud.plant)[is_stem | is_leaf]


def thinned(cloud: Cloud, rng: np.random.Generator) -> Cloud:
    """Mostly an even cover, as `segment` makes of a dense scan; else a random part, like a scan too sparse to thin."""
    fewest = min(max(_FEWEST_POINTS, _LEAF_POINTS * len(np.unique(np.asarray(cloud.instance)))), POINTS)
    count = min(round(math.exp(rng.uniform(math.log(fewest), math.log(1.6 * POINTS)))), POINTS)
    cloud = cloud[rng.permutation(len(cloud))]
    return cloud[:count] if rng.random() < _UNEVEN_SHARE else cloud[spread_evenly(cloud.coord, count)]


def write_part(name: str, data: Path, out: Path, total: int) -> None:
    """The table of plants is written last, and so marks a part as whole."""
    folder = out / ("soybean" if "soybean" in name else "others") / name.replace("/", "-")
    if (folder / "scans.csv").exists():
        return
    real = next((each for each in REAL if each.folder == name), None)
    count = round(total * (real.share if real else SIMULATED[name]))
    table = io.StringIO()
    rows = csv.writer(table)
    rows.writerow(["scan", "plant", "split"])
    for number, cloud in enumerate(real_scans(data, real, count) if real else simulated_scans(name, count)):
        plantcept.write(cloud, folder / f"n{number}.ply")
        rows.writerow([f"n{number}.ply", cloud.plant, "val" if cloud.plant in VALIDATION_PLANTS else "train"])
    with atomic_write(folder / "scans.csv") as written:
        written.write(table.getvalue().encode())


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--scans", type=int, default=10_000, help="about how many to mix (default: %(default)s)")
    parser.add_argument("--steps", type=int, default=12_000, help="of training (default: %(default)s)")
    given = parser.parse_args(arguments)

    mixture = given.out / f"scans-{given.scans}"
    with ProcessPoolExecutor() as pool:
        names = [*SIMULATED, *(each.folder for each in REAL)]
        list(pool.map(partial(write_part, data=given.data, out=mixture, total=given.scans), names))
    plantcept.train(mixture / "others", leaflets=True, out=given.out / "twin", resume=True, steps=given.steps, **SETTINGS)


if __name__ == "__main__":
    try:
        main()
    except (PlantceptError, KeyboardInterrupt) as error:
        sys.exit(str(error))
