"""The classes that both datasets share, under LAST-Straw's own ids."""

from plantcept import OrganClass

BACKGROUND = OrganClass("background", 6)
CLASSES = (
    OrganClass("leaf", 1, counted=True),
    OrganClass("stem", 2),
    OrganClass("berry", 3, counted=True),
    OrganClass("flower", 4, counted=True),
    BACKGROUND,
)
