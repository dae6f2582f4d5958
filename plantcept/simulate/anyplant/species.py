"""Plants of made-up species, from seedlings to fruiting adults."""

from __future__ import annotations

import numpy as np

from plantcept.simulate.anyplant.cereals import cereal
from plantcept.simulate.anyplant.dicots import bush, herb, rosette, seedling, vine
from plantcept.simulate.anyplant.grasses import grass
from plantcept.simulate.plant import Plant

CLASS_NAMES = "stem", "leaf", "fruit", "flower", "stem or leaf"
SOYBEAN_AND_COTTON = "soybean", "leafless soybean", "cotton"

_HABITS = {"grass": grass, "cereal": cereal, "seedling": seedling, "herb": herb, "rosette": rosette}
_HABITS |= {"bush": bush, "vine": vine}


def any_species(rng: np.random.Generator, habit: str | None = None, *, without: tuple[str, ...] = ()) -> Plant:
    """A plant of the named `habit`, or of one drawn from all but those in `without`."""
    names = [name for name in _HABITS if name not in without]
    return _HABITS[habit or names[rng.integers(len(names))]](rng)
