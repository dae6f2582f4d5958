"""Fits an initial surface to each blade, and estimates the sensor's noise from all of a plant's blades."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from plantcept.errors import PlantceptError
from plantcept.shapes.curve import Curve
from plantcept.shapes.edges import Sampling
from plantcept.shapes.sheet import Sheet
from plantcept.traits.blades.blur import Blur, blur_of
from plantcept.traits.blades.charts import first_chart, planar_chart, rolled_across
from plantcept.traits.blades.heights import noise_of
from plantcept.traits.blades.leaflets import Fan, fan_of, leaflet_rows
from plantcept.traits.blades.margins import SLENDER, slices
from plantcept.traits.blades.skin import Skin, is_skin

if TYPE_CHECKING:
    from plantcept.traits.specimen import Organ

_SKIN = Sampling(noise=0.0, randomness=0.5)  # a skin turns at the margin, so its points crowd there
_FEWEST_POINTS = 12
_FEWEST_ROLLED = 40


@dataclass(frozen=True)
class InitialSurface:
    points: np.ndarray
    reach: np.ndarray  # from each point to its sixth nearest
    chart: np.ndarray  # the first guess
    sheet: Sheet
    base: np.ndarray | None = None  # where it is known, since other leaflets hide the blade's own end

    @cached_property
    def rigid(self) -> Sheet:
        """A sheet that could bend from side to side might follow noise, or go round a skin and not through it."""
        return Sheet(self.points, self.chart, self.sheet.roughness, rigid=True)


class SensorNoise(NamedTuple):
    sampling: Sampling
    roughness: float  # how far points typically are from the middle of an open blade
    skin: Skin | None = None  # if its leaves are closed bodies
    blur: Blur | None = None  # if their margins cannot be traced


def initial_surfaces(leaf: Organ) -> list[InitialSurface]:
    """One surface, or one for each of three leaflets with the middle one first."""
    leaf.require(_FEWEST_POINTS)
    spread = np.linalg.eigvalsh(np.cov(leaf.points.T))
    if spread[1] < 1e-6 * spread[2]:
        raise PlantceptError("the points lie on a line")
    fan = leaf.fit(fan_of)
    if fan and (fan.is_clear or leaf.plant.whole.fit(is_trifoliate)):
        return _leaflet_surfaces(leaf, fan)
    chart = first_chart(leaf.points, leaf.plant, is_broad=leaf.plant.whole.fit(is_trifoliate))
    return [InitialSurface(leaf.points, leaf.spacing[:, 1], chart, Sheet(leaf.points, chart))]


def sensor_noise(whole: Organ) -> SensorNoise:
    """Judged from the widest leaves, which are the least likely to be rolled."""
    surfaces, closeness = [], []
    for leaf in whole.plant.blades:
        with suppress(Exception):  # that leaf's own traits report it
            surfaces.append(leaf.fit(initial_surfaces)[0])
            closeness.append(leaf.closeness)
    widest = sorted(surfaces, key=lambda surface: -surface.sheet.chart[:, 1].std())[: min(len(surfaces) // 2 + 1, 8)]
    sheets = [surface.sheet for surface in widest]
    roughness = float(np.median([sheet.roughness for sheet in sheets]))
    if 2 * sum(is_skin(surface.points, surface.reach, surface.sheet) for surface in widest) > len(widest):
        return SensorNoise(_SKIN, roughness, Skin.around([surface.rigid for surface in surfaces]))
    reaches = [each.reach @ each.reach**2 / (each.reach @ each.reach) for each in surfaces]  # by area
    if blur := blur_of([surface.sheet for surface in surfaces], reaches, roughness):
        return SensorNoise(Sampling(roughness), roughness, blur=blur)
    return SensorNoise(Sampling.judged(noise_of(sheets), float(np.median(closeness))), roughness)


def unrolled(surface: InitialSurface, noise: SensorNoise) -> Sheet:
    """The initial sheet, or a better one if some of the blade is rolled up and that sheet cuts through it."""
    sheet = surface.sheet
    if noise.skin or noise.blur:
        return surface.rigid
    u, v = sheet.chart.T
    order, starts, counts = slices(u, 40)
    roughness = np.sqrt(np.add.reduceat(sheet.height[order] ** 2, starts) / counts)
    widths = np.maximum.reduceat(v[order], starts) - np.minimum.reduceat(v[order], starts)
    rough = (roughness > 1.3 * noise.roughness) & (roughness > 0.05 * widths)
    if np.ptp(u) > SLENDER * np.median(widths):
        # A grass unrolls from its tip. If only the outer part is thick, it swayed and was scanned twice.
        rough &= rough.cumsum() >= 0.4 * np.arange(1, len(rough) + 1)
    rows = order[np.repeat(rough, counts)]
    if len(rows) < max(_FEWEST_ROLLED, len(u) / 10):
        return sheet
    spine = Curve.through(surface.points, surface.chart[:, 0], int(np.clip(np.ptp(u) / np.ptp(v), 2, 6)))
    across = rolled_across(surface.points, spine, rows)
    chart = sheet.chart.copy()
    chosen = order if len(rows) > len(u) / 2 else rows
    chart[chosen, 1] = across[chosen] * (1 if across @ v > 0 else -1)
    rolled = Sheet(surface.points, chart, min(noise.roughness, sheet.roughness), rounds=4)
    return rolled if np.abs(rolled.height[rows]).mean() < 0.85 * np.abs(sheet.height[rows]).mean() else sheet


def is_trifoliate(whole: Organ) -> bool:
    """Whether most of a plant's leaves seem to have three leaflets."""
    leaves = whole.plant.blades
    return 2 * sum(leaf.fit(fan_of) is not None for leaf in leaves) > len(leaves)


def _leaflet_surfaces(leaf: Organ, fan: Fan) -> list[InitialSurface]:
    surfaces = []
    for rows in leaflet_rows(leaf.points, fan):
        points = leaf.points[rows]
        chart = planar_chart(points, fan.hub, points.mean(axis=0))
        surfaces.append(InitialSurface(points, leaf.spacing[rows, 1], chart, Sheet(points, chart), fan.hub))
    return surfaces
