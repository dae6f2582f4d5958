"""Draws the pictures of the traits page from simulated plants and what was measured on them. Needs matplotlib.

python benchmarks/trait_pictures.py docs/traits
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from trait_accuracy import simulated

from plantcept import Cloud
from plantcept.labels.kinds import kind_of
from plantcept.simulate import heading
from plantcept.traits import PlantTraits, measure_plant

COLOURS = {"leaf": "#8fc08a", "stem": "#b9a77c", "petiole": "#d2c160", "fruit": "#e79a92", "flower": "#c9c3dc"}
Picture = tuple[str, Cloud, np.ndarray, list[np.ndarray], dict[str, np.ndarray]]  # name, points, view, lines, labels


def lines(traits: PlantTraits, organ: str, organ_id: int | None, kind: str) -> list[np.ndarray]:
    return [mark.points for mark in traits.marks if (mark.organ, mark.organ_id, mark.kind) == (organ, organ_id, kind)]


def values(traits: PlantTraits, trait: str) -> dict[int | None, float]:
    return {each.organ_id: each.value for each in traits.measurements if each.trait == trait and each.value}


def largest(traits: PlantTraits, trait: str) -> int | None:
    return max(values(traits, trait).items(), key=lambda each: each[1])[0]


def example(crop: str, trait: str, count: int, points: int = 40_000) -> tuple[Cloud, PlantTraits]:
    """The first training plant with about `count` values of the trait."""
    dataset = simulated(crop, points)
    measured = ((cloud, measure_plant(cloud)) for cloud in map(dataset.read, dataset.scans()))
    return next(each for each in measured if count <= len(values(each[1], trait)) <= 1.5 * count)


def around(cloud: Cloud, centre: np.ndarray, radius: float) -> Cloud:
    return cloud[np.linalg.norm(cloud.coord - centre, axis=1) < radius]


def pictures() -> Iterator[Picture]:
    cloud, traits = example("maize", "leaf_rank", 5)
    leaf = largest(traits, "leaf_area")
    azimuth = values(traits, "leaf_azimuth")[leaf]
    side, top = heading(azimuth + 90, 0), heading(90, -90)
    yield "plant_height", cloud, side, lines(traits, "plant", None, "height"), {}
    yield "canopy_width", cloud, top, lines(traits, "plant", None, "width"), {}
    yield "leaf_angle", cloud, side, lines(traits, "leaf", leaf, "angle"), {}
    base, tip = lines(traits, "leaf", leaf, "length")[0][[0, -1]]
    yield "leaf_inclination", cloud, side, [np.array([tip, base, [*tip[:2], base[2]]])], {}
    east = base + np.array([np.linalg.norm(tip - base) / 2, 0, 0])
    yield "leaf_azimuth", cloud, top, [np.array([tip, base, east])], {"x": east}
    ranks = values(traits, "leaf_rank")
    tips = {f"{rank:.0f}": lines(traits, "leaf", each, "length")[0][-1] for each, rank in ranks.items()}
    yield "leaf_rank", cloud, side, [], tips

    cloud, traits = example("sesame", "leaf_rank", 6)
    leaf, petiole = largest(traits, "leaf_area"), largest(traits, "petiole_length")
    blade, above = cloud[cloud.instance == leaf], heading(values(traits, "leaf_azimuth")[leaf] + 65, -45)
    yield "leaf_length", blade, above, lines(traits, "leaf", leaf, "length"), {}
    yield "leaf_width", blade, above, lines(traits, "leaf", leaf, "width"), {}
    yield "leaf_area", blade, above, [], {f"{values(traits, 'leaf_area')[leaf]:.0f} mm²": blade.coord.mean(axis=0)}
    (stalk,), (ring,) = lines(traits, "petiole", petiole, "length"), lines(traits, "stem", None, "diameter")
    side = heading(np.degrees(np.arctan2(*(stalk[-1] - stalk[0])[1::-1])) + 90, 0)
    yield "stem_length", cloud, side, lines(traits, "stem", None, "length"), {}
    yield "stem_diameter", around(cloud, traits.base, 30), heading(0, -30), [ring], {}
    near = around(cloud, stalk.mean(axis=0), values(traits, "petiole_length")[petiole])
    yield "petiole_length", near, side, [stalk], {}
    yield "petiole_angle", near, side, lines(traits, "petiole", petiole, "angle"), {}

    cloud, traits = example("strawberry", "fruit_volume", 4, 300_000)
    fruit, flower = largest(traits, "fruit_volume"), largest(traits, "flower_diameter")
    yield "fruit", cloud[cloud.instance == fruit], heading(0, -15), lines(traits, "fruit", fruit, "diameter"), {}
    yield "flower", cloud[cloud.instance == flower], top, lines(traits, "flower", flower, "diameter"), {}
    numbered = enumerate(values(traits, "leaf_area"), 1)
    yield "counts", cloud, top, [], {str(n): cloud.coord[cloud.instance == each].mean(axis=0) for n, each in numbered}


def draw(picture: Picture, folder: Path) -> None:
    name, cloud, (ahead, left, up), marks, labels = picture
    cloud, screen = cloud[np.argsort(-cloud.coord @ ahead)], np.array([-left, up]).T
    colours = {each.id: COLOURS.get(kind_of(each.name), "#d8d2c8") for each in cloud.classes}
    figure = Figure(figsize=(1.6, 1.2), layout="constrained")
    axes = figure.subplots()
    size = 0.4 if len(cloud) > 8_000 else 3
    axes.scatter(*(cloud.coord @ screen).T, s=size, c=[colours[each] for each in np.asarray(cloud.segment)], lw=0)
    for mark in marks:
        axes.plot(*(mark @ screen).T, color="#b3123f", lw=1.3)
    for text, place in labels.items():
        axes.text(*place @ screen, text, color="#b3123f", ha="center", va="center", size=8)
    axes.set(aspect="equal")
    axes.axis("off")
    figure.savefig(folder / f"{name}.png", dpi=110)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for picture in pictures():
        draw(picture, folder)
