"""Draws the pictures of the tutorial and the guides from the simulated example scans.

    python docs/pictures/make.py WORK

It needs plantcept-photos, Playwright and Chromium. WORK is a scratch folder; a second run reuses the model in it.
"""

import io
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from PIL import Image, ImageOps
from playwright.sync_api import Page, sync_playwright

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parents[1] / "examples"
PANEL = 640  # the width of each panel that --picture draws
COMMANDS = """
segment plant.ply --unit mm --up +z --out labelled --picture
measure plant.ply --unit mm --up +z --out results
segment formats/metres.xyz --unit m --up +y --out upright --picture
segment formats/metres.xyz --unit m --up +z --out sideways --picture
measure series --unit mm --up +z --groups tables/groups.csv --reference tables/ruler.csv --out growth
segment series --unit mm --up +z --out labelled-series --picture
measure potted.ply --scale cube=20mm --up +z --out potted-results
split plot.ply --unit mm --up +z --out plants --picture
reconstruct photos --cube 20mm --out clouds/seedling.ply --picture
segment pea/pea4.ply --up +z --out before --picture
segment pea/pea4.ply --up +z --weights pea-model --out after --picture
measure pea/pea4.ply --unit mm --up +z --out pea-results
evaluate held-back --out scores
"""


def run(*words: str | Path) -> None:
    subprocess.run([sys.executable, *words], check=True)


def run_product() -> None:
    run(EXAMPLES / "example_scans.py", ".")
    run(EXAMPLES / "example_photos.py", "photos")
    if not Path("pea-model").exists():
        run("-m", "plantcept", "train", "corrected", "--up", "+z", "--minutes", "2", "--out", "pea-model")
    for line in COMMANDS.strip().splitlines():
        run("-m", "plantcept", *shlex.split(line))


def save(name: str, *parts: Image.Image, width: int = 1100) -> None:
    """The parts side by side, as a JPEG file."""
    height = min(part.height for part in parts)
    whole, left = Image.new("RGB", (sum(part.width for part in parts), height)), 0
    for part in parts:
        whole.paste(part, (left, 0))
        left += part.width
    whole.thumbnail((width, 2 * width), Image.Resampling.LANCZOS)
    whole.save(HERE / f"{name}.jpg", quality=82, optimize=True)


def panel(path: str, number: int = -1) -> Image.Image:
    """One panel of a picture, without the legend."""
    picture = Image.open(path)
    left = number * PANEL % picture.width
    return picture.crop((left, 0, left + PANEL, PANEL + 36))


def save_drawings() -> None:
    save("organs", Image.open("labelled/plant.png"))
    save("up-axis", panel("upright/metres.png"), panel("sideways/metres.png"), width=760)
    save("plot", panel("plants/plot.png"))
    cloud = panel("clouds/seedling.cloud.png", 0)
    photo = Image.open("photos/IMG_0025.jpg")
    save("photos", photo.resize((photo.width * cloud.height // photo.height, cloud.height)), cloud, width=760)
    save("taught", panel("before/pea4.png"), panel("after/pea4.png"), width=900)
    save("many", *(panel(f"labelled-series/plant{plant}_D18.png") for plant in "ABDE"))


def section(page: Page, title: str, height: int = 2000) -> Image.Image:
    picture = Image.open(io.BytesIO(page.locator(f"section[aria-label^='{title}']").first.screenshot()))
    return ImageOps.expand(picture.crop((0, 2, picture.width, min(height, picture.height - 2))), 16, "white")


def save_reports(page: Page) -> None:
    def visit(path: str) -> None:
        page.goto(Path(path).resolve().as_uri())

    visit("results/report.html")
    save("report", Image.open(io.BytesIO(page.screenshot())))
    page.locator(".side > :not([hidden]) table").last.locator("tbody td").first.click()
    save("picked-leaf", section(page, "Plants"))
    visit("pea-results/report.html")
    page.locator(".stage select").last.select_option(index=1)
    save("wrong-count", section(page, "Plants"))
    visit("potted-results/report.html")
    save("potted", section(page, "Plants"))
    visit("growth/report.html")
    for title, height in ("Growth", 432), ("Groups", 378), ("Reference", 2000):
        save(title.lower(), section(page, title, height))
    visit("scores/evaluation.html")
    page.locator(".bar select").last.select_option(index=1)
    save("evaluation", section(page, "Worst"))


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    os.chdir(sys.argv[1])
    run_product()
    save_drawings()
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        save_reports(browser.new_context(offline=True, viewport={"width": 1280, "height": 800}).new_page())
