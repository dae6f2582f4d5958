"""Simulated plants with exactly known traits, and a scanner that turns them into labelled clouds.

Lengths are in mm and angles in degrees. A plant leaves the soil at the origin, and +z is up.
"""

from plantcept.simulate.blades import blade
from plantcept.simulate.dataset import GrowingDataset, SimulatedDataset
from plantcept.simulate.flowers import flower, whorl
from plantcept.simulate.fruits import berry
from plantcept.simulate.furniture import block, pot, squircle, terrain
from plantcept.simulate.growth import GOLDEN_ANGLE, PAIR_GAP, Growth, bites, expansion, leaf_color
from plantcept.simulate.leaves import Leaf, Leaflet
from plantcept.simulate.mesh import Mesh
from plantcept.simulate.paths import arc, curve, heading
from plantcept.simulate.plant import Organ, Part, Plant
from plantcept.simulate.scanner import Scanner, labelled_mesh
from plantcept.simulate.shoots import Node, Shoot
from plantcept.simulate.surface import Surface
from plantcept.simulate.tubes import stem, tube

__all__ = [
    "GOLDEN_ANGLE",
    "PAIR_GAP",
    "GrowingDataset",
    "Growth",
    "Leaf",
    "Leaflet",
    "Mesh",
    "Node",
    "Organ",
    "Part",
    "Plant",
    "Scanner",
    "Shoot",
    "SimulatedDataset",
    "Surface",
    "arc",
    "berry",
    "bites",
    "blade",
    "block",
    "curve",
    "expansion",
    "flower",
    "heading",
    "labelled_mesh",
    "leaf_color",
    "pot",
    "squircle",
    "stem",
    "terrain",
    "tube",
    "whorl",
]
