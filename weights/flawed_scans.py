"""Labelled scans on which the shipped model errs, for fitting the repair of its labels.

The model has seen the training plants, and labels them too well as they are. So they get flaws that it has not seen.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import mixture
import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

import plantcept
from plantcept import Cloud, registry
from plantcept.conventions import AXES
from plantcept.data.frames import frame
from plantcept.data.prepare import neighbourhoods
from plantcept.interfaces import Scan
from plantcept.ops.clustering.components import connected_pieces
from plantcept.ops.search.farthest import farthest_rows
from plantcept.simulate import GOLDEN_ANGLE, Plant, Shoot
from plantcept.simulate.anyplant import AnyPlant
from plantcept.simulate.anyplant.foliage import Foliage
from plantcept.simulate.anyplant.random_draws import GREEN, ripples, scaled
from plantcept.simulate.anyplant.sensors import crumpled
from plantcept.simulate.leaves import Leaflet
from plantcept.up import up_from_labels

_LEAFLESS, _COTTON = "soybean-branches/train", "cotton/train"
SCANS = {
    "plantnet/train": 700,
    "maize-organs": 400,
    "series/sorghum": 200,
    "series/tobacco": 200,
    "series/tomato1": 130,
    "series/maize": 120,
    "series/tomato2": 70,
    "soybean/train": 120,
    _LEAFLESS: 51,
    "anyplant-sim": 900,
    "cereals-sim": 500,
    "maize-sim": 150,
    "lyrate": 400,
    **dict.fromkeys(("tomato-sim", "rapeseed-sim", "sesame-sim", "soybean-sim"), 40),
}
HARDER_SCANS = {
    _COTTON: 200,
    "cereals-sim": 350,
    "maize-organs": 250,
    "series/tobacco": 120,
    "series/sorghum": 80,
    "series/maize": 80,
    "plantnet/train": 280,
    "anyplant-sim": 350,
    "lyrate": 100,
}
_SIMULATED_POINTS = 9000


class Lyrate(AnyPlant):
    """Rosettes like a cabbage's kin: below each blade, small lobes sit on the midrib with no stalk of their own."""

    def grow(self, rng: np.random.Generator) -> Plant:
        plant, count, length = Plant(), int(rng.integers(4, 11)), scaled(rng, 30, 80)
        foliage = replace(Foliage.random(rng, compound=False), petiole=rng.uniform(0.7, 1.6))
        foliage = replace(foliage, breadth=rng.uniform(0.65, 1.05), lean=rng.uniform(25, 65), droop=rng.uniform(5, 50))
        levelling = rng.uniform(0.2, 1)  # how far the blades turn from their stalks to face the sky
        heights = length * (scaled(rng, 0.03, 0.4) + scaled(rng, 0.01, 0.08) * np.arange(count))
        diameter, lobe = length * rng.uniform(0.08, 0.16), rng.uniform(0.25, 0.52)
        stem = Shoot([0, heights[0], heights[-1] + 1], [diameter, diameter, 0.7 * diameter], GREEN, rng)
        plant.add("stem", stem.part)
        for number, height in enumerate(heights):
            grown = min(1, (count - number) / rng.uniform(2, 3.5))
            size = length * grown * rng.uniform(0.8, 1.15)
            leaf = foliage.leaf(number * GOLDEN_ANGLE + rng.normal(0, 12), size, grown, 0.55 * diameter, rng)
            lobes, along, own = [Leaflet()], 1 - rng.uniform(0, 0.35) * lobe * size / leaf.stalk, lobe
            for _ in range(rng.choice(4, p=[0.15, 0.4, 0.3, 0.15])):
                for side in (1, -1)[: 1 + (rng.random() < 0.85)]:
                    place = float(np.clip(along + rng.normal(0, 0.03), 0.2, 1))
                    lobes.append(Leaflet(place, side * rng.uniform(70, 105), own * rng.uniform(0.75, 1.2)))
                along, own = along - own * size / leaf.stalk * rng.uniform(0.6, 1.1), own * rng.uniform(0.45, 0.8)
            stalks, blades = replace(leaf, leaflets=lobes, hang=levelling * (90 - leaf.lean)).build(
                stem.node(height), rng
            )
            plant.add("stem", *stalks)
            plant.add("leaf", *blades, area=sum(each.traits["area"] for each in blades))
        return plant


