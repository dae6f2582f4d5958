"""Follows the tutorial and the guides as a reader would, on the example scans."""

import re
import runpy
import shlex
import shutil
import sys
from contextlib import chdir
from pathlib import Path

import pytest

from plantcept.cli import main

ROOT = Path(__file__).parents[1]
TUTORIAL = ROOT / "docs" / "tutorial.md"
GUIDES = sorted(ROOT.glob("docs/guides/*.md"))
PAGES = [ROOT / "docs" / "index.md", TUTORIAL, *GUIDES]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.M | re.S)


def name_of(page):
    return page.stem


def without_numbers(text):
    """Numbers differ a little between processors."""
    return re.sub(r"-?\d[\d.]*(e-\d+)?", "0", text)


def run(line, monkeypatch):
    program, *words = shlex.split(re.sub(r"--minutes \S+", "--steps 2", line))
    if program == "plantcept":
        try:
            status = main(words)
        except SystemExit as stop:
            status = stop.code
        assert status == 0, line
    elif program == "python":
        monkeypatch.setattr(sys, "argv", words)
        monkeypatch.syspath_prepend(Path(words[0]).resolve().parent)
        runpy.run_path(words[0], run_name="__main__")
    elif program == "cd":
        monkeypatch.chdir(*words)
    else:
        assert line.startswith("pip install "), f"cannot run {line}"
        assert all(Path(ROOT, "practice", word).resolve().exists() or word == "." for word in words[1:]), line


def follow(page, monkeypatch, capsys):
    """Runs the commands, and compares what the page shows and names with what they printed and wrote."""
    text, variables, printed = page.read_text(encoding="utf-8"), {}, ""
    for language, block in FENCE.findall(text):
        lines = block.splitlines()
        if language == "bash":
            for line in lines:
                run(line, monkeypatch)
            printed = "".join(capsys.readouterr())
        elif language == "python":
            exec(block, variables)
        else:
            assert language in ("text", "csv"), "a block of another kind would go unchecked"
            tables = (path.read_text(encoding="utf-8") for path in Path().glob("*/*.csv"))
            found = without_numbers(printed if language == "text" else "".join(tables))
            assert [line for line in lines if without_numbers(line) not in found] == []

    outputs = re.findall(r"^plantcept .* --out (\S+)", text, re.M)
    assert outputs
    folders = {Path(output).parts[0] for output in outputs}
    named = [name for name in re.findall(r"`([\w-]+/[\w./-]+)`", text) if Path(name).parts[0] in folders]
    assert named
    assert [name for name in [*outputs, *named] if not Path(name).exists()] == []


@pytest.fixture(scope="module")
def practice(tmp_path_factory):
    folder = tmp_path_factory.mktemp("practice")
    with pytest.MonkeyPatch.context() as monkeypatch, chdir(ROOT):
        run(f"python examples/example_scans.py {shlex.quote(str(folder))}", monkeypatch)
    return folder


@pytest.fixture
def clone(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    return tmp_path


def test_the_tutorial_can_be_followed(clone, monkeypatch, capsys):
    monkeypatch.chdir(clone)
    follow(TUTORIAL, monkeypatch, capsys)
    assert "plant,plant,,plant,,,leaf_count,6," in Path("results/traits.csv").read_text(encoding="utf-8")


@pytest.mark.parametrize("guide", GUIDES, ids=name_of)
def test_a_guide_can_be_followed_without_the_others(guide, practice, clone, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(practice, clone / "practice"))
    follow(guide, monkeypatch, capsys)


def test_the_pages_stay_short():
    assert sum(len(page.read_text(encoding="utf-8").split()) for page in PAGES) < 10_000


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_a_page_has_a_small_picture(page):
    pictures = re.findall(r"!\[[^\]]+\]\(([^)]+)\)", page.read_text(encoding="utf-8"))
    assert pictures
    assert all((page.parent / picture).stat().st_size < 120_000 for picture in pictures)


def test_the_first_page_leads_to_every_guide():
    links = re.findall(r"\(guides/([\w-]+\.md)", PAGES[0].read_text(encoding="utf-8"))
    assert set(links) == {guide.name for guide in GUIDES}
