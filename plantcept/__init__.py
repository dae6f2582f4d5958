"""Config-free organ segmentation of 3D plant scans."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from plantcept.cloud import Cloud, OrganClass
    from plantcept.errors import DatasetNotFoundError, PlantceptError, ScansFailedError
    from plantcept.inference.segmenter import Segmenter
    from plantcept.io import read, write
    from plantcept.point import Point
    from plantcept.workflows.benchmark import benchmark
    from plantcept.workflows.clean import clean
    from plantcept.workflows.download import download
    from plantcept.workflows.evaluate import evaluate
    from plantcept.workflows.export_pointcept import export_pointcept
    from plantcept.workflows.import_pointcept import import_pointcept
    from plantcept.workflows.inspect import inspect
    from plantcept.workflows.measure import measure
    from plantcept.workflows.rank import rank
    from plantcept.workflows.segment import segment
    from plantcept.workflows.split import split
    from plantcept.workflows.train import train

__all__ = [
    "Cloud",
    "DatasetNotFoundError",
    "OrganClass",
    "PlantceptError",
    "Point",
    "ScansFailedError",
    "Segmenter",
    "benchmark",
    "clean",
    "download",
    "evaluate",
    "export_pointcept",
    "import_pointcept",
    "inspect",
    "measure",
    "rank",
    "read",
    "segment",
    "split",
    "train",
    "write",
]

# Loaded on first use, so that reading a file or asking for help never waits for torch.
_HOMES = {
    "Cloud": "cloud",
    "DatasetNotFoundError": "errors",
    "OrganClass": "cloud",
    "PlantceptError": "errors",
    "Point": "point",
    "ScansFailedError": "errors",
    "Segmenter": "inference.segmenter",
    "benchmark": "workflows.benchmark",
    "clean": "workflows.clean",
    "download": "workflows.download",
    "evaluate": "workflows.evaluate",
    "export_pointcept": "workflows.export_pointcept",
    "import_pointcept": "workflows.import_pointcept",
    "inspect": "workflows.inspect",
    "measure": "workflows.measure",
    "rank": "workflows.rank",
    "read": "io",
    "segment": "workflows.segment",
    "split": "workflows.split",
    "train": "workflows.train",
    "write": "io",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'plantcept' has no attribute {name!r}")
    return getattr(import_module(f"plantcept.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
