"""Simulated clutter around a real, labelled scan."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from plantcept.cloud import Cloud
from plantcept.conventions import GROUND_NAMES, NO_INSTANCE, REMOVED
from plantcept.errors import PlantceptError
from plantcept.ops.search.farthest import farthest_rows
from plantcept.simulate.anyplant import drawn
from plantcept.simulate.anyplant.random_draws import scaled
from plantcept.simulate.anyscene.capture import surface_of, with_labels
from plantcept.simulate.anyscene.clutter import GROUNDS, Clutter, clutter_around, is_inside_crop, neighbour_feet
from plantcept.simulate.anyscene.colors import textured
from plantcept.simulate.anyscene.flaws import check_upright, floaters, frayed
from plantcept.simulate.anyscene.labels import CLASS_IDS, CLASSES, LARGE, NO_PLANT, is_of, joined, labelled, of_plants
from plantcept.simulate.anyscene.sampling import Sampling
from plantcept.simulate.anyscene.site import Site
from plantcept.simulate.occlusion import Cameras
from plantcept.simulate.paths import heading
from plantcept.simulate.surface import Surface

_OTHER_NAMES = {"petiole": "stem", "branch": "stem", "leaflet": "leaf", "berry": "fruit", "boll": "fruit"}
_SURPLUS = 3  # random points for each one of an even cover
_SITE_POINTS = 5000


def with_clutter(
    cloud: Cloud, rng: np.random.Generator, neighbours: Sequence[Cloud] = (), *, most_points: int = 30_000
) -> Cloud:
    """A labelled scan of one bare plant, with +z up, among clutter and up to two `neighbours` of any size.

    Its points come first, where they were, and all labels are those of whole scenes. The clutter has the scan's density
    and noise, but ground and walls get sparser where they would need more than `most_points`.
    """
    if len(neighbours) > 2:
        raise PlantceptError(f"a scan can be given up to two neighbours, not {len(neighbours)}")
    labels = of_plants([_organ_labels(each) for each in (cloud, *neighbours)])
    first, *others = (
        labelled(each.coord - _foot(each.coord, own), each.color, own)
        for each, own in zip((cloud, *neighbours), labels, strict=True)
    )
    site, sampling = _site(first, np.zeros(3)), Sampling.of(first.coord)
    if not sampling.spacing:
        raise PlantceptError(f"{cloud.name}: most of its points are duplicates")

    plants, sites, chance = [first], [site], rng.random()
    for other, foot in zip(others, neighbour_feet(site, len(others), chance < 0.25, rng), strict=True):
        neighbour = _beside(other, foot, site.size * scaled(rng, 0.65, 1.2), sampling, rng)
        if chance < 0.7:
            sites.append(_site(neighbour, foot))
        else:
            neighbour = neighbour[is_inside_crop(neighbour.coord, foot, rng)]
        plants.append(neighbour)

    ground = drawn(GROUNDS, rng)
    if ground == "soil" and min(each.coord[:, 2].min() for each in sites) < -0.05 * site.size:
        ground = "pot"  # real leaves cannot be lifted out of the soil
    clutter = _scanned(clutter_around(sites, ground, rng), sampling, most_points, rng)
    scene = joined([*plants, *(textured(each, site.size, rng) for each in clutter)])
    if rng.random() < 0.4:
        scene = joined([scene, floaters(scene, round(len(scene) * scaled(rng, 0.0005, 0.03)), site.size, rng)])
    coord = np.vstack([cloud.coord, scene.coord[len(cloud) :] + _foot(cloud.coord, labels[0])])
    return replace(scene, coord=coord, unit=cloud.unit, name=cloud.name, plant=cloud.plant, date=cloud.date)


def _organ_labels(cloud: Cloud) -> np.ndarray:
    """Each point's class among those of whole scenes, and an instance that no other class has."""
    check_upright(cloud)
    if cloud.segment is None or not cloud.classes or (cloud.segment == REMOVED).any():
        raise PlantceptError(f"{cloud.name}: it needs labels and their classes, and no removed points")
    segment = cloud.segment.astype(int)
    for each in cloud.classes:
        name, is_own = _OTHER_NAMES.get(each.name, each.name), cloud.segment == each.id
        if is_own.any() and (name not in CLASS_IDS or name in (*NO_PLANT, *GROUND_NAMES)):
            raise PlantceptError(
                f"{cloud.name}: its class {each.name!r} is no organ of whole scenes; rename or remove it"
            )
        segment[is_own] = CLASS_IDS.get(name, REMOVED)
    instance = np.full(len(cloud), NO_INSTANCE)
    if cloud.instance is not None:
        is_counted = np.isin(segment, [each.id for each in CLASSES if each.counted]) & (cloud.instance >= 0)
        organs = cloud.instance[is_counted].astype(int) * len(CLASSES) + segment[is_counted]
        instance[is_counted] = np.unique(organs, return_inverse=True)[1]
    return np.c_[segment, instance]


