"""Measures the organs of a labelled `Cloud`."""

from plantcept.data.base import base_of
from plantcept.data.frames import frame
from plantcept.graph.plant_graph import Axis, Lateral, PlantGraph
from plantcept.interfaces import Reading
from plantcept.traits.blades import Blade, blade_of
from plantcept.traits.measuring import measure_plant, measure_specimen
from plantcept.traits.records import Footing, Mark, Measurement, PlantTraits
from plantcept.traits.specimen import Organ, Specimen

__all__ = [
    "Axis",
    "Blade",
    "Footing",
    "Lateral",
    "Mark",
    "Measurement",
    "Organ",
    "PlantGraph",
    "PlantTraits",
    "Reading",
    "Specimen",
    "base_of",
    "blade_of",
    "frame",
    "measure_plant",
    "measure_specimen",
]
