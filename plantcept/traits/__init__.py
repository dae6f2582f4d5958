"""Measures the organs of a labelled `Cloud`."""

from plantcept.traits.measuring import measure_plant
from plantcept.traits.records import Mark, Measurement, PlantTraits, Reading
from plantcept.traits.specimen import Organ, Specimen

__all__ = ["Mark", "Measurement", "Organ", "PlantTraits", "Reading", "Specimen", "measure_plant"]
