"""Times a training step of PointNet++, at its published size, against the usual plain-PyTorch formulation."""

from pathlib import Path

import numpy as np
import torch
from plain_pointnet2 import PlainPointNet2
from timing import race

from plantcept import own_process, registry
from plantcept.data.batch import collate
from plantcept.data.prepare import thin
from plantcept.data.sampling.farthest import FarthestPoints
from plantcept.data.view import View
from plantcept.ops.runtime.memory import reused_memory

CLOUDS = 4


def plants(points):
    dataset = registry.load("datasets", "tomato-sim")(Path())
    clouds = [cloud for cloud in map(dataset.read, dataset.scans()[: 3 * CLOUDS]) if len(cloud) >= points][:CLOUDS]
    samples = [thin(cloud, points, FarthestPoints(), np.random.default_rng(0)) for cloud in clouds]
    return collate([View.of(sample, 11) for sample in samples], ["position", "color"], 2.0)


def warm_step(network, forward):
    optimizer = torch.optim.AdamW(network.parameters(), fused=True)

    def step():
        optimizer.zero_grad()
        forward().square().mean().backward()
        optimizer.step()

    step()
    return step


def compare(name, points):
    point = plants(points)
    own = registry.load("backbones", name)(point.feat.shape[1])
    plain = PlainPointNet2(own)
    stacked = [each.view(CLOUDS, points, -1) for each in (point.coord, point.feat)]
    fast, slow = race([warm_step(own, lambda: own(point).feat), warm_step(plain, lambda: plain(*stacked))], 5)
    print(f"| `{name}` | {CLOUDS} x {points:,} | {fast:.2f} s | {slow:.2f} s | {slow / fast:.1f} |", flush=True)


if __name__ == "__main__":
    print("| Model | Points | plantcept | Plain PyTorch | Ratio |\n|---|---|---|---|---|")
    own_process.claim()
    with reused_memory():  # as in training, and for both
        for case in ("pointnet2", 1024), ("pointnet2", 2048), ("pointnet2", 4096), ("pointnet2-msg", 4096):
            compare(*case)
