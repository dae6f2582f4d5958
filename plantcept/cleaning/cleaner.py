"""Finds the plant in a scan of any size, with no setting."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from plantcept.cleaning.known_size import KnownSize
from plantcept.cleaning.parts import Part, tally
from plantcept.cleaning.scene import FEWEST_POINTS, Scene
from plantcept.cloud import Cloud, OrganClass
from plantcept.conventions import REMOVED
from plantcept.data.valid_points import has_surface, valid_points
from plantcept.errors import PlantceptError
from plantcept.io.table import row_slices
from plantcept.ops.runtime.blas import on_one_blas_thread
from plantcept.ops.runtime.thread_pool import for_each

PLANT_CLASS = OrganClass("plant", 0)  # of what `clean` keeps of a scan without labels

_ROWS_AT_ONCE = 1 << 16
_SAME_CUBE = 1.1


@dataclass(frozen=True)
class Cleaning:
    """`part` says what each row of the scan is, and `valid_part` what each of its `valid` points is."""

    part: np.ndarray
    valid: Cloud
    valid_part: np.ndarray
    scene: Scene | None

    @property
    def up(self) -> np.ndarray | None:
        """Against gravity, if a pot or the ground shows it."""
        return self.scene.up if self.scene else None

    @property
    def soil(self) -> np.ndarray:
        """Points of the soil under the plant, if any."""
        return self.scene.soil if self.scene else np.empty((0, 3))

    def millimetres_per_unit(self, size: KnownSize) -> float:
        """From something of known size in the scan, which it is an error not to find."""
        if size.span:
            return size.millimetres / size.span
        scene, name = self.scene or _scene(self.valid), self.valid.name
        if size.thing == "pot":
            if scene is None or (width := scene.pot_width()) is None:
                raise PlantceptError(f"{name}: --scale names a pot, but none with a plant in it was found")
            return size.millimetres / width
        if scene is None or not (edges := scene.cube_edges(self.valid.coord)):
            raise PlantceptError(f"{name}: --scale names a cube, but none was found that stands apart from the plant")
        if max(edges) > _SAME_CUBE * min(edges):
            raise PlantceptError(f"{name}: --scale names a cube, but there are {len(edges)} of different sizes")
        return size.millimetres / float(np.mean(edges))


@on_one_blas_thread
def find_plant(cloud: Cloud, clean: bool = True) -> Cleaning:
    """Without `clean`, only strays are left out. What an earlier `plantcept clean` removed always stays removed."""
    rows, valid = valid_points(cloud)
    scene = _scene(valid) if clean else None
    part = np.full(len(cloud), Part.STRAY, np.int8)
    part[rows] = own = _parts(scene, cloud, rows)
    is_same = len(valid) == len(rows) and not has_surface(cloud)
    valid_part = own if is_same else _parts(scene, valid, np.arange(len(valid)))
    if not (valid_part == Part.PLANT).any():
        raise PlantceptError(f"{cloud.name}: all of its points were removed, so there is no plant to work on")
    return Cleaning(part, replace(valid, segment=None, instance=None, classes=()), valid_part, scene)


def describe_removed(part: np.ndarray) -> str:
    """Such as "removed 1,200 pot, 31 floaters"; empty if nothing was."""
    counts = ", ".join(f"{count:,} {name}" for name, count in tally(part).items())
    return counts and f"removed {counts}"


def _scene(valid: Cloud) -> Scene | None:
    return Scene(valid) if len(valid) >= FEWEST_POINTS else None


def _parts(scene: Scene | None, cloud: Cloud, rows: np.ndarray) -> np.ndarray:
    part = np.zeros(len(rows), np.int8)
    if scene:

        def fill(some: slice) -> None:
            part[some] = scene.parts(cloud.coord[some] if len(rows) == len(cloud) else cloud.coord.take(rows[some], 0))

        for_each(row_slices(len(rows), _ROWS_AT_ONCE), fill)
    if cloud.classes == (PLANT_CLASS,) and cloud.segment is not None:
        part[(part == Part.PLANT) & (cloud.segment[rows] == REMOVED)] = Part.FILTERED
    return part
