"""Every installed plugin passes the public checks. Each package tests its own defining operation."""

from itertools import groupby

import pytest
import torch

from plantcept.checks import cases

CASES = cases()
if torch.cuda.is_available():
    CASES += [case for case in cases(device="cuda") if case.subject.kind in ("backbones", "heads", "losses")]
PLUGINS = {
    f"{subject.kind}-{subject.name}-{subject.device}": list(own)
    for subject, own in groupby(CASES, key=lambda case: case.subject)
}


@pytest.mark.parametrize("plugin", PLUGINS)
def test_it_conforms(plugin, failures, tmp_path, monkeypatch):
    monkeypatch.setenv("PLANTCEPT_DATA", str(tmp_path))
    assert failures(PLUGINS[plugin]) == {}
    assert not hasattr(PLUGINS[plugin][0].subject.plugin, "waived_checks")
