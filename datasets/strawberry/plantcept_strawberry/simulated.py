"""How a strawberry plant is built. Lengths are in mm and angles in degrees."""

from __future__ import annotations

import numpy as np

from plantcept.simulate import (
    GOLDEN_ANGLE,
    Plant,
    SimulatedDataset,
    arc,
    berry,
    blade,
    curve,
    flower,
    heading,
    stem,
    tube,
    whorl,
)
from plantcept_strawberry.classes import CLASSES

_YOUNG_LEAF = np.array([0.40, 0.62, 0.22])
_MATURE_LEAF = np.array([0.20, 0.41, 0.18])
_GREEN_STALK = np.array([0.50, 0.63, 0.27])
_RED_STALK = np.array([0.56, 0.36, 0.24])
_CROWN = (0.42, 0.30, 0.18)
_SEPAL = (0.30, 0.52, 0.20)
_PETAL = (0.98, 0.98, 0.94)
_STAMENS = (0.93, 0.80, 0.18)
_RIPENING = np.array([[0.52, 0.68, 0.28], [0.82, 0.84, 0.56], [0.88, 0.30, 0.18], [0.76, 0.07, 0.10]])


class SimulatedStrawberry(SimulatedDataset):
    """Rosettes of trifoliate leaves, from young transplants to plants with flowers and ripe berries.

    An instance is a whole leaf. Its area is that of all three leaflets, and its other traits are the middle
    leaflet's. A berry's calyx is labelled berry, but is no part of its traits.
    """

    classes = CLASSES

    def grow(self, rng: np.random.Generator) -> Plant:
        age = rng.uniform(0, 1)
        vigour = rng.uniform(0.8, 1.2) * (0.7 + 0.35 * age)
        plant = Plant()
        plant.add("stem", stem(14 * vigour, 14 * vigour, _CROWN))
        leaf_centres = _add_rosette(plant, round(4 + 10 * age + rng.uniform(0, 3)), vigour, rng)
        if age > 0.15:
            for _ in range(rng.integers(1, 3) + (age > 0.6)):
                _add_truss(plant, leaf_centres, 0.15 + age * rng.uniform(0.3, 0.9), vigour, rng)
        return plant


def _add_rosette(plant: Plant, count: int, vigour: float, rng: np.random.Generator) -> np.ndarray:
    """Add leaves from the oldest, which sprawl, to the youngest, which stand folded. Return their centres."""
    first_azimuth, sprawl, height = rng.uniform(0, 360), rng.uniform(30, 55), rng.uniform(105, 160) * vigour
    stalk_color = _GREEN_STALK + rng.uniform(0, 1) ** 2 * (_RED_STALK - _GREEN_STALK)
    mature_color = _MATURE_LEAF * rng.uniform(0.85, 1.2, 3)
    centres = np.zeros((1, 3))
    for rank in range(count):
        youth = rank / (count - 1)
        expansion = min(1.0, rng.uniform(0.35, 0.75) + 0.3 * (count - 1 - rank))
        length = 75 * vigour * expansion * rng.uniform(0.85, 1.15)

        # Leaves turn to the light: of a few poses, take the one furthest from the other leaves.
        azimuths = first_azimuth + rank * GOLDEN_ANGLE + rng.normal(0, 18, 5)
        elevations = 90 - sprawl * (1.1 - youth) * rng.uniform(0.6, 1.35, 5)
        lengths = height * expansion * rng.uniform(0.7, 1.3, 5)
        droop = rng.uniform(10, 35)
        guesses = (lengths + length / 3)[:, None] * _directions(azimuths, elevations - droop / 2)
        best = _furthest(guesses, centres)
        centres = np.vstack([centres, guesses[best]])

        azimuth = azimuths[best]
        base = 4 * vigour * heading(azimuth, 0)[0] + [0, 0, (4 + 8 * youth) * vigour]
        petiole = arc(base, azimuth, elevations[best], lengths[best], droop)
        plant.add("stem", tube(petiole, rng.uniform(2.5, 3.3) * np.sqrt(vigour * expansion), stalk_color))
        tilt = rng.normal(-5 + 25 * youth + 60 * (1 - expansion), 10)
        frame = heading(azimuth + rng.normal(0, 15), tilt, rng.normal(0, 12))
        color = (_YOUNG_LEAF + expansion**2 * (mature_color - _YOUNG_LEAF)) * rng.uniform(0.88, 1.12)
        _add_leaf(plant, petiole[-1], frame, length, rng.uniform(10, 30) + 70 * (1 - expansion), color, rng)
    return centres[1:]


