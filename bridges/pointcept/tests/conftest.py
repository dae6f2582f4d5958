"""These tests run through a real checkout: `make test-pointcept POINTCEPT=DIR`."""

import sys
from importlib import import_module
from types import SimpleNamespace
from unittest.mock import MagicMock

import numpy as np
import pytest
import torch
from plantcept_pointcept.checkout import Checkout, find_checkout

import plantcept
from plantcept import Cloud, OrganClass

_MODELS = "sparse_unet.spconv_unet_v1m1_base", "point_transformer_v3.point_transformer_v3m1_base"
_UNUSED = "peft", "torch_cluster"  # by the wrappers that are tested


@pytest.fixture(scope="session", autouse=True)
def _one_thread():
    """spconv's CPU build is wrong on more."""
    torch.set_num_threads(1)


@pytest.fixture(scope="session")
def pointcept():
    """Pointcept's own functions, on its own spconv and torch-scatter."""
    packages = "pointcept.datasets", *(f"pointcept.models.{name.partition('.')[0]}" for name in _MODELS)
    with Checkout(find_checkout().root).importing(*packages), pytest.MonkeyPatch.context() as patch:
        for name in _UNUSED:
            patch.setitem(sys.modules, name, MagicMock())
        for name in (*_MODELS, "default", "point_group.point_group_v1m1_base"):
            import_module(f"pointcept.models.{name}")
        return SimpleNamespace(
            root=find_checkout().root,
            Config=import_module("pointcept.utils.config").Config,
            build_model=import_module("pointcept.models.builder").build_model,
            build_optimizer=import_module("pointcept.utils.optimizer").build_optimizer,
            build_scheduler=import_module("pointcept.utils.scheduler").build_scheduler,
            build_dataset=import_module("pointcept.datasets.defaults").build_dataset,
            Compose=import_module("pointcept.datasets.transform").Compose,
            collate=import_module("pointcept.datasets.utils").point_collate_fn,
        )


def _plant(seed, points=900):
    """A stem under two round leaves, in mm, with colour and normals."""
    rng = np.random.default_rng(seed)
    organ = np.arange(points) % 3
    angle, reach = rng.uniform(0, 2 * np.pi, points), np.sqrt(rng.random(points))
    ring = np.c_[np.cos(angle), np.sin(angle), np.zeros(points)]
    stem = 2 * ring + np.outer(rng.uniform(0, 60, points), [0, 0, 1])
    leaf = 14 * reach[:, None] * ring + np.array([[0, 0, 0], [16, 0, 60], [-16, 0, 45]])[organ]
    is_stem = (organ == 0)[:, None]
    return Cloud(
        np.where(is_stem, stem, leaf) + rng.normal(0, 0.1, (points, 3)),
        color=rng.integers(256, size=(points, 3)) / 255,
        normal=np.where(is_stem, ring, [0, 0, -1.0]),
        segment=np.where(organ == 0, 2, 3),
        instance=np.where(organ == 0, -1, organ),
        classes=(OrganClass("stem", 2), OrganClass("leaf's blade", 3, counted=True)),
        unit="mm",
        up="+z",
    )


@pytest.fixture(scope="session")
def plant():
    return _plant


@pytest.fixture(scope="session")
def scans(tmp_path_factory):
    root = tmp_path_factory.mktemp("scans")
    for number in range(6):
        plantcept.write(_plant(number), root / ("train" if number < 5 else "test") / f"plant{number}.ply")
    return root
