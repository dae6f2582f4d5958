"""How the benchmarks time rivals."""

import time

import numpy as np


def race(runners, repeats):
    """Each runner's median seconds. They take turns, so that a change in the machine's speed hits all alike."""
    seconds = [[] for _ in runners]
    for _ in range(repeats):
        for runner, taken in zip(runners, seconds, strict=True):
            started = time.perf_counter()
            runner()
            taken.append(time.perf_counter() - started)
    return np.median(seconds, axis=1)
