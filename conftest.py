import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PLANTCEPT_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session", autouse=True)
def _no_notice_of_compiling():
    """Or the output of whichever test came first would have it."""
    from plantcept.ops import NOTICE

    NOTICE.is_given = True


@pytest.fixture(scope="session")
def real_data():
    """The folder of real scans, which are not ours to ship."""
    if "PLANTCEPT_TEST_DATA" not in os.environ:
        pytest.skip("PLANTCEPT_TEST_DATA is not set")
    return Path(os.environ["PLANTCEPT_TEST_DATA"])
