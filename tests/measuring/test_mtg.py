"""plants.mtg, read by the rules of the format, and by OpenAlea where it is installed."""

import re
from dataclasses import replace
from urllib.parse import unquote

import pytest
from pytest import approx

import plantcept

NAME = "Süd (a+b), c=[1]"
PARENTS = {"A0": None, "L1": "A0", "A1": "A0", "L2": "A1", "L3": "A1", "F4": "A0", "L9": "A0", "L8": "A0"}


@pytest.fixture(scope="module")
def path(bush, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mtg")
    plantcept.write(bush, folder / "scans" / f"{NAME}.ply")
    plantcept.write(replace(bush, coord=bush.coord / 1e8, unit=None), folder / "scans" / "tiny.ply")
    plantcept.measure(folder / "scans", out=folder / "out")
    return folder / "out" / "plants.mtg"


def plants_in(path):
    """For each plant, its features, and the features and the parent of each vertex by (organ, label)."""
    head, body = path.read_text(encoding="ascii").split("MTG:\n")
    scales = {symbol: int(scale) for symbol, scale in re.findall(r"^([A-Z])\t(\d)\t", head, re.M)}
    headings, *lines = (line.split("\t") for line in body.splitlines())
    plants, organs = [], {}
    for cells in lines:
        depth = next(column for column, cell in enumerate(cells) if cell)
        link, label = re.fullmatch(r"(\^?[/<+])([A-Z]\d+)", cells[depth]).groups()
        features = {name: cell for name, cell in list(zip(headings, cells, strict=False))[depth + 1 :] if cell}
        assert "" not in features
        if scales[label[0]] == 1:
            plants.append((features, vertices := {}))
        elif scales[label[0]] == 2:
            organs[depth] = label
            vertices[label, None] = features | {"parent": organs.get(depth - 1)}
        else:
            vertices[organs[depth - (link == "+")], label] = features
    return plants


def test_the_file_has_each_plants_axes_internodes_and_organs(path):
    (names, vertices), (tiny_names, tiny) = sorted(plants_in(path), key=lambda plant: plant[0]["scan"])
    assert (unquote(names["scan"]), names["unit"], unquote(tiny_names["unit"])) == (NAME, "mm", "scan units")
    assert {organ: each["parent"] for (organ, label), each in vertices.items() if label is None} == PARENTS
    assert {label for organ, label in vertices if organ == "L9"} == {None, "S1", "S2", "S3", "B5", "B6", "B7"}
    internodes = [vertices["A0", f"I{number}"] for number in range(1, 5)]
    assert [float(each["ZZ"]) for each in internodes] == approx([61, 112.5, 160.5, 201], abs=3)
    assert [float(each["Length"]) for each in internodes] == approx([61, 51.5, 48, 40.5], abs=3)
    assert [float(each["BottomDiameter"]) for each in internodes] == approx([6] * 4, rel=0.1)
    assert [float(each["Bridged"]) for each in internodes] == approx([0, 25 / 51.5, 0, 0], abs=0.15)
    assert float(vertices["L1", "B1"]["Length"]) == approx(50, rel=0.05)
    assert float(tiny["A0", "I2"]["ZZ"]) == approx(112.5e-8, rel=0.03) and "e" not in tiny["A0", "I2"]["ZZ"]


def test_openalea_reads_the_same(path, capsys):
    graph = pytest.importorskip("openalea.mtg.io").read_mtg_file(str(path))
    assert capsys.readouterr().out == ""  # where it prints its complaints
    assert {unquote(name) for name in graph.property("scan").values()} == {NAME, "tiny"}
    for plant, (_, vertices) in zip(graph.vertices(scale=1), plants_in(path), strict=True):
        organs = graph.components(plant)
        assert {graph.label(each): graph.label(graph.parent(each)) or None for each in organs} == PARENTS
        heights = {
            (graph.label(o), graph.label(v)): graph.property("ZZ")[v] for o in organs for v in graph.components(o)
        }
        assert heights == {key: float(each["ZZ"]) for key, each in vertices.items() if key[1]}
