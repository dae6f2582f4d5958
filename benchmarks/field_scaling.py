"""Times `plantcept.split` from file to files on simulated maize fields of growing size, and measures its memory.

    python benchmarks/field_scaling.py [--millions 5 50] [--folder DIR]

A field is a LAS file at UTM coordinates, on sloping and rolling ground, with 25,000 points to a plant. Each size is
made and split in processes of its own. 50 million points need about 6 GB of disk.
"""

import argparse
import logging
import multiprocessing
import resource
import shutil
import tempfile
import time
from pathlib import Path

import laspy
import numpy as np

import plantcept
from plantcept import registry
from plantcept.labels.plots import PLANT
from plantcept.simulate import Organ, Plant, Scanner, heading

GAPS = np.array([0.3, 0.75])  # m, between plants and between rows
PLANT_POINTS, SOIL_POINTS = 13_000, 12_000
ORIGIN = np.array([500_000.0, 5_400_000.0, 300.0])


def scanned_plants(rng, count=8):
    maize = registry.load("datasets", "maize-sim")()
    for own in rng.spawn(count):
        parts = tuple(part for organ in maize.grow_to(0.7, own).organs for part in organ.parts)
        yield Scanner().scan(Plant([Organ(PLANT.name, 0, parts, {})]), [PLANT], own, PLANT_POINTS).coord / 1000


def ground(places):
    return places @ [0.05, 0.02] + 0.1 * np.sin(places[..., 0] / 2) * np.cos(places[..., 1] / 3)


def save_field(path, points):
    """Return the number of plants."""
    rng, count = np.random.default_rng(0), round(points / (PLANT_POINTS + SOIL_POINTS))
    plants, columns = list(scanned_plants(rng)), round(np.sqrt(count * GAPS[1] / GAPS[0]))
    header = laspy.LasHeader(point_format=0)
    header.scales, header.offsets = np.full(3, 1e-4), ORIGIN
    with laspy.open(path, "w", header=header) as writer:
        for number in range(count):
            middle = np.array([number % columns, number // columns]) * GAPS
            foot, soil = middle + rng.normal(0, 0.02, 2), middle + (rng.random((SOIL_POINTS, 2)) - 0.5) * GAPS
            plant = plants[rng.integers(len(plants))] @ heading(rng.uniform(0, 360), 0) + [*foot, ground(foot)]
            coord = np.vstack([plant, np.c_[soil, ground(soil) + rng.normal(0, 0.002, SOIL_POINTS)]])
            records = laspy.ScaleAwarePointRecord.zeros(len(coord), header=header)
            records.X, records.Y, records.Z = np.rint(coord / header.scales).astype(np.int32).T
            writer.write_points(records)
    return count


def split(small, path):
    logging.getLogger("plantcept").setLevel("WARNING")
    plantcept.split(small, out=path.parent / "warm")
    began, used = time.perf_counter(), time.process_time()
    found = len(plantcept.split(path, out=path.parent / "out"))
    seconds = time.perf_counter() - began, time.process_time() - used
    return found, *seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--millions", type=float, nargs="+", default=[5, 50])
    parser.add_argument("--folder", help="where the files lie meanwhile")
    options = parser.parse_args()
    print("| Points | Plants | Found | Seconds | CPU seconds a million | Peak memory |\n|---|---|---|---|---|---|")
    processes = multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1)
    with tempfile.TemporaryDirectory(dir=options.folder) as folder, processes as pool:
        small, path = Path(folder, "small.las"), Path(folder, "field.las")
        save_field(small, 150_000)
        for millions in options.millions:
            plants = pool.apply(save_field, (path, 1e6 * millions))
            found, seconds, used, peak = pool.apply(split, (small, path))
            shutil.rmtree(Path(folder, "out"))
            costs = f"{seconds:.1f} | {used / millions:.2f} | {peak / 1e9:.2f} GB"
            print(f"| {millions:g} million | {plants} | {found} | {costs} |")


if __name__ == "__main__":
    main()
