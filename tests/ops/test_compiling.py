import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

from tqdm import tqdm

import plantcept
from plantcept.ops.runtime.compiling import Notice

CODE = (
    "import numpy; from plantcept.ops.search.duplicates import without_duplicates as f;"
    "print(f(numpy.eye(3), numpy.array([2, 0, 2])))"
)


def test_a_read_only_package_compiles_once_and_says_so(tmp_path):
    package = shutil.copytree(
        Path(plantcept.__file__).parent, tmp_path / "plantcept", ignore=shutil.ignore_patterns("__pycache__")
    )
    (package / "ops" / "search" / "__pycache__").touch()  # stops even root from writing there
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(tmp_path / "home"))
    first, second = (
        subprocess.run([sys.executable, "-c", CODE], cwd=tmp_path, env=environment, capture_output=True, text=True)
        for _ in range(2)
    )
    assert first.stdout == second.stdout == "[2 0]\n"
    assert (first.stderr.count("compiling for this processor"), second.stderr) == (1, "")


def test_the_notice_keeps_clear_of_a_progress_bar(capsys, caplog):
    caplog.set_level("INFO", "plantcept")
    with tqdm(total=3, desc="training"):
        Notice().on_start(SimpleNamespace(data={"dispatcher": SimpleNamespace(py_func=plantcept.read)}))
    assert any(line.startswith("compiling") for line in capsys.readouterr().err.splitlines())
