import pytest

from plantcept.cli import main
from plantcept.cli.scaffold import new_package

LOSSES = """
from plantcept.interfaces import Family, Loss
from plantcept.models.losses import Dice

class Crash(Loss):
    def __call__(self, logits, target):
        return logits.missing

class Waived(Dice):
    waived_checks = {"stays_finite": "it is only an example"}

class Zoo(Family):
    def names(self):
        return {"dice": "", "rare": "it needs CUDA"}

    def load(self, name):
        return Dice

ZOO = Zoo()
"""


def test_a_failure_is_told_once_with_its_line_and_its_fix(install, capsys):
    site = install("plantcept-odd", LOSSES, {"losses": {"crash": "Crash", "gone": "Gone", "waived": "Waived"}})
    assert main(["check", "odd"]) == 1
    out, error = capsys.readouterr()
    assert out.count("AttributeError: 'Tensor' object has no attribute 'missing'") == 1
    assert f"({site / 'plantcept_odd.py'}, line 7)\n    Reduce to a scalar" in out
    assert "losses gone: 1 failed, 4 skipped\n  FAILED loads:" in out and "entry point in pyproject.toml" in out
    assert "losses waived: 4 passed, 1 skipped\n  skipped stays_finite: waived, since it is only an example" in out
    assert error == "error: 5 of 15 checks failed\n"


def test_a_family_s_available_members_are_checked(install, capsys):
    install("plantcept-zoo", LOSSES, {"losses.families": {"zoo": "ZOO"}})
    assert main(["check", "plantcept_zoo"]) == 0
    assert capsys.readouterr().out == "losses zoo:dice: 5 passed\n5 checks: 5 passed\n"


def test_in_a_package_s_folder_it_checks_that_package_once_it_is_installed(tmp_path, pip_install, monkeypatch, capsys):
    monkeypatch.chdir(folder := new_package("loss", "mine", out=tmp_path))
    assert main(["check"]) == 1
    assert f'not installed yet; run `pip install -e "{folder}"`' in capsys.readouterr().err
    pip_install(folder)
    assert main(["check"]) == 0
    assert capsys.readouterr().out == "losses mine: 5 passed\n5 checks: 5 passed\n"


@pytest.mark.parametrize("package", ["plantcept-unheard-of", "numpy"])
def test_a_package_without_plugins_does_not_pass(package, capsys):
    assert main(["check", package]) == 1
    assert "is not an installed package with plugins" in capsys.readouterr().err
