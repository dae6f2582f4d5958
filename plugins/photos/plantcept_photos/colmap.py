"""pycolmap, imported safely and kept quiet."""

# isort: off
import zlib  # noqa: F401 - pycolmap's Linux wheel exports its own zlib, which crashes a system one that loads later

import pycolmap
# isort: on

__all__ = ["pycolmap"]

pycolmap.logging.minloglevel = int(pycolmap.logging.Level.FATAL)
