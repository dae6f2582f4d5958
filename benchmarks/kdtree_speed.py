"""Times the k-d tree against SciPy's and pykdtree, each on one thread, and checks that their distances agree.

SciPy's tree splits at midpoints, which builds it quickest. Points come shuffled, and then sorted in space, since the
peers gain much from queries that follow each other.
"""

from functools import partial

import numpy as np
from dense_scans import resampled, scan_from_arguments
from pykdtree.kdtree import KDTree as PyKDTree
from scipy.spatial import cKDTree
from threadpoolctl import threadpool_limits
from timing import race

from plantcept.ops.kdtree import KDTree

TREES = {
    "plantcept": KDTree,
    "SciPy": partial(cKDTree, balanced_tree=False, compact_nodes=False),
    "pykdtree": PyKDTree,
}


def distances(tree, queries, count):
    found = tree.nearest(queries, count) if isinstance(tree, KDTree) else tree.query(queries, count)
    return found[0].reshape(len(queries), count)


def compare(coord, queries, order):
    trees = [build(coord) for build in TREES.values()]
    tasks = {"Build": [partial(build, coord) for build in TREES.values()]}
    for count in (1, 16):
        tasks[f"{count} nearest"] = searches = [partial(distances, tree, queries, count) for tree in trees]
        ours, *theirs = (search() for search in searches)
        for each in theirs:
            np.testing.assert_allclose(ours, each, rtol=1e-9)
    for task, runners in tasks.items():
        own, *peers = seconds = race(runners, 3 if len(coord) > 100_000 else 25)
        times = " | ".join(f"{1000 * each:.2f}" for each in seconds)
        print(f"| {len(coord):,} | {order} | {task} | {times} | {min(peers) / own:.1f} |", flush=True)


@threadpool_limits.wrap(1)
def main():
    scan = scan_from_arguments(__doc__)
    print(f"{scan.name}, with as many queries as points; times in ms")
    print(f"| Points | Order | Task | {' | '.join(TREES)} | Ratio to the quicker peer |\n{'|---' * 7}|")
    for points in (4_000, 1_000_000):
        halves = np.split(np.random.default_rng(0).permutation(resampled(scan, 2 * points).coord), 2)
        compare(*halves, "shuffled")
        compare(*(each[cKDTree(each).indices] for each in halves), "sorted")


if __name__ == "__main__":
    main()
