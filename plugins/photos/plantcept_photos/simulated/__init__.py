"""Photos of simulated plants, drawn from their meshes, with the true poses and surface."""

from plantcept_photos.simulated.capture import Capture

__all__ = ["Capture"]
