"""Times a `spunet` training step on a GPU, against spconv's CUDA build if that is installed, and then the searches."""

import argparse
import os
from copy import deepcopy
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from unittest.mock import patch

import torch
from plantcept_spunet import SpUNet
from timing import race
from torch.nn import functional as F

from plantcept import Point
from plantcept.checks.networks import IN_CHANNELS, batch
from plantcept.nn import Voxels, ball_query, farthest_points, knn, segment_max, segment_mean, set_precision
from plantcept.ops.conv.sparse import best_precision
from plantcept.ops.gpu import SWITCH

PLANTS = 4


def seedlings(points, device):
    """Simulated, with one point in each voxel, as spconv needs them."""
    point = batch(SpUNet, [points - 7 * plant for plant in range(PLANTS)], device)
    voxels, voxel = Voxels.of(point.grid_coord, point.batch)
    coord, feat = (segment_mean(each, voxel, len(voxels)) for each in (point.coord, point.feat))
    segment = segment_max(point.segment, voxel, len(voxels))
    return Point.of(coord, voxels.batch, grid_coord=voxels.grid_coord, feat=feat, segment=segment, grid_size=1.0)


def training_step(features, parameters, point):
    """Neighbour tables, both passes and AdamW. The first two features stand for the logits."""
    optimizer = torch.optim.AdamW(parameters, fused=True)

    def step():
        optimizer.zero_grad()
        loss = F.cross_entropy(features(point)[:, :2].float(), point.segment)
        loss.backward()
        optimizer.step()
        return loss.detach()

    return step


def our_step(backbone, point, precision):
    set_precision(backbone := deepcopy(backbone), precision)
    return training_step(lambda point: backbone(point).feat, backbone.parameters(), point)


def spconv_step(backbone, point, precision):
    """Where we take bfloat16, spconv takes its own fast path, which is float16."""
    backbone, device = deepcopy(backbone), point.feat.device
    reference = import_module("spconv_reference").SpconvReference(backbone)
    with device:
        reference(point)  # makes its layers
    weights = [layer.train().weight for layer in reference._layers.values()]

    def features(point):
        with torch.autocast(device.type, torch.float16, enabled=precision != torch.float32):
            return reference.__call__.__wrapped__(reference, point)  # with gradients

    return training_step(features, [*weights, *backbone.parameters()], point)


def has_cuda_spconv():
    return find_spec("spconv") is not None and not import_module("spconv.cppconstants").CPU_ONLY_BUILD


def finished(run, device, triton):
    with patch.dict(os.environ, {SWITCH: str(int(triton))}):
        result = run()
    if device.type == "cuda":
        torch.cuda.synchronize(device)
    return result


def compare(title, runs, device, repeats):
    """Prints each one's time, and the last one's as a multiple of it. Returns their first results."""
    runners = [partial(finished, run, device, name == "Triton") for name, run in runs.items()]
    results = [runner() for runner in runners]  # which also compiles and tunes
    seconds = race(runners, repeats)
    cells = (f"{name} {1e3 * own:.1f} ms ({seconds[-1] / own:.2f}x)" for name, own in zip(runs, seconds, strict=True))
    print(f"{title:>32}  {', '.join(cells)}", flush=True)
    return results


def measure(device, sizes, repeats, triton, **options):
    torch.manual_seed(0)
    backbone, with_triton = SpUNet(IN_CHANNELS, **options).to(device), ["Triton"] * triton
    engines = dict.fromkeys([*with_triton, "plain torch" if device.type == "cuda" else "CPU kernels"], our_step)
    if device.type == "cuda" and has_cuda_spconv():
        engines["spconv"] = spconv_step
    print(f"spunet training step on {PLANTS} simulated seedlings; speeds are against {list(engines)[-1]}")
    batches = [seedlings(points, device) for points in sizes]
    for point in batches:
        for precision in dict.fromkeys([torch.float32, best_precision(device)]):
            title = f"{len(point.feat):,} voxels, {str(precision).removeprefix('torch.')}"
            steps = {name: make(backbone, point, precision) for name, make in engines.items()}
            losses = torch.stack(compare(title, steps, device, repeats))
            if not torch.allclose(losses, losses[-1], rtol=0.02):
                raise SystemExit(f"the engines disagree on the first loss: {losses.tolist()}")

    print("searches; speeds are against the host")
    for point in batches:
        searches = {
            "16 nearest": partial(knn, point, 16),
            "balls of 32": partial(ball_query, point, 4.0, 32),
            "farthest quarter": partial(farthest_points, point, 0.25),
        }
        for name, search in searches.items():
            runs = dict.fromkeys([*with_triton, "host"], search)
            compare(f"{len(point.feat):,} points, {name}", runs, device, repeats)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=31)
    repeats = parser.parse_args().repeats
    if not torch.cuda.is_available():
        print("there is no GPU here, so nothing was timed")
        return
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}")
    measure(torch.device("cuda"), (4096, 16384), repeats, triton=find_spec("triton") is not None)


if __name__ == "__main__":
    main()
