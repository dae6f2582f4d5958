"""Times `plantcept.segment` from file to file on 1 and 10 million points, and measures its memory.

    python benchmarks/segment_scaling.py SCAN

The scan is resampled with jitter to each size. Each size runs in a process of its own.
"""

import logging
import multiprocessing
import resource
import sys
import tempfile
import time
from pathlib import Path

from dense_scans import resampled

import plantcept


def save_resampled(scan, points, path):
    plantcept.write(resampled(plantcept.Cloud(plantcept.read(scan).coord), points), path)


def segmented(scan, path):
    logging.getLogger("plantcept").setLevel("WARNING")
    plantcept.segment(scan, out=path.parent / f"warm-{path.stem}")
    began = time.perf_counter()
    plantcept.segment(path, out=path.parent / "out")
    return time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def main(scan):
    print("| Points | Seconds | Ratio | Peak of the process | Beyond the cloud |\n|---|---|---|---|---|")
    first = None
    with tempfile.TemporaryDirectory() as folder, multiprocessing.get_context("spawn").Pool(1, None, (), 1) as pool:
        for points in (1_000_000, 10_000_000):
            path = Path(folder, f"{points}.ply")
            pool.apply(save_resampled, (scan, points, path))
            seconds, peak = pool.apply(segmented, (scan, path))
            first = first or seconds
            memory = f"{peak / 1e9:.2f} GB | {(peak - 24 * points) / 1e9:.2f} GB"
            print(f"| {points:,} | {seconds:.2f} | {seconds / first:.1f} | {memory} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
