"""Mask3D (Schult et al. 2023): queries that each predict the mask of a whole instance."""

from plantcept_mask3d.head import Mask3D
from plantcept_mask3d.partition import MaskPartition

__all__ = ["Mask3D", "MaskPartition"]
