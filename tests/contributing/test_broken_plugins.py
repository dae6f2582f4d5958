"""Plugins of the other kinds with one fault each, which the check that is meant for it must find."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from plantcept import Cloud, DatasetNotFoundError, OrganClass, registry
from plantcept.checks import commands, crops, datasets, postprocessors, samplers, traits, weights
from plantcept.checks.collecting import checks_of
from plantcept.interfaces import Command, Crop, Dataset, Instances, Postprocessor, Sampler, Scan, Trait, Weights

UNSEEDED = np.random.default_rng(0)


def sampler(function):
    return type("Spoilt", (Sampler,), {"__call__": staticmethod(function)})


def trait(function, **attributes):
    return type("Spoilt", (Trait,), {"__call__": staticmethod(function), "organ": "leaf", "unit": "mm"} | attributes)


def postprocessor(function=None, **attributes):
    def group(self, cloud, predictions):
        found = Instances(np.where(cloud.segment == 3, 0, -1), np.ones(1))
        return function(found, cloud) if function else found

    return type("Spoilt", (Postprocessor,), {"__call__": group} | attributes)


def command(**attributes):
    sound = {"__doc__": "Does nothing.", "add_arguments": lambda *_: None, "run": lambda *_: None}
    return type("Spoilt", (Command,), sound | attributes)


def dataset(scans=None, segment=1, moved=lambda: 0, **attributes):
    class Sound(Dataset):
        classes = OrganClass("stem", 0), OrganClass("leaf", 1)

        def scans(self):
            return [Scan("a", "a")] if scans is None else scans()

        def read(self, scan):
            return Cloud(np.eye(3) + moved(), segment=np.full(3, segment))

    return type("Spoilt", (Sound,), attributes)


def not_found():
    raise DatasetNotFoundError("no files")


def one_per_cell(cloud, count, rng):
    return np.unique((cloud.coord // 4).astype(int), axis=0, return_index=True)[1]


def by_distance(cloud, count, rng):
    weight = np.linalg.norm(cloud.coord[:, :2], axis=1)
    return rng.choice(len(cloud), count, replace=False, p=weight / float(weight.sum() or np.nan))


def stems_first(cloud, count, rng):
    return np.arange(count) if cloud.segment is None else cloud.segment.argsort()[:count]


BROKEN = {
    samplers: [
        ("gives_about_as_many_distinct_rows", sampler(lambda cloud, n, rng: rng.integers(len(cloud), size=n)), "twice"),
        ("gives_about_as_many_distinct_rows", sampler(one_per_cell), "asked for 16"),
        ("takes_odd_scans", sampler(by_distance), "ValueError"),
        ("repeats_itself", sampler(lambda cloud, n, rng: UNSEEDED.permutation(len(cloud))[:n]), "other rows"),
        ("ignores_unit_and_origin", sampler(one_per_cell), "in metres"),
        ("reads_no_labels", sampler(stems_first), "without the labels"),
    ],
    postprocessors: [
        ("takes_its_own_options", postprocessor(trials=[{"reach": 2}]), "unexpected keyword argument 'reach'"),
        ("numbers_and_scores_its_organs", postprocessor(lambda found, _: replace(found, ids=0 * found.ids)), "stem"),
        ("numbers_and_scores_its_organs", postprocessor(needs=("aura",)), "no installed head provides aura"),
        ("takes_a_plant_without_organs", postprocessor(lambda f, _: (f.ids[f.ids >= 0].max(), f)[1]), "ValueError"),
        ("repeats_itself", postprocessor(lambda found, cloud: (cloud.coord.sort(), found)[1]), "changed coord"),
        ("finds_leaves_that_are_apart", postprocessor(), "cover 25% of 4 leaves"),
    ],
    traits: [
        ("declares_its_organ_and_unit", trait(lambda organ: 1, unit="cm"), "'cm'"),
        ("measures_a_clean_organ", trait(lambda organ: np.nan, organ="tassel"), "gave nan"),
        ("refuses_too_few_points", trait(lambda organ: organ.points[10, 2]), "IndexError"),
        ("scales_as_its_unit_says", trait(lambda organ: np.ptp(organ.points[:, 0]), unit="mm2"), "2 times"),
        ("repeats_itself", trait(lambda organ: UNSEEDED.random()), "and then"),
    ],
    datasets: [
        ("describes_itself", dataset(classes=(OrganClass("stem", 0), OrganClass("leaf", 0))), "share"),
        ("says_how_to_get_its_files", dataset(list), "gives no reason"),
        ("says_how_to_get_its_files", dataset(not_found), "where it looked"),
        ("lists_each_scan_once", dataset(lambda: [Scan("a", "a")] * 2), "a more than once"),
        ("splits_by_plant", dataset(lambda: [Scan("a", "p", split="train"), Scan("b", "p", split="test")]), "p is in"),
        ("reads_labelled_clouds", dataset(segment=7), "the ids 7"),
        ("reads_labelled_clouds", dataset(classes=(OrganClass("leaf", 1, counted=True),)), "no instances"),
        ("repeats_itself", dataset(moved=UNSEEDED.random), "other points"),
    ],
    crops: [
        ("names_an_installed_dataset", Crop("kale-scans"), "'kale-scans' is not among"),
        ("falls_back_on_simulated_plants", Crop("last-straw", "last-straw"), "not simulated"),
    ],
    commands: [
        ("describes_itself", command(__doc__=None), "no docstring"),
        ("prints_its_help", command(add_arguments=lambda _, parser: parser.add_argument("-a", help="5% or")), "Error"),
        ("imports_nothing_heavy", command(__module__="plantcept.ops.kdtree"), "also imports numba"),
    ],
    weights: [("are_a_finished_run", Weights(Path("nowhere")), "not a run")],
}


@pytest.mark.parametrize(("name", "plugin", "finding"), [each for rows in BROKEN.values() for each in rows])
def test_a_fault_is_found_and_the_fix_is_told(name, plugin, finding, expect_failure):
    expect_failure(name, plugin, finding)


def test_weights_whose_backbone_is_missing_fail(tmp_path, expect_failure):
    folder = shutil.copytree(registry.load("weights", "anyplant").folder, tmp_path / "shipped")
    record = json.loads((folder / "run.json").read_text())
    record["plugins"].append({"kind": "backbones", "name": "rare", "package": "plantcept-rare", "version": "1"})
    (folder / "run.json").write_text(json.dumps(record))
    expect_failure("label_a_plant", Weights(folder), "install plantcept-rare")


@pytest.mark.parametrize("kind", BROKEN)
def test_every_check_has_a_broken_plugin(kind):
    tested = {name for name, _, _ in BROKEN[kind]} | ({"label_a_plant"} if kind is weights else set())
    assert tested == {check.__name__ for check in checks_of(kind.__name__.rpartition(".")[2])}
