"""The leaves of a made-up broad-leaved species: simple, lobed, palmate or compound."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from plantcept.simulate.anyplant.random_draws import GREEN, scaled
from plantcept.simulate.blades import blade
from plantcept.simulate.leaves import Leaf, Leaflet
from plantcept.simulate.lyrate import lyrate_blade
from plantcept.simulate.palmate import palmate_blade
from plantcept.simulate.plant import Part

BUD = "stem or leaf"  # labellers disagree on buds, unexpanded leaves and the rolled core of a whorl
UNEXPANDED = 0.3  # of its final length, below which a leaf is a bud


@dataclass(frozen=True)
class Foliage:
    """What the leaves of one plant have in common. Lengths are fractions of a blade's."""

    outline: Mapping[str, float]  # keywords of `blade`
    breadth: float
    petiole: float
    pairs: int = 0  # of leaflets, besides the one at the end
    rachis: float = 0.0  # between two pairs; without any, the leaf is palmate
    petiolule: float = 0.0
    lean: float = 55.0
    droop: float = 40.0
    hang: float = 20.0
    ruffle: float = 10.0
    disorder: float = 12.0
    shape: Callable[..., Part] = blade

    @classmethod
    def random(cls, rng: np.random.Generator, *, compound: bool) -> Foliage:
        breadth = rng.uniform(0.35, 0.8) if compound else rng.triangular(0.12, 0.8, 1.15)
        outline = {"widest": rng.triangular(0.3, 0.42, 0.68), "pointed": rng.uniform(0, 0.8) ** 1.5}
        outline |= {"wedge": rng.uniform(0, 0.6)} if rng.random() < 0.55 else {"heart": rng.uniform(0, 1.1) * breadth}
        if rng.random() < (0.45 if compound else 0.22):
            outline |= {"lobes": int(rng.integers(1, 4)), "lobe_depth": rng.uniform(0.2, 0.75)}
            outline["lobed"] = rng.uniform(0.6, 1)
        simple = cls(
            outline,
            breadth,
            petiole=0.0 if not compound and rng.random() < 0.08 else scaled(rng, 0.25, 1.7),
            lean=rng.uniform(30, 75),
            droop=rng.uniform(10, 85),
            hang=rng.uniform(-5, 45),
            ruffle=rng.uniform(0, 35),
            disorder=rng.uniform(6, 22),
        )
        if not compound:
            return simple
        pairs, rachis = int(rng.choice([1, 1, 1, 2, 2, 3, 4])), rng.uniform(0.5, 0.9) * (rng.random() < 0.8)
        return replace(
            simple, pairs=pairs if rachis else min(pairs, 3), rachis=rachis, petiolule=rng.uniform(0.03, 0.25)
        )

    @classmethod
    def palmate(cls, rng: np.random.Generator, depth: tuple[float, float] = (0.1, 0.62)) -> Foliage:
        """One blade whose lobes spread from the end of its petiole, as in maple and cucumber."""
        outline = {"lobes": int(rng.choice([3, 5, 5, 5, 7])), "lobe_depth": rng.uniform(*depth)}
        outline |= {"pointed": rng.uniform(0.2, 1), "sinus": rng.uniform(15, 120), "pleat": rng.uniform(0, 40)}
        pose = {"breadth": rng.uniform(1.05, 1.5), "petiole": rng.uniform(0.6, 1.5), "hang": rng.uniform(15, 55)}
        return cls.random(rng, compound=False).having(outline=outline, shape=palmate_blade, **pose)

    @classmethod
    def lyrate(cls, rng: np.random.Generator) -> Foliage:
        """One blade that is cut almost to its midrib, below a large end lobe (rapeseed) or all along (rocket)."""
        outline = {"widest": rng.uniform(0.66, 0.8), "wedge": rng.uniform(0, 0.25), "pointed": rng.uniform(0, 0.15)}
        outline |= {
            "lobes": int(rng.integers(1, 5)),
            "lobe_depth": rng.uniform(0.7, 0.97),
            "lobed": rng.uniform(0.7, 1),
        }
        breadth = rng.uniform(0.45, 0.75)
        if rng.random() < 0.3:
            outline |= {"widest": rng.uniform(0.5, 0.7), "lobes": int(rng.integers(4, 8)), "lobed": 1}
            breadth = rng.uniform(0.25, 0.45)
        return cls(
            outline, breadth, scaled(rng, 0.12, 0.6), droop=rng.uniform(20, 70), hang=5, ruffle=rng.uniform(10, 45)
        )

    @classmethod
    def parted(cls, rng: np.random.Generator, midrib: float) -> Foliage:
        """A lyrate blade whose small lobes stand apart, like leaflets without stalks."""
        outline = {"widest": rng.uniform(0.38, 0.52), "heart": rng.uniform(0, 0.5), "teeth": int(rng.choice([0, 14]))}
        outline |= {"lobes": int(rng.integers(1, 4)), "lobed": rng.uniform(0.3, 0.55), "midrib": midrib}
        breadth, shape = (1 - outline["lobed"]) * rng.uniform(0.7, 1.05), partial(lyrate_blade, rng=rng)
        return cls(
            outline, breadth, scaled(rng, 0.15, 0.7), hang=5, ruffle=rng.uniform(10, 35), disorder=6, shape=shape
        )

    @classmethod
    def pinnate(cls, rng: np.random.Generator, pairs: int) -> Foliage:
        """Leaflets on stalks that are long enough to be seen."""
        stalks = {
            "rachis": rng.uniform(0.5, 0.85),
            "petiolule": rng.uniform(0.12, 0.35),
            "petiole": rng.uniform(0.6, 1.4),
        }
        return cls.random(rng, compound=True).having(pairs=pairs, **stalks)

    @classmethod
    def trifoliate(cls, rng: np.random.Generator) -> Foliage:
        """Three entire leaflets on a long petiole, the middle one on a longer stalk, as in beans."""
        outline = {"widest": rng.uniform(0.33, 0.48), "pointed": rng.uniform(0.1, 0.6), "wedge": rng.uniform(0, 0.2)}
        return cls(
            outline,
            breadth=rng.uniform(0.3, 0.8),
            petiole=rng.uniform(0.9, 2.2),
            pairs=1,
            rachis=rng.uniform(0.35, 0.65),
            petiolule=rng.uniform(0.05, 0.12),
            lean=rng.uniform(25, 55),
            droop=rng.uniform(10, 50),
            hang=rng.uniform(25, 65),
            disorder=rng.uniform(8, 20),
        )

    @classmethod
    def cotyledons(cls, rng: np.random.Generator) -> Foliage:
        outline = {"widest": rng.uniform(0.38, 0.58), "pointed": rng.uniform(0, 0.4), "wedge": rng.uniform(0, 0.5)}
        breadth, petiole = scaled(rng, 0.2, 0.95), scaled(rng, 0.12, 0.8)
        return cls(outline, breadth, petiole, lean=rng.uniform(35, 80), droop=rng.uniform(10, 90), hang=5, ruffle=0)

    def having(self, **changes: Any) -> Foliage:
        return replace(self, **changes)

    def leaf(self, azimuth: float, length: float, grown: float, stalk: float, rng: np.random.Generator) -> Leaf:
        """A leaf with blades of this `length`, on a stalk of this diameter. Until it is `grown` it stands folded."""
        form = {
            **self.outline,
            "droop": self.droop * rng.uniform(0.3, 1.5),
            "stiff": rng.uniform(0, 0.8),
            "twist": rng.normal(0, 20),
            "fold": rng.uniform(-8, 28) + 45 * (1 - grown) * rng.random(),
            "curl": rng.uniform(-35, 65),
            "waves": int(rng.integers(1, 4)),
            "ruffle": self.ruffle,
        }
        pairs = min(self.pairs, round(self.pairs * grown + rng.uniform(0.1, 0.7)))
        petiole = self.petiole * rng.uniform(0.7, 1.3) * (0.5 + 0.5 * grown)
        reach = petiole + self.rachis * max(pairs - 0.4, 0)
        return Leaf(
            azimuth,
            lean=self.lean * rng.uniform(0.75, 1.25) * (0.25 + 0.75 * grown),
            length=length,
            width=length * self.breadth * rng.uniform(0.85, 1.15),
            color=GREEN,
            form=form,
            stalk=length * reach,
            stalk_diameter=min(stalk, 0.25 * length * self.breadth**0.5),
            stalk_oval=scaled(rng, 0.9, 2.2),
            sag=rng.uniform(-15, 45),
            hang=self.hang * rng.uniform(0, 1.6),
            disorder=self.disorder,
            leaflets=self._leaflets(pairs, petiole, reach, rng),
            shape=self.shape,
        )

    def _leaflets(self, pairs: int, petiole: float, reach: float, rng: np.random.Generator) -> Sequence[Leaflet]:
        leaflets = [Leaflet(petiolule=0.0 if self.rachis else self.petiolule)]
        size, shrink = rng.uniform(0.55, 1), rng.uniform(0.7, 1)
        for pair in range(pairs):
            along = (petiole + self.rachis * (pairs - 1 - pair)) / reach
            spread = rng.uniform(55, 90) if self.rachis else (pair + 1) * 280 / (2 * pairs + 1)
            for side in (1, -1):
                own = size * shrink**pair * rng.uniform(0.8, 1.1)
                leaflets.append(Leaflet(along, side * spread, own, self.petiolule * rng.uniform(0.6, 1.4)))
        return leaflets
