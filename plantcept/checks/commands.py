"""What every command must do."""

from __future__ import annotations

import json
import subprocess
import sys
from argparse import ArgumentParser
from unittest import SkipTest

from plantcept.checks.case import Subject, expect

_IMPORT = """
import importlib, json, sys
sys.path[:] = json.loads(sys.argv[1])
importlib.import_module(sys.argv[2])
print(json.dumps([name for name in ("torch", "numba") if name in sys.modules]))
"""


def describes_itself(subject: Subject) -> None:
    """Give the class a docstring, whose first line `plantcept --help` shows."""
    expect((subject.plugin.__doc__ or "").strip(), "it has no docstring")


def prints_its_help(subject: Subject) -> None:
    """The class is built without arguments, and needs `add_arguments` and `run`. In a help text, write % as %%."""
    parser = ArgumentParser()
    subject.plugin().add_arguments(parser)
    parser.format_help()


def imports_nothing_heavy(subject: Subject) -> None:
    """`plantcept --help` imports every command. Import torch, numba and whatever needs them inside `run`."""
    if (module := subject.plugin.__module__) == "__main__":
        raise SkipTest("it is not in a module")
    arguments = [sys.executable, "-c", _IMPORT, json.dumps(list(map(str, sys.path))), module]
    done = subprocess.run(arguments, capture_output=True, text=True, check=False)
    expect(done.returncode == 0, f"{module} cannot be imported alone: {done.stderr.strip().rpartition(chr(10))[2]}")
    heavy = json.loads(done.stdout.splitlines()[-1])
    expect(not heavy, f"importing {module} also imports {' and '.join(heavy)}")
