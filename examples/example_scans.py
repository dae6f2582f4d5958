"""Writes the simulated scans and tables that the tutorial and the guides use into a folder."""

import sys
from pathlib import Path

import numpy as np

import plantcept
from plantcept import Cloud, OrganClass
from plantcept.labels.plots import GROUND, PLANT
from plantcept.simulate import GOLDEN_ANGLE, Growth, Leaf, Plant, Scanner, Shoot, blade, expansion, heading, leaf_color
from plantcept.simulate.plots import sown_plot
from plantcept.simulate.scenes import stage

CLASSES = (OrganClass("stem", 0), OrganClass("leaf", 1, counted=True))
STALK, GREEN = (0.46, 0.6, 0.28), (0.22, 0.45, 0.18)
TREATMENTS = {"A": "control", "B": "control", "C": "control", "D": "drought", "E": "drought", "F": "drought"}
DAYS = (12, 15, 18)
POINTS = 8_000


def grow(seed: int, day: int, *, size: float = 1.0, stipules: bool = False) -> Plant:
    """A made-up herb that gains a leaf every three days. A seed gives the same plant on any day."""
    rng, growth = np.random.default_rng(seed), Growth(day / 3 - 0.1)
    size, first_azimuth = size * rng.uniform(0.93, 1.07), rng.uniform(0, 360)
    heights = size * (20 + (34 * expansion(growth.ages, 3)).cumsum())
    stem = Shoot([0, heights[-1] + 1], [size * (2 + day / 6), 2.5], STALK, rng)
    growth.plant.add("stem", stem.part)
    for number, age, own in growth.nodes(rng):
        length = size * own.uniform(70, 90) * float(expansion(age, 4, start=0.3))
        form = {"droop": own.uniform(20, 45), "fold": 15, "pointed": 0.3}
        leaf = Leaf(
            azimuth=first_azimuth + number * GOLDEN_ANGLE + own.normal(0, 8),
            lean=35 + 5 * age,
            length=length,
            width=0.55 * length,
            color=leaf_color(GREEN, age),
            form=form,
            stalk=0.3 * length,
            stalk_diameter=2,
            stalk_color=STALK,
        )
        growth.add_leaf(leaf, stem.node(heights[number]), own)
        for side in (-75, 75) if stipules and age > 1 else ():
            base = stem.node(heights[number]).surface(leaf.azimuth + side)
            growth.plant.add("stem", blade(base, heading(leaf.azimuth + side, 25), 0.4 * length, 0.22 * length, GREEN))
    return growth.finish()


def scan(plant: Plant, seed: int) -> Cloud:
    return Scanner().scan(plant, CLASSES, np.random.default_rng(seed), POINTS)


def write_bare(cloud: Cloud, path: Path, scale: float = 1.0) -> None:
    """As a scanner saves it: with no labels, and stating neither unit nor up axis."""
    plantcept.write(Cloud(scale * cloud.coord, cloud.color), path)


def write_experiment(folder: Path) -> None:
    """Six plants on three days, their treatments, and their true sizes on the last day in place of a ruler's."""
    ruler = ["plant,date,leaf_rank,leaf_length (cm),leaf_width (cm)"]
    for seed, (name, treatment) in enumerate(TREATMENTS.items()):
        for day in DAYS:
            plant = grow(seed, day, size=1.0 if treatment == "control" else 0.8)
            write_bare(scan(plant, day), folder / "series" / f"plant{name}_D{day}.ply")
        for leaf in (organ.traits for organ in plant.organs if organ.class_name == "leaf"):
            ruler.append(f"plant{name},D{day},{leaf['rank']},{leaf['length'] / 10:.1f},{leaf['width'] / 10:.1f}")
    groups = ["plant,treatment", *(f"plant{name},{treatment}" for name, treatment in TREATMENTS.items())]
    (folder / "tables").mkdir(exist_ok=True)
    (folder / "tables" / "ruler.csv").write_text("\n".join(ruler) + "\n")
    (folder / "tables" / "groups.csv").write_text("\n".join(groups) + "\n")


def write_unnamed(folder: Path) -> None:
    """Two scans of one plant whose names say nothing, and the table that says it for them."""
    write_bare(scan(grow(0, 12), 0), folder / "IMG_0412.ply")
    write_bare(scan(grow(0, 15), 1), folder / "IMG_0467.ply")
    (folder / "scans.csv").write_text("scan,plant,date\nIMG_0412.ply,A2,2024-05-12\nIMG_0467.ply,A2,2024-05-15\n")


def write_formats(folder: Path) -> None:
    """One plant as text in metres with y up, and as a mesh."""
    folder.mkdir(parents=True, exist_ok=True)
    plant = grow(10, 18)
    np.savetxt(folder / "metres.xyz", scan(plant, 0).coord[:, [1, 2, 0]] / 1000, "%.5f")
    with (folder / "mesh.obj").open("w") as file:
        np.savetxt(file, plant.mesh.vertices, "v %.2f %.2f %.2f")
        np.savetxt(file, plant.mesh.faces + 1, "f %d %d %d")


def write_potted(path: Path) -> None:
    """A pot and a 20 mm cube on a table, at an arbitrary scale."""
    scene = stage(grow(10, 18), "table", np.random.default_rng(3), points=60_000, floaters=0.003, cube=20)
    write_bare(scene.cloud, path, scale=0.013)


def write_plot(path: Path) -> None:
    rng = np.random.default_rng(1)
    plot = sown_plot([grow(seed, 15) for seed in range(20, 24)], 2, 4, rng)
    write_bare(Scanner().scan(plot, (GROUND, PLANT), rng, 50_000), path)


def write_new_crop(folder: Path) -> None:
    """Plants with large stipules, which count as stem. Four have true labels, in place of your corrections."""
    for number, corrections in enumerate(["corrected", "corrected", "corrected", "held-back", None, None], 1):
        cloud = scan(grow(30 + number, 15 + number, stipules=True), number)
        write_bare(cloud, folder / "pea" / f"pea{number}.ply")
        if corrections:
            plantcept.write(cloud, folder / corrections / f"pea{number}.ply")


def write_own_labels(folder: Path) -> None:
    """Text with the columns x, y, z and an id: 1 on the stem, and from 2 up on the leaves."""
    for number in range(1, 9):
        cloud = scan(grow(40 + number, 11 + number), number)
        ids = np.unique(np.asarray(cloud.instance), return_inverse=True)[1] + 1
        path = folder / ("train" if number <= 6 else "test") / f"herb{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savetxt(path, np.column_stack([cloud.coord, ids]), "%.2f %.2f %.2f %d")


if __name__ == "__main__":
    out = Path(sys.argv[1])
    write_bare(scan(grow(10, 18), 0), out / "plant.ply")
    write_experiment(out)
    write_unnamed(out / "unnamed")
    write_formats(out / "formats")
    write_potted(out / "potted.ply")
    write_plot(out / "plot.ply")
    write_new_crop(out)
    write_own_labels(out / "my-labels")
    print(f"Wrote simulated scans to {out}")
