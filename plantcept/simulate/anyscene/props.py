"""Stakes, strings, cages and tags."""

from __future__ import annotations

import numpy as np

from plantcept.simulate.anyplant.random_draws import scaled
from plantcept.simulate.anyscene.colors import paint
from plantcept.simulate.anyscene.site import Site, moved, towards
from plantcept.simulate.mesh import Mesh
from plantcept.simulate.paths import heading
from plantcept.simulate.tubes import tube

_UP = np.array([0, 0, 1.0])
_CIRCLE = np.array([towards(azimuth) for azimuth in np.linspace(0, 360, 17)])


def stake(site: Site, soil_radius: float, rng: np.random.Generator) -> Mesh:
    """Something that holds the plant up, and stands within `soil_radius` of its foot."""
    makers = [_tied_cane, _free_cane, _string, _cage]
    return makers[rng.choice(4, p=[0.42, 0.36, 0.12, 0.1])](site, soil_radius, paint("stake", rng), rng)


def _tied_cane(site: Site, soil_radius: float, color: np.ndarray, rng: np.random.Generator) -> Mesh:
    """It runs along the stem, which is tied to it."""
    diameter, side = _cane_diameter(site, rng), towards(rng.uniform(0, 360))
    offset = side * (site.stem_radius + diameter / 2) * scaled(rng, 1, 2.5)
    knots = site.axis[rng.integers(len(site.axis) // 2, len(site.axis), rng.integers(1, 4))]
    foot = site.foot + offset + side * min(soil_radius, 0.2 * site.size) * rng.uniform(0, 0.6) ** 2
    slope = (knots[0] + offset - foot) / knots[0, 2]
    slope[:2] = slope[:2].clip(-0.3, 0.3)
    length = max(site.height * rng.uniform(0.5, 1.55), 1.1 * knots[:, 2].max())
    meshes, twine = [_cane(foot, slope * length, diameter, color, rng)], paint("stake", rng)
    for knot in knots:
        across = foot + slope * knot[2] - knot
        if (span := float(np.linalg.norm(across))) < 0.08 * site.size:
            loop = knot + across / 2 + _CIRCLE * (span / 2 + max(site.stem_radius, diameter / 2))
            meshes.append(tube(loop, diameter * rng.uniform(0.2, 0.5), twine).mesh)
    return Mesh.join(meshes)


def _free_cane(site: Site, soil_radius: float, color: np.ndarray, rng: np.random.Generator) -> Mesh:
    """One to three that stand apart from the stem, upright or leaning."""
    diameter, length, canes = _cane_diameter(site, rng), site.height * scaled(rng, 0.4, 1.7), []
    for _ in range(rng.choice([1, 2, 3], p=[0.8, 0.12, 0.08])):
        distance = site.stem_radius + diameter + min(soil_radius, 0.3 * site.size) * rng.uniform(0.05, 0.75)
        direction = heading(rng.uniform(0, 360), 90 - scaled(rng, 0.5, 18))[0]
        canes.append(
            _cane(site.foot + distance * towards(rng.uniform(0, 360)), direction * length, diameter, color, rng)
        )
    return Mesh.join(canes)


def _cane_diameter(site: Site, rng: np.random.Generator) -> float:
    return float(np.clip(site.stem_radius * scaled(rng, 0.8, 6), 0.004 * site.size, 0.035 * site.size))


def _cane(foot: np.ndarray, span: np.ndarray, diameter: float, color: np.ndarray, rng: np.random.Generator) -> Mesh:
    """A rod, a flat lath, or a slightly bent bamboo with nodes. Its top is closed."""
    along = np.array([*np.linspace(-0.04, 1, 31), 1.001])
    diameters, path, chance = np.full(len(along), diameter), foot + along[:, None] * span, rng.random()
    if chance < 0.3:
        diameters[:: rng.integers(4, 9)] *= 1.25
        path += np.sin(np.pi * along)[:, None] * rng.normal(0, 0.008 * span[2], 3) * [1, 1, 0]
    diameters[-1] *= 0.01
    return tube(path, diameters, color, oval=rng.uniform(1.5, 4) if chance > 0.85 else 1).mesh


def _string(site: Site, soil_radius: float, color: np.ndarray, rng: np.random.Generator) -> Mesh:
    """It winds up the stem, and runs on to a wire above the plant."""
    diameter, heights = site.size * scaled(rng, 0.002, 0.006), np.linspace(0, site.axis[-1, 2], 40)
    turn = np.linspace(0, 2 * np.pi * rng.uniform(0.5, 4), len(heights))
    path = np.array([np.interp(heights, site.axis[:, 2], along) for along in site.axis.T]).T
    path[:, :2] += (1.3 * site.stem_radius + diameter) * np.c_[np.cos(turn), np.sin(turn)]
    top = path[-1] * [1, 1, 0] + site.height * np.array([*rng.normal(0, 0.04, 2), rng.uniform(1.1, 1.6)])
    meshes = [tube(np.vstack([path, top]), diameter, color).mesh]
    if rng.random() < 0.4:
        meshes.append(wire(top, towards(rng.uniform(0, 360)) * site.room * rng.uniform(0.4, 1), diameter, color))
    return Mesh.join(meshes)


def _cage(site: Site, soil_radius: float, color: np.ndarray, rng: np.random.Generator) -> Mesh:
    """Hoops on three or four legs."""
    height, diameter = site.height * rng.uniform(0.45, 1.15), site.size * scaled(rng, 0.003, 0.012)
    bottom = min(0.8 * soil_radius, site.room * rng.uniform(0.15, 0.35))
    top = max(bottom, site.room * rng.uniform(0.2, 0.45))
    shares = np.linspace(1, 0, rng.integers(1, 5), endpoint=False)
    paths = [_CIRCLE * (bottom + share * (top - bottom)) + share * height * _UP for share in shares]
    for azimuth in np.linspace(0, 360, rng.integers(3, 5), endpoint=False):
        paths.append(np.array([bottom * towards(azimuth), top * towards(azimuth) + height * _UP]))
    return moved(Mesh.join([tube(path, diameter, color).mesh for path in paths]), site.foot, rng.uniform(0, 360))


def wire(middle: np.ndarray, half_span: np.ndarray, diameter: float, color: np.ndarray) -> Mesh:
    return tube(np.array([middle - half_span, middle + half_span]), diameter, color).mesh


def tag(site: Site, soil_radius: float, rng: np.random.Generator) -> Mesh:
    """A label that is stuck in the soil within `soil_radius` of the foot, or hangs from the stem."""
    color, azimuth, chance = paint("tag", rng), rng.uniform(0, 360), rng.random()
    if chance < 0.35:
        return _hung_tag(site, azimuth, color, rng)
    length = site.size * scaled(rng, 0.07, 0.42)
    width = min(length * scaled(rng, 0.12, 0.35), soil_radius)
    if chance < 0.75:  # a strip, whose top is square or has its corners cut
        along, widths = np.array([-0.1, 0.1, 0.93, 1]), np.array([0.4, 1, 1, rng.choice([1, 0.5])])
    else:  # a card on a stick
        neck, stick, card = rng.uniform(0.5, 0.8), rng.uniform(0.1, 0.5), rng.uniform(1.3, 2.6)
        along, widths = np.array([-0.1, neck, neck + 0.01, 1]), np.array([stick, stick, card, card])
    foot = site.foot + towards(azimuth) * min(soil_radius, 0.5 * site.size) * rng.uniform(0.25, 0.85)
    frame = heading(azimuth + rng.normal(0, 50), 90 - scaled(rng, 1, 35), rng.normal(0, 10))
    return _card(along * length, widths * width, rng.normal(0, 0.04), color).placed(foot, frame)


def _hung_tag(site: Site, azimuth: float, color: np.ndarray, rng: np.random.Generator) -> Mesh:
    """A card that dangles on a thread, or a strip that is looped round the stem and sticks out."""
    knot, length = site.axis[rng.integers(1, len(site.axis))], site.size * scaled(rng, 0.05, 0.22)
    thread, is_strip = 0.002 * site.size, rng.random() < 0.4
    meshes = [tube(knot + _CIRCLE * 1.4 * site.stem_radius, thread, color).mesh]
    start = knot + 1.4 * site.stem_radius * towards(azimuth)
    frame = heading(azimuth, rng.uniform(-50, 20) if is_strip else rng.uniform(-88, -55), rng.uniform(-90, 90))
    if not is_strip:
        end = start + heading(azimuth, rng.uniform(-75, -20))[0] * length * rng.uniform(0.1, 0.7)
        meshes.append(tube(np.array([start, end]), thread, color).mesh)
        start = end
    widths = length * (rng.uniform(0.12, 0.25) if is_strip else rng.uniform(0.35, 0.8)) * np.array([0.5, 1, 1, 1, 1])
    card = _card(length * np.array([0, 0.15, 0.45, 0.75, 1]), widths, rng.normal(0, 0.15 if is_strip else 0.03), color)
    return Mesh.join([*meshes, card.placed(start, frame)])


def _card(along: np.ndarray, widths: np.ndarray, bend: float, color: np.ndarray) -> Mesh:
    """A sheet that runs along x with these widths, and bends a little out of its plane."""
    lift = bend * along**2 / along[-1]
    grid = np.stack([np.c_[along, side * widths / 2, lift] for side in (-1, 1)], axis=1)
    return Mesh.from_grid(grid, color, two_faced=True)
