from dataclasses import replace

import numpy as np
import pytest

import plantcept
from plantcept.data.classes import relabelled
from plantcept.graph.repair.joining import Repaired
from plantcept.inference import organs
from plantcept.models.linkage import AffinityLinkage
from plantcept.training.calibration import calibrated

SHATTERING, SOUND = {"threshold": 0.9999, "loose": 1.0}, {"threshold": 0.5, "loose": 0.6}


def as_one_leaf(sample, piece):
    return Repaired(piece.clip(max=0), np.ones(1), np.zeros(len(piece), bool))


@pytest.mark.parametrize("trials", [(SHATTERING, SOUND), (SOUND, SHATTERING)])
def test_the_options_that_find_the_organs_are_kept_unless_some_were_given(trials, segmenter, seedling, monkeypatch):
    def options(given):
        plan = replace(segmenter.plan, postprocessor_options=given)
        clouds = [replace(seedling(seed), up="+y") for seed in range(3)]
        return calibrated(plantcept.Segmenter(segmenter.network, plan, segmenter.classes), clouds).postprocessor_options

    monkeypatch.setattr(AffinityLinkage, "trials", trials)
    assert (options({}), options({"threshold": 0.2})) == (SOUND, {"threshold": 0.2})


def test_a_run_keeps_its_calibration_and_writes_its_page(trained, scans, tmp_path):
    assert plantcept.Segmenter.load(trained.folder).plan.postprocessor_options in AffinityLinkage.trials
    page = (trained.folder / "report.html").read_text(encoding="utf-8")
    assert all(part in page for part in ("Curves", "Confusion", "Worst scans", "validation plants"))
    assert str(scans) not in page
    plantcept.evaluate(scans, labels="stem=2,leaf=3+", weights=trained, out=tmp_path)
    assert "Worst scans" in (tmp_path / "evaluation.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("wreck", "given", "expected"), [(False, "", "on"), (True, "", "off"), (False, "as given", "off")]
)
def test_the_repair_is_taken_unless_it_does_worse_or_was_refused(wreck, given, expected, seedling, monkeypatch):
    shipped = plantcept.Segmenter.load(device="cpu")
    plan = replace(shipped.plan, postprocessor_options={}, repair="off", reasons={"repair": given})
    clouds = [replace(relabelled(seedling(seed, points=2000), shipped.classes), up="+y") for seed in range(3)]
    monkeypatch.setattr(AffinityLinkage, "trials", (SHATTERING,) if not wreck else (SOUND,))
    if wreck:
        monkeypatch.setattr(organs, "repaired", as_one_leaf)
    assert calibrated(plantcept.Segmenter(shipped.network, plan, shipped.classes), clouds).repair == expected
