"""Chooses the plants that are kept out of training."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np

from plantcept.console import counted
from plantcept.interfaces import Scan

VALIDATION_SHARE = 0.1
_FEWEST_PLANTS = 5  # to spare one for validation; with fewer, it would cost the model too much


def validation_plants(scans: Sequence[Scan], barred: Collection[str]) -> tuple[list[str], str]:
    """The plants, and why they were chosen. `barred` are the plants that the starting weights were trained on."""
    if own := {scan.plant for scan in scans if scan.split == "val"}:
        return sorted(own), "the data's own split"
    plants = sorted({scan.plant for scan in scans})
    unseen = [plant for plant in plants if plant not in barred]
    if len(plants) < _FEWEST_PLANTS or not unseen:
        cause = f"only {counted(len(plants), 'plant')}" if unseen else "the starting weights saw every plant"
        return [], f"{cause}, so the scores shown are on training scans"
    count = min(max(1, round(VALIDATION_SHARE * len(plants))), len(unseen), 20)
    return spread_over(unseen, count), f"{count} of {len(plants)} plants, with all their scans"


def spread_over(plants: Sequence[str], count: int) -> list[str]:
    """Pick `count` of the sorted names at even steps, which tends to cover species and treatments. No seed matters."""
    return [plants[int(place)] for place in (np.arange(count) + 0.5) * len(plants) / count]
