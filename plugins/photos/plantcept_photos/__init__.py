"""From photos of a plant to a cloud on its surface."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from plantcept_photos.placing import place
    from plantcept_photos.workflow import reconstruct

__all__ = ["METHODS", "place", "reconstruct"]

METHODS = ("stereo", "splats")  # the default first

# Loaded on first use, so that `plantcept --help` does not wait for them.
_HOMES = {"place": "placing", "reconstruct": "workflow"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'plantcept_photos' has no attribute {name!r}")
    return getattr(import_module(f"plantcept_photos.{_HOMES[name]}"), name)
