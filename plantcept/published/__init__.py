"""Datasets that others publish: what their readers share, and how their files are fetched and unpacked."""

from plantcept.published.dataset import PublishedDataset
from plantcept.published.own_scans import OwnScans

__all__ = ["OwnScans", "PublishedDataset"]
