"""Miniatures of every real dataset: tiny generated plants, in the layout in which the dataset is published."""

import json
import zlib
from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest
from plyfile import PlyData, PlyElement

from plantcept import registry

LEAVES = 3


@dataclass
class Truth:
    coord: np.ndarray
    names: np.ndarray  # each point's class
    leaf: np.ndarray  # each point's leaf from 0, or -1
    split: str

    def ids(self, **ids):
        return np.array([ids[name] for name in self.names])

    def organ_ids(self, leaf, **ids):
        return self.ids(leaf=leaf, **ids) + np.maximum(self.leaf, 0)

    @property
    def color(self):
        return np.random.default_rng(0).integers(40, 256, self.coord.shape)


def grow(name, split, others=(), size=60.0, leaves=LEAVES):
    """An upright stem with flat leaves, and for each other class a flat patch at its foot."""
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    parts = [("stem", -1, rng.uniform([-0.01, -0.01, 0], [0.01, 0.01, 1], (80, 3)))]
    for leaf in range(leaves):
        along, across = rng.uniform(0.05, 0.5, 70), rng.uniform(-0.08, 0.08, 70)
        turned = (along + 1j * across) * np.exp(2.1j * leaf)
        parts.append(("leaf", leaf, np.c_[turned.real, turned.imag, 0.5 + 0.15 * leaf + 0.2 * along]))
    for number, other in enumerate(others):
        parts.append((other, -1, rng.uniform(-1, 1, (40, 3)) * [0.15, 0.15, 0.01] - [0, 0, 0.08 * number]))
    order = rng.permutation(sum(len(points) for *_, points in parts))
    names, leaf = (np.concatenate([[part[at]] * len(part[2]) for part in parts])[order] for at in (0, 1))
    return Truth((size * np.concatenate([part[2] for part in parts])[order]).round(6), names, leaf, split)


def write_text(path, *columns, header="", delimiter=" "):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, np.column_stack(columns), "%.6f", delimiter, header=header, comments="")


def write_ply(path, plant, **labels):
    """With 16-bit colour and float labels, as Crops3D has them."""
    path.parent.mkdir(parents=True, exist_ok=True)
    types = [*((axis, "f4") for axis in "xyz"), *((each, "i2") for each in ("red", "green", "blue"))]
    rows = np.rec.fromarrays(
        [*plant.coord.T, *plant.color.T, *labels.values()], types + [(each, "f4") for each in labels]
    )
    PlyData([PlyElement.describe(rows, "vertex")]).write(path)


def pheno4d(root, crop, tip=False):
    for number, day, split in [(1, 13, "train"), (1, 15, "train"), (5, 13, "train"), (6, 13, "test")]:
        plant = grow(name := f"{crop[0]}0{number}_03{day}_a", split, ["soil"])
        columns = [plant.organ_ids(soil=0, stem=1, leaf=2), plant.organ_ids(soil=0, stem=LEAVES, leaf=1)]
        folder = root / "Pheno4D" / f"{crop}0{number}"
        write_text(folder / f"{name}.txt", plant.coord, *columns[: 1 + (crop == "Maize")])
        write_text(folder / f"{crop[0]}0{number}_0314.txt", plant.coord)
        if tip:
            plant.names, plant.leaf = np.where(columns[1] > 0, "leaf", "soil"), columns[1] - 1
        yield plant


def plant3d(root, species):
    for number, each in enumerate(["benthi", "m82D", "sorghum"]):
        for replicate, day, split in [("A", 0, "train"), ("A", 4, "train"), ("B", 0, "train"), ("C", 0, "test")]:
            plant = grow(name := f"{each}_control_{replicate}_D{day:02}_centre_filter", split)
            plant.coord = plant.coord[:, [1, 2, 0]]
            labels = (
                2 * plant.organ_ids(stem=0, leaf=1),
                2 * number + plant.ids(stem=0, leaf=1),
                0 * plant.leaf + number,
            )
            write_text(root / "546plant_point_xyz_ins_sem_obj" / f"{name}.txt", plant.coord, *labels)
            if each == species:
                yield plant


def crops3d(root, crop, **ids):
    names = ["10-5_30-51", "10-5_30-52", "10-5_30-53"] if crop == "Tomato" else ["1-1", "1-2", "2.5"]
    for name, split in zip(names, ["train", "train", "test"], strict=True):
        plant = grow(
            crop + name, split, [each for each in ids if each not in ("stem", "leaf")], 0.6, 3 * ("leaf" in ids)
        )
        for variant, suffix in [("Crops3D", ""), ("Crops3D_10k", "_10k")]:
            folder = root / "Crops3D" / variant
            for each in (crop, "Rice"):
                write_ply(folder / each / f"{name}{suffix}.ply", plant, scalar_sf=plant.ids(**ids))
            with (folder / f"{split}.txt").open("a") as file:
                file.write(f"data/{variant}\\{crop}\\{name}{suffix}.ply\r\ndata/{variant}/Rice2/1-1.ply\n")
        write_ply(root / "Crops3D" / "Crops3D_IS" / crop / f"plot-{name}.ply", plant, scalar_sf=plant.leaf + 1)
        plant.leaf = None
        yield plant


def syau(root):
    for name, split in [("LD502-3-2-1", "test"), ("XY335-3-1-1", "train"), ("XY335-3-1-4", "train")]:
        plant = grow(name, split)
        write_text(root / "maize" / f"{name}.txt", plant.coord, plant.organ_ids(stem=0, leaf=1))
        yield plant


