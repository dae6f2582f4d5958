import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

import plantcept
from plantcept import Cloud, OrganClass
from plantcept.simulate import Plant, Scanner, arc, berry, blade, heading, stem, tube

LABELS = "stem=2,leaf=3+"
CLASSES = OrganClass("stem", 2), OrganClass("leaf", 3, counted=True)


def _seedling(seed, points=700, leaves=3):
    """A thin tube standing on +y with flat elliptic leaves, labelled as LABELS says."""
    rng = np.random.default_rng(seed)
    height, count = rng.uniform(50, 70), points // 4
    angle = rng.uniform(0, 2 * np.pi, count)
    parts = [np.c_[1.2 * np.cos(angle), rng.uniform(0, height, count), 1.2 * np.sin(angle)]]
    for leaf, size in enumerate(map(len, np.array_split(np.arange(points - count), leaves))):
        azimuth = 2 * np.pi * leaf / leaves + rng.normal(0, 0.15)
        outward, across = (
            np.array([np.cos(azimuth), 0.3, np.sin(azimuth)]),
            [-np.sin(azimuth), 0, np.cos(azimuth)],
        )
        reach, angle = np.sqrt(rng.random(size)), rng.uniform(0, 2 * np.pi, size)
        along = (2 + rng.uniform(10, 14) * (1 + reach * np.cos(angle)))[:, None] * outward
        parts.append(along + 6 * (reach * np.sin(angle))[:, None] * across + [0, height - 6 * leaf, 0])
    ids = np.concatenate([np.full(len(part), 2 + number) for number, part in enumerate(parts)])
    coord = np.concatenate(parts) + rng.normal(0, 0.05, (points, 3))
    return Cloud(coord, segment=np.minimum(ids, 3), instance=np.where(ids > 2, ids, -1), classes=CLASSES)


def _save(cloud, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, np.c_[cloud.coord, np.maximum(cloud.segment, cloud.instance)], fmt="%.17g")
    return path


@pytest.fixture(scope="session")
def seedling():
    return _seedling


@pytest.fixture(scope="session")
def bush():
    """A scan in mm of a stem, 203 long and 6 thick, whose points are missing between 72 and 97.

    It bears leaf 1 at 60, towards +x; a branch at 110, towards +y, with leaves 2 and 3 and a bare tip;
    leaflets 5 (the terminal one), 6 and 7 at 160, towards -x; and at 200, fruit 4 towards -y and leaf 8 towards +x.
    """
    plant, green, stalks = Plant(), (0.2, 0.5, 0.2), []

    def stalk(start, azimuth, elevation, length, diameter=2.0):
        stalks.append(tube(path := arc(start, azimuth, elevation, length), diameter, green))
        return path

    def leaf(base, azimuth):
        plant.add("leaflet", blade(base, heading(azimuth, 10), 50, 24, green, droop=30))

    plant.add("stem", stem(203, 6, green))
    leaf(stalk((0, 0, 60), 0, 20, 40)[-1], 0)
    branch = stalk((0, 0, 110), 90, 40, 160, 4)
    leaf(stalk(branch[0] + 50 * heading(90, 40)[0], 0, 10, 40)[-1], 0)
    leaf(stalk(branch[0] + 100 * heading(90, 40)[0], 180, 10, 40)[-1], 180)
    plant.add("fruit", berry(stalk((0, 0, 200), 270, 10, 40)[-1], heading(270, -20), 24, 20, green))
    petiole = stalk((0, 0, 160), 180, 15, 70)
    for base, azimuth in (
        (petiole[-1], 180),
        (petiole[3 * len(petiole) // 4], 100),
        (petiole[3 * len(petiole) // 4], 260),
    ):
        leaf(base, azimuth)
    leaf(stalk((0, 0, 200), 0, 15, 30)[-1], 0)
    plant.add("stem", *stalks)
    classes = OrganClass("stem", 0), OrganClass("leaflet", 1, counted=True), OrganClass("fruit", 2, counted=True)
    cloud = Scanner(noise=0.1).scan(plant, classes, np.random.default_rng(0), 20_000)
    return cloud[(cloud.coord[:, 2] < 72) | (cloud.coord[:, 2] > 97) | (cloud.segment > 0)]


@pytest.fixture(scope="session")
def save():
    return _save


@pytest.fixture(scope="session")
def scans(tmp_path_factory):
    """train/ with five plants on two days each, and test/ with two more."""
    root = tmp_path_factory.mktemp("scans")
    for plant in range(7):
        for day in (2, 4):
            path = root / ("train" if plant < 5 else "test") / f"plant{plant}_D0{day}.txt"
            _save(_seedling(10 * plant + day, leaves=2 + (plant + day // 4) % 3), path)
    return root


@pytest.fixture(scope="session")
def trained(scans, tmp_path_factory):
    out = tmp_path_factory.mktemp("trained") / "run"
    return plantcept.train(scans, labels=LABELS, from_scratch=True, steps=300, batch=3, out=out)


@pytest.fixture(scope="session")
def segmenter(trained):
    return plantcept.Segmenter.load(trained.folder)


@pytest.fixture
def quick(scans, tmp_path):
    """Trains for a few steps."""

    def train(source=scans, **options):
        defaults = {
            "labels": LABELS,
            "steps": 3,
            "batch": 2,
            "views": 1,
            "out": tmp_path / "run",
            "device": "cpu",
        }
        return plantcept.train(source, **defaults | options)

    return train


@pytest.fixture
def unlabelled(seedling):
    return replace(seedling(99, points=6000), segment=None, instance=None, classes=())


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Installs a package of one module, with entry points as {"kind": {"name": "attribute"}}."""
    site = tmp_path / "site"
    site.mkdir()
    monkeypatch.syspath_prepend(site)
    modules = []

    def install(package, source, entry_points):
        modules.append(module := package.replace("-", "_"))
        (site / f"{module}.py").write_text(source)
        (info := site / f"{module}-1.0.dist-info").mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(
            "".join(
                f"[plantcept.{kind}]\n" + "".join(f"{name} = {module}:{value}\n" for name, value in entries.items())
                for kind, entries in entry_points.items()
            )
        )
        monkeypatch.syspath_prepend(site)  # also clears the import caches
        return site

    yield install
    for module in modules:
        sys.modules.pop(module, None)


@pytest.fixture(
    params=[
        "cpu",
        pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")),
    ]
)
def device(request):
    return request.param
