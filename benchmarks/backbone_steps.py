"""Times a training step of each backbone on the CPU, and finds the operations that it goes on.

python benchmarks/backbone_steps.py [MODEL...] [--data FOLDER --labels "stem=2,leaf=3+"]
"""

import argparse
import sys
import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import torch
from numba.extending import is_jitted
from timing import race
from torch.utils._python_dispatch import TorchDispatchMode

from plantcept import own_process, registry
from plantcept.experiment.options import ScanOptions
from plantcept.experiment.source import open_source
from plantcept.models.network import Network, build_losses
from plantcept.ops.runtime.memory import reused_memory
from plantcept.training.batches import Batches
from plantcept.training.optimizer import Optimizer
from plantcept.training.options import TrainOptions
from plantcept.training.process_group import ProcessGroup
from plantcept.training.setup import set_up

CPU, STEPS = torch.device("cpu"), 4
PRODUCTS = dict.fromkeys(["mm", "addmm", "bmm", "baddbmm", "products"], "matrix products")


class Ledger(TorchDispatchMode):
    """The CPU seconds of each torch operation and of each module's numba kernels, with those of their gradients."""

    def __init__(self):
        super().__init__()
        self.seconds = Counter()

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        name = operation.name().removeprefix("aten::").split(".")[0].split("_backward")[0].strip("_")
        return self._timed(name, operation, *args, **kwargs or {})

    def watch(self, work):
        with ExitStack() as stack:
            for module in [module for name, module in sys.modules.items() if name.startswith("plantcept")]:
                for name, kernel in list(vars(module).items()):
                    if is_jitted(kernel):
                        timed = partial(self._timed, kernel.__module__.rpartition(".")[2], kernel)
                        stack.enter_context(patch.object(module, name, timed))
            with self:
                work()
        return self.seconds

    def _timed(self, name, function, *args, **kwargs):
        started = time.process_time()
        result = function(*args, **kwargs)
        self.seconds[PRODUCTS.get(name, name)] += time.process_time() - started
        return result


def training_steps(setup, model):
    """A function that trains on the same few batches: forward, loss, backward and update."""
    backbone, classes = registry.load("backbones", model), setup.run.classes
    own = {name: getattr(backbone, name) for name in ("voxel", "head", "loss")}
    plan = replace(setup.run.plan, model=model, size="small", postprocessor="none", **own)
    torch.manual_seed(0)
    network, criteria = Network(plan, classes), build_losses(plan, classes, CPU)
    optimizer = Optimizer(network, backbone.optimizer, backbone.learning_rate, plan.weight_decay)
    batch_at = Batches([each.samples for each in setup.training], plan, classes, network.min_points, ProcessGroup(CPU))
    batches = [batch_at(step) for step in range(STEPS)]

    def steps():
        for point in batches:
            network.zero_grad()
            sum(network.losses(point, criteria).values()).backward()
            optimizer.step(0.1)

    return steps


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=registry.names("backbones"))
    parser.add_argument("--data", default="tomato-sim", help="a dataset, or a folder of labelled scans")
    parser.add_argument("--labels")
    args = parser.parse_args()
    torch.set_num_threads(1)
    options = TrainOptions(Path(), {"points": (2048, ""), "weights": ("none", "")})
    setup = set_up(options, open_source(args.data, options=ScanOptions(args.labels)), CPU)
    print("| Model | Step (ms) | Largest shares |\n|---|---|---|")
    own_process.claim()
    with reused_memory():  # as in training
        for model in args.models:
            steps = training_steps(setup, model)
            steps()  # compiles
            (seconds,) = race([steps], 3, time.process_time)
            ledger = Ledger().watch(steps) & Ledger().watch(steps)  # the lesser, since a growing heap faults once
            shares = ", ".join(f"{name} {taken / seconds:.0%}" for name, taken in ledger.most_common(3))
            print(f"| `{model}` | {1000 * seconds / STEPS:.0f} | {shares} |", flush=True)


if __name__ == "__main__":
    main()
