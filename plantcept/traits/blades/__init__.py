"""Lays a leaf out flat, and reads its midrib, width and area from that."""

from plantcept.traits.blades.blade import Blade, blade_of

__all__ = ["Blade", "blade_of"]
