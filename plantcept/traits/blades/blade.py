"""The midrib, width and area of a blade."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from plantcept.errors import PlantceptError
from plantcept.shapes.curve import Curve
from plantcept.shapes.edges import Sampling
from plantcept.shapes.outline import region_area
from plantcept.shapes.sheet import Sheet
from plantcept.traits.blades.gaps import partings
from plantcept.traits.blades.heights import pleating
from plantcept.traits.blades.initial_surface import (
    InitialSurface,
    SensorNoise,
    initial_surfaces,
    is_trifoliate,
    sensor_noise,
    unrolled,
)
from plantcept.traits.blades.margins import SLENDER, STATIONS, midline
from plantcept.traits.blades.widths import Profile, profile_of
from plantcept.traits.records import flags

if TYPE_CHECKING:
    from plantcept.traits.specimen import Organ

_OVERLAPPED = 0.5  # the share of a leaflet's length along which its neighbours may cover its margins
_SPARSE = 60
_MOSTLY_SEEN = 0.25  # the share of its length that may be bridged without a caution
# The radius of the disc that traces the outline, in point spacings. The gaps between random points are allowed for,
# which lets a small disc find the cuts between lobes.
_EVEN_DISC, _RANDOM_DISC = 2.5, 1.35
_BASE_POWER, _TIP_POWER = 1.3, 1.55  # between blunt (1) and pointed (2); see `Sampling.overshoot`


@dataclass(frozen=True)
class Blade:
    """A leaf's fitted shape. A compound leaf has the area of all its leaflets, and the terminal one's width."""

    midrib: Curve  # from base to tip
    section: Curve  # from margin to margin along the surface, where the blade is widest
    width: float
    area: float
    points: np.ndarray  # those that lie on the blade
    flag: str = ""
    leaflets: int = 1
    bridged: float = 0.0  # the share of its length along which the scan shows none of it

    @property
    def chord(self) -> np.ndarray:
        return self.midrib.points[-1] - self.midrib.points[0]

    @property
    def midrib_flag(self) -> str:
        """The caution for whatever is read from the midrib or the section."""
        return flags(self.flag, "of the middle one of three leaflets or lobes" if self.leaflets > 1 else "")


def blade_of(leaf: Organ) -> Blade:
    """Use as `leaf.fit(blade_of)`."""
    if leaf.leaflets:
        return _compound(leaf)
    surfaces = leaf.fit(initial_surfaces)
    noise = leaf.plant.whole.fit(sensor_noise)
    middle, *sides = (_measured(surface, noise) for surface in surfaces)
    if not sides and leaf.plant.whole.fit(is_trifoliate):
        return replace(middle, flag=flags(middle.flag, "no leaflets were found in it, unlike the other leaves"))
    return replace(middle, area=middle.area + sum(side.area for side in sides), leaflets=len(surfaces))


def _compound(leaf: Organ) -> Blade:
    """Its midrib runs from the first leaflets along the rachis, and on through the terminal leaflet."""
    blades = []
    for leaflet in leaf.leaflets:
        with suppress(PlantceptError):  # the leaflet's own traits report it
            blades.append(leaflet.fit(blade_of))
    if not blades:
        raise PlantceptError("no leaflet could be measured")
    midrib = blades[0].midrib
    if leaf.lateral.axis:
        stalk = leaf.lateral.axis.curve
        places = stalk.project(np.array([blade.midrib.points[0] for blade in blades]))[0].clip(0, stalk.length)
        rachis = stalk.at(np.linspace(places.min(), places[0], 8, endpoint=False))
        midrib = Curve(np.vstack([rachis, midrib.points])) if places.min() < places[0] else midrib
    missing = len(leaf.leaflets) - len(blades)
    flag = f"without {missing} of {len(leaf.leaflets)} leaflets that could not be measured" if missing else ""
    return replace(blades[0], midrib=midrib, area=sum(blade.area for blade in blades), points=leaf.points, flag=flag)


def _measured(surface: InitialSurface, noise: SensorNoise) -> Blade:
    sheet = unrolled(surface, noise)
    on = np.abs(sheet.height) < 4 * sheet.roughness + 0.12 * np.ptp(sheet.chart[:, 1])
    points, hidden = surface.points[on], 0.0 if surface.base is None else _OVERLAPPED

    # Fit again with the midrib as the line v = 0, where the surface may crease, and with rows square to it.
    middle, v = midline(sheet.chart[on], hidden)
    u = Curve(sheet.lift(middle)).project(points)[0]
    sheet = Sheet(points, np.column_stack([u, v]), sheet.roughness, rigid=bool(noise.skin or noise.blur))
    middle, v = midline(sheet.chart, hidden)
    midrib, reach = _midrib(sheet, middle, v, noise.sampling), float(np.median(surface.reach))
    if surface.base is not None:
        midrib = midrib.between(midrib.project(surface.base[None])[0][0], midrib.length)

    chart = np.column_stack([sheet.chart[:, 0], v])
    parted = partings(chart, reach)
    if noise.blur:
        width, area = noise.blur.size(sheet, v, midrib.length)
        widest, right = float(np.median(sheet.chart[:, 0])), -width / 2
    else:
        area, rim = _area(sheet, surface.reach[on], noise.sampling)
        profile = profile_of(chart, sheet.height, rim, parted, reach)
        profile = noise.skin.peeled(profile, sheet) if noise.skin else profile
        area += profile.correction
        widest, right, width = _widest(sheet.chart[:, 0], v, profile, noise.sampling)
    across = np.interp(widest, *middle.T) + right + width * STATIONS[::2]
    section = Curve(sheet.lift(np.column_stack([np.full(len(across), widest), across])))
    bridged = float(np.diff(parted).sum() / np.ptp(chart[:, 0]))
    return Blade(midrib, section, width, area, points, _caution(sheet, noise, bridged), bridged=bridged)


def _area(sheet: Sheet, reach: np.ndarray, sampling: Sampling) -> tuple[float, np.ndarray]:
    """The area, and the rows of the outline."""
    # On the chart the two faces of a leaf fall together, so its points are closer than `reach` says.
    spacing = np.sqrt(4 * np.pi * sheet.chart.std(axis=0).prod() / len(reach))
    random = float(np.interp(sampling.randomness, [0.85, 1], [0, 1]))
    disc = (_EVEN_DISC + random * (_RANDOM_DISC - _EVEN_DISC)) * spacing * np.maximum(reach / np.median(reach), 1)
    area, rim = region_area(sheet.chart, disc, sampling)
    pleats = random * pleating(sheet, spacing) if random else 0.0
    return float(area * (1 + pleats) / (1 / sheet.stretch.clip(0.5, 2)).mean()), rim


def _midrib(sheet: Sheet, middle: np.ndarray, v: np.ndarray, sampling: Sampling) -> Curve:
    u, width = sheet.chart[:, 0], np.ptp(v)
    aside = np.maximum(np.abs(v) - 0.15 * width, 0)  # the lobes of a heart reach back beyond the end of its midrib
    base, tip = -sampling.far_end(-u - aside, _BASE_POWER), sampling.far_end(u - aside, _TIP_POWER)
    places = base + (tip - base) * STATIONS
    line = sheet.lift(np.column_stack([places, np.interp(places, *middle.T)]))
    if tip - base < SLENDER * width:
        return Curve.through(line, places, 3 + int((tip - base) / width / 3))
    return Curve.spline(line, places, min(3 + (tip - base) / width, 12), 6)


def _widest(u: np.ndarray, v: np.ndarray, profile: Profile, sampling: Sampling) -> tuple[float, float, float]:
    """Where the blade is widest, the v of its right margin there, and the width."""
    station = np.convolve(profile.whole, [1, 2, 3, 2, 1], "same").argmax()
    place, whole = profile.places[station], profile.whole[station]
    near = v[np.argsort(np.abs(u - place))[: max(len(u) // 4, 30)]]
    right, left = (side * sampling.far_side(side * near, len(near) / np.ptp(near)) for side in (-1, 1))
    # These points may lie beside a gap, or on a swelling.
    width = min(max(left - right, whole * (whole > profile.seen[station])), profile.widest)
    return place, right if width == left - right else -width / 2, width


def _caution(sheet: Sheet, noise: SensorNoise, bridged: float) -> str:
    if len(sheet.chart) < _SPARSE:
        return f"only {len(sheet.chart)} points"
    if noise.skin:
        return "the scan shows leaves as thick, closed bodies"
    if noise.blur:
        return "the scan is too coarse to show the margins of leaves"
    if bridged > _MOSTLY_SEEN:
        return "much of its length is bridged across a gap"
    if sheet.roughness > max(1.5 * noise.roughness, 0.08 * np.ptp(sheet.chart[:, 1])):
        return "the points do not form one open sheet"
    return ""
