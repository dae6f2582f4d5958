"""Times statistical and radius outlier removal beside Open3D's, and compares the points that they remove.

    python benchmarks/outlier_speed.py SCAN [--points 1000000]

Open3D must be installed (`pip install open3d-cpu`). The scan is resampled with jitter, and 1% of the points are
scattered over its bounding box. OMP_NUM_THREADS and NUMBA_NUM_THREADS set the threads of the two.
"""

import argparse
import time

import numpy as np
import open3d

import plantcept
from plantcept.cleaning.filters import radius_filter, statistical_filter
from plantcept.ops.reach import neighbour_distances


def noisy_copy(coord, points):
    rng, strays = np.random.default_rng(0), points // 100
    jitter = rng.normal(0, np.ptp(coord, axis=0).max() / 2000, (points - strays, 3))
    surface = coord[np.sort(rng.integers(len(coord), size=points - strays))] + jitter
    return np.vstack([surface, rng.uniform(coord.min(axis=0), coord.max(axis=0), (strays, 3))])


def best_of(work, repeats, clock):
    seconds = []
    for _ in range(repeats):
        began, result = clock(), work()
        seconds.append(clock() - began)
    return min(seconds), result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scan")
    parser.add_argument("--points", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    arguments = parser.parse_args()
    timing = arguments.repeats, time.process_time if arguments.cpu_time else time.perf_counter
    coord = noisy_copy(plantcept.read(arguments.scan).coord, arguments.points)
    peer = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(coord))
    radius = 2 * float(np.median(neighbour_distances(coord, 6)[1]))
    cases = {
        "Statistical, 20 neighbours, 2 deviations": (
            lambda: statistical_filter(coord, 20, 2.0),
            lambda: peer.remove_statistical_outlier(20, 2.0)[1],
        ),
        "Radius, 5 neighbours": (
            lambda: radius_filter(coord, 5, radius),
            lambda: peer.remove_radius_outlier(5, radius)[1],
        ),
    }
    print(f"| Filter | plantcept | Open3D {open3d.__version__} | Ratio | Removed | Differing |\n{'|---' * 6}|")
    for name, (ours, theirs) in cases.items():
        (own_seconds, kept), (peer_seconds, rows) = best_of(ours, *timing), best_of(theirs, *timing)
        differing = len(np.setxor1d(np.flatnonzero(kept), rows))
        times = f"{own_seconds:.2f} s | {peer_seconds:.2f} s | {peer_seconds / own_seconds:.1f}"
        print(f"| {name} | {times} | {np.count_nonzero(~kept):,} | {differing} |")


if __name__ == "__main__":
    main()
