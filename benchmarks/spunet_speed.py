"""Times `spunet` against spconv's CPU build: the same weights and threads, neighbour tables included.

spconv has only float32 on a CPU, so only that has a ratio. bfloat16 is timed alone, where the processor has it.
It also sets the rate of the convolutions, counting only the neighbours that exist, against that of a dense product.
"""

import logging
from unittest.mock import patch

import numpy as np
import torch
from dense_scans import scan_from_arguments
from plantcept_spunet import SpUNet
from spconv_reference import SpconvReference, settle
from timing import Stopwatch, race

import plantcept
from plantcept.nn import SparseConv, set_precision
from plantcept.ops.conv.sparse import best_precision


def voxelised(coord, wanted):
    """A batch of about `wanted` voxels, found by adjusting their size."""
    coord, size = coord - coord.min(axis=0), np.ptp(coord, axis=0).max() / 100
    for _ in range(8):
        grid = (coord // size).astype(np.int64)
        grid = grid[np.unique(grid @ [1 << 32, 1 << 16, 1], return_index=True)[1]]
        size *= (len(grid) / wanted) ** 0.5
    grid = torch.from_numpy(grid)
    feat = torch.cat([grid / grid.max(), torch.rand(len(grid), 3)], dim=1)
    offset = torch.tensor([len(grid)])
    return plantcept.Point(coord=grid + 0.5, grid_coord=grid, feat=feat, offset=offset, grid_size=1.0)


def peak_rate(precision, size=3072):
    """GFLOP/s of the quickest library: torch's, its oneDNN, or NumPy's."""
    matrix = torch.rand(size, size).to(precision)
    rivals = [lambda: matrix @ matrix]
    if precision == torch.float32:
        array, blocked = matrix.numpy(), matrix.to_mkldnn()
        rivals += [lambda: array @ array, lambda: torch.nn.functional.linear(blocked, blocked)]
    return 2e-9 * size**3 / min(race([rival], 5)[0] for rival in rivals)


def convolution_rate(backbone, point):
    """GFLOP/s, over the time of all that a layer does: rounding, normalisation, residual and ReLU too."""
    watch, operations, infer = Stopwatch(), [], SparseConv.infer

    def counted(layer, feat, kernel, epilogue):
        operations.append(2e-9 * np.count_nonzero(kernel.inputs.numpy() >= 0) * layer.weight[0].numel())
        return watch.wrapped("all", infer)(layer, feat, kernel, epilogue)

    with patch.object(SparseConv, "infer", counted):
        race([lambda: backbone(point)], 3)
    return sum(operations) / watch["all"]


@torch.no_grad()
def compare(coord, voxels, precision, peak):
    torch.manual_seed(0)
    point = voxelised(coord, voxels)
    backbone = settle(SpUNet(6), point)
    reference, classifier = SpconvReference(backbone), torch.randn(backbone.out_channels, 4)
    set_precision(backbone, precision)
    ours, theirs = backbone(point).feat, reference.on_one_thread(point)
    # Centred, so that the classes are of a size and their borders run through the plant.
    labels = [((feat - theirs.mean(dim=0)) @ classifier).argmax(dim=1) for feat in (ours, theirs)]
    runners = [lambda: backbone(point)]
    if precision == torch.float32:
        runners.append(lambda: reference(point))
    own, *peer = race(runners, 3 if voxels > 100_000 else 7)
    equal = (labels[0] == labels[1]).float().mean()
    name, rate = str(precision).removeprefix("torch."), convolution_rate(backbone, point)
    times = f"{own:>9.3f} s " + (f"{peer[0]:>7.3f} s {peer[0] / own:>6.2f}x" if peer else " " * 17)
    print(
        f"{len(ours):>8,} {name:>10} {times} {equal:>13.2%} {rate:>8.0f} {rate / peak:>6.0%} of {peak:.0f}", flush=True
    )


def main():
    logging.getLogger("torch.fx").setLevel("ERROR")  # spconv calls a deprecated function
    cloud = scan_from_arguments(__doc__, simulated_points=2_000_000)
    print(f"spunet inference on {cloud.name}, {torch.get_num_threads()} threads")
    print("  voxels  precision   plantcept    spconv   ratio  equal labels  GFLOP/s  share of the peak")
    for precision in dict.fromkeys([torch.float32, best_precision(torch.device("cpu"))]):
        peak = peak_rate(precision)
        for voxels in (5_000, 25_000, 200_000):
            compare(cloud.coord, voxels, precision, peak)


if __name__ == "__main__":
    main()
