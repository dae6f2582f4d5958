import re
from pathlib import Path

import pytest

from plantcept.planning.plan import SETTINGS

ROOT = Path(__file__).parents[1]
PAGES = [
    ROOT / "README.md",
    ROOT / "CONTRIBUTING.md",
    *ROOT.glob("docs/*.md"),
    *ROOT.glob("datasets/*/*.md"),
    *ROOT.glob("plugins/*/*.md"),
    *ROOT.glob("bridges/*/*.md"),
    *ROOT.glob("datasets/*/*/weights/*.md"),
    *ROOT.glob("plantcept/pretrained/*/*.md"),
    ROOT / "weights" / "README.md",
]


def sections_of(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for name, section in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists() and (not section or section in sections_of(target)), f"{name}#{section}"


def test_every_setting_is_documented():
    page = (ROOT / "docs" / "training.md").read_text(encoding="utf-8")
    assert [name for name in SETTINGS if f"`--{name.replace('_', '-')}`" not in page] == []


def test_imports_point_down_the_table_of_layers():
    table = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8").split("| Layer |")[1].split("\n\n")[0]
    order = [name for line in table.splitlines()[2:] for name in re.findall(r"`(\w+)`", line.split("|")[2])]
    for place, name in enumerate(order):
        files = [*ROOT.glob(f"plantcept/{name}.py"), *ROOT.glob(f"plantcept/{name}/**/*.py")]
        source = "".join(file.read_text(encoding="utf-8") for file in files)
        assert files and not set(re.findall(r"^from plantcept\.(\w+)", source, re.M)) & set(order[:place]), name
