import re
import subprocess
import sys
from pathlib import Path

import pytest

FUZZER = Path(__file__).parents[1] / "fuzz/fuzz_readers.py"

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the fuzzer's limits are POSIX")


def test_damage_gives_a_cloud_or_a_one_line_refusal(tmp_path):
    command = [sys.executable, FUZZER, ".txt", ".ply", ".obj", ".stl", ".gltf", "--seconds", "1", "--out", tmp_path]
    run = subprocess.run(command, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, ""), run.stdout
    assert len(re.findall(r"[1-9]\d* read, [1-9]\d* refused, 0 failed", run.stdout)) == 5
