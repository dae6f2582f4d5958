from dataclasses import replace

import numpy as np
import pytest
import torch

import plantcept
from plantcept import registry
from plantcept.models.network import Network
from plantcept.models.runs import Run


@pytest.fixture(scope="module")
def run(scans, tmp_path_factory):
    out = tmp_path_factory.mktemp("blind") / "run"
    return Run.open(plantcept.train(scans, labels="stem=2,leaf=3+", steps=1, batch=2, views=1, out=out).folder)


@pytest.mark.parametrize("sampler", registry.names("samplers"))
def test_no_output_depends_on_the_labels_of_the_scan(sampler, run, seedling):
    torch.manual_seed(0)
    plan = replace(run.plan, sampler=sampler, points=400)
    segmenter = plantcept.Segmenter(Network(plan, run.classes).eval(), plan, run.classes)
    scan = seedling(1, points=4000)
    plain = segmenter(replace(scan, segment=None, instance=None, classes=()))
    beliefs = np.array(list(plain.cloud.fields.values()))
    assert beliefs.std(axis=1).min() > 0  # so another sample would show
    for labelled in scan, replace(scan, segment=5 - scan.segment, instance=scan.instance[::-1]):
        found = segmenter(labelled)
        np.testing.assert_array_equal([found.cloud.fields[name] for name in plain.cloud.fields], beliefs)
        np.testing.assert_array_equal(found.cloud.segment, plain.cloud.segment)
        np.testing.assert_array_equal(found.cloud.instance, plain.cloud.instance)
        np.testing.assert_array_equal(found.scores, plain.scores)
