"""What a plant stands in and on."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from plantcept.cleaning.ground import find_ground, level_sheets
from plantcept.cleaning.parts import Part
from plantcept.cleaning.pot import Pot
from plantcept.cleaning.pot_search import find_pot
from plantcept.cleaning.sample import Sample
from plantcept.cleaning.sheet import Sheet
from plantcept.conventions import AXES
from plantcept.ops.geometry.columns import norms
from plantcept.up import nearest_axis

FRINGE = 2.0  # tolerances; what lies between one and this may be either plant or support
UNDER, BESIDE, ABOVE = range(3)

_SURROUNDINGS = 5  # radii of what stands on a floor
_FEWEST_POINTS = 100
_LEVEL, _SLOPING = np.cos(np.radians(10)), np.cos(np.radians(30))


@dataclass(frozen=True)
class Support:
    """`sheets` are the ground, or under a pot the table and the top of a stand."""

    pot: Pot | None = None
    sheets: tuple[Sheet, ...] = ()

    def __bool__(self) -> bool:
        return self.pot is not None or bool(self.sheets)

    def nearest(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each point the nearest part, how many of its tolerances away that is, and the tolerance."""
        solids = [(Part.PLANT, np.full(len(points), np.inf), 1.0)]
        for sheet in self.sheets:
            beyond = sheet.outside(points) - 0.05 * sheet.radius
            solids.append((Part.GROUND, np.maximum(sheet.height(points), beyond) / sheet.tolerance, sheet.tolerance))
        if self.pot:
            of_pot, of_soil = self.pot.clearance(points)
            solids.append((Part.POT, of_pot, self.pot.tolerance))
            solids += [(Part.SOIL, of_soil, self.pot.soil.tolerance)] if self.pot.soil else []
        which, least = np.zeros(len(points), np.intp), solids[0][1]
        for number, (_, clearance, _) in enumerate(solids[1:], 1):
            which[clearance < least], least = number, np.minimum(least, clearance)
        parts, _, tolerances = zip(*solids, strict=True)
        return np.array(parts, np.int8)[which], least, np.array(tolerances)[which]

    def zone(self, points: np.ndarray) -> np.ndarray:
        """Whether each point is ABOVE the pot, BESIDE it (or in it), or as low as its foot: UNDER."""
        if self.pot is None:
            return np.full(len(points), ABOVE)
        pot, z = self.pot, self.pot.frame.local(points)[:, 2]
        is_under = z < pot.wall.levels[0] + pot.wall.step
        return np.select([z > pot.rim + FRINGE * pot.tolerance, is_under], [ABOVE, UNDER], BESIDE)

    def is_over(self, points: np.ndarray) -> np.ndarray:
        """Whether each point is where the plant may grow from."""
        return np.ones(len(points), bool) if self.pot is None else self.pot.wall.polar(points)[0] < self.pot.inner[-1]

    def soil_under(self, plant: np.ndarray) -> np.ndarray:
        """Points of the soil under those of the plant. Hidden soil is put at the rim, or as low as the plant goes."""
        if self.pot is None:
            return self.sheets[0].below(plant[self.sheets[0].outside(plant) < 0])
        plant = plant[self.is_over(plant)]
        if self.pot.soil:
            return self.pot.soil.below(plant)
        local = self.pot.frame.local(plant)
        local[:, 2] = local[:, 2].min(initial=self.pot.rim)
        return self.pot.frame.placed(local)

    def up(self, plant: np.ndarray) -> np.ndarray:
        """The pot's axis or the ground's normal. An axis of the scan is preferred if it is near, or suits a slope."""
        normal = self.pot.frame.up if self.pot else self.sheets[0].normal()
        axis = np.array(AXES[nearest_axis(normal)])
        if self.pot is None and _SLOPING < normal @ axis <= _LEVEL:
            # Plants grow against gravity, and not square to a slope.
            height = self.sheets[0].height(plant)
            growth = plant.mean(axis=0) - plant[height <= np.quantile(height, 0.02)].mean(axis=0)
            return axis if growth @ axis > growth @ normal else normal
        return axis if normal @ axis > _LEVEL else normal


def find_support(points: np.ndarray, greenness: np.ndarray, spacing: float, up: np.ndarray | None) -> Support:
    """Sought on an even sample of the points, and then fitted to all of them."""
    if len(points) < _FEWEST_POINTS:
        return Support()
    sample = Sample(points, greenness)
    found = _found_on(sample, up)
    if not found and (coarser := sample.evened()) and len(coarser) >= _FEWEST_POINTS:
        found = _found_on(coarser, up)
    found = found or _wide_floor(sample, points, greenness, up)
    if not found:
        return found
    pot, sheets = found.pot, found.sheets
    # That pot may be a tub that the real one stands on. And on a wide floor, a pot is too small for the first sample.
    is_clear = found.nearest(points)[1] > 1
    if np.count_nonzero(is_clear) >= _FEWEST_POINTS:
        upper = find_pot(Sample(points.compress(is_clear, axis=0), greenness[is_clear]), (pot or sheets[0]).frame.up)
        if upper and (pot is None or Support(pot).zone(upper.middle_of_rim)[0] == ABOVE):
            pot = upper
    if pot and pot.soil:
        pot = replace(pot, soil=pot.soil.fitted(points[Support(pot).is_over(points)], spacing / 2, (4, 4)))
    return Support(pot, tuple(each.fitted(points[each.outside(points) < 0], spacing / 2, (4, 4)) for each in sheets))


def _found_on(sample: Sample, up: np.ndarray | None) -> Support:
    if pot := find_pot(sample, up):
        return Support(pot, tuple(sheet for sheet in level_sheets(sample, pot.frame.up) if _stands_on(pot, sheet)))
    ground = find_ground(sample, up)
    return Support(None, (ground,) if ground else ())


def _wide_floor(sample: Sample, points: np.ndarray, greenness: np.ndarray, up: np.ndarray | None) -> Support:
    """An even sample of a floor far wider than the plant hardly shows the plant, so look again close to it."""
    for floor in level_sheets(sample, up)[:1]:
        clear = points.compress(np.abs(floor.height(points)) > 1.5 * floor.tolerance, axis=0)
        if len(clear) < _FEWEST_POINTS:
            break
        centre = np.median(clear, axis=0)
        reach = _SURROUNDINGS * np.quantile(norms(clear - centre), 0.9)
        is_near = norms(points - centre) < reach
        if reach < floor.half_width and np.count_nonzero(is_near) >= _FEWEST_POINTS:
            near = _found_on(Sample(points.compress(is_near, axis=0), greenness[is_near]), up)
            if near:
                return Support(near.pot, (floor if floor.height(centre[None])[0] > 0 else floor.flipped(),))
    return Support()


def _stands_on(pot: Pot, sheet: Sheet) -> bool:
    rim = pot.middle_of_rim
    is_wider = sheet.half_width > 1.3 * pot.wall.radius * pot.outer.max() and sheet.outside(rim)[0] < 0
    is_flat = np.ptp(sheet.relief) < 0.2 * sheet.radius and sheet.tolerance < 0.06 * sheet.radius
    return bool(is_wider and is_flat and sheet.height(rim)[0] > 0.5 * pot.wall.radius)
