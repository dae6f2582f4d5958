"""Writes small simulated photos of a potted plant and a 20 mm cube into a folder. It needs plantcept-photos."""

import sys
from pathlib import Path

from example_scans import grow
from plantcept_photos.simulated import Capture

Capture(grow(10, 9), photos=40, height=480).save(Path(sys.argv[1]))
print(f"Wrote simulated photos to {sys.argv[1]}")
