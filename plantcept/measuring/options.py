"""How each scan is to be measured."""

from __future__ import annotations

import math
from dataclasses import dataclass

from plantcept import registry
from plantcept.cleaning.known_size import KnownSize
from plantcept.errors import PlantceptError
from plantcept.experiment.options import ScanOptions


@dataclass(frozen=True)
class MeasureOptions:
    """Those of `plantcept.measure`. If `plot` is None, a scan's looks say whether it shows several plants."""

    scan: ScanOptions
    crop: str | None
    diameter_height: float | None
    clean: bool
    known_size: KnownSize | None
    plot: bool | None

    def __post_init__(self) -> None:
        if self.crop is not None:
            registry.find("crops", self.crop)
        if self.diameter_height is not None and not 0 <= self.diameter_height < math.inf:
            raise PlantceptError(f"--diameter-height must be 0 mm or more, not {self.diameter_height}")
