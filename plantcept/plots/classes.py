"""The classes of a plot. An instance is a whole plant."""

from plantcept.cloud import OrganClass

GROUND = OrganClass("ground", 0)  # with its weeds
PLANT = OrganClass("plant", 1, counted=True)
