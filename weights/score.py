"""Prints the scores on a card, as its table.

    python weights/score.py DATA anyplant

Every scan is segmented as `plantcept evaluate` does it by default: cleaned, and with its up axis estimated unless a
dataset declares it.
"""

from __future__ import annotations

import argparse
import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import mixture
import numpy as np

import plantcept
from plantcept.metrics import Scores

FOLDERS = {
    "plantnet/test": "stem=2,leaf=3+",
    "soybean/test": "stem=0,leaf=1,column=5,instance_column=4",
    "maize-organs": "stem=1,leaf=2+",
    "maize-leaf-area/scans": "stem=1,leaf=2+",
    "maize-potted/labelled": "stem=1,leaf=2+",
}
SETS = {"anyplant": (*FOLDERS, "cereals-sim"), "strawberry": ("strawberry-sim",), "sesame": ("sesame-sim",)}


def score(weights: str, name: str, data: Path) -> Scores:
    if name not in FOLDERS:
        return plantcept.evaluate(name, weights=weights)
    if name == "maize-potted/labelled":
        with TemporaryDirectory() as folder:
            return plantcept.evaluate(list(_without_pots(data / name, Path(folder))), weights=weights)
    scans = [data / name]
    if name == "maize-organs":
        scans = [each for each in sorted(scans[0].iterdir()) if f"seg4maize-{each.name}" in mixture.TEST_PLANTS]
    return plantcept.evaluate(scans, labels=FOLDERS[name], weights=weights)


def _without_pots(scans: Path, out: Path) -> Iterator[Path]:
    """Each scan's highest id is its pot."""
    for path in sorted(scans.glob("*.txt")):
        cloud = plantcept.read(path, labels=FOLDERS["maize-potted/labelled"])
        ids = np.asarray(cloud.instance)
        plantcept.write(replace(cloud, fields={})[ids != ids.max()], out / f"{path.stem}.ply")
        yield out / f"{path.stem}.ply"


def row(name: str, scores: Scores) -> str:
    leaf = scores.classes["leaf"]
    per_class = ", ".join(
        f"{kind} {100 * each.iou:.1f}" for kind, each in scores.classes.items() if each.iou is not None
    )
    figures = " | ".join(f"{100 * (value or 0):.1f}" for value in (scores.miou, leaf.mcov))
    return f"| `{name}` | {len(scores.per_scan)} | {figures} | {per_class} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("weights", choices=SETS)
    given = parser.parse_args()
    logging.getLogger("plantcept").setLevel("ERROR")
    print("| Test set | Scans | mIoU | Leaf mCov | IoU |\n|---|---|---|---|---|")
    for name in SETS[given.weights]:
        print(row(name, score(given.weights, name, given.data)), flush=True)


if __name__ == "__main__":
    main()
