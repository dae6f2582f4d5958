"""Times the way from a million-point file to labelled organs, stage by stage, against the usual stack.

The peer is plyfile or numpy.loadtxt, Open3D's voxel grid and then its outlier filter, SpUNet on spconv, scikit-learn's
DBSCAN and SciPy's k-d tree, with plantcept's voxel size. Its weights are random, so it clusters the voxels that
plantcept took for leaf. Both run on all threads and in float32, which is all that spconv has on a CPU. Otherwise
plantcept has its defaults, and does more: it looks for a pot and for the up axis, and votes over turned copies.
"""

import logging
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
import open3d
import plyfile
import torch
from dense_scans import resampled, scan_from_arguments
from plantcept_spunet import SpUNet
from scipy.spatial import KDTree
from sklearn.cluster import DBSCAN
from spconv_reference import SpconvReference
from timing import Stopwatch

import plantcept
from plantcept.data.prepare import neighbourhoods
from plantcept.inference import segmenter as stages
from plantcept.nn import set_precision

POINTS, REPEATS = 1_000_000, 5
OUR_STAGES = {
    "Cleaning": [(stages, "find_plant")],
    "Thinning": [(stages, "thin")],
    "Network": [(stages.Segmenter, "_upright"), (stages, "predict")],
    "Organs": [(stages.Segmenter, "_organs")],
    "Back to all points": [(stages.SampleLabels, "spread")],
}


def ours(path, segmenter):
    watch = Stopwatch()
    for name, places in OUR_STAGES.items():
        for owner, function in places:
            patch.object(owner, function, watch.wrapped(name, getattr(owner, function))).start()
    with watch("All"):
        with watch("Reading"):
            cloud = plantcept.read(path)
        segmenter(cloud)
    patch.stopall()
    return watch


def theirs(path, network, voxel, leaves):
    watch = Stopwatch()
    with watch("Reading"):
        coord = np.loadtxt(path) if path.suffix == ".txt" else _from_ply(path)
    with watch("Thinning"):
        cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(coord))
        corner, cloud = cloud.get_min_bound() - voxel / 2, cloud.voxel_down_sample(voxel)
    with watch("Cleaning"):
        sample = np.asarray(cloud.remove_statistical_outlier(nb_neighbors=20, std_ratio=2.0)[0].points)
    with watch("Network"):
        grid = torch.from_numpy((sample - corner) / voxel).long()
        network(plantcept.Point(grid_coord=grid, feat=grid / grid.max(), offset=torch.tensor([len(grid)])))
    is_leaf = leaves(sample)  # not timed, since a trained network would have told
    with watch("Organs"):
        organ = np.full(len(sample), -1)
        organ[is_leaf] = DBSCAN(eps=1.5 * voxel, min_samples=2).fit_predict(sample[is_leaf])
    with watch("Back to all points"):
        organ[KDTree(sample).query(coord, workers=-1)[1]]
    watch["All"] = watch.total()
    return watch


def _from_ply(path):
    vertex = plyfile.PlyData.read(path)["vertex"]
    return np.column_stack([vertex[axis] for axis in "xyz"]).astype(float, copy=False)


def main():
    for name in ("plantcept", "torch.fx"):  # spconv calls a deprecated function
        logging.getLogger(name).setLevel("ERROR")
    scan = scan_from_arguments(__doc__)
    cloud, segmenter = plantcept.Cloud(resampled(scan, POINTS).coord), plantcept.Segmenter.load(device="cpu")
    set_precision(segmenter.network, torch.float32)
    predicted = segmenter.predict(cloud, clean=True)
    voxel = segmenter.plan.voxel * neighbourhoods(predicted.sample, 4)[1]
    is_leaf, network = segmenter.label(cloud, predicted).cloud.instance >= 0, SpconvReference(SpUNet(3).eval())
    tree = KDTree(cloud.coord)

    def leaves(points):
        return is_leaf[tree.query(points)[1]]

    print(f"{scan.name}, resampled to {POINTS:,} points; {torch.get_num_threads()} threads, float32")
    with tempfile.TemporaryDirectory() as folder:
        binary, text = Path(folder, "scan.ply"), Path(folder, "scan.txt")
        plantcept.write(cloud, binary)
        np.savetxt(text, cloud.coord, "%.6f")
        for path in (binary, text):
            runs = [(ours(path, segmenter), theirs(path, network, voxel, leaves)) for _ in range(REPEATS + 1)][1:]
            print(f"{'from ' + path.suffix:<20} plantcept       peer    ratio")
            for stage in ("Reading", *OUR_STAGES, "All"):
                own, peer = np.median([[watch[stage] for watch in pair] for pair in runs], axis=0)
                print(f"{stage:<20} {own:>7.3f} s {peer:>8.3f} s {peer / own:>7.1f}x", flush=True)


if __name__ == "__main__":
    main()
