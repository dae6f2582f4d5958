import base64
import io
import shutil

import numpy as np
import pytest
from PIL import Image

from plantcept import Cloud, OrganClass

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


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