def flawed_scans(data: Path, name: str, is_harder: bool) -> Iterator[Cloud]:
    """The scans of one of SCANS, or of HARDER_SCANS. No test plant is among them, and they are said to have +z up."""
    rng, count = np.random.default_rng([is_harder, *name.encode()]), (HARDER_SCANS if is_harder else SCANS)[name]
    for cloud, severity in _plants(data, name, count, is_harder, rng):
        yield flawed(_cut_and_leaning(cloud, rng) if is_harder else cloud, rng, severity)


def _plants(
    data: Path, name: str, count: int, is_harder: bool, rng: np.random.Generator
) -> Iterator[tuple[Cloud, float]]:
    """Each with the severity of its flaws. Every real scan comes once nearly as it is."""
    if real := next((each for each in mixture.REAL if each.folder == name), None):
        clouds = [_upright(mixture.stems_and_leaves(cloud)) for cloud in mixture.allowed_scans(data, real)]
        for number, index in enumerate(np.resize(rng.permutation(len(clouds)), count)):
            cloud, is_copy = clouds[index], is_harder or number >= len(clouds)
            if is_copy and rng.random() < real.swollen:
                cloud = mixture.swollen(cloud, rng)
            yield cloud, rng.random() if is_copy else 0.0
    elif name in (_LEAFLESS, _COTTON):
        clouds = list(map(_cotton if name == _COTTON else _leafless, sorted((data / name).glob("*.ply"))))
        for number in range(count):
            yield clouds[number % len(clouds)], rng.random() * (number >= len(clouds) or name == _LEAFLESS)
    else:
        dataset = (Lyrate if name == "lyrate" else registry.load("datasets", name))(points=_SIMULATED_POINTS)
        for plant in (f"flawed-{name}-{is_harder:d}-{number}" for number in range(count)):
            yield mixture.stems_and_leaves(dataset.read(Scan(plant, plant))), rng.random()


def _with_leaves(coord: np.ndarray, leaf: np.ndarray, plant: str) -> Cloud:
    return Cloud(coord, segment=(leaf >= 0).astype(int), instance=leaf, classes=AnyPlant.classes, plant=plant)


def _leafless(path: Path) -> Cloud:
    coord = plantcept.read(path).coord
    return replace(_with_leaves(coord, np.full(len(coord), -1), path.stem), up="+z")


def _cotton(path: Path) -> Cloud:
    """Its labels tell no leaves apart. So a leaf is a connected piece on one petiole, and other pieces are left out."""
    cloud = plantcept.read(path, labels="stem=0,leaf=1,fruit=2")
    cloud = cloud[farthest_rows(cloud.coord, 4 * mixture.POINTS)]
    near, spacing = neighbourhoods(cloud.coord, 8)
    touches = np.linalg.norm(cloud.coord[near] - cloud.coord[:, None], axis=2) < 1.6 * spacing
    kind = np.asarray(cloud.segment)
    piece = connected_pieces(near, touches & (kind[:, None] == 1) & (kind[near] == 1))
    on_stalk = (kind == 1) & (touches & (kind[near] == 0)).any(axis=1)
    leaf = np.full(len(cloud), -1)
    for each in np.unique(piece[on_stalk]):
        joint = cloud.coord[on_stalk & (piece == each)]
        if np.count_nonzero(piece == each) > 30 and np.ptp(joint, axis=0).max() < 7 * spacing:
            leaf[piece == each] = each
    whole = _upright(_with_leaves(cloud.coord, np.where(kind == 1, np.maximum(leaf, 0), -1), path.stem))
    return whole[(kind != 1) | (leaf >= 0)]


def _cut_and_leaning(cloud: Cloud, rng: np.random.Generator) -> Cloud:
    """Some plants are cut off just below their lowest leaf, which may hang lower, and some have fallen over."""
    is_leaf, height = np.asarray(cloud.segment) == 1, cloud.coord[:, 2]
    if rng.random() < 0.4 and 0 < is_leaf.sum() < len(cloud):
        distance = KDTree(cloud.coord[~is_leaf]).query(cloud.coord[is_leaf])[0]
        lowest = np.quantile(height[is_leaf][distance <= np.quantile(distance, 0.05)], rng.uniform(0, 0.15))
        cloud = cloud[is_leaf | (height > lowest - 0.01 * np.ptp(height))]
    lean = Rotation.from_euler("zx", [rng.uniform(0, 360), scaled(rng, 10, 90) * (rng.random() < 0.2)], degrees=True)
    return replace(cloud, coord=lean.apply(cloud.coord))


