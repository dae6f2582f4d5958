import contextlib
import site
import sys
import zipfile
from unittest import SkipTest

import pytest
from hatchling.build import build_editable, build_wheel

from plantcept.checks import CheckFailedError, cases_of


@pytest.fixture
def expect_failure():
    def expect_failure(name, plugin, finding):
        (case,) = [case for case in cases_of(plugin) if case.name == name]
        with pytest.raises(CheckFailedError, match=finding) as failure, contextlib.suppress(SkipTest):
            case.run()
        assert failure.value.advice and failure.value.advice in str(failure.value)

    return expect_failure


@pytest.fixture
def failures():
    def failures(cases):
        found = {}
        for case in cases:
            try:
                with contextlib.suppress(SkipTest):
                    case.run()
            except CheckFailedError as error:
                found[case.name] = str(error)
        return found

    return failures


@pytest.fixture
def pip_install(tmp_path, monkeypatch):
    """Builds a package with its own backend, as pip does, and unpacks the wheel where only this test sees it."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    modules = []

    def pip_install(folder, editable=False):
        modules.append(folder.name.replace("-", "_"))
        (target := tmp_path / "site" / folder.name).mkdir(parents=True)
        with contextlib.chdir(folder):
            wheel = target / (build_editable if editable else build_wheel)(str(target))
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(target)
        site.addsitedir(str(target))

    yield pip_install
    for module in modules:
        sys.modules.pop(module, None)
