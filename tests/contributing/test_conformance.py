"""Every installed plugin passes the public checks. Each package tests its own defining operation."""

import pytest
import torch

from plantcept.checks import cases

CASES = cases()
if torch.cuda.is_available():
    CASES += [case for case in cases(device="cuda") if case.subject.kind in ("backbones", "heads", "losses")]


@pytest.fixture(autouse=True)
def _no_downloaded_datasets(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("PLANTCEPT_DATA", str(tmp_path_factory.getbasetemp() / "nothing"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case}-{case.subject.device}")
def test_it_conforms(case):
    assert not hasattr(case.subject.load(), "waived_checks")
    case.run()
