"""Gets a dataset's files into its folder."""

from __future__ import annotations

from pathlib import Path

from plantcept import registry
from plantcept.console import log
from plantcept.experiment.source import dataset_root
from plantcept.published.downloading import download_into


def download(dataset: str, *, data: str | Path | None = None) -> Path | None:
    """Fetch and unpack a dataset, or a crop's default one, and return its folder. A simulated one has none.

    An archive that is in the folder already is unpacked instead. No file that is there is replaced.
    """
    if dataset not in registry.names("datasets") and dataset in registry.names("crops"):
        dataset = registry.load("crops", dataset).dataset
    kind = registry.load("datasets", dataset)
    if kind.simulated:
        log.info(f"{dataset} is simulated on demand, so there is nothing to download")
        return None
    return download_into(kind, dataset, dataset_root(dataset, data))
