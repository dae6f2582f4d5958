"""How far traits are from the truth on simulated plants, with true labels or with a model's.

    python benchmarks/trait_accuracy.py [CROP...] [--points N] [--split train] [--weights RUN]

Every true organ counts. One that was not found or has no value is "empty", and is in no mean.
"""

from __future__ import annotations

import argparse
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from importlib import import_module

import numpy as np

import plantcept
from plantcept import Cloud
from plantcept.labels.kinds import kind_of
from plantcept.simulate import Plant, SimulatedDataset
from plantcept.traits import Measurement, PlantTraits, measure_plant

CROPS = ("maize", "tomato", "rapeseed", "sesame", "soybean", "strawberry")
# The simulator's name for each trait, by kind of organ.
TRUTHS = {
    "leaf": {f"leaf_{name}": name for name in ("length", "width", "area", "angle", "inclination", "azimuth", "rank")},
    "stem": {"stem_diameter": "base_diameter", "stem_length": "length"},
    "petiole": {"petiole_length": "length", "petiole_angle": "angle"},
    "fruit": {"fruit_volume": "volume", "fruit_surface_area": "area", "fruit_diameter": "diameter"},
    "flower": {"flower_diameter": "diameter"},
}
TRAITS = ["plant_height", "total_leaf_area", *(name for names in TRUTHS.values() for name in names)]
Pair = tuple[str, float, Measurement | None]


def simulated(crop: str, points: int) -> SimulatedDataset:
    return getattr(import_module(f"plantcept_{crop}.simulated"), f"Simulated{crop.title()}")(points=points)


def pairs(plant: Plant, truth: Cloud, labelled: Cloud, traits: PlantTraits) -> Iterator[Pair]:
    """Each true value with the measurement of the organ that overlaps its own by more than half."""
    found = {(each.trait.replace("leaflet_", "leaf_"), each.organ_id): each for each in traits.measurements}
    for leaf in traits.graph.of_kind("leaf"):  # a leaflet has the rank of its leaf
        if rank := found.get(("leaf_rank", leaf.id)):
            found |= {("leaf_rank", blade.id): rank for blade in leaf.parts}
    leaves = [organ for organ in plant.organs if kind_of(organ.class_name) == "leaf"]
    yield "plant_height", plant.height, found["plant_height", None]
    yield "total_leaf_area", sum(leaf.traits["area"] for leaf in leaves), found["total_leaf_area", None]
    for organ in plant.organs:
        kind = kind_of(organ.class_name)
        if kind == "stem" and "base_diameter" not in organ.traits:
            continue
        match = None if kind == "stem" else _match(organ.id, kind, truth, labelled)
        for trait, name in TRUTHS[kind].items():
            if name in organ.traits:
                yield trait, organ.traits[name], found.get((trait, match))


def _match(organ_id: int, kind: str, truth: Cloud, labelled: Cloud) -> int:
    of_kind = np.isin(labelled.segment, [each.id for each in labelled.classes if kind_of(each.name) == kind])
    ids, own = np.where(of_kind, np.asarray(labelled.instance), -1), truth.instance == organ_id
    candidates, shared = np.unique(ids[own], return_counts=True)
    if not own.any():
        return -1
    best = candidates[shared.argmax()]
    return int(best) if 2 * shared.max() > (own | (ids == best)).sum() else -1


def error(true: float, measured: Measurement) -> float:
    """In degrees or ranks, and otherwise in percent."""
    difference = np.float64(measured.value) - true
    if measured.unit == "deg":
        return (difference + 180) % 360 - 180
    return difference if measured.unit == "count" else 100 * difference / true


def summary(results: Iterable[Pair]) -> dict[str, str]:
    """For each trait, the mean error with the shares that are empty and flagged."""
    by_trait = defaultdict(list)
    for trait, true, measured in results:
        by_trait[trait].append((true, measured))
    cells = {}
    for trait, rows in by_trait.items():
        given = [(true, each) for true, each in rows if each and each.value is not None]
        empty, flagged = 1 - len(given) / len(rows), sum(bool(each.flag) for _, each in given) / len(rows)
        mean = f"{np.mean([abs(error(*row)) for row in given]):.1f}" if given else "-"
        shares = [f"{share:.1%} {name}" for share, name in ((empty, "empty"), (flagged, "flagged")) if share]
        cells[trait] = f"{mean} ({', '.join(shares)})" if shares else mean
    return {**cells, "leaves": str(len(by_trait["leaf_area"]))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("crops", nargs="*", default=CROPS)
    parser.add_argument("--points", type=int, default=100_000)
    parser.add_argument("--split", choices=("train", "test"), default="test")
    parser.add_argument("--weights", help="segment with this model instead of using the true labels")
    arguments = parser.parse_args()
    segmenter = plantcept.Segmenter.load(arguments.weights) if arguments.weights else None

    columns = {}
    for crop in arguments.crops:
        dataset, results, seconds = simulated(crop, arguments.points), [], []
        for scan in (scan for scan in dataset.scans() if scan.split == arguments.split):
            truth = dataset.read(scan)
            labelled = segmenter(replace(truth, segment=None, instance=None, classes=())).cloud if segmenter else truth
            start = time.process_time()
            traits = measure_plant(labelled, leaf_instance=dataset.leaf_instance)
            seconds.append(time.process_time() - start)
            results += pairs(dataset.plant(scan), truth, labelled, traits)
        columns[crop] = {**summary(results), "CPU seconds, median": f"{np.median(seconds):.2f}"}

    print(f"Mean absolute error in %, degrees or ranks; {arguments.split} plants of {arguments.points} points\n")
    print(f"| | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for row in (*TRAITS, "leaves", "CPU seconds, median"):
        print(f"| {row} | {' | '.join(column.get(row, '') for column in columns.values())} |")


if __name__ == "__main__":
    main()
