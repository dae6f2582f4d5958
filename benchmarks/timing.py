"""How the benchmarks time rivals."""

import time
from collections import Counter
from contextlib import contextmanager

import numpy as np


def race(runners, repeats, clock=time.perf_counter):
    """Each runner's median seconds. They take turns, so that a change in the machine's speed hits all alike."""
    seconds = [[] for _ in runners]
    for _ in range(repeats):
        for runner, taken in zip(runners, seconds, strict=True):
            started = clock()
            runner()
            taken.append(clock() - started)
    return np.median(seconds, axis=1)


class Stopwatch(Counter):
    """Seconds by name: `with watch("reading"): ...`, or for each call of a function that it has `wrapped`."""

    @contextmanager
    def __call__(self, name):
        started = time.perf_counter()
        yield
        self[name] += time.perf_counter() - started

    def wrapped(self, name, function):
        return self(name)(function)
