import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def real_data():
    """The folder of real scans, which are not ours to ship."""
    if "PLANTCEPT_TEST_DATA" not in os.environ:
        pytest.skip("PLANTCEPT_TEST_DATA is not set")
    return Path(os.environ["PLANTCEPT_TEST_DATA"])
