import json
from dataclasses import replace

import numpy as np
import pytest

from plantcept import Cloud, OrganClass, PlantceptError
from plantcept.io import read, was_written_here, write

RNG = np.random.default_rng(0)
COORD, COLOR, IDS = RNG.normal(size=(100, 3)), RNG.integers(0, 256, (100, 3)), RNG.integers(0, 2, 100)
ROWS = np.c_[COORD, COLOR, IDS]
NAMED = dict(zip(("X", "Y", "Z", "r", "g", "b", "label"), ROWS.T, strict=True))
LAYOUTS = {
    "rows.npy": ROWS,
    "big_endian_columns.npy": ROWS.T.astype(">f8"),
    "batch_of_one.npy": ROWS[None],
    "records.npy": np.rec.fromarrays(list(NAMED.values()), names=list(NAMED)),
    "nested.npy": np.rec.fromarrays([COORD, COLOR, IDS], dtype=[("xyz", "f8", 3), ("rgb", "u1", 3), ("label", "i4")]),
    "unnamed.npz": {"arr_0": ROWS},
    "columns.npz": NAMED,
    "named.npz": {"color": COLOR / 255, "coord": COORD, "segment": IDS[:, None], "pose": np.eye(4), "size": 0.1},
    "wide_points.npz": {"points": ROWS[:, :6], "labels": IDS},
}
LABELLED = Cloud(
    COORD + np.array([665187, 5648349, 0]),
    color=COLOR / 255,
    segment=np.resize([9, 3, -1, -2], 100),
    instance=np.resize([-1, 70, -1, -1], 100),
    fields={"strength": COORD[:, 0], "../pose": IDS},
    classes=(OrganClass("stem", 9), OrganClass("leaf", 3, True)),
)


def save(path, content):
    np.savez_compressed(path, **content) if path.suffix == ".npz" else np.save(path, content)
    return path


def assert_is_the_sample(cloud):
    np.testing.assert_array_equal(cloud.coord, COORD)
    np.testing.assert_allclose(cloud.color * 255, COLOR, rtol=1e-6)
    np.testing.assert_array_equal(cloud.segment, IDS)
    assert len(cloud.fields) == 1


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_gives_the_same_cloud(tmp_path, name):
    assert_is_the_sample(read(save(tmp_path / name, LAYOUTS[name]), labels="stem=0,leaf=1"))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.npy", {"coord": COORD}, "pickled"),
        ("a.npz", {"coord": COORD, "meta": {"a": 1}}, "pickled"),
        ("a.npy", np.zeros((5, 100, 3)), r"shape \(5, 100, 3\)"),
        ("a.npy", np.zeros((0, 3)), "no points"),
        ("a.npy", IDS, "not rows of x"),
        ("a.npz", {"a": COORD, "b": COORD}, "no array called coord"),
        ("a.npz", {"coord": COORD, "segment": IDS[:99]}, "segment has 99 rows"),
        ("a.npz", {"coord": np.zeros((200_000, 3))}, "claim to unpack"),
    ],
)
def test_what_is_no_cloud_is_refused(tmp_path, monkeypatch, name, content, cause):
    monkeypatch.setattr("plantcept.io.limits._HARMLESS_BYTES", 1000)
    with pytest.raises(PlantceptError, match=cause):
        read(save(tmp_path / name, content))


@pytest.mark.parametrize("name", ["rows.npy", "named.npz"])
def test_lying_and_truncated_files_are_refused(tmp_path, name):
    path = save(tmp_path / name, LAYOUTS[name])
    data = path.read_bytes()
    lies = [data.replace(b"(100, 7), }        ", shape) for shape in (b"(10000000000, 7), }", b"(10, 7), }         ")]
    for damaged in {data[:4], data[:40], data[:-30], *lies} - {data}:
        path.write_bytes(damaged)
        with pytest.raises(PlantceptError, match=r"damaged|cut short"):
            read(path)


def test_words_in_another_encoding_stop_nothing(tmp_path):
    path = save(tmp_path / "a.npz", {"coord": COORD, "note": np.full(100, b"Bl\xfcte")})
    assert read(path).fields["note"][0] == "Bl\ufffdte"


def test_a_folder_from_pointcept(tmp_path):
    for name, values in {"coord": COORD, "color": COLOR.astype("f4"), "segment": IDS, "pose": np.eye(4)}.items():
        np.save(tmp_path / name, values)
    assert_is_the_sample(read(tmp_path, labels="stem=0,leaf=1"))
    assert not was_written_here(tmp_path)
    with pytest.raises(PlantceptError, match=r"holds color\.npy, which plantcept did not write"):
        write(LABELLED, tmp_path, "pointcept")


def test_a_written_folder_as_pointcept_loads_it(tmp_path):
    folder = tmp_path / "plant.v2"
    write(LABELLED, folder, "pointcept")
    notes = json.loads((folder / "plantcept.json").read_text())
    coord = np.load(folder / "coord.npy").astype(np.float32)
    np.testing.assert_allclose(coord + np.array(notes["origin"]), LABELLED.coord, rtol=0, atol=1e-6)
    np.testing.assert_array_equal(np.load(folder / "color.npy"), COLOR)
    assert np.load(folder / "segment.npy")[:4].tolist() == [0, 1, -1, -1] and notes["class_names"] == ["stem", "leaf"]
    assert np.load(folder / "instance.npy")[:4].tolist() == [-1, 70, -1, -1]
    assert np.load(folder / "strength.npy").shape == (100, 1)
    assert [*tmp_path.iterdir()] == [folder] and {"../pose", "strength"} < {*read(folder).fields}


def test_only_our_own_folder_is_replaced(tmp_path):
    folder = tmp_path / "plant"
    write(LABELLED, folder)
    write(replace(LABELLED, color=None), folder)
    assert read(folder).color is None and was_written_here(folder)
    np.save(folder / "segment.npy", np.ones(100, int))
    assert (read(folder).segment == 3).all() and not was_written_here(folder)
    (folder / "notes.md").write_text("mine")
    with pytest.raises(PlantceptError, match=r"holds notes\.md"):
        write(LABELLED, folder)
    assert (folder / "notes.md").read_text() == "mine"
