"""Times statistical and radius outlier removal beside Open3D's, and compares the points that they remove.

The scan is resampled to a million points, and 1% of them are scattered over its bounding box.
"""

import numpy as np
import open3d
from dense_scans import resampled, scan_from_arguments
from timing import race

from plantcept.cleaning.filters import radius_filter, statistical_filter
from plantcept.ops.search.reach import neighbour_distances


def main():
    surface = resampled(scan_from_arguments(__doc__), 990_000).coord
    strays = np.random.default_rng(0).uniform(surface.min(axis=0), surface.max(axis=0), (10_000, 3))
    coord = np.vstack([surface, strays])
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
        differing = len(np.setxor1d(np.flatnonzero(kept := ours()), theirs()))
        own_seconds, peer_seconds = race([ours, theirs], 3)
        times = f"{own_seconds:.2f} s | {peer_seconds:.2f} s | {peer_seconds / own_seconds:.1f}"
        print(f"| {name} | {times} | {np.count_nonzero(~kept):,} | {differing} |")


if __name__ == "__main__":
    main()
