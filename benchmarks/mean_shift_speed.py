"""Times mean shift against scikit-learn's on 20,000 points of a plant: the same seeds and flat kernel, one thread."""

from functools import partial

import numpy as np
from dense_scans import scan_from_arguments
from sampling_speed import seconds
from sklearn.cluster import MeanShift
from sklearn.metrics import adjusted_rand_score

from plantcept.data.view import View
from plantcept.ops.clustering.mean_shift import mean_shift
from plantcept.ops.search.farthest import farthest_rows


def main():
    scan = scan_from_arguments(__doc__)
    coord = View.of(scan[farthest_rows(scan.coord, 20_000)], 4).cloud.coord
    print(f"{scan.name}, {len(coord):,} points; scikit-learn with bin_seeding=True, its fast setting")
    print("bandwidth in spacings  clusters  plantcept  scikit-learn   ratio  adjusted Rand  Gaussian kernel")
    for bandwidth in 8.0, 16.0, 24.0:
        flat, gaussian = (partial(mean_shift, coord, bandwidth, gaussian=each) for each in (False, True))
        labels, peer = flat(), MeanShift(bandwidth=bandwidth, bin_seeding=True)
        ours, theirs = seconds(flat), seconds(partial(peer.fit, coord), 2)
        print(
            f"{bandwidth:>21.0f} {len(np.unique(labels)):>9} {ours:>8.3f} s {theirs:>11.3f} s {theirs / ours:>6.1f}x "
            f"{adjusted_rand_score(labels, peer.labels_):>14.4f} {seconds(gaussian):>14.3f} s",
            flush=True,
        )


if __name__ == "__main__":
    main()
