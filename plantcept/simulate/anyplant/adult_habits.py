"""The habits of grown broad-leaved plants. Each function draws a species and grows one plant of it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from plantcept.simulate.anyplant import colors
from plantcept.simulate.anyplant.adults import Adult
from plantcept.simulate.anyplant.branching import Architecture
from plantcept.simulate.anyplant.dicots import ARRANGEMENTS, SINGLY
from plantcept.simulate.anyplant.flower_kinds import Flower, Head
from plantcept.simulate.anyplant.foliage import Foliage
from plantcept.simulate.anyplant.fruit_kinds import Berry, Boll, Pod
from plantcept.simulate.anyplant.inflorescences import OPENING, Inflorescence, Raceme, Truss
from plantcept.simulate.anyplant.random_draws import GREEN, scaled
from plantcept.simulate.palmate import palmate_blade
from plantcept.simulate.plant import Plant


def fruiting_herb(rng: np.random.Generator) -> Plant:
    """One stem with few branches, and any leaves, flowers and fruit."""
    length = scaled(rng, 45, 170)
    stems = _stems(rng, rng.uniform(6, 16), length * scaled(rng, 0.3, 0.9))
    stems = replace(stems, branching=0.6 * rng.random() ** 2, most_nodes=30)
    return _flowering(_any_adult(rng, stems, length), rng).grow(rng)


def tomato(rng: np.random.Generator) -> Plant:
    """Pinnate leaves, and berries in trusses."""
    length, diameter = scaled(rng, 60, 120), scaled(rng, 18, 70)
    stems = replace(_stems(rng, rng.uniform(7, 18), rng.uniform(40, 90)), branching=rng.uniform(0, 0.2), most_nodes=20)
    foliage = Foliage.pinnate(rng, int(rng.integers(2, 5))).having(lean=rng.uniform(55, 90))
    flower = Flower(rng.uniform(14, 24), colors.yellow(rng), colors.yellow(rng), cup=-10)
    count = round(np.interp(diameter, [18, 70], [10, 4]))
    truss = Truss(
        flower, Berry.random(rng, diameter), 10 + 0.2 * diameter, rng.uniform(1.8, 3.2), count, rng.uniform(30, 70)
    )
    bearing: dict = {
        "inflorescence": truss,
        "bearing": 0.38,
        "maturity": (rng.uniform(0.7, 1.6), rng.uniform(OPENING, 0.3)),
    }
    return Adult(stems, foliage, length, shed=rng.uniform(0, 0.4), **bearing).grow(rng)


def climber(rng: np.random.Generator) -> Plant:
    """A thin, winding stem with large leaves and hanging fruit, like a cucumber's."""
    length = scaled(rng, 60, 170)
    stems = _stems(rng, rng.uniform(6, 15), length * rng.uniform(0.6, 1.1))
    stems = replace(stems, diameter=length * rng.uniform(0.05, 0.09), taper=0.6, wander=rng.uniform(8, 40), zigzag=10)
    foliage = Foliage.palmate(rng, (0.05, 0.45)) if rng.random() < 0.75 else Foliage.random(rng, compound=False)
    fruit = Berry.random(rng, length * rng.uniform(0.3, 0.6), long=rng.random() < 0.7)
    single = Inflorescence(Flower.random(rng, 0.3 * length), fruit, length * rng.uniform(0.2, 0.45), 0.03 * length)
    return Adult(stems, foliage, length, inflorescence=single, bearing=rng.uniform(0.1, 0.7)).grow(rng)


def bush(rng: np.random.Generator) -> Plant:
    """Branches on branches, with up to 300 blades."""
    species = _any_bush(rng)
    return (_flowering(species, rng) if rng.random() < 0.65 else species).grow(rng)


def sapling(rng: np.random.Generator) -> Plant:
    """A young tree with a bare trunk."""
    species = _any_sapling(rng)
    return (_flowering(species, rng) if rng.random() < 0.2 else species).grow(rng)


def leafless(rng: np.random.Generator) -> Plant:
    """A bush or sapling that has shed every leaf. Some keep their fruit."""
    species = (_any_bush if rng.random() < 0.5 else _any_sapling)(rng)
    species = _flowering(species, rng) if rng.random() < 0.35 else species
    return replace(species, lost=1, stubs=0.4 * rng.random() ** 3).grow(rng)


def soybean(rng: np.random.Generator) -> Plant:
    """A bush of trifoliate leaves, which may have flowers or pods in its axils."""
    return _soybean(rng, rng.uniform(4, 19)).grow(rng)


def leafless_soybean(rng: np.random.Generator) -> Plant:
    """The dry, bent stems of a harvested plant, with or without its pods."""
    species = _soybean(rng, rng.uniform(11, 20))
    pose: dict = {"lean": scaled(rng, 3, 30), "wander": scaled(rng, 4, 30), "zigzag": rng.uniform(3, 9)}
    branches: dict = {
        "vigor": rng.uniform(0.15, 0.7),
        "zone": (0, rng.uniform(0.3, 0.8)),
        "branching": rng.uniform(0.2, 0.6),
    }
    stems = replace(species.architecture, color=colors.straw(rng), **pose, **branches)
    bearing = rng.uniform(0.4, 0.95) * (rng.random() < 0.5)
    return replace(
        species, architecture=stems, lost=1, stubs=0.2 * rng.random(), bearing=bearing, maturity=(2, 2)
    ).grow(rng)


