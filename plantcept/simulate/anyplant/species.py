"""Plants of made-up species at their real sizes and in colour, from seedlings to fruiting adults."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from plantcept.errors import PlantceptError
from plantcept.simulate.anyplant import adult_habits, cereal_habits, dicots, grasses, rosettes
from plantcept.simulate.anyplant.colors import painted
from plantcept.simulate.anyplant.foliage import BUD
from plantcept.simulate.anyplant.random_draws import scaled
from plantcept.simulate.plant import Plant

CLASS_NAMES = "stem", "leaf", "fruit", "flower", BUD, cereal_habits.PANICLE
SOYBEAN_AND_COTTON = "soybean", "leafless soybean", "cotton"  # the habits that imitate them


class Habit(NamedTuple):
    share: float  # of the plants that are drawn
    grow: Callable[[np.random.Generator], Plant]


HABITS = {
    "grass": Habit(0.16, lambda rng: grasses.grass(rng, scaled(rng, 0.5, 2.8), BUD)),
    "maize": Habit(0.08, cereal_habits.maize),
    "sorghum": Habit(0.02, cereal_habits.sorghum),
    "small grain": Habit(0.04, cereal_habits.small_grain),
    "seedling": Habit(0.09, lambda rng: dicots.seedling(rng, scaled(rng, 0.4, 1.6), BUD)),
    "herb": Habit(0.09, lambda rng: dicots.herb(rng, scaled(rng, 0.7, 2.5), BUD)),
    "vine": Habit(0.01, lambda rng: dicots.vine(rng, scaled(rng, 0.8, 2.2), BUD)),
    "rosette": Habit(0.02, lambda rng: dicots.rosette(rng, scaled(rng, 0.5, 3), BUD)),
    "flat rosette": Habit(0.04, rosettes.flat_rosette),
    "lobed rosette": Habit(0.04, rosettes.lobed_rosette),
    "head": Habit(0.03, rosettes.head),
    "bolting rosette": Habit(0.03, rosettes.bolting_rosette),
    "berry rosette": Habit(0.02, rosettes.berry_rosette),
    "fruiting herb": Habit(0.08, adult_habits.fruiting_herb),
    "tomato": Habit(0.03, adult_habits.tomato),
    "climber": Habit(0.02, adult_habits.climber),
    "bush": Habit(0.04, adult_habits.bush),
    "sapling": Habit(0.03, adult_habits.sapling),
    "leafless": Habit(0.02, adult_habits.leafless),
    "soybean": Habit(0.05, adult_habits.soybean),
    "leafless soybean": Habit(0.02, adult_habits.leafless_soybean),
    "cotton": Habit(0.04, adult_habits.cotton),
}


def any_species(rng: np.random.Generator, habit: str | None = None, *, without: Collection[str] = ()) -> Plant:
    """A plant of a species of its own. Its organs are of the classes in `CLASS_NAMES`.

    It has the named `habit`, or else one that `any_habit` draws.
    """
    name = any_habit(rng, without=without) if habit is None else habit
    _check([name])
    return painted(HABITS[name].grow(rng), rng)


def any_habit(rng: np.random.Generator, *, without: Collection[str] = ()) -> str:
    """The name of one of the `HABITS`, drawn by their shares from all but those in `without`."""
    _check(without)
    names = [name for name in HABITS if name not in without]
    if not names:
        raise PlantceptError("every habit is left out, so no plant can be drawn")
    shares = np.array([HABITS[name].share for name in names])
    return names[rng.choice(len(names), p=shares / shares.sum())]


def _check(names: Collection[str]) -> None:
    for name in names:
        if name not in HABITS:
            raise PlantceptError(f"{name!r} is not among the habits of simulated plants: {', '.join(HABITS)}")
