"""Writes three simulated strawberries that training never sees into a folder, without their labels."""

import sys
from pathlib import Path

from plantcept_strawberry import SimulatedStrawberry

import plantcept

plants = SimulatedStrawberry(points=80_000)
for scan in [scan for scan in plants.scans() if scan.split == "test"][:3]:
    cloud = plants.read(scan)
    bare = plantcept.Cloud(cloud.coord, cloud.color, unit=cloud.unit, up=cloud.up)
    plantcept.write(bare, Path(sys.argv[1]) / f"{scan.name}.ply")
