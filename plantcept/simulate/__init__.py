"""Simulated plants with exactly known traits, and a scanner that turns them into labelled clouds.

Lengths are in mm and angles in degrees. A plant leaves the soil at the origin, and +z is up.
"""

from plantcept.simulate.blades import blade
from plantcept.simulate.dataset import SimulatedDataset
from plantcept.simulate.flowers import flower, whorl
from plantcept.simulate.fruits import berry
from plantcept.simulate.mesh import Mesh
from plantcept.simulate.paths import arc, curve, heading
from plantcept.simulate.plant import Organ, Part, Plant
from plantcept.simulate.scanner import Scanner
from plantcept.simulate.tubes import stem, tube

__all__ = [
    "Mesh",
    "Organ",
    "Part",
    "Plant",
    "Scanner",
    "SimulatedDataset",
    "arc",
    "berry",
    "blade",
    "curve",
    "flower",
    "heading",
    "stem",
    "tube",
    "whorl",
]
