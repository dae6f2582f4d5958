import re
from pathlib import Path

import pytest

from plantcept.planning.plan import SETTINGS

ROOT = Path(__file__).parents[1]
PAGES = [
    ROOT / "README.md",
    *ROOT.glob("docs/*.md"),
    *ROOT.glob("datasets/*/*.md"),
    *ROOT.glob("plugins/*/*.md"),
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_setting_is_documented():
    page = (ROOT / "docs" / "training.md").read_text(encoding="utf-8")
    assert [name for name in SETTINGS if f"`--{name.replace('_', '-')}`" not in page] == []


def test_the_example_backbone_trains(install, quick):
    (source,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "plugins.md").read_text(encoding="utf-8"), re.S)
    install("plantcept-mine", source, {"backbones": {"mine": "Mine"}})
    assert quick(model="mine", model_options={"width": 64}).read_tensors()["classifier.weight"].shape == (
        2,
        64,
    )