def cotton(rng: np.random.Generator) -> Plant:
    """A woody stem with spreading, crooked branches, palmate leaves and bolls. Many have lost leaves."""
    nodes, internode, angle = rng.uniform(7, 16), rng.uniform(45, 75), rng.uniform(48, 80)
    stems = Architecture(
        nodes,
        internode,
        diameter=rng.uniform(11, 18),
        bare=rng.uniform(1.2, 3),
        branching=rng.uniform(0.6, 1),
        zone=(0, 0.95),
        vigor=rng.uniform(0.12, 0.36),
        stretch=rng.uniform(1.3, 2.1),
        angles=(angle, angle * rng.uniform(0.75, 1.05)),
        zigzag=rng.uniform(4, 9),
        taper=rng.uniform(0.4, 0.65),
        color=colors.blend(colors.bark(rng), colors.purple(rng), rng.random()) if rng.random() < 0.7 else GREEN,
    )
    flower = Flower(rng.uniform(35, 55), colors.white(rng), colors.yellow(rng), cup=55)
    boll = Inflorescence(flower, Boll.random(rng, rng.uniform(40, 58)), rng.uniform(15, 35), rng.uniform(3, 5))
    oldest = rng.uniform(0.6, 1.7)
    return Adult(
        stems,
        Foliage.palmate(rng, (0.2, 0.48)).having(petiole=rng.uniform(0.6, 1.1)),
        length=rng.uniform(72, 122),
        expanding=0.7,
        shed=rng.uniform(0, 0.2),
        lost=rng.uniform(0.05, 0.7),
        stubs=rng.uniform(0, 0.6),
        inflorescence=boll,
        bearing=rng.uniform(0.12, 0.38),
        maturity=(oldest, oldest - rng.uniform(0.2, 0.9)),
    ).grow(rng)


def _stems(rng: np.random.Generator, nodes: float, internode: float) -> Architecture:
    """Stems that are thick enough for their height."""
    angle = rng.uniform(30, 70)
    return Architecture(
        nodes,
        internode,
        diameter=(nodes * internode) ** 0.7 * scaled(rng, 0.075, 0.19),
        bare=scaled(rng, 0.7, 2.5),
        vigor=rng.uniform(0.3, 0.8),
        angles=(angle, angle * rng.uniform(0.3, 0.9)),
        lean=scaled(rng, 1, 12),
        wander=scaled(rng, 2, 12),
        zigzag=rng.uniform(0.5, 7),
        taper=rng.uniform(0.3, 0.6),
    )


def _any_adult(rng: np.random.Generator, stems: Architecture, length: float) -> Adult:
    """With leaves of any kind but trifoliate, so that it never passes for a soybean."""
    chance = rng.random()
    if chance < 0.5:
        foliage = Foliage.random(rng, compound=False)
        foliage = foliage.having(petiole=0.6 * foliage.petiole)
    elif chance < 0.68:
        foliage = Foliage.palmate(rng)
    elif chance < 0.76:
        foliage = Foliage.lyrate(rng)
    else:
        foliage, length = Foliage.pinnate(rng, int(rng.integers(2, 6))), 0.75 * length
        foliage = foliage.having(rachis=0, pairs=min(foliage.pairs, 3)) if rng.random() < 0.2 else foliage
    arrangements = SINGLY if foliage.pairs else ARRANGEMENTS
    per_node, turn = arrangements[rng.integers(len(arrangements))]
    return Adult(
        replace(stems, turn=turn),
        foliage,
        length,
        per_node,
        dwindling=rng.uniform(0.5, 1.1),
        expanding=rng.uniform(1, 3.5),
        shed=0.45 * rng.random() ** 2,
        lost=rng.uniform(0.25, 0.7) if rng.random() < 0.15 else 0.05,
        stubs=rng.random() ** 2,
    )


def _any_bush(rng: np.random.Generator) -> Adult:
    length = scaled(rng, 30, 110)
    stems = _stems(rng, rng.uniform(8, 16), length * rng.uniform(0.4, 0.9))
    branches: dict = {"branching": rng.uniform(0.5, 1), "orders": 2, "most_nodes": round(scaled(rng, 35, 200))}
    return _any_adult(rng, replace(stems, color=colors.bark(rng) if rng.random() < 0.4 else GREEN, **branches), length)


def _any_sapling(rng: np.random.Generator) -> Adult:
    height, nodes, angle = scaled(rng, 400, 2300), rng.uniform(10, 22), rng.uniform(35, 75)
    bare = nodes * rng.uniform(0.15, 0.7)
    stems = Architecture(
        nodes,
        height / (nodes + bare),
        diameter=height * scaled(rng, 0.009, 0.022),
        bare=bare,
        branching=rng.uniform(0.25, 0.9),
        vigor=rng.uniform(0.35, 0.75),
        stretch=rng.uniform(0.6, 1),
        angles=(angle, angle * rng.uniform(0.5, 1.1)),
        orders=2,
        most_nodes=round(scaled(rng, 50, 220)),
        wander=scaled(rng, 2, 8),
        zigzag=rng.uniform(1, 6),
        taper=rng.uniform(0.15, 0.3),
        color=colors.bark(rng),
    )
    species = _any_adult(rng, stems, height**0.4 * scaled(rng, 3.5, 8))
    return replace(species, expanding=rng.uniform(0.3, 1.5), dwindling=1, foliage=species.foliage.having(lean=70))