def tomatowur(root):
    version = root / "TomatoWUR" / "ann_versions" / "0-paper-2Dto3D_improved"
    (version / "json").mkdir(parents=True)
    for number, split in enumerate(["train", "val", "test"]):
        plant = grow(name := f"Harvest_01_PotNr_{number}", split, ["background", "side", ""], 0.6)
        points, labels = f"../../../point_clouds/{name}.csv", f"../annotations/{name}/{name}_labels.csv"
        write = partial(write_text, delimiter=",")
        normal = np.tile([0.0, 0.6, 0.8], (len(plant.coord), 1))
        write(
            version / "json" / points, plant.coord, plant.color[:, ::-1], normal, header="x,y,z,blue,green,red,nx,ny,nz"
        )
        semantic = plant.ids(leaf=1, stem=2, background=3, side=4, **{"": 255})
        header = "semantic,semantic_with_nodes,leaf_stem_instances,leaf_instances,stem_instances,node_instances"
        write(version / "json" / labels, semantic, semantic, semantic, plant.leaf, semantic, semantic, header=header)
        (version / "json" / f"{split}.json").write_text(
            json.dumps([{"file_name": points, "sem_seg_file_name": labels}])
        )
        plant.names[plant.names == "side"] = "stem"
        yield plant


def soybean(root):
    for name, split in [("20180612_DN251", "train"), ("20190529_DN251", "train"), ("20180612_DN253", "test")]:
        plant = grow(name, split, ["side"])
        words = plant.ids(stem="mainstem", side="stem", leaf="leaf")
        organs = np.array([f"{word}_{max(leaf, 0) + 1}" for word, leaf in zip(words, plant.leaf, strict=True)])
        table = np.c_[plant.coord, plant.color]
        write_text(root / name / f"{name}.txt", table)
        for organ in np.unique(organs):
            write_text(root / name / "Annotations" / f"{organ}.txt", table[organs == organ])
        plant.names[plant.names == "side"] = "stem"
        yield plant


def rose(root):
    for number, split in [(1, "train"), (2, "train"), (10, "test")]:
        plant = grow(name := f"rose{number}", split, ["pot"])
        write_ply(root / "ROSE-X" / f"{name}.ply", plant, label=plant.ids(leaf=1, stem=2, pot=4))
        plant.leaf = None
        yield plant


def like_last_straw(root, names):
    for name, split in zip(names, ["train", "train", "test"], strict=True):
        plant = grow(name, split, ["berry", "background"])
        ids = plant.ids(leaf=1, stem=2, berry=3, background=8)
        write_text(root / name, plant.coord, plant.color, ids, plant.leaf + 1, header="//X Y Z R G B class instance")
        yield plant


def own_scans(root, **ids):
    for name, split in [("a", "train"), ("b.2", "train"), ("c", "test")]:
        plant = grow(name, split, [each for each in ids if each not in ("stem", "leaf")])
        write_text(root / split / f"{name}.txt", plant.coord, plant.ids(**ids))
        plant.leaf = None
        yield plant


MINIATURES = {
    "crops3d-cotton": partial(crops3d, crop="Cotton", soil=0, stem=1, fruit=2),
    "crops3d-maize": partial(crops3d, crop="Maize", soil=0, stem=1, leaf=2, flower=3, fruit=4, pot=5),
    "crops3d-potato": partial(crops3d, crop="Potato", stem=0, leaf=1),
    "crops3d-rapeseed": partial(crops3d, crop="Rapeseed", stem=0, leaf=1, pot=2, soil=3),
    "crops3d-tomato": partial(crops3d, crop="Tomato", stem=0, leaf=1, fruit=2),
    "last-straw": partial(like_last_straw, names=["A2_20220512_a.xyz", "A2_20220519_a.xyz", "B1_20220513_a.xyz"]),
    "pheno4d-maize": partial(pheno4d, crop="Maize"),
    "pheno4d-maize-tip": partial(pheno4d, crop="Maize", tip=True),
    "pheno4d-tomato": partial(pheno4d, crop="Tomato"),
    "plant3d-sorghum": partial(plant3d, species="sorghum"),
    "plant3d-tobacco": partial(plant3d, species="benthi"),
    "plant3d-tomato": partial(plant3d, species="m82D"),
    "rapeseed-scans": partial(own_scans, stem=0, leaf=1),
    "rose-x": rose,
    "scaniverse-strawberry": partial(like_last_straw, names=["train/a.xyz", "train/b.xyz", "test/c.xyz"]),
    "sesame-scans": partial(own_scans, stem=0, petiole=1, leaf=2),
    "soybean-mvs": soybean,
    "syau-maize": syau,
    "tomatowur": tomatowur,
}


@dataclass
class Miniature:
    name: str
    root: object
    truths: list

    @property
    def labels(self):
        return "leaf=1,stem=2,pot=4" if self.name == "rose-x" else None

    def open(self, root=None):
        kind = registry.load("datasets", self.name)
        return kind(root or self.root, *[self.labels] * kind.takes_labels)

    def read_all(self):
        dataset = self.open()
        return [dataset.read(scan) for scan in dataset.scans()]

    def rewrite(self, pattern, change):
        """Replace the table of numbers in the one file that matches."""
        (path,) = self.root.rglob(pattern)
        write_text(path, change(np.loadtxt(path)))


@pytest.fixture
def miniature(tmp_path):
    def make(name):
        root = tmp_path / "data v1.2"
        return Miniature(name, root, list(MINIATURES[name](root)))

    return make


@pytest.fixture(params=MINIATURES)
def each_miniature(request, miniature):
    return miniature(request.param)