def _foot(coord: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The lower end of the stem, or the place under the middle of a plant that shows none."""
    stem = coord[is_of(labels[:, 0], "stem")]
    if len(stem) < 5:
        return np.array([*np.median(coord[:, :2], axis=0), coord[:, 2].min()])
    lowest = stem[np.argsort(stem[:, 2])[: max(len(stem) // 40, 5)]]
    return np.array([*np.median(lowest[:, :2], axis=0), np.quantile(lowest[:, 2], 0.2)])


def _site(plant: Cloud, foot: np.ndarray) -> Site:
    some = plant[:: 1 + len(plant) // _SITE_POINTS]
    return Site(some.coord, some.coord[is_of(some.segment, "stem")], foot)


def _beside(plant: Cloud, foot: np.ndarray, size: float, sampling: Sampling, rng: np.random.Generator) -> Cloud:
    """Turned, brought to this `size` and moved to `foot`, with no more points than the scan's density gives it."""
    coord = plant.coord @ heading(rng.uniform(0, 360), 0) * size / _site(plant, np.zeros(3)).size + foot
    share = min(Sampling.of(coord).spacing / sampling.spacing, 1) ** 2
    return _thinned(replace(plant, coord=coord), max(round(share * len(plant)), 1), sampling, rng)


def _thinned(cloud: Cloud, count: int, sampling: Sampling, rng: np.random.Generator) -> Cloud:
    return cloud[farthest_rows(cloud.coord, count) if sampling.is_even else rng.permutation(len(cloud))[:count]]


def _scanned(clutter: Clutter, sampling: Sampling, most_points: int, rng: np.random.Generator) -> list[Cloud]:
    """The small things, and then the large, as far as they can be seen from around and above."""
    groups = [[each for each in clutter.things if (each[0] in LARGE) == is_large] for is_large in (False, True)]
    parts = [surface_of(with_labels(things), 0) for things in groups if things]
    if not parts:
        return []
    azimuths = (
        rng.uniform(0, 72) + np.arange(5) * 72 if clutter.front is None else clutter.front + np.linspace(-75, 75, 5)
    )
    views = [(azimuths[2], 80), *zip(azimuths, rng.uniform(10, 45, 5), strict=True)]
    surfaces = [surface for surface, _ in parts]
    # A few small things that stand far apart would otherwise get huge depth maps.
    extent = np.ptp(np.vstack([surface.mesh.vertices for surface in surfaces]), axis=0).max()
    cameras = Cameras(views, surfaces, rng, min(5 * sum(surface.area for surface in surfaces) ** 0.5 / extent, 1))
    return [_points_on(surface, labels, cameras, sampling, most_points, rng) for surface, labels in parts]


def _points_on(
    surface: Surface,
    labels: np.ndarray,
    cameras: Cameras,
    sampling: Sampling,
    most_points: int,
    rng: np.random.Generator,
) -> Cloud:
    # The scan's density is that of both faces of its leaves together, so a sheet has it once, whichever face is seen.
    mesh = surface.mesh
    sheets = Surface(replace(mesh, two_faced=np.zeros_like(mesh.two_faced)), 0)
    surplus = _SURPLUS if sampling.is_even else 1
    side, weights = sheets.draw(surplus * min(round(sheets.area / sampling.spacing**2), most_points), rng)
    coord, normal, face = sheets.coord(side, weights), sheets.normal[side], sheets.face[side]
    exposure = cameras.exposure(coord, normal) + mesh.two_faced[face] * cameras.exposure(coord, -normal)
    color = sheets.color(side, weights) * (0.7 + 0.3 * np.tanh(exposure))[:, None]
    seen = labelled(coord + rng.normal(0, sampling.noise, coord.shape), color.clip(0, 1), labels[face])[exposure > 0]
    seen = frayed(seen, int(len(seen) * max(rng.uniform(-0.3, 0.35), 0)), rng)
    return _thinned(seen, len(seen) // surplus, sampling, rng)