def _flowering(species: Adult, rng: np.random.Generator) -> Adult:
    """With flowers or fruit of any kind. Bolls never come with palmate leaves, so that it never passes for cotton."""
    size = (species.length * species.architecture.internode) ** 0.5
    flower, thickness = Flower.random(rng, size * scaled(rng, 0.2, 0.6)), size * rng.uniform(0.025, 0.045)
    pedicel, bearing, terminal = size * scaled(rng, 0.15, 0.6), rng.uniform(0.2, 0.7), False
    kinds = ["berry", "berry", "long berry", "truss", "pod", "capsule", "flower", "head", "raceme"]
    if species.foliage.shape is not palmate_blade:
        kinds.append("boll")
    match rng.choice(kinds):
        case "berry" | "long berry" as kind:
            fruit = Berry.random(rng, size * scaled(rng, 0.3, 0.9), long=kind == "long berry")
            inflorescence = Inflorescence(flower, fruit, pedicel, thickness)
        case "truss":
            fruit, flower = Berry.random(rng, size * scaled(rng, 0.15, 0.5)), replace(flower, diameter=0.22 * size)
            inflorescence, bearing = Truss(flower, fruit, 0.2 * size, 0.7 * thickness, 8, 0.6 * size), bearing / 2
        case "pod":
            inflorescence = Inflorescence(flower, Pod.random(rng, size * scaled(rng, 0.5, 1.5)), pedicel, thickness, 3)
        case "capsule":
            capsule = Berry(
                size * rng.uniform(0.3, 0.6), rng.uniform(0.3, 0.6), colors.straw(rng), 60, oblong=0.7, ribs=4
            )
            inflorescence, bearing = Inflorescence(flower, capsule, 0.1 * size, thickness, 3), 0.8
        case "boll":
            inflorescence = Inflorescence(
                flower, Boll.random(rng, size * rng.uniform(0.4, 0.8)), pedicel, 1.4 * thickness
            )
        case "flower":
            flower = replace(flower, diameter=1.5 * flower.diameter)
            inflorescence, terminal = (
                Inflorescence(flower, None, 1.5 * pedicel, thickness, int(rng.integers(1, 4))),
                True,
            )
        case "head":
            head = Head.random(rng, size * scaled(rng, 0.6, 1.8))
            inflorescence, bearing, terminal = Inflorescence(head, None, 2 * pedicel, 1.6 * thickness), 0, True
        case _:
            silique = Pod.silique(rng, size * rng.uniform(0.4, 0.8)) if rng.random() < 0.6 else None
            flower = replace(flower, diameter=size * rng.uniform(0.15, 0.3))
            inflorescence, bearing, terminal = (
                Raceme(flower, silique, 0.2 * size, 0.5 * thickness, 25, 0.12 * size),
                0,
                True,
            )
    oldest = rng.uniform(0.3, 1.5)
    maturity = oldest, oldest - rng.uniform(0, 0.3 if terminal else 1.2)
    return replace(species, inflorescence=inflorescence, bearing=bearing, terminal=terminal, maturity=maturity)


def _soybean(rng: np.random.Generator, nodes: float) -> Adult:
    angle = rng.uniform(25, 60)
    stems = Architecture(
        nodes,
        internode=scaled(rng, 22, 55),
        diameter=2.5 + nodes * rng.uniform(0.25, 0.5),
        bare=rng.uniform(1, 2.5),
        turn=rng.uniform(150, 180),
        branching=rng.uniform(0.2, 1) * min(nodes / 10, 1),
        zone=(0, 0.45),
        vigor=rng.uniform(0.3, 0.8),
        angles=(angle, angle * rng.uniform(0.25, 0.6)),
        zigzag=rng.uniform(2, 6),
    )
    flower = Flower(rng.uniform(5, 8), colors.petal_color(rng), colors.white(rng), cup=50)
    pods = Inflorescence(flower, Pod.random(rng, rng.uniform(38, 65)), rng.uniform(4, 9), 1.3, 4)
    oldest = rng.uniform(0, 1.1)
    return Adult(
        stems,
        Foliage.trifoliate(rng),
        length=rng.uniform(55, 110) * min(0.5 + nodes / 20, 1.1),
        dwindling=rng.uniform(0.8, 1.2),
        expanding=rng.uniform(1, 2.5),
        shed=0.4 * rng.random() ** 3,
        lost=0.5 * rng.random() ** 4,
        stubs=0.5,
        inflorescence=pods,
        bearing=0.8 * (nodes > 9 and rng.random() < 0.55),
        maturity=(oldest, oldest - 0.2),
    )
