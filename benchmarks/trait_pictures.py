"""Draws the pictures of the traits page from simulated plants and what was measured on them. Needs matplotlib.

python benchmarks/trait_pictures.py docs/traits
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.spatial import KDTree
from trait_accuracy import simulated

from plantcept import Cloud
from plantcept.labels.kinds import kind_of
from plantcept.simulate import heading
from plantcept.traits import PlantTraits, measure_plant

COLOURS = {"leaf": "#8fc08a", "stem": "#b9a77c", "petiole": "#d2c160", "fruit": "#e79a92", "flower": "#c9c3dc"}
OUTLINES = "hull_volume", "projected_area"
Picture = tuple[str, Cloud, np.ndarray, list[np.ndarray], dict[str, np.ndarray]]  # name, points, view, lines, labels


def lines(traits: PlantTraits, trait: str, organ_id: int | None = None, organ: str = "") -> list[np.ndarray]:
    marks = [mark for mark in traits.marks if (mark.trait, mark.organ_id) == (trait, organ_id)]
    return [mark.points for mark in marks if organ in ("", mark.organ)]


def values(traits: PlantTraits, trait: str) -> dict[int | None, float]:
    return {each.organ_id: each.value for each in traits.measurements if each.trait == trait and each.value}


def largest(traits: PlantTraits, trait: str) -> int | None:
    return max(values(traits, trait).items(), key=lambda each: each[1])[0]


def example(crop: str, trait: str, count: int, points: int = 40_000) -> tuple[Cloud, PlantTraits]:
    """The first training plant with about `count` values of the trait."""
    dataset = simulated(crop, points)
    scans = [scan for scan in dataset.scans() if scan.split == "train"]
    measured = (
        (cloud, measure_plant(cloud, leaf_instance=dataset.leaf_instance)) for cloud in map(dataset.read, scans)
    )
    return next(each for each in measured if count <= len(values(each[1], trait)) <= 1.5 * count)


def around(cloud: Cloud, centre: np.ndarray, radius: float) -> Cloud:
    return cloud[np.linalg.norm(cloud.coord - centre, axis=1) < radius]


def across(direction: np.ndarray) -> np.ndarray:
    """The level view that shows a direction from the side."""
    return heading(np.degrees(np.arctan2(direction[1], direction[0])) + 90, 0)


def pictures() -> Iterator[Picture]:
    cloud, traits = example("maize", "leaf_rank", 5)
    leaf = largest(traits, "leaf_area")
    azimuth = values(traits, "leaf_azimuth")[leaf]
    side, top = heading(azimuth + 90, 0), heading(90, -90)
    yield "plant_height", cloud, side, lines(traits, "plant_height"), {}
    yield "canopy_width", cloud, top, lines(traits, "canopy_width"), {}
    yield "leaf_angle", cloud, side, lines(traits, "leaf_angle", leaf), {}
    base, tip = lines(traits, "leaf_length", leaf)[0][[0, -1]]
    yield "leaf_inclination", cloud, side, [np.array([tip, base, [*tip[:2], base[2]]])], {}
    east = base + np.array([np.linalg.norm(tip - base) / 2, 0, 0])
    yield "leaf_azimuth", cloud, top, [np.array([tip, base, east])], {"x": east}
    ranks = values(traits, "leaf_rank")
    tips = {f"{rank:.0f}": lines(traits, "leaf_length", each)[0][-1] for each, rank in ranks.items()}
    yield "leaf_rank", cloud, side, [], tips
    near = around(cloud, base, 0.45 * values(traits, "leaf_length")[leaf])
    yield "leaf_base_angle", near, side, lines(traits, "leaf_base_angle", leaf), {}
    (midrib,), (droop,) = lines(traits, "leaf_length", leaf), lines(traits, "leaf_droop", leaf)
    first = midrib[0] + np.outer([0, 1], droop[0] - droop[1])
    yield "leaf_droop", cloud[cloud.instance == leaf], side, [first, droop], {}
    yield "hull_volume", cloud, side, lines(traits, "hull_volume"), {}

    cloud, traits = example("sesame", "leaf_rank", 6)
    leaf, petiole = largest(traits, "leaf_area"), largest(traits, "petiole_length")
    blade, above = cloud[cloud.instance == leaf], heading(values(traits, "leaf_azimuth")[leaf] + 65, -45)
    yield "leaf_length", blade, above, lines(traits, "leaf_length", leaf), {}
    yield "leaf_width", blade, above, lines(traits, "leaf_width", leaf), {}
    yield "leaf_area", blade, above, [], {f"{values(traits, 'leaf_area')[leaf]:.0f} mm²": blade.coord.mean(axis=0)}
    (stalk,), (ring,) = lines(traits, "petiole_length", petiole), lines(traits, "stem_diameter")
    side = across(stalk[-1] - stalk[0])
    yield "stem_length", cloud, side, lines(traits, "stem_length"), {}
    yield "stem_diameter", around(cloud, traits.base, 30), heading(0, -30), [ring], {}
    near = around(cloud, stalk.mean(axis=0), values(traits, "petiole_length")[petiole])
    yield "petiole_length", near, side, [stalk], {}
    yield "petiole_angle", near, side, lines(traits, "petiole_angle", petiole), {}

    yield from architecture_pictures()

    cloud, traits = example("strawberry", "fruit_volume", 4, 300_000)
    fruit, flower = largest(traits, "fruit_volume"), largest(traits, "flower_diameter")
    yield "fruit", cloud[cloud.instance == fruit], heading(0, -15), lines(traits, "fruit_diameter", fruit), {}
    yield "flower", cloud[cloud.instance == flower], top, lines(traits, "flower_diameter", flower), {}
    numbered = enumerate(values(traits, "leaf_area"), 1)
    yield "counts", cloud, top, [], {str(n): cloud.coord[cloud.instance == each].mean(axis=0) for n, each in numbered}


def architecture_pictures() -> Iterator[Picture]:
    cloud, traits = example("rapeseed", "leaf_rank", 5)
    top, leaf = heading(90, -90), largest(traits, "leaf_area")
    yield "projected_area", cloud, top, lines(traits, "projected_area"), {}
    yield "divergence_angle", cloud, top, lines(traits, "divergence_angle", leaf, "leaf"), {}

    cloud, traits = example("soybean", "branch_angle", 2)
    assert traits.graph is not None
    graph = traits.graph
    branch = max(graph.of_kind("branch"), key=lambda each: each.reach)
    side = across(branch.heading)
    stalks = cloud[cloud.instance < 0]
    yield "branch_length", stalks, side, lines(traits, "branch_length", branch.id), {}
    yield (
        "branch_angle",
        around(stalks, branch.position, branch.reach),
        side,
        lines(traits, "branch_angle", branch.id),
        {},
    )
    compound = max(graph.of_kind("leaf"), key=lambda each: sum(len(part.points) for part in each.parts))
    assert compound.axis is not None
    is_own = np.isin(cloud.instance, [part.id for part in compound.parts])
    is_own |= (cloud.instance < 0) & (KDTree(compound.axis.curve.points).query(cloud.coord)[0] < compound.reach / 20)
    numbers = {str(number): part.centre for number, part in enumerate(compound.parts, 1)}
    facing = heading(np.degrees(np.arctan2(*compound.heading[1::-1])) + 180, -35)
    yield "leaflet_count", cloud[is_own], facing, [], numbers

    cloud, traits = example("soybean", "branch_angle", 3)
    assert traits.graph is not None
    axes = [each.axis.curve.points for each in traits.graph.of_kind("branch") if each.axis]
    numbers = {str(number): line[-1] + 0.25 * (line[-1] - line[0]) for number, line in enumerate(axes, 1)}
    yield "branch_count", cloud[cloud.instance < 0], across(axes[0][-1] - axes[-1][-1]), axes, numbers

    cloud, traits = example("soybean", "leaf_rank", 4)
    assert traits.graph is not None
    leaves = traits.graph.of_kind("leaf")
    leaf = max(leaves[2:], key=lambda each: values(traits, "internode_length").get(each.id, 0))
    side = across(leaf.heading)
    (upright,) = lines(traits, "insertion_height", leaf.id, "leaf")
    aside = upright + side[1] * np.ptp(upright[:, 2]) / 4  # clear of the stem
    yield "insertion_height", cloud, side, [np.array([upright[0], *aside, upright[1]])], {}
    yield "internode_length", cloud, side, lines(traits, "internode_length", leaf.id, "leaf"), {}


def draw(picture: Picture, folder: Path) -> None:
    name, cloud, (ahead, left, up), marks, labels = picture
    cloud, screen = cloud[np.argsort(-cloud.coord @ ahead)], np.array([-left, up]).T
    colours = {each.id: COLOURS.get(kind_of(each.name), "#d8d2c8") for each in cloud.classes}
    figure = Figure(figsize=(1.6, 1.2), layout="constrained")
    axes = figure.subplots()
    size = 0.4 if len(cloud) > 8_000 else 3
    axes.scatter(*(cloud.coord @ screen).T, s=size, c=[colours[each] for each in np.asarray(cloud.segment)], lw=0)
    for mark in marks:
        axes.plot(*(mark @ screen).T, color="#b3123f", lw=0.5 if name in OUTLINES else 1.3)
    for text, place in labels.items():
        axes.text(*place @ screen, text, color="#b3123f", ha="center", va="center", size=8)
    axes.set(aspect="equal")
    axes.axis("off")
    figure.savefig(folder / f"{name}.png", dpi=110)


def draw_phyllochron(folder: Path) -> None:
    """A sketch: a leaf appears every four days, and the plant is scanned every third."""
    days, figure = np.arange(0, 22, 3), Figure(figsize=(2.6, 1.7), layout="constrained")
    axes = figure.subplots()
    axes.plot(days, 2 + days // 4, "o", color=COLOURS["leaf"], ms=4)
    axes.plot(days, 1.6 + days / 4, color="grey", lw=0.8)
    axes.plot([8, 12, 12], [3.6, 3.6, 4.6], color="#b3123f", lw=1.3)
    axes.text(8, 3.3, "phyllochron", color="#b3123f", va="top", size=8)
    axes.set_xlabel("day", size=8)
    axes.set_ylabel("leaves appeared", size=8)
    axes.tick_params(labelsize=7)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(folder / "phyllochron.png", dpi=110)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for picture in pictures():
        draw(picture, folder)
    draw_phyllochron(folder)
