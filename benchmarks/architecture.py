"""How well the plant graph finds nodes, branches and compound leaves.

    python benchmarks/architecture.py simulated [--split train] [--points N]
    python benchmarks/architecture.py branches DATA/soybean-branches [--split train]
    python benchmarks/architecture.py pods CLOUD DATA/photos/arabidopsis-pods.csv

CLOUD is what `plantcept reconstruct DATA/photos/arabidopsis --scale orbit=300mm` writes.
"""

from __future__ import annotations

import argparse
import csv
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment
from trait_accuracy import CROPS, simulated

import plantcept
from plantcept import OrganClass
from plantcept.graph.building import build_graph
from plantcept.simulate import Organ, Plant
from plantcept.traits import Specimen, measure_specimen

_JUNCTION_MM, _POD_MM = 10.0, 4.0  # how near a match must be


def values_of(plant: Specimen) -> dict[tuple[str, str, int | None], float | None]:
    return {(each.trait, each.organ, each.organ_id): each.value for each in measure_specimen(plant).measurements}


def turn(degrees: np.ndarray | float) -> np.ndarray:
    return (np.asarray(degrees) + 180) % 360 - 180


def matches(distance: np.ndarray, limit: float) -> list[tuple[int, int]]:
    rows, columns = linear_sum_assignment(np.where(distance <= limit, distance, 1e6))
    return [(row, column) for row, column in zip(rows, columns, strict=True) if distance[row, column] <= limit]


def simulated_errors(true: Plant, plant: Specimen) -> Iterator[tuple[str, float | None]]:
    """For the leaves of the main stem. None stands for a value that was not given."""
    values, leaves = values_of(plant), defaultdict(list)
    for organ in (each for each in true.organs if each.class_name == "leaf"):
        leaves[organ.traits.get("attachment_height"), organ.traits.get("attachment_azimuth", organ.id)].append(organ)
    yield "Leaf count right (% of plants)", 100.0 * (values["leaf_count", "plant", None] == len(leaves))
    main = sorted((own[0] for own in leaves.values() if "node_distance" in own[0].traits), key=_distance)

    def found(trait: str, organ: Organ) -> float | None:
        leaf = plant.laterals.get(("leaf", organ.id))
        return leaf and values.get((trait, "leaf", leaf.id))

    def error(trait: str, organ: Organ, truth: float, unit: str) -> tuple[str, float | None]:
        if (value := found(trait, organ)) is None:
            return f"`{trait}` ({unit})", None
        return f"`{trait}` ({unit})", abs(
            {"%": 100 * (value / (truth or 1) - 1), "°": turn(value - truth)}.get(unit, value - truth)
        )

    for organ in main:
        yield error("insertion_height", organ, organ.traits["attachment_height"], "mm")
        if plant.leaf_instance == "leaf":
            yield error("leaf_base_angle", organ, organ.traits["base_angle"], "°")
        if organ.traits["petiole_length"] and not plant.has("petiole"):
            yield error("petiole_length", organ, organ.traits["petiole_length"], "%")
    gaps = np.diff([-np.inf, *map(_distance, main), np.inf])
    for number, (below, organ) in enumerate(pairwise(main), 1):
        if gaps[number] > true.organs[0].traits["base_diameter"]:
            yield error("internode_length", organ, gaps[number], "%")
        if min(gaps[number - 1 : number + 2]) > 1:  # the two of a pair are in no order
            truth = organ.traits["attachment_azimuth"] - below.traits["attachment_azimuth"]
            yield error("divergence_angle", organ, truth, "°")


def _distance(organ: Organ) -> float:
    return organ.traits["node_distance"]


def run_simulated(arguments: argparse.Namespace) -> None:
    rows: dict[str, dict[str, str]] = defaultdict(dict)
    crops = [crop for crop in CROPS if crop != "strawberry"]
    for crop in crops:
        dataset, errors = simulated(crop, arguments.points), defaultdict(list)
        dataset.test_plants = dataset.train_plants = arguments.plants
        for scan in (scan for scan in dataset.scans() if scan.split == arguments.split):
            plant = Specimen(dataset.read(scan), dataset.leaf_instance)
            for name, value in simulated_errors(dataset.plant(scan), plant):
                errors[name].append(value)
            parts, start = [part for each in plant.graph.laterals for part in each.parts], time.process_time()
            build_graph(plant.graph.stalks, plant.foot, list(map(replace, parts)), plant.leaf_instance != "leaf")
            errors["Time for the graph (ms)"].append(1000 * (time.process_time() - start))
        for name, own in errors.items():
            given = [each for each in own if each is not None]
            empty = f" ({1 - len(given) / len(own):.0%} empty)" if len(given) < len(own) else ""
            median = "" if "count" in name else f" / {np.median(given):.1f}"
            rows[name][crop] = f"{np.mean(given):.1f}{median}{empty}"
    print(f"| Mean / median | {' | '.join(map(str.title, crops))} |\n|{'---|' * (len(crops) + 1)}")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells.get(crop, '') for crop in crops)} |")


