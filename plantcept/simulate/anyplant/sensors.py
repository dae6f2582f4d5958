"""What lasers, phones and photogrammetry make of a plant. Flaws are sized to the plant, so they suit any."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.spatial import KDTree

from plantcept.cloud import Cloud, OrganClass
from plantcept.simulate.anyplant.random_draws import ripples, scaled
from plantcept.simulate.mesh import lengths
from plantcept.simulate.plant import Plant
from plantcept.simulate.scanner import Scanner, labelled_mesh
from plantcept.simulate.surface import Surface

CLASSES = OrganClass("stem", 0), OrganClass("leaf", 1, counted=True)

FUZZ = "fuzz"  # the field in which a capture says how far each point may stray from its surface
Capture = Callable[[Scanner, int, np.random.Generator], Cloud]  # so many points, as this scanner sees them

CORE_POINTS = 16_000  # that a phone's skin is stretched over
_SHELL_NEIGHBOURS = 32


def laser(plant: Plant, points: int, rng: np.random.Generator) -> Cloud:
    """Thin, sharp surfaces, mostly seen from all round."""
    detail = _plant_detail(plant)
    return crumpled(laser_scan(partial(_capture, plant), detail, points, rng), detail, rng)


def photogrammetry(plant: Plant, points: int, rng: np.random.Generator) -> Cloud:
    """Noisy, patchy surfaces with holes and fringes."""
    detail = _plant_detail(plant)
    return crumpled(photo_scan(partial(_capture, plant), detail, points, rng), detail, rng)


def laser_scan(capture: Capture, detail: float, points: int, rng: np.random.Generator) -> Cloud:
    scanner = replace(_scanner(rng), noise=detail * scaled(rng, 0.02, 0.2), thickness=detail * scaled(rng, 0.03, 0.6))
    cloud = ghosted(fuzzy(capture(scanner, points, rng), rng), 0.3 * detail, rng)
    return _fringed(cloud, rng.uniform(0, 0.02), 0.6 * detail, rng)


def photo_scan(capture: Capture, detail: float, points: int, rng: np.random.Generator) -> Cloud:
    lost = rng.uniform(0, 0.4) ** 2
    scanner = replace(_scanner(rng), noise=detail * scaled(rng, 0.1, 0.45), thickness=detail * scaled(rng, 0.1, 1.4))
    cloud = capture(replace(scanner, patchiness=rng.uniform(0.3, 1)), math.ceil(points / (1 - lost)), rng)
    cloud = fuzzy(holed(cloud, points, detail * scaled(rng, 6, 30), rng), rng)
    return _fringed(ghosted(cloud, 0.5 * detail, rng), rng.uniform(0, 0.1), detail, rng)


def _capture(plant: Plant, scanner: Scanner, points: int, rng: np.random.Generator) -> Cloud:
    cloud = scanner.scan(plant, CLASSES, rng, points)
    return replace(cloud, fields={FUZZ: np.where(cloud.segment == CLASSES[0].id, stem_fuzz(plant), 0)})


def phone(plant: Plant, points: int, rng: np.random.Generator) -> Cloud:
    """One smooth, closed skin: leaves are thick, with round margins, stems are swollen, and what touches is fused."""
    mesh, labels = labelled_mesh(plant, CLASSES)
    surface = Surface(mesh, 0)
    side, weights = surface.draw(CORE_POINTS, rng)
    segment, instance = labels[surface.face[side]].T
    core = Cloud(surface.coord(side, weights), segment=segment, instance=instance, classes=CLASSES, unit="mm", up="+z")
    detail = _plant_detail(plant)
    return crumpled(phone_scan(core, surface.normal[side], detail, points, rng), detail, rng)


def by_phone(core: Cloud, detail: float, points: int, rng: np.random.Generator) -> Cloud:
    """What a phone makes of a sharp scan, real or not, whose finest detail is `detail`."""
    # Stalks and fruits are hollow shells, which must get no skin inside. A blade gets one on either face.
    is_shell = ~np.isin(np.asarray(core.segment), [each.id for each in core.classes if each.name == "leaf"])
    shells, outward = core.coord[is_shell], np.zeros_like(core.coord)
    if len(shells) >= _SHELL_NEIGHBOURS:
        outward[is_shell] = shells - shells[KDTree(shells).query(shells, _SHELL_NEIGHBOURS)[1]].mean(axis=1)
    return crumpled(phone_scan(core, outward, detail, points, rng), detail, rng)


def phone_scan(core: Cloud, outward: np.ndarray, detail: float, points: int, rng: np.random.Generator) -> Cloud:
    """A skin with holes over the `core`, on the side to which `outward` points."""
    lost = rng.uniform(0, 0.25) ** 2
    depth = detail * scaled(rng, 0.35, 2) * np.exp(rng.uniform(0.1, 0.5) * ripples(core.coord, 25 * detail, rng))
    cloud = _skin(core, outward, depth, math.ceil(points / (1 - lost)), rng)
    return holed(cloud, points, 40 * detail, rng)


def _skin(core: Cloud, outward: np.ndarray, depth: np.ndarray, points: int, rng: np.random.Generator) -> Cloud:
    """Points at a slowly varying distance from the whole plant, each with the label of what is nearest."""
    tree = KDTree(core.coord, balanced_tree=False, compact_nodes=False)
    skins, sources, found = [], [], 0
    while found < points:
        # A probe sets out beyond the skin and falls back onto it, towards the middle of what is near.
        start = np.sort(rng.integers(len(core), size=int(1.9 * (points - found)) + 50))
        away = _unit(rng.normal(size=(len(start), 3)))
        away[(away * outward[start]).sum(axis=1) < 0] *= -1
        probe = core.coord[start] + 2.3 * depth[start] * away
        distance, near = tree.query(probe, 4)
        outside = distance[:, 0] > depth[near[:, 0], 0]
        middle, source = core.coord[near[outside]].mean(axis=1), near[outside, 0]
        skins.append(middle + depth[source] * _unit(probe[outside] - middle))
        sources.append(source)
        found += len(source)
    kept = rng.permutation(found)[:points]
    return replace(core[np.concatenate(sources)[kept]], coord=np.concatenate(skins)[kept])


def finest_detail(area: float, organs: float) -> float:
    """The finest detail that matters: the spacing of some 1,500 points on a plant, and 100 more for each organ."""
    return math.sqrt(area / (1500 + 100 * organs))


def _plant_detail(plant: Plant) -> float:
    areas = [organ.traits["area"] for organ in plant.organs if organ.class_name == "leaf"]
    return finest_detail(sum(areas), len(areas))


def _scanner(rng: np.random.Generator) -> Scanner:
    """Mostly with a view from below as well, and sometimes from one side only."""
    scanner, chance = Scanner.random(rng, ground=False), rng.random()
    if chance < 0.08:
        return replace(scanner, views=scanner.views[:2])
    below = [(azimuth, -20.0) for azimuth in rng.uniform(0, 360) + np.array([0, 180])] if chance > 0.4 else []
    return replace(scanner, views=[*scanner.views[:5], *below])


def holed(cloud: Cloud, points: int, wavelength: float, rng: np.random.Generator) -> Cloud:
    """So many of the points. The rest go in patches, as where photos find no match."""
    return cloud[np.sort(np.argsort(ripples(cloud.coord, wavelength, rng)[:, 0])[:points])]


def stem_fuzz(plant: Plant) -> float:
    return plant.organs[0].traits.get(FUZZ, 0)


def fuzzy(cloud: Cloud, rng: np.random.Generator) -> Cloud:
    """Hairs, and light that enters a soft stalk, fill it with points, while blades stay sharp."""
    fields = dict(cloud.fields)
    shift = fields.pop(FUZZ)[:, None] * rng.normal(size=cloud.coord.shape)
    return replace(cloud, coord=cloud.coord + shift, fields=fields)


def ghosted(cloud: Cloud, error: float, rng: np.random.Generator) -> Cloud:
    """Several passes that do not quite line up."""
    shifts = rng.normal(0, error * rng.random(), (4, 3))
    return replace(cloud, coord=cloud.coord + shifts[rng.integers(len(shifts), size=len(cloud))])


def _fringed(cloud: Cloud, share: float, reach: float, rng: np.random.Generator) -> Cloud:
    """Patches of points smeared along one line of sight."""
    smeared = rng.random(len(cloud)) < share * np.exp(ripples(cloud.coord, 15 * reach, rng)[:, 0])
    shift = smeared * rng.laplace(0, reach, len(cloud))
    return replace(cloud, coord=cloud.coord + shift[:, None] * _unit(rng.normal(size=(1, 3))))


def crumpled(cloud: Cloud, detail: float, rng: np.random.Generator) -> Cloud:
    """No real stalk is an arc, and no real blade is smooth."""
    coord = cloud.coord
    for wavelength in (45 * detail, 14 * detail):
        coord = coord + rng.uniform(0, 0.028) * wavelength * ripples(coord, wavelength, rng, 3)
    return replace(cloud, coord=coord)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / lengths(vectors)[:, None]
