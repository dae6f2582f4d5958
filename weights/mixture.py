"""The labelled scans that the shipped weights learn from. README.md beside this file describes them."""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

import plantcept
from plantcept import Cloud, registry
from plantcept.data.prepare import neighbourhoods
from plantcept.experiment.options import ScanOptions
from plantcept.experiment.source import digest, open_source
from plantcept.interfaces import Scan
from plantcept.io.atomic import atomic_write
from plantcept.ops.search.farthest import farthest_rows
from plantcept.simulate import Scanner
from plantcept.simulate.anyplant import AnyPlant
from plantcept.simulate.anyplant.sensors import by_phone, crumpled

POINTS = 4096

TEST_PLANTS = {
    *("benthi_control_B", "benthi_shade_B", "m82D_control2_B", "m82D_drought_B", "m82D_heat_B"),
    *("sorghum_control_B", "sorghum_shade_B"),
    *(f"seg4maize-{number}" for number in (5, 13, 19, 25, 32, 38, 44, 50, 56, 62, 68, 74)),
}
VALIDATION_PLANTS = {"m82D_control2_A", "sorghum_highlight_B", "seg4maize-14", "seg4maize-43", "seg4maize-64"}

_PLANTNET_CROPS = {"tobacco": "benthi", "tomato1": "m82D", "sorghum": "sorghum"}
_FEWEST_POINTS, _LEAF_POINTS = 1000, 25  # of a thinned scan, in all and for each leaf
_UNEVEN_SHARE, _SWOLLEN_CROP_SHARE = 0.2, 0.35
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
    "cereals-sim": 0.05,
    **dict.fromkeys(("maize-sim", "tomato-sim", "rapeseed-sim", "sesame-sim", "soybean-sim"), 0.02),
}
SECOND = "soybean/train", "soybean-sim", "cereals-sim"  # the held-out model never sees these


def plant_name(name: str) -> str:
    """One name for a plant that both `series` and `plantnet` show: the latter's."""
    match = re.fullmatch(r"([a-z0-9]+)_(\w+)_plant(\d)", name)
    if not match or match[1] not in _PLANTNET_CROPS:
        return name
    return f"{_PLANTNET_CROPS[match[1]]}_{match[2]}_{chr(ord('A') + int(match[3]) - 1)}"


def series_name(name: str) -> str:
    """What `series` calls a plant of `plantnet`."""
    crops = {own: crop for crop, own in _PLANTNET_CROPS.items()}
    match = re.fullmatch(r"(\w+?)_(\w+)_([A-Z])", name)
    return f"{crops[match[1]]}_{match[2]}_plant{ord(match[3]) - ord('A') + 1}" if match and match[1] in crops else name


def allowed_scans(data: Path, part: RealSet) -> list[Cloud]:
    source = open_source(data / part.folder, options=ScanOptions(part.labels, up=part.up))
    named = [replace(scan, plant=part.prefix + plant_name(scan.plant)) for scan in source.scans]
    return [source.read(scan) for scan in named if scan.split != "test" and scan.plant not in TEST_PLANTS]


def trained_on(data: Path, parts: Iterable[RealSet]) -> tuple[list[str], list[str]]:
    """The real training plants under each of their names, and the digests of their scans."""
    clouds = [cloud for part in parts for cloud in allowed_scans(data, part) if cloud.plant not in VALIDATION_PLANTS]
    plants = {str(cloud.plant) for cloud in clouds}
    return sorted(plants | set(map(series_name, plants))), sorted(set(map(digest, clouds)))


def real_scans(data: Path, part: RealSet, count: int) -> Iterator[Cloud]:
    """Every scan as it is, and then thinned copies until there are `count`."""
    clouds = [stems_and_leaves(cloud) for cloud in allowed_scans(data, part)]
    yield from clouds
    rng = np.random.default_rng(0)
    training = [cloud for cloud in clouds if cloud.plant not in VALIDATION_PLANTS]
    for index in np.resize(rng.permutation(len(training)), max(count - len(clouds), 0)):
        cloud = training[index]
        yield thinned(swollen(cloud, rng) if rng.random() < part.swollen else cloud, rng)


def swollen(cloud: Cloud, rng: np.random.Generator) -> Cloud:
    """A plant, with its labels, as a phone would have scanned it."""
    return by_phone(cloud, _spacing(cloud), _SIMULATED_POINTS, rng)


def _spacing(cloud: Cloud) -> float:
    return neighbourhoods(cloud.coord[farthest_rows(cloud.coord, POINTS // 2)], 4)[1]


def crop_scans(name: str, count: int) -> Iterator[Cloud]:
    """A crop's simulated plants in colour, with all their classes but the ground, which cleaning removes."""
    dataset, rng = registry.load("datasets", name)(), np.random.default_rng(0)
    classes = [each for each in dataset.classes if each.name != "background"]
    for plant in (f"{name}-{number}" for number in range(count)):
        cloud = Scanner.random(rng, ground=False).scan(dataset.plant(Scan(plant, plant)), classes, rng, dataset.points)
        # Half the spacing, since a thicker skin would bury stalks and flowers.
        spacing = _spacing(cloud) / 2
        is_swollen = rng.random() < _SWOLLEN_CROP_SHARE
        cloud = by_phone(cloud, spacing, len(cloud), rng) if is_swollen else crumpled(cloud, spacing, rng)
        yield replace(cloud[farthest_rows(cloud.coord, POINTS)], plant=plant)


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
    return cloud[:count] if rng.random() < _UNEVEN_SHARE else cloud[farthest_rows(cloud.coord, count)]


def write_part(name: str, data: Path, out: Path, total: int) -> None:
    """One real set or simulated dataset, in its share of `total` scans."""
    real = next((each for each in REAL if each.folder == name), None)
    count = round(total * (real.share if real else SIMULATED[name]))
    clouds = real_scans(data, real, count) if real else simulated_scans(name, count)
    write_scans(clouds, out / ("second" if name in SECOND else "first") / name.replace("/", "-"))


def write_scans(clouds: Iterable[Cloud], folder: Path) -> None:
    """The table of plants is written last, and so marks a folder as whole."""
    if (folder / "scans.csv").exists():
        return
    table = io.StringIO()
    rows = csv.writer(table)
    rows.writerow(["scan", "plant", "split"])
    for number, cloud in enumerate(clouds):
        plantcept.write(cloud, folder / f"n{number}.ply")
        rows.writerow([f"n{number}.ply", cloud.plant, "val" if cloud.plant in VALIDATION_PLANTS else "train"])
    with atomic_write(folder / "scans.csv") as written:
        written.write(table.getvalue().encode())
