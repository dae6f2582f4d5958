"""Trains the weights that plantcept ships, and puts them into the packages of this checkout.

    python weights/build.py DATA --out FOLDER

FOLDER gets the scans and the runs. The same command goes on after an interruption.
See README.md beside this file for what DATA holds.
"""

from __future__ import annotations

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import mixture

import plantcept
from plantcept import PlantceptError
from plantcept.models import runs
from plantcept.models.runs import Run

ROOT = Path(__file__).parents[1]
SCANS, CROP_SCANS = 10_000, 800
SETTINGS: dict[str, Any] = {"points": mixture.POINTS, "batch": 3, "smallest_organ": 0.0015, "resume": True}
ANYPLANT: dict[str, Any] = {"steps": 10_000, "learning_rate": 5e-3, "seed": 1, "repair": "on"}
HELD_OUT: dict[str, Any] = {"from_scratch": True, "steps": 12_000, "inputs": ["position", "distance", "shape"]}
# Chosen on validation plants. The calibration would see only a few of the many kinds of plant.
ANYPLANT["postprocessor_options"] = {"threshold": 0.35, "loose": 1.0}
CROP: dict[str, Any] = {"steps": 1_200, "batch": 2, "learning_rate": 3e-3, "validation_plants": []}
CAVEAT = "the model has seen no real {} plant: check its organs, and train it on corrected scans"


def train_held_out(data: Path, out: Path) -> Run:
    """It has seen no soybean, real or simulated."""
    with ProcessPoolExecutor() as pool:
        names = [*mixture.SIMULATED, *(each.folder for each in mixture.REAL)]
        list(pool.map(partial(mixture.write_part, data=data, out=out / "scans", total=SCANS), names))
    held_out = plantcept.train(out / "scans" / "first", out=out / "held-out-run", **SETTINGS | HELD_OUT)
    others = [each for each in mixture.REAL if each.folder not in mixture.SECOND]
    return ship(replace(held_out, leaf_instance="mixed"), out / "held-out", *mixture.trained_on(data, others))


def train_anyplant(held_out: Run, data: Path, out: Path) -> Run:
    run = plantcept.train(out / "scans", weights=held_out, out=out / "anyplant-run", **SETTINGS | ANYPLANT)
    barred = mixture.trained_on(data, mixture.REAL)
    return ship(replace(run, leaf_instance="mixed"), shipped_folder("anyplant"), *barred)


def train_crop(crop: str, anyplant: Run, out: Path) -> Run:
    mixture.write_scans(mixture.crop_scans(f"{crop}-sim", CROP_SCANS), out / f"{crop}-scans")
    run = plantcept.train(out / f"{crop}-scans", weights=anyplant, out=out / f"{crop}-run", **SETTINGS | CROP)
    run = replace(run, simulated=True, caveat=CAVEAT.format(crop))
    return ship(run, shipped_folder(crop), anyplant.barred_plants, anyplant.barred_scans)


def shipped_folder(weights: str) -> Path:
    if weights == "anyplant":
        return ROOT / "plantcept" / "models" / "pretrained" / weights
    return ROOT / "datasets" / weights / f"plantcept_{weights}" / "weights"


def ship(run: Run, folder: Path, plants: list[str], digests: list[str]) -> Run:
    """A copy with half-precision matrices, without paths of this machine, and naming only the real plants it knows."""
    plan = replace(run.plan, weights=Path(run.plan.weights).name)
    copy = replace(run, folder=folder, plan=plan, data={}, scans={}, scores=None, trained_plants=[], trained_scans=[])
    copy.barred_plants, copy.barred_scans = plants, digests
    copy.write_tensors(runs.WEIGHTS, {k: v.half() if v.ndim > 1 else v for k, v in run.read_tensors().items()})
    copy.save()
    return copy


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    given = parser.parse_args()
    anyplant = train_anyplant(train_held_out(given.data, given.out), given.data, given.out)
    for crop in ("strawberry", "sesame"):
        train_crop(crop, anyplant, given.out)


if __name__ == "__main__":
    try:
        main()
    except (PlantceptError, KeyboardInterrupt) as error:
        sys.exit(str(error))
