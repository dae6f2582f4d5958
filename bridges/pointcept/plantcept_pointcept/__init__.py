"""The backbones of the user's own Pointcept checkout, as `pointcept:NAME`."""

from __future__ import annotations

from functools import cache

from plantcept import PlantceptError
from plantcept.interfaces import Family
from plantcept_pointcept.checkout import Checkout, find_checkout

# By how Pointcept's names begin.
_OUR_OWN = {
    "MinkUNet": "spunet",
    "PT-v2": "ptv2",
    "PT-v3": "ptv3",
    "PointTransformer": "ptv1",
    "ST-": "stratified",
    "SpUNet": "spunet",
    "Swin3D": "swin3d",
}


class PointceptBackbones(Family):
    """A backbone is available if it can be imported, built and run on a small cloud."""

    def names(self) -> dict[str, str]:
        checkout = find_checkout()
        return {name: found if isinstance(found := _tried(checkout, name), str) else "" for name in checkout.backbones}

    def load(self, name: str) -> type:
        checkout = find_checkout()
        if name not in checkout.backbones:
            raise PlantceptError(f"{checkout.root} has no such backbone, but {', '.join(checkout.backbones)}")
        if isinstance(found := _tried(checkout, name), str):
            raise PlantceptError(found)
        return found


@cache
def _tried(checkout: Checkout, name: str) -> type | str:
    """The backbone's class, or why there is none."""
    from plantcept_pointcept.backbone import backbone_class

    try:
        return backbone_class(checkout.model(name))
    except ModuleNotFoundError as error:
        reason = f"it needs {str(error.name).partition('.')[0]}, which is not installed"
    except PlantceptError as error:
        reason = str(error)
    except Exception as error:  # the checkout's code may fail in any way
        reason = f"importing it fails with {error!r}"
    own = [ours for start, ours in _OUR_OWN.items() if name.startswith(start)]
    return reason + "".join(f"; plantcept's own `{ours}` runs anywhere" for ours in own)


FAMILY = PointceptBackbones()
