import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import plantcept
from plantcept import Cloud
from plantcept.cli import main


def test_it_shows_what_was_read(tmp_path, capsys):
    grid = np.stack(np.meshgrid(*map(np.arange, (10, 20, 5)), indexing="ij"), axis=-1).reshape(-1, 3)
    np.savetxt(tmp_path / "p7_2024-05-31.txt", np.c_[grid * 0.5, 2 + grid[:, 2]])
    assert main(["inspect", str(tmp_path), "--labels", "stem=2,leaf=3+", "--unit", "cm", "--json"]) == 0
    (scan,) = json.loads(capsys.readouterr().out)["scans"]
    assert (scan["points"], scan["high"], scan["spacing"], scan["suspect"]) == (1000, [4.5, 9.5, 2], 0.5, [])
    assert (scan["plant"], scan["date"], scan["fields"]) == ("p7", "2024-05-31", {"column_4": "5 distinct, 2 to 6"})
    assert scan["classes"] == {"stem": {"id": 2, "points": 200}, "leaf": {"id": 3, "points": 800, "organs": 4}}
    assert '--labels "stem=2,leaf=3+"' in str(plantcept.inspect(tmp_path))


@pytest.mark.parametrize(
    ("change", "suspect"),
    [
        (lambda cloud: Cloud(np.r_[cloud.coord, [[np.nan] * 3]]), "1 row without finite"),
        (lambda cloud: Cloud(np.r_[cloud.coord, [[0, 0, 2e5]]]), "1 stray point"),
        (lambda cloud: Cloud(np.r_[cloud.coord, cloud.coord[:9]]), "9 duplicate points"),
        (lambda cloud: Cloud(cloud.coord * 5, unit="m"), "check the unit"),
        (lambda cloud: Cloud((cloud.coord / 1000 + [0, 5648349, 0]).astype(np.float32)), "y has steps of 0.5"),
        (lambda cloud: Cloud(cloud.coord / [1e8, 1e8, 1e3] + [8.5, 47.4, 0], crs="EPSG:4326"), "degrees"),
        (lambda cloud: replace(cloud, color=np.eye(3)[cloud.instance % 3]), "painted"),
        (lambda cloud: cloud[:300], "only 300"),
    ],
)
def test_it_names_what_is_suspect(change, suspect, seedling, tmp_path):
    plantcept.write(change(seedling(0)), tmp_path / "a.ply")
    assert suspect in str(plantcept.inspect(tmp_path))


def test_a_folder_is_listed_with_its_failures_last_and_without_torch(seedling, save, tmp_path):
    for number in range(5):
        save(seedling(number % 4), tmp_path / f"p{number}.txt")
    (tmp_path / "bad.ply").write_text("ply\nformat ascii 1.0\n")
    command = [sys.executable, "-X", "importtime", "-m", "plantcept", "inspect", str(tmp_path)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1 and "5 scans of 5 plants" in done.stdout and "p4: the same points as p0" in done.stdout
    assert "bad.ply: is cut short" in done.stderr.splitlines()[-1]
    assert "torch" not in {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
