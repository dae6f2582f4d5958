"""The weights that come with the core. Each folder is a run, with its card."""

from pathlib import Path

from plantcept.interfaces import Weights

ANYPLANT = Weights(Path(__file__).parent / "anyplant")
