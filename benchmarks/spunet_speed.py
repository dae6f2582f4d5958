"""Times `spunet` against spconv's CPU build: the same weights and threads, neighbour tables included."""

import argparse
import logging

import numpy as np
import torch
from plantcept_spunet import SpUNet
from plantcept_strawberry import SimulatedStrawberry
from spconv_twin import SpconvTwin, settle
from timing import race

import plantcept
from plantcept.nn import set_precision
from plantcept.ops.sparse_conv import best_precision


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


@torch.no_grad()
def compare(coord, voxels, precision):
    torch.manual_seed(0)
    point = voxelised(coord, voxels)
    backbone = settle(SpUNet(6), point)
    twin, classifier = SpconvTwin(backbone), torch.randn(backbone.out_channels, 4)
    set_precision(backbone, precision)
    ours, theirs = backbone(point).feat, twin.reference(point)
    # Centred, so that the classes are of a size and their borders run through the plant.
    labels = [((feat - theirs.mean(dim=0)) @ classifier).argmax(dim=1) for feat in (ours, theirs)]
    fast, slow = race([lambda: backbone(point), lambda: twin(point)], 3 if voxels > 100_000 else 7)
    equal = (labels[0] == labels[1]).float().mean()
    name = str(precision).removeprefix("torch.")
    print(
        f"{len(ours):>8,} {name:>10} {fast:>9.3f} s {slow:>7.3f} s {slow / fast:>6.2f}x {equal:>13.2%}",
        flush=True,
    )


def main():
    logging.getLogger("torch.fx").setLevel("ERROR")  # spconv calls a deprecated function
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scan", nargs="?", help="a dense scan (default: a simulated strawberry)")
    if scan := parser.parse_args().scan:
        cloud = plantcept.read(scan)
    else:
        plants = SimulatedStrawberry(points=2_000_000)
        cloud = plants.read(plants.scans()[0])
    print(f"spunet inference on {cloud.name}, {torch.get_num_threads()} threads")
    print("  voxels  precision   plantcept    spconv   ratio  equal labels")
    for precision in dict.fromkeys([torch.float32, best_precision(torch.device("cpu"))]):
        for voxels in (5_000, 25_000, 200_000):
            compare(cloud.coord, voxels, precision)


if __name__ == "__main__":
    main()
