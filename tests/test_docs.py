import re
from pathlib import Path

import pytest

from plantcept.models.plan import SETTINGS

ROOT = Path(__file__).parents[1]
PAGES = [
    ROOT / "README.md",
    ROOT / "CONTRIBUTING.md",
    *ROOT.glob("docs/**/*.md"),
    *ROOT.glob("datasets/*/*.md"),
    *ROOT.glob("plugins/*/*.md"),
    *ROOT.glob("bridges/*/*.md"),
    *ROOT.glob("datasets/*/*/weights/*.md"),
    *ROOT.glob("plantcept/models/pretrained/*/*.md"),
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
    page = (ROOT / "docs/reference/training.md").read_text(encoding="utf-8")
    assert [name for name in SETTINGS if f"`--{name.replace('_', '-')}`" not in page] == []
