"""What the packages of plantcept's own repository provide, so that a message can name the one to install."""

from __future__ import annotations

# By folder. A family's name ends in a colon. Traits are left out, since no option names one.
PROVIDES: dict[str, dict[str, str]] = {
    "bridges/pointcept": {"backbones": "pointcept:"},
    "datasets/cotton": {"crops": "cotton", "datasets": "crops3d-cotton"},
    "datasets/crops3d": {"datasets": "crops3d-plots"},
    "datasets/maize": {
        "crops": "maize",
        "datasets": "crops3d-maize maize-sim pheno4d-maize pheno4d-maize-tip syau-maize",
    },
    "datasets/potato": {"crops": "potato", "datasets": "crops3d-potato"},
    "datasets/rapeseed": {"crops": "rapeseed", "datasets": "crops3d-rapeseed rapeseed-scans rapeseed-sim"},
    "datasets/rose": {"crops": "rose", "datasets": "rose-x"},
    "datasets/sesame": {"crops": "sesame", "datasets": "sesame-scans sesame-sim", "weights": "sesame"},
    "datasets/sorghum": {"crops": "sorghum", "datasets": "plant3d-sorghum"},
    "datasets/soybean": {"crops": "soybean", "datasets": "soybean-mvs soybean-sim"},
    "datasets/strawberry": {
        "crops": "strawberry",
        "datasets": "last-straw scaniverse-strawberry strawberry-sim",
        "weights": "strawberry",
    },
    "datasets/tobacco": {"crops": "tobacco", "datasets": "plant3d-tobacco"},
    "datasets/tomato": {
        "crops": "tomato",
        "datasets": "crops3d-tomato pheno4d-tomato plant3d-tomato tomato-sim tomatowur",
    },
    "plugins/cavf-pointnet2": {"backbones": "cavf-pointnet2"},
    "plugins/ckg-pointnet2": {"backbones": "ckg-pointnet2"},
    "plugins/curvenet": {"backbones": "curvenet"},
    "plugins/dgcnn": {"backbones": "dgcnn"},
    "plugins/jsnet": {"backbones": "jsnet", "heads": "jsnet", "postprocessors": "embedding-mean-shift"},
    "plugins/kpconv": {"backbones": "kpconv"},
    "plugins/mask3d": {"heads": "mask3d", "postprocessors": "masks"},
    "plugins/paconv": {"backbones": "paconv"},
    "plugins/photos": {"commands": "reconstruct"},
    "plugins/point-transformer": {"backbones": "ptv1 ptv2 ptv3"},
    "plugins/pointcnn": {"backbones": "pointcnn"},
    "plugins/pointmetabase": {"backbones": "pointmetabase"},
    "plugins/pointmlp": {"backbones": "pointmlp"},
    "plugins/pointnet": {"backbones": "pointnet"},
    "plugins/pointnet2": {"backbones": "pointnet2 pointnet2-msg"},
    "plugins/randlanet": {"backbones": "randlanet"},
    "plugins/spunet": {"backbones": "spunet"},
    "plugins/squeezenet": {"backbones": "squeezenet"},
    "plugins/stratified": {"backbones": "stratified"},
    "plugins/swin3d": {"backbones": "swin3d"},
}

# Nothing is on an index, so pip must be given the siblings that a package depends on.
NEEDS: dict[str, str] = {
    "datasets/cotton": "datasets/crops3d",
    "datasets/maize": "datasets/crops3d datasets/pheno4d",
    "datasets/potato": "datasets/crops3d",
    "datasets/rapeseed": "datasets/crops3d",
    "datasets/sorghum": "datasets/plant3d",
    "datasets/tobacco": "datasets/plant3d",
    "datasets/tomato": "datasets/crops3d datasets/pheno4d datasets/plant3d",
    "plugins/cavf-pointnet2": "plugins/pointnet2",
    "plugins/ckg-pointnet2": "plugins/pointnet2",
    "plugins/swin3d": "plugins/stratified",
}


def folder_of(kind: str, name: str) -> str | None:
    """The folder of the package that provides a plugin, if it is one of ours."""
    first, colon, _ = name.partition(":")
    return next((folder for folder, kinds in PROVIDES.items() if first + colon in kinds.get(kind, "").split()), None)


def packages() -> set[str]:
    return {_package_in(folder) for folder in " ".join([*PROVIDES, *NEEDS.values()]).split()}


def how_to_install(folder: str) -> str:
    folders = " ".join(f"./{each}" for each in [folder, *NEEDS.get(folder, "").split()])
    return f"it comes with {_package_in(folder)}. In a clone of plantcept, run `pip install {folders}`"


def _package_in(folder: str) -> str:
    return f"plantcept-{folder.partition('/')[2]}"
