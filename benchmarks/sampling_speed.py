"""Times `fps` against fpsample's bucket method, and every sampler on one and ten million points. All on one thread."""

import time
import tracemalloc
from functools import partial

import numpy as np
from dense_scans import resampled, scan_from_arguments
from numba import njit
from timing import race

from plantcept import registry
from plantcept.ops.search.farthest import farthest_rows

COUNT = 10_000


@njit
def plain_farthest(coord, count, start):
    rows, gaps = np.full(count, start), np.full(len(coord), np.inf)
    for taken in range(1, count):
        x, y, z = coord[rows[taken - 1]]
        widest = -1.0
        for row in range(len(coord)):
            gaps[row] = min(gaps[row], (coord[row, 0] - x) ** 2 + (coord[row, 1] - y) ** 2 + (coord[row, 2] - z) ** 2)
            if gaps[row] > widest:
                widest, rows[taken] = gaps[row], row
    return rows


def seconds(work, repeats=3):
    return race([work], repeats, time.process_time)[0]


def against_fpsample(cloud):
    import fpsample

    sampler, single = registry.load("samplers", "fps")(), cloud.coord.astype(np.float32)
    ours = seconds(partial(sampler, cloud, COUNT, None))
    theirs = {h: seconds(partial(fpsample.bucket_fps_kdline_sampling, single, COUNT, h)) for h in range(7, 12)}
    height = min(theirs, key=theirs.get)
    rows = farthest_rows(cloud.coord, COUNT)
    exact = np.array_equal(rows, plain_farthest(cloud.coord, COUNT, rows[0]))
    print(
        f"fps {ours:.3f} s, fpsample at its best height ({height}) {theirs[height]:.3f} s: "
        f"{theirs[height] / ours:.2f}x; same rows as a plain loop: {exact}"
    )


def main():
    scan = scan_from_arguments(__doc__)
    small, large = resampled(scan, 1_000_000), resampled(scan, 10_000_000)
    print(f"{scan.name}, resampled to a million points, to {COUNT:,}")
    against_fpsample(small)
    print("sampler          1 million  10 million   ratio  memory at 10 million")
    for name in registry.names("samplers"):
        sample = partial(registry.load("samplers", name)(), count=COUNT, rng=np.random.default_rng(0))
        short, long = (seconds(partial(sample, cloud), 2) for cloud in (small, large))
        tracemalloc.start()
        sample(large)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"{name:<15} {short:>8.3f} s {long:>9.3f} s {long / short:>6.1f}x {peak / 1e9:>18.2f} GB", flush=True)


if __name__ == "__main__":
    main()
