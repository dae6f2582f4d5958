"""A run folder that was damaged on its way, or edited by hand."""

import json
import shutil

import numpy as np
import pytest
import safetensors.torch
import torch

import plantcept
from plantcept import PlantceptError, registry
from plantcept.models.runs import CHECKPOINT, PLAN, RECORD, WEIGHTS, Run

DATA = {"source": ["a"], "data": [], "labels": "leaf=1+", "unit": "mm", "up": "+z", "sown": "D0", "leaflets": False}
GRID = {"size": 0.5, "unit": "mm", "features": ["coord"], "before": [], "after": [], "upright": True}
MISSING = object()
VALUES = MISSING, None, "text", 2.5, 7, True, [None], {"a": None}
OPTIONAL = {"minutes", "epochs", "steps", "scores", "checksum", "version", "grid", "labels", "unit", "up", "sown"}
OPTIONAL |= {"repair"}  # which the runs of version 0.1 lack


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(Run.open().folder, tmp_path / "copy")


def zero_a_twentieth(path):
    content = bytearray(path.read_bytes())
    start, count = len(content) // 2, len(content) // 20
    content[start : start + count] = bytes(count)
    path.write_bytes(content)


@pytest.mark.parametrize("name", registry.names("weights"))
def test_shipped_weights_with_zeroed_bytes_are_refused(name, tmp_path):
    folder = shutil.copytree(Run.open(name).folder, tmp_path / "copy")
    plantcept.Segmenter.load(folder)
    zero_a_twentieth(folder / WEIGHTS)
    with pytest.raises(PlantceptError, match=r"weights\.safetensors is missing or damaged.*checksum"):
        plantcept.Segmenter.load(folder)


@pytest.mark.parametrize("name", [WEIGHTS, CHECKPOINT])
def test_tensors_that_a_run_writes_carry_their_own_checksum(name, copy):
    run, tensors = Run.open(copy), {"step": torch.tensor(3), "none": torch.ones(0, 3)}
    tensors["matrix"] = torch.arange(1.0, 3001).reshape(50, 60).T.bfloat16()
    run.write_tensors(name, tensors)
    torch.testing.assert_close(run.read_tensors(name), tensors, rtol=0, atol=0)
    torch.testing.assert_close(safetensors.torch.load_file(copy / name), tensors, rtol=0, atol=0)
    zero_a_twentieth(copy / name)
    with pytest.raises(PlantceptError, match=f"{name} is missing or damaged.*checksum"):
        run.read_tensors(name)


def test_a_run_without_a_checksum_opens_and_is_saved_as_it_was(copy):
    record = json.loads((copy / RECORD).read_text())
    del record["checksum"]
    (copy / RECORD).write_text(json.dumps(record))
    plan, run = json.loads((copy / PLAN).read_text()), Run.open(copy)
    torch.testing.assert_close(run.read_tensors(), safetensors.torch.load_file(copy / WEIGHTS))
    run.save()
    assert [json.loads((copy / name).read_text()) for name in (RECORD, PLAN)] == [record, plan]


def places(value, path=()):
    """The path to every value, and to the first item of every list."""
    yield path
    for key in value if isinstance(value, dict) else range(len(value[:1])) if isinstance(value, list) else ():
        yield from places(value[key], (*path, key))


def changed(value, path, new):
    if not path:
        return new
    value = value.copy()
    value[path[0]] = changed(value[path[0]], path[1:], new)
    if value[path[0]] is MISSING:
        del value[path[0]]
    return value


def kind(value):
    return float if type(value) is int else type(value)


@pytest.mark.parametrize("name", [RECORD, PLAN])
def test_any_missing_null_or_mistyped_value_is_refused_in_one_line(name, copy):
    whole = json.loads((copy / name).read_text())
    whole |= {"data": DATA, "imported": {"grid": GRID}} if name == RECORD else {}
    (copy / name).write_text(json.dumps(whole))
    Run.open(copy)
    for path in places(whole):
        old = whole
        for key in path:
            old = old[key]
        is_free = len(path) > 1 and path[0] in ("hardware", "postprocessor_options")
        is_entry = not path or isinstance(path[-1], int) or path[:-1] in (("reasons",), ("class_weights",))
        for new in VALUES:
            may_pass = is_free or old is None or kind(new) is kind(old) or (new is MISSING and is_entry)
            if may_pass or ((new is None or new is MISSING) and OPTIONAL & set(path[-1:])):
                continue
            (copy / name).write_text(json.dumps(changed(whole, path, new)))
            with pytest.raises(PlantceptError, match=f"{name} is missing or damaged") as refusal:
                Run.open(copy)
            assert "\n" not in str(refusal.value), (path, new)


def test_a_run_with_any_value_changed_works_or_is_refused(copy, seedling):
    rng, cloud = np.random.default_rng(0), seedling(0, points=200)
    files = {name: json.loads((copy / name).read_text()) for name in (RECORD, PLAN)}
    files[PLAN]["views"] = 1
    cases = [(name, path) for name, whole in files.items() for path in places(whole) if path and "reasons" not in path]
    outcomes = set()
    for name, path in cases:
        for new in VALUES if path[0] == "postprocessor_options" else rng.choice(np.array(VALUES, object), 2):
            for each, whole in files.items():
                (copy / each).write_text(json.dumps(changed(whole, path, new) if each == name else whole))
            try:
                outcomes.add(len(plantcept.Segmenter.load(copy)(cloud, clean=False).cloud))
            except PlantceptError as error:
                outcomes.add(f"{len(str(error).splitlines())} line")
    assert outcomes == {200, "1 line"}
