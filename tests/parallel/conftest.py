from contextlib import suppress

import psutil
import pytest

import plantcept


@pytest.fixture(scope="session")
def series(seedling, save, tmp_path_factory):
    """Three small plants on two days each."""
    root = tmp_path_factory.mktemp("series") / "scans"
    for plant in range(3):
        for day in (2, 4):
            save(seedling(10 * plant + day, points=500), root / f"plant{plant}_D0{day}.txt")
    return root


@pytest.fixture(scope="session")
def brief(series, tmp_path_factory):
    """A model that labels a scan in one pass."""
    options = {"labels": "stem=2,leaf=3+", "from_scratch": True, "steps": 15, "batch": 2, "views": 1, "device": "cpu"}
    return plantcept.train(series, out=tmp_path_factory.mktemp("brief") / "run", **options)


@pytest.fixture
def busy_workers():
    """The worker processes that have been started from this one."""

    def is_worker(process):
        with suppress(psutil.Error):
            return "popen_loky" in " ".join(process.cmdline()[:4])

    return lambda: list(filter(is_worker, psutil.Process().children(recursive=True)))
