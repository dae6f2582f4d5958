"""Times commands on one small scan as whole processes, against a process that only imports torch."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from dense_scans import scan_from_arguments
from timing import race

import plantcept


def python(*words):
    subprocess.run([sys.executable, *words], check=True, capture_output=True)


def command(name, scan):
    with tempfile.TemporaryDirectory() as out:  # a new one, so that no result is reused
        python("-m", "plantcept", name, scan, "--unit", "mm", "--out", out)


def main():
    scan = scan_from_arguments(__doc__, simulated_points=10_000)
    with tempfile.TemporaryDirectory() as folder:
        plantcept.write(plantcept.Cloud(scan.coord), path := Path(folder, "scan.ply"))
        runners = {"import torch": partial(python, "-c", "import torch")}
        runners |= {name: partial(command, name, path) for name in ("clean", "segment", "measure")}
        race(runners.values(), 1)  # compiles
        seconds = race(runners.values(), 5)
    print(f"{scan.name}, {len(scan):,} points")
    for name, taken in zip(runners, seconds, strict=True):
        print(f"{name:<13} {taken:>5.2f} s {taken / seconds[0]:>5.2f}x")


if __name__ == "__main__":
    main()
