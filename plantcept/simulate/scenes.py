"""Raw scans: a plant with a pot, soil, furniture and floaters, and the truth about them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from plantcept.cloud import Cloud, OrganClass
from plantcept.conventions import NO_INSTANCE
from plantcept.errors import PlantceptError
from plantcept.simulate.furniture import block, lathed, pot, squircle, terrain
from plantcept.simulate.mesh import Mesh
from plantcept.simulate.paths import heading
from plantcept.simulate.plant import Part, Plant
from plantcept.simulate.scanner import Scanner

_POTTED = ("pot", "square pot", "hidden soil", "saucer", "table", "stand")
SETTINGS = (*_POTTED, "soil", "slope", "nothing")
SURROUNDINGS = ("soil", "pot", "table", "cube", "floater")

_SOIL = np.array([0.27, 0.19, 0.13])
_COLORS = np.array([[0.12, 0.12, 0.13], [0.66, 0.35, 0.22], [0.8, 0.8, 0.77], [0.16, 0.3, 0.22], [0.2, 0.3, 0.6]])
_WOOD = (0.75, 0.62, 0.42)


@dataclass(frozen=True)
class Scene:
    """A scan in mm with +z up, whose plant leaves the soil at the origin. Its last classes are SURROUNDINGS."""

    cloud: Cloud
    pot_width: float | None

    @property
    def is_plant(self) -> np.ndarray:
        return np.asarray(self.cloud.segment) < self.cloud.classes[-len(SURROUNDINGS)].id


def stage(
    plant: Plant, setting: str, rng: np.random.Generator, *, points: int = 30_000, floaters: float = 0.0,
    cube: float | None = None,
) -> Scene:  # fmt: skip
    """Scan a plant in one of SETTINGS, with a share of floaters, and beside a cube with this edge."""
    if setting not in SETTINGS:
        raise PlantceptError(f"the setting must be one of {', '.join(SETTINGS)}, not {setting!r}")
    size = max(plant.height, 2 * np.hypot(*plant.mesh.vertices[:, :2].T).max())
    things, floor, clear = _potted(setting, size, rng) if setting in _POTTED else _bedded(setting, size, rng)
    if cube:
        frame = heading(rng.uniform(0, 90), 0)
        things.append(("cube", block(cube / 2, 0, cube, _WOOD).placed((0, clear + cube, floor), frame)))
    whole = Plant(list(plant.organs))
    for name, mesh in things:
        whole.add(name, Part(mesh, {}))
    names = [*dict.fromkeys(organ.class_name for organ in plant.organs), *SURROUNDINGS]
    classes = [OrganClass(name, number, name not in ("stem", *SURROUNDINGS)) for number, name in enumerate(names)]
    scanner = Scanner.random(rng, ground=False)
    cloud = scanner.scan(whole, classes, rng, points)
    if setting == "hidden soil":
        cloud = cloud[np.asarray(cloud.segment) != names.index("soil")]
    width = next((np.ptp(mesh.vertices[:, 1]) + scanner.thickness for name, mesh in things if name == "pot"), None)
    return Scene(_with_floaters(cloud, int(floaters * len(cloud)), rng), width)


def _potted(setting: str, size: float, rng: np.random.Generator) -> tuple[list[tuple[str, Mesh]], float, float]:
    """The things, the height of what the pot stands on, and how far from the plant that is free."""
    is_square = setting == "square pot" or (setting != "pot" and rng.random() < 0.25)
    curve = squircle(rng.uniform(6, 30), rng.choice([1, rng.uniform(1, 1.6)])) if is_square else squircle()
    radius = size * np.exp(rng.uniform(np.log(0.09), np.log(0.5)))
    rim, bottom = radius * rng.uniform(0.02, 0.35), -radius * rng.uniform(0.7, 2.2)
    vessel = pot(curve, radius, rim, bottom, rng.choice(_COLORS), rng)
    soil = terrain(curve, 0.95 * radius, radius * rng.uniform(0.01, 0.05), _SOIL * rng.uniform(0.5, 2.5), rng)
    things, color = [("pot", vessel), ("soil", soil)], rng.choice(_COLORS)
    if setting == "saucer":
        things.append(
            ("table", lathed(curve, np.array([0, 1.05, 1.25]) * radius, bottom + np.array([0, 0, 0.2 * radius]), color))
        )
    if setting == "stand":
        width, foot = radius * rng.choice([0.15, rng.uniform(1.1, 1.7)]), bottom - radius * rng.uniform(0.5, 2.5)
        things.append(("table", block(width, foot, bottom, color, rng.choice([2, 100]))))
        bottom = foot
    if setting == "table" or (setting in ("saucer", "stand") and rng.random() < 0.5):
        width = max(radius * rng.uniform(3, 5), size * rng.uniform(0.3, 0.9))
        table = block(width, bottom - width * rng.uniform(0, 0.1), bottom, rng.choice(_COLORS), rng.choice([2, 100]))
        things.append(("table", table.placed((*rng.uniform(-0.2, 0.2, 2) * width, 0), np.eye(3))))
    return things, bottom, 1.3 * radius


def _bedded(setting: str, size: float, rng: np.random.Generator) -> tuple[list[tuple[str, Mesh]], float, float]:
    if setting == "nothing":
        return [], 0.0, 0.3 * size
    width = size * rng.uniform(0.25, 1.0)
    curve = squircle(rng.choice([2, 30]), rng.uniform(1, 1.5))
    soil = terrain(curve, width, width * rng.uniform(0.002, 0.025), _SOIL * rng.uniform(0.5, 2.5), rng)
    if setting == "slope":
        slope = np.radians(rng.uniform(5, 25))
        soil = soil.placed((0, 0, 0), np.array([[np.cos(slope), 0, np.sin(slope)], [0, 1, 0], [0, 0, 1]]))
    return [("soil", soil)], 0.0, 0.5 * width


def floating(coord: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """The places of floaters around these points. Half of them are scattered, and half lie in clumps."""
    low, high = coord.min(axis=0), coord.max(axis=0)
    size = (high - low).max()
    places = rng.uniform(low - size / 4, high + size / 4, (count, 3))
    places[count // 2 :] = places[rng.integers(min(8, count) or 1, size=count - count // 2)]
    return places + rng.normal(0, size / 200, (count, 3))


def _with_floaters(cloud: Cloud, count: int, rng: np.random.Generator) -> Cloud:
    return replace(
        cloud,
        coord=np.vstack([cloud.coord, floating(cloud.coord, count, rng)]),
        color=np.vstack([np.asarray(cloud.color), rng.random((count, 3), np.float32)]),
        segment=np.append(np.asarray(cloud.segment), np.full(count, cloud.classes[-1].id)),
        instance=np.append(np.asarray(cloud.instance), np.full(count, NO_INSTANCE)),
    )