def flawed(cloud: Cloud, rng: np.random.Generator, severity: float) -> Cloud:
    """With `severity` from 0, for a little noise and tilt, to 1."""
    spacing = neighbourhoods(cloud.coord[farthest_rows(cloud.coord, mixture.POINTS)], 4)[1]
    if rng.random() < severity and np.any(cloud.segment == 0):
        cloud = _with_torn_leaves(cloud, spacing, rng)
    if rng.random() < severity / 2:
        holes = ripples(cloud.coord, spacing * scaled(rng, 8, 50), rng)[:, 0]
        cloud = cloud[holes > np.quantile(holes, rng.uniform(0.03, 0.25))]
    if rng.random() < severity:
        cloud = crumpled(cloud, spacing * scaled(rng, 0.7, 2.5), rng)
    if rng.random() < 0.35:
        cloud = cloud[rng.random(len(cloud)) < max(rng.uniform(0.3, 0.7), 900 / len(cloud))]
    coord = cloud.coord * np.exp(rng.normal(0, 0.18 * severity, 3))
    coord = coord + rng.normal(0, spacing * 0.7 * rng.random() ** 2, coord.shape)
    tilt = Rotation.from_rotvec(rng.normal(0, 2 + 5 * severity, 3), degrees=True)
    return replace(cloud, coord=tilt.apply(coord))


def _upright(cloud: Cloud) -> Cloud:
    up = np.array(AXES[cloud.up]) if cloud.up else up_from_labels(cloud, degrees=20)
    return replace(cloud, coord=cloud.coord @ frame(up).T, up="+z")


def _with_torn_leaves(cloud: Cloud, spacing: float, rng: np.random.Generator) -> Cloud:
    """Some blades hang from a broken midrib, and some have a gap or a neck, as where the wind moved them."""
    coord, is_kept, chance = cloud.coord.copy(), np.ones(len(cloud), bool), rng.uniform(0.1, 0.8)
    ids, stem = np.asarray(cloud.instance), KDTree(coord[cloud.segment == 0])
    for rows in (np.flatnonzero(ids == leaf) for leaf in np.unique(ids[ids >= 0])):
        blade = coord[rows]
        base = blade[np.argmin(stem.query(blade)[0] + 0.2 * blade[:, 2])]
        along = np.linalg.norm(blade - base, axis=1)
        if (length := along.max()) < 12 * spacing:
            continue
        for _ in range(rng.binomial(2, chance / 1.6)):
            place, width = length * rng.uniform(0.03, 0.85), min(spacing * scaled(rng, 2, 16), 0.22 * length)
            centre = blade[np.argmin(np.abs(along - place))]
            is_lost = np.abs(along - place + spacing * ripples(blade, 8 * spacing, rng)[:, 0]) < width / 2
            if rng.random() < 0.3:
                aside = np.linalg.norm(np.cross(blade - centre, centre - base), axis=1) / max(place, spacing)
                is_lost &= aside > spacing
            is_kept[rows[is_lost]] = False
        if length > 25 * spacing and rng.random() < chance / 2:
            is_beyond = along > (place := length * rng.uniform(0.3, 0.7))
            pivot = blade[np.argsort(np.abs(along - place))[:12]].mean(axis=0)
            axis = np.cross([0, 0, 1], pivot - base) + 1e-9
            tip = blade[is_beyond].mean(axis=0) - pivot
            room = np.arccos(-tip[2] / np.linalg.norm(tip))  # until it hangs straight down
            bend = Rotation.from_rotvec(axis / np.linalg.norm(axis) * room * rng.uniform(0.4, 1))
            coord[rows[is_beyond]] = pivot + bend.apply(blade[is_beyond] - pivot)
    return replace(cloud, coord=coord)[is_kept]