def _add_leaf(
    plant: Plant,
    base: np.ndarray,
    frame: np.ndarray,
    length: float,
    fold: float,
    color: np.ndarray,
    rng: np.random.Generator,
) -> None:
    spread, roundness = rng.uniform(72, 95), rng.uniform(0.72, 0.9)
    leaflets = []
    for side, size in ((0, 1.0), (1, rng.uniform(0.82, 0.95)), (-1, rng.uniform(0.82, 0.95))):
        turned = heading(side * spread + rng.normal(0, 4), rng.normal(fold / 2, 6), rng.normal(0, 8)) @ frame
        leaflet = blade(
            base,
            turned,
            length * size,
            length * size * roundness,
            color,
            widest=rng.uniform(0.56, 0.64),
            droop=rng.uniform(10, 45),
            fold=fold,
            curl=rng.uniform(0, 35),
            teeth=10,
            pleat=rng.uniform(3, 7),
        )
        leaflets.append(leaflet)
    plant.add("leaf", *leaflets, area=sum(leaflet.traits["area"] for leaflet in leaflets))


def _add_truss(
    plant: Plant, leaf_centres: np.ndarray, maturity: float, vigour: float, rng: np.random.Generator
) -> None:
    """A peduncle that forks into pedicels. The first fruit leads, and the truss sinks as it ripens."""
    azimuths, elevation = rng.uniform(0, 360, 4), 76 - 38 * maturity + rng.normal(0, 6)
    length, droop = rng.uniform(95, 135) * vigour, 20 + 30 * maturity
    guesses = 1.3 * length * _directions(azimuths, np.full(4, elevation - droop / 2))
    azimuth = azimuths[_furthest(guesses, leaf_centres)]
    peduncle = arc((0, 0, 8 * vigour), azimuth, elevation, length, droop)
    plant.add("stem", tube(peduncle, 2.4 * np.sqrt(vigour), _GREEN_STALK))

    count = rng.integers(2, 6)
    for order, fan in enumerate(rng.permutation(np.linspace(-85, 85, count))):
        stage = maturity + 0.2 - 0.17 * order + rng.normal(0, 0.05)
        fork, reach = peduncle[-1 - order % 2], rng.uniform(38, 65) * vigour
        outward = azimuth + fan + rng.normal(0, 8)
        knee = fork + 0.6 * reach * heading(outward, (elevation - droop) / 2 + rng.normal(15, 15))[0]
        if stage < 0.45:
            frame = heading(outward, rng.uniform(5, 75), rng.uniform(0, 360))
            end = knee + 0.5 * reach * frame[0]
            _add_flower(plant, end, frame, rng)
        else:
            ripeness = min(1.0, (stage - 0.45) / 0.5)
            size = (11 + 22 * ripeness) * rng.uniform(0.85, 1.15)
            pitch = rng.uniform(-35, -10) - 50 * ripeness
            frame = heading(outward, pitch, rng.uniform(0, 360))
            end = knee + 0.5 * reach * frame[0]
            _add_berry(plant, end, frame, size, ripeness, rng)
        plant.add("stem", tube(curve(fork, knee, end), 1.4, _GREEN_STALK))


def _add_flower(plant: Plant, centre: np.ndarray, frame: np.ndarray, rng: np.random.Generator) -> None:
    diameter, cup = rng.uniform(19, 28), rng.uniform(5, 30)
    petals = flower(centre, frame, diameter, _PETAL, _STAMENS, petals=rng.choice([5, 5, 5, 6]), cup=cup)
    calyx = whorl(centre - frame[0], frame, 0.75 * diameter, _SEPAL, count=10, cup=cup - 15, pointed=True)
    plant.add("flower", petals, calyx)


def _add_berry(
    plant: Plant,
    base: np.ndarray,
    frame: np.ndarray,
    length: float,
    ripeness: float,
    rng: np.random.Generator,
) -> None:
    color = [np.interp(ripeness, [0, 0.4, 0.6, 0.9], channel) for channel in _RIPENING.T]
    diameter = length * rng.uniform(0.75, 0.95)
    flesh = berry(base, frame, length, diameter, color, taper=rng.uniform(0.3, 0.55))
    cup = rng.uniform(-20, 15)
    calyx = whorl(base - 0.5 * frame[0], frame, 10 + 0.6 * diameter, _SEPAL, count=10, cup=cup, pointed=True)
    plant.add("berry", flesh, calyx)


def _directions(azimuths: np.ndarray, elevations: np.ndarray) -> np.ndarray:
    return np.array([heading(*angles)[0] for angles in zip(azimuths, elevations, strict=True)])


def _furthest(candidates: np.ndarray, taken: np.ndarray) -> int:
    return int(np.linalg.norm(candidates[:, None] - taken, axis=2).min(axis=1).argmax())
