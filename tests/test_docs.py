"""What the strict build of the site cannot check. It checks the links and anchors."""

import re
import runpy
from pathlib import Path

import pytest

import plantcept
from plantcept import registry
from plantcept.cli import main
from plantcept.models.plan import SETTINGS

DOCS = Path(__file__).parents[1] / "docs"


@pytest.fixture(scope="module")
def commands_page():
    hook = runpy.run_path(str(DOCS / "hooks" / "commands.py"))["on_page_markdown"]
    return hook((DOCS / "reference" / "commands.md").read_text(encoding="utf-8"))


@pytest.mark.parametrize("command", registry.names("commands"))
def test_the_page_of_commands_has_a_row_for_each_option_of_the_help(command, commands_page, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    section = commands_page.split(f"\n## {command}\n")[1].split("\n## ")[0]
    in_help = re.findall(r"^  (--[\w-]+)", capsys.readouterr().out, re.M)
    assert re.findall(r"^\| `(--[\w-]+)", section, re.M) == in_help


def test_the_page_of_commands_keeps_what_looks_like_html(commands_page):
    assert "&lt;scan&gt;.ply" in commands_page


def test_every_setting_has_its_default_documented():
    page = (DOCS / "reference" / "training.md").read_text(encoding="utf-8")
    assert [name for name in SETTINGS if f"`--{name.replace('_', '-')}`" not in page] == []


def test_every_public_name_is_in_the_python_reference():
    page = (DOCS / "reference" / "python.md").read_text(encoding="utf-8")
    assert [name for name in plantcept.__all__ if f"::: plantcept.{name}\n" not in page] == []
