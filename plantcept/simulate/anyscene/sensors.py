"""What each kind of sensor makes of a scene. Flaws are sized to its plants, not to its furniture."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial

import numpy as np

from plantcept.cloud import Cloud
from plantcept.conventions import NO_INSTANCE
from plantcept.labels.plots import PLANT_FIELD
from plantcept.simulate.anyplant.random_draws import scaled
from plantcept.simulate.anyplant.sensors import CORE_POINTS, fuzzy, ghosted, holed, laser_scan, phone_scan, photo_scan
from plantcept.simulate.anyscene.capture import capture, small_and_large, surface_of
from plantcept.simulate.anyscene.flaws import MOST_LOST, with_gaps
from plantcept.simulate.anyscene.labels import CLASS_IDS, LARGE, is_of, joined, labelled
from plantcept.simulate.anyscene.layouts import Layout
from plantcept.simulate.occlusion import depth_behind
from plantcept.simulate.paths import heading
from plantcept.simulate.scanner import Scanner

_ASTRAY = 2.5  # a mixed pixel that is more details than this from its surface counts as noise


def laser(layout: Layout, points: int, rng: np.random.Generator) -> Cloud:
    """Thin, sharp surfaces, mostly seen from all round."""
    return laser_scan(partial(capture, layout), layout.detail, points, rng)


def photogrammetry(layout: Layout, points: int, rng: np.random.Generator) -> Cloud:
    """Noisy, patchy surfaces with holes and fringes."""
    return photo_scan(partial(capture, layout), layout.detail, points, rng)


def phone(layout: Layout, points: int, rng: np.random.Generator) -> Cloud:
    """One smooth skin over the plants, which fuses them with their stakes and tags, among smooth furniture."""
    detail, (small, large) = layout.detail * rng.uniform(0.5, 1), small_and_large(layout)
    furniture = []
    if large:
        scanner = replace(Scanner.random(rng, ground=False), noise=0.03 * detail, thickness=detail, patchiness=0.1)
        whole = capture(layout, scanner, points, rng)
        furniture = [whole[is_of(whole.segment, *LARGE)]]
    surface, labels = surface_of(small, 0)
    side, weights = surface.draw(CORE_POINTS, rng)
    core = labelled(surface.coord(side, weights), surface.color(side, weights).clip(0, 1), labels[surface.face[side]])
    return joined([phone_scan(core, surface.normal[side], detail, points - sum(map(len, furniture)), rng), *furniture])


def lidar(layout: Layout, points: int, rng: np.random.Generator) -> Cloud:
    """A few stations in a field: coarse and noisy, with mixed pixels at edges and wide gaps."""
    count, detail = int(rng.integers(2, 6)), layout.detail
    azimuths = rng.uniform(0, 360) + 360 * (np.arange(count) + rng.uniform(-0.3, 0.3, count)) / count
    views = list(zip(azimuths, rng.uniform(-15, 30, count), strict=True))
    coarseness = scaled(rng, 0.025, 0.5) * min(len(layout.plants), 5) ** 0.45
    scanner = Scanner(views, coarseness * detail, 0.1 * detail, patchiness=rng.uniform(0.2, 0.9))
    cloud = fuzzy(capture(layout, scanner, math.ceil(points / (1 - MOST_LOST)), rng), rng)
    cloud = with_gaps(cloud, rng)[:points]
    cloud = _with_mixed_pixels(cloud, views[0], detail, rng.uniform(0, 0.6) ** 2, rng)
    return ghosted(cloud, 1.2 * coarseness * detail, rng)


def from_above(layout: Layout, points: int, rng: np.random.Generator) -> Cloud:
    """A line scanner on a gantry, with one head or two, or a depth camera overhead. Hardly any stem shows."""
    azimuth, elevation = rng.uniform(0, 360), rng.uniform(68, 90)
    return _depth_image(layout, [(azimuth, elevation), (azimuth + 180, elevation)][: rng.integers(1, 3)], points, rng)


def from_one_side(layout: Layout, points: int, rng: np.random.Generator) -> Cloud:
    """A depth camera or a stereo pair beside the plants."""
    azimuth, elevation = rng.uniform(0, 360), rng.uniform(0, 55)
    views = [(azimuth, elevation), (azimuth + rng.uniform(10, 40), elevation + rng.uniform(0, 15))]
    return _depth_image(layout, views[: rng.integers(1, 3)], points, rng)


def _depth_image(layout: Layout, views: list[tuple[float, float]], points: int, rng: np.random.Generator) -> Cloud:
    """One face of each surface, with more error along the line of sight than across it."""
    detail, lost = layout.detail, rng.uniform(0, 0.35) ** 2
    scanner = Scanner(views, detail * scaled(rng, 0.02, 0.15), 0.05 * detail, patchiness=rng.uniform(0, 0.4))
    cloud = fuzzy(capture(layout, scanner, math.ceil(points / (1 - lost)), rng), rng)
    cloud = holed(cloud, points, detail * scaled(rng, 5, 25), rng)
    cloud = _with_mixed_pixels(cloud, views[0], detail, max(rng.uniform(-0.3, 0.3), 0), rng)
    errors = rng.normal(0, detail * scaled(rng, 0.03, 0.6), (points, 1))
    return replace(cloud, coord=cloud.coord + errors * heading(*views[0])[0])


def _with_mixed_pixels(
    cloud: Cloud, view: tuple[float, float], detail: float, share: float, rng: np.random.Generator
) -> Cloud:
    """A beam that falls partly on an edge gives a point somewhere behind it. So do this `share` of those at edges."""
    pixel = max(1.5 * detail, np.ptp(cloud.coord, axis=0).max() / 150)
    aside = [(0, 1), (0, -1), (1, 0), (-1, 0)][rng.integers(4)]
    step = -depth_behind(cloud.coord, view, pixel, aside)
    is_mixed = (step > 3 * pixel) & (rng.random(len(cloud)) < share)
    shift = is_mixed * np.minimum(step, detail * scaled(rng, 2, 12)) * rng.random(len(cloud)) ** 2
    is_astray = shift > _ASTRAY * detail
    return replace(
        cloud,
        coord=cloud.coord - shift[:, None] * heading(*view)[0],
        segment=np.where(is_astray, CLASS_IDS["noise"], np.asarray(cloud.segment)),
        instance=np.where(is_astray, NO_INSTANCE, np.asarray(cloud.instance)),
        fields={PLANT_FIELD: np.where(is_astray, NO_INSTANCE, cloud.fields[PLANT_FIELD])},
    )