def run_branches(arguments: argparse.Namespace) -> None:
    with (arguments.folder / "branches.csv").open() as file:
        marked = [row for row in csv.DictReader(file) if row["split"] == arguments.split]
    angles, found = [], 0
    for path in sorted((arguments.folder / arguments.split).iterdir()):
        cloud = plantcept.read(path, unit="m", up="+z")
        plant = Specimen(replace(cloud, segment=np.zeros(len(cloud), int), classes=[OrganClass("stem", 0)]))
        own, values = [row for row in marked if row["scan"] == path.stem], values_of(plant)
        branches = plant.graph.of_kind("branch")
        true = np.array([[float(row[axis]) for axis in "xyz"] for row in own]).reshape(-1, 3)
        ours = plant.in_scan(np.array([each.position for each in branches]).reshape(-1, 3))
        found += len(branches)
        for row, column in matches(1000 * np.linalg.norm(ours[:, None] - true, axis=2), _JUNCTION_MM):
            angles.append((values["branch_angle", "branch", branches[row].id], float(own[column]["angle_deg"])))
    ours, true = np.array(angles, float).T
    score, errors = 2 * len(angles) / (found + len(marked)), ours - true
    print(f"{len(marked)} junctions, {found} found, {len(angles)} matched: F-score {score:.3f}")
    print(f"angles: r {np.corrcoef(ours, true)[0, 1]:.3f}, error {abs(errors).mean():.1f}, bias {errors.mean():+.1f}")


def run_pods(arguments: argparse.Namespace) -> None:
    """The two lists are laid side by side by their distances alone, at the shift that pairs most."""
    with arguments.measured.open() as file:
        divergence, internode = np.array(
            [[float(row["divergence_deg"]), float(row["internode_mm"])] for row in csv.DictReader(file)]
        ).T
    plant = Specimen(plantcept.Segmenter.load()(plantcept.read(arguments.cloud)).cloud, "mixed")
    values, borne = values_of(plant), plant.graph.stem.borne
    ours, true = np.array([each.place for each in borne]), np.append(0, internode.cumsum())
    tried = (np.abs(ours[:, None] - true - shift) for shift in np.arange(0, ours.max(), 0.25))
    paired = dict(matches(min(tried, key=lambda apart: np.minimum(apart.min(axis=0), _POD_MM).sum()), _POD_MM))
    steps = [(borne[row], paired[row - 1]) for row in paired if paired.get(row - 1) == paired[row] - 1]
    print(f"{len(paired)} of {len(true)} organs found, with {len(steps)} of the {len(internode)} steps between them")
    lengths = [values.get(("internode_length", each.kind, each.id)) for each, _ in steps]
    errors = np.abs(np.array(lengths, float) - internode[[number for _, number in steps]])
    print(f"internodes: mean error {np.nanmean(errors):.1f} mm, median {np.nanmedian(errors):.1f}")
    turns = np.array([values.get(("divergence_angle", each.kind, each.id)) for each, _ in steps], float)
    for sense, name in ((1, "anticlockwise"), (-1, "clockwise")):
        errors = np.abs(turn(sense * turns - divergence[[number for _, number in steps]]))
        print(f"divergence, if measured {name}: mean error {np.nanmean(errors):.1f}, median {np.nanmedian(errors):.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    sim, branches, pods = (commands.add_parser(name) for name in ("simulated", "branches", "pods"))
    for command, run in ((sim, run_simulated), (branches, run_branches), (pods, run_pods)):
        command.set_defaults(run=run)
    for command in (sim, branches):
        command.add_argument("--split", choices=("train", "test"), default="test")
    sim.add_argument("--points", type=int, default=100_000)
    sim.add_argument("--plants", type=int, default=30)
    branches.add_argument("folder", type=Path)
    pods.add_argument("cloud", type=Path)
    pods.add_argument("measured", type=Path)
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
