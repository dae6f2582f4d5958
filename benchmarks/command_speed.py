"""Times each command that takes scans, as a whole process and as a warm function, on a small and a large scan.

Processes are set against one that only imports torch.
"""

import logging
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from dense_scans import resampled, scan_from_arguments
from timing import race

import plantcept

WRITES = {"inspect": False, "clean": True, "split": True, "rank": False, "segment": True, "measure": True}


def python(*words):
    subprocess.run([sys.executable, *words], check=True, capture_output=True)


def run(name, scan, is_process):
    with tempfile.TemporaryDirectory() as out:  # a new one, so that no result is reused
        options = {"out": out} if WRITES.get(name) else {}
        if is_process:
            python("-m", "plantcept", name, scan, *(f"--{option}={value}" for option, value in options.items()))
        else:
            getattr(plantcept, name)(scan, **options)


def main():
    logging.getLogger("plantcept").setLevel("ERROR")
    scan = scan_from_arguments(__doc__)
    for points in (10_000, 1_000_000):
        print(f"{scan.name}, resampled to {points:,} points\ncommand    function   process   times `import torch`")
        with tempfile.TemporaryDirectory() as folder:
            plantcept.write(plantcept.Cloud(resampled(scan, points).coord), bare := Path(folder, "bare", "scan.ply"))
            (labelled,) = plantcept.segment(bare, out=Path(folder, "labelled"))
            for name, path in (dict.fromkeys(WRITES, bare) | {"evaluate": labelled}).items():
                run(name, path, False)  # compiles
                runners = [partial(run, name, path, False), partial(run, name, path, True)]
                function, process, torch = race([*runners, partial(python, "-c", "import torch")], 3)
                print(f"{name:<9} {function:>7.2f} s {process:>7.2f} s {process / torch:>8.2f}", flush=True)


if __name__ == "__main__":
    main()
