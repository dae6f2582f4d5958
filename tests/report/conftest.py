import base64
import io
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from plantcept import Cloud, OrganClass
from plantcept.report import preview, write_traits_report
from plantcept.traits.records import Mark, PlantTraits
from plantcept.traits.results import (
    Agreement,
    Curve,
    CurvePoint,
    GroupComparison,
    GroupSummary,
    Pair,
    Results,
    Row,
    Unmatched,
)

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
MARKS = [
    Mark("leaf", 1, "width", np.array([[30, 0, 20], [30, 0, 40.0]])),
    Mark("leaf", 2, "width", np.array([[-25, 0, 70], [-25, 0, 90.0]])),
]
TRAITS = PlantTraits([], MARKS, np.array([0, 0, 1.0]), np.zeros(3))


@pytest.fixture(scope="session")
def signpost():
    """A stem 100 high on +z, with leaf 1 low down along +x and leaf 2 high up along -x, both upright plates."""

    def make(points=1500, name="signpost", leaf="leaf"):
        rng = np.random.default_rng(0)
        boxes = [((-1, -1, 0), (1, 1, 100)), ((5, 0, 20), (55, 0, 40)), ((-45, 0, 70), (-5, 0, 90))]
        coord = np.concatenate([rng.uniform(low, high, (points, 3)) for low, high in boxes])
        segment, instance = np.repeat([0, 1, 1], points), np.repeat([-1, 1, 2], points)
        classes = OrganClass("stem", 0), OrganClass(leaf, 1, counted=True)
        return Cloud(coord, segment=segment, instance=instance, classes=classes, unit="mm", name=name)

    return make


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=QUIET)
        yield browser
        browser.close()


@pytest.fixture
def visit(browser):
    """Opens a page offline. Any console message, error, dialog or further request fails the test."""
    context = browser.new_context(offline=True, has_touch=True, viewport={"width": 1280, "height": 800})
    page, trouble = context.new_page(), []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, trouble.append)

    def visit(path):
        page.on("request", lambda request: request.url == path.as_uri() or trouble.append(request))
        page.goto(path.as_uri())
        return page

    yield visit
    context.close()
    assert not trouble


@pytest.fixture(scope="session")
def pixels():
    """The canvas as rows x columns x RGB, once it has been drawn."""

    def read(page):
        url = page.evaluate(
            """async () => {
                for (const frame of [1, 2]) await new Promise(requestAnimationFrame);
                return document.querySelector("canvas").toDataURL();
            }"""
        )
        return np.asarray(Image.open(io.BytesIO(base64.b64decode(url.split(",")[1]))).convert("RGB"), int)

    return read


@pytest.fixture(scope="session")
def hue():
    """Which pixels have a colour, in any light."""

    def mask(picture, colour):
        wanted = np.array(list(bytes.fromhex(colour[1:])))
        cosine = picture @ wanted / np.linalg.norm(wanted) / np.linalg.norm(picture, axis=-1).clip(1)
        return cosine > 0.998

    return mask


def _scan_rows(day):
    """Leaf ids swap tracks every day, and leaf 2 has no area on day 3."""
    rows = [Row(f"p_D{day}", "p", f"D{day}", "plant", None, None, "plant_height", 100.0 + day, "mm", "", "")]
    for leaf in (1, 2):
        row = replace(rows[0], organ="leaf", organ_id=leaf, track_id=(leaf + day) % 2)
        rows.append(replace(row, trait="leaf_width", value=20.5 + leaf))
        area = replace(row, trait="leaf_area", value=100.0 * day * leaf, unit="mm2")
        rows.append(replace(area, value=None, flag="too few points") if (day, leaf) == (3, 2) else area)
    return rows


def _findings(text="p", scan="p_D2"):
    points = [CurvePoint(f"D{day}", day, 100.0 + day, None, None) for day in (1, 2, 4)]
    groups = [GroupSummary(text, 3, 10, 1, 8, 12), GroupSummary("b", 1, 15, None, None, None, 5)]
    pairs = [Pair(scan, 1, 200, 200, 1), Pair(scan, 2, 400, 300, 1)]
    return {
        "curves": [Curve(text, "plant", None, "plant_height", "mm", points, 1.0, 0.01)],
        "comparisons": [GroupComparison(text, "plant", "plant_height", "mm", d, "value", groups) for d in ("D1", "D2")],
        "agreements": [Agreement("leaf_area", "mm2", pairs, -1.0, 70.7, 16.7, 50)],
        "unmatched": [Unmatched(3, text, "leaf_area", text)],
        "failures": [text],
        "notes": [text],
    }


@pytest.fixture(scope="session")
def findings():
    return _findings


@pytest.fixture(scope="session")
def report(signpost, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    rows = [row for day in range(1, 13) for row in _scan_rows(day)]
    previews = {f"p_D{day}": preview(signpost(), TRAITS) for day in range(1, 12)}
    write_traits_report(path, Results(rows, **_findings()), previews)
    return path


@pytest.fixture
def page(visit, report):
    return visit(report)
