"""Times `measure` on a batch of 100,000-point files of simulated plants, beside the time for reading them."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from timing import race

import plantcept
from plantcept import registry
from plantcept.console import log

POINTS = 100_000
AGES = 0.5, 0.55, 0.6, 0.65


def write_batch(name, plants, folder):
    """Each plant at four ages, so that tracking is timed too, as PLY and as text. Returns the text's labels."""
    dataset = registry.load("datasets", name)(points=POINTS)
    (folder / "txt").mkdir()
    for scan in dataset.scans()[:plants]:
        for cloud in dataset.series(scan, AGES):
            plantcept.write(cloud, folder / "ply" / f"{cloud.name}.ply")
            table = np.c_[cloud.coord, cloud.segment, cloud.instance]
            header = "x y z segment instance"
            np.savetxt(folder / "txt" / f"{cloud.name}.txt", table, "%.3f %.3f %.3f %d %d", header=header, comments="")
    return ",".join(f"{each.name}={each.id}" for each in dataset.classes)


def seconds_each(files, out, clock, **options):
    """For reading a file, and for all of `measure`, report included. A first scan pays for imports and compiling."""
    plantcept.measure(files[0], out=out / "warm", **options)

    def read():
        for file in files:
            plantcept.read(file, **options)

    # Only once, since `measure` would reuse what it has written.
    return race([read, lambda: plantcept.measure(files, out=out, jobs=1, **options)], 1, clock) / len(files)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="*", default=["maize-sim", "tomato-sim"], help="simulated crops that grow")
    parser.add_argument("--plants", type=int, default=3)
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is busy with other work")
    arguments = parser.parse_args()
    log.setLevel("ERROR")
    clock = time.process_time if arguments.cpu_time else time.perf_counter
    print(f"{'seconds a scan':<24}{'read':>8}{'measure':>10}{'ratio':>8}")
    for name in arguments.datasets:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            labels = write_batch(name, arguments.plants, folder)
            for suffix, options in {"ply": {}, "txt": {"labels": labels, "unit": "mm", "up": "+z"}}.items():
                read, whole = seconds_each(sorted((folder / suffix).iterdir()), folder / "out", clock, **options)
                print(f"{f'{name}, {suffix}':<24}{read:>8.3f}{whole:>10.3f}{whole / read:>8.1f}")


if __name__ == "__main__":
    main()
