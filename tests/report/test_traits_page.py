from dataclasses import replace

import numpy as np
import pytest

from plantcept.report import preview, write_traits_report
from plantcept.results.records import (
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
from plantcept.traits import measure_plant
from plantcept.traits.records import Mark, PlantTraits

LEAF, STEM, WIDTH = "#2fb38c", "#f0b429", "#1f3fe0"
MARKS = [
    Mark("leaf", 1, "width", np.array([[30, 0, 20], [30, 0, 40.0]])),
    Mark("leaf", 2, "width", np.array([[-25, 0, 70], [-25, 0, 90.0]])),
]
TRAITS = PlantTraits([], MARKS, np.array([0, 0, 1.0]), np.zeros(3))


def scan_rows(day):
    """Leaf ids swap tracks every day, and leaf 2 has no area on day 3."""
    rows = [Row(f"p_D{day}", "p", f"D{day}", "plant", None, None, "plant_height", 100.0 + day, "mm", "", "")]
    for leaf in (1, 2):
        row = replace(rows[0], organ="leaf", organ_id=leaf, track_id=(leaf + day) % 2)
        rows.append(replace(row, trait="leaf_width", value=20.5 + leaf))
        area = replace(row, trait="leaf_area", value=100.0 * day * leaf, unit="mm2")
        rows.append(replace(area, value=None, flag="too few points") if (day, leaf) == (3, 2) else area)
    return rows


def findings(text="p", scan="p_D2"):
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


@pytest.fixture(scope="module")
def report(signpost, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    rows = [row for day in range(1, 13) for row in scan_rows(day)]
    previews = {f"p_D{day}": preview(signpost(), TRAITS) for day in range(1, 12)}
    write_traits_report(path, Results(rows, **findings()), previews)
    return path


@pytest.fixture
def page(visit, report):
    return visit(report)


def middle(mask):
    return np.argwhere(mask).mean(axis=0)[::-1]


def column(page, number):
    return page.locator(f".side tbody:visible td:nth-child({number})").all_text_contents()


def press(page, name):
    page.locator(".plants").get_by_role("button", name=name).click()


def test_the_canvas_shows_the_plant_upright_with_marks_on_its_leaves(page, pixels, hue):
    picture = pixels(page)
    leaves, marks = hue(picture, LEAF), hue(picture, WIDTH)
    stem = round(middle(hue(picture, STEM))[0])
    left, right = np.s_[:, :stem], np.s_[:, stem:]
    assert leaves.sum() > 10_000
    assert middle(leaves[left])[1] < middle(leaves[right])[1] - 100
    for side in (left, right):
        assert middle(marks[side]) == pytest.approx(middle(leaves[side]), abs=6)
    page.get_by_label("width", exact=True).uncheck()
    assert not hue(pixels(page), WIDTH).any()


def test_rows_and_organs_pick_each_other(page, pixels, hue):
    whole = hue(pixels(page), LEAF)
    page.locator(".side tbody:visible tr").first.click()
    picked = pixels(page)
    low = hue(picked, LEAF)
    assert 0.4 < low.sum() / whole.sum() < 0.7
    assert middle(low)[1] > middle(whole)[1]
    assert middle(hue(picked, WIDTH)) == pytest.approx(middle(low), abs=6)
    page.locator("canvas").tap(position=dict(zip("xy", middle(whole & ~low), strict=True)))
    assert page.locator("tr[aria-current]:visible td").all_text_contents() == ["2", "1", "22.50", "200"]
    page.locator("canvas").press("Escape")
    assert page.locator("tr[aria-current]").count() == 0


def test_a_track_keeps_its_colour_and_stays_picked(page, pixels, hue):
    page.get_by_label("Colour").select_option("Colour by track")
    page.locator(".side tbody:visible tr").last.press("ArrowUp")
    assert page.locator(".about strong").text_content() == "leaf 1, track 0"
    before = middle(hue(pixels(page), "#0072b2"))
    press(page, "Next scan")
    assert page.locator(".about strong").text_content() == "leaf 2, track 0"
    assert middle(hue(pixels(page), "#0072b2"))[1] < before[1] - 100


def test_mouse_keys_and_fingers_move_the_camera(page, pixels, hue):
    def leaves():
        return hue(pixels(page), LEAF)

    start, box = leaves(), page.locator("canvas").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x - 120, y)
    page.mouse.up()
    assert leaves().sum() < 0.5 * start.sum()  # nearly edge on
    for key in ["ArrowRight"] * 5 + ["Shift+ArrowDown"]:
        page.keyboard.press(key)
    assert middle(leaves()) - middle(start) == pytest.approx([0, 24], abs=1)
    page.mouse.move(x, y)
    page.mouse.wheel(0, 350)
    page.wait_for_timeout(50)
    assert leaves().sum() / start.sum() == pytest.approx(0.25, abs=0.08)
    fingers = page.context.new_cdp_session(page)
    for kind, gaps in (("touchStart", (-30, 30)), ("touchMove", (-60, 60)), ("touchEnd", ())):
        touches = [{"x": x + gap, "y": y} for gap in gaps]
        fingers.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": touches})
    assert leaves().sum() / start.sum() == pytest.approx(1, abs=0.1)


def test_the_table_sorts_filters_and_pages(page):
    press(page, "All values")
    assert len(column(page, 1)) == 15
    page.locator(".side").get_by_label("Trait").locator("visible=true").select_option("leaf area (24)")
    areas = sorted(100 * day * leaf for day in range(1, 13) for leaf in (1, 2) if (day, leaf) != (3, 2))
    for expected in (areas, areas[::-1]):
        page.get_by_role("button", name="Value", exact=True).or_(page.locator("[aria-sort] button")).click()
        shown = column(page, 6)
        press(page, "Next page")
        assert shown + column(page, 6) == [f"{area:,}" for area in expected] + ["\N{EN DASH}"]
    page.get_by_role("button", name="Scan", exact=True).click()
    page.locator(".side").get_by_role("searchbox").fill("AREA d1")
    assert column(page, 1)[::2] == ["p_D1", "p_D10", "p_D11", "p_D12"]
    assert set(column(page, 7)) == {"mm²"}


def test_a_flag_leads_to_its_organ(page):
    press(page, "Flagged (1)")
    page.get_by_role("cell", name="too few points", exact=True).click()
    assert page.get_by_label("Scan", exact=True).input_value() == "p_D3"
    assert page.locator(".about p").text_content() == "leaf area: too few points"


def test_reasons_filter_one_by_one_and_a_lacking_class_is_no_alarm(signpost, visit, tmp_path):
    [fruits] = [each for each in measure_plant(signpost(3)).measurements if each.trait == "fruit_count"]
    first = Row("a", "a", "", "plant", None, None, fruits.trait, fruits.value, fruits.unit, "", fruits.flag)
    flags = ["torn", "torn; sparse", "sparse", ""] * 6
    rows = [replace(first, organ="leaf", organ_id=n, trait="leaf_area", flag=flag) for n, flag in enumerate(flags)]
    write_traits_report(path := tmp_path / "report.html", Results([first, *rows]), {})
    page = visit(path)
    assert page.locator(".side li").text_content() == f"fruit count: {fruits.flag}"
    press(page, "Flagged (18)")
    page.get_by_role("combobox", name="Flag").select_option("sparse (12)")
    assert column(page, 2) == [str(n) for n, flag in enumerate(flags) if "sparse" in flag]


def test_charts_place_their_points_and_lead_to_them(page):
    assert page.locator("h2").all_text_contents() == [
        "Plants",
        "Failed scans",
        "Notes",
        "Growth",
        "Groups",
        "Reference",
    ]
    days = [float(dot.get_attribute("cx")) for dot in page.get_by_label("Growth").locator("circle").all()]
    assert days[2] - days[1] == pytest.approx(2 * (days[1] - days[0]))
    reference = page.get_by_label("Reference", exact=True)
    assert "R² = -1.000" in reference.locator("figcaption").text_content()
    line = reference.locator(".diagonal").evaluate(
        "(path) => [0, 999].map((at) => path.getPointAtLength(at)).map((p) => p.x + p.y)"
    )
    exact, high = (
        sum(float(dot.get_attribute(each)) for each in ("cx", "cy")) for dot in reference.locator("circle").all()
    )
    assert line == pytest.approx([exact, exact])
    assert high < exact
    reference.locator("circle").last.click()
    assert page.get_by_label("Scan", exact=True).input_value() == "p_D2"
    assert page.locator(".about strong").text_content().startswith("leaf 2")


def test_a_scan_without_a_preview_has_only_its_table(page, pixels, hue):
    press(page, "Previous scan")
    assert not hue(pixels(page), LEAF).any()
    assert column(page, 4) == ["1,200", "2,400"]


def test_a_narrow_window_needs_no_sideways_scrolling(page, pixels, hue):
    page.set_viewport_size({"width": 360, "height": 700})
    press(page, "All values")
    assert hue(pixels(page), LEAF).sum() > 3000
    assert page.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.parametrize(
    "text",
    ["</script><script>alert(1)</script><!--<script>", "__proto__", "\"'&amp;<img src=x> {{ 1 }} 番茄\u2028\udce9"],
)
def test_names_stay_text(text, signpost, visit, pixels, tmp_path):
    row = Row(text, text, text, text, 1, 1, text, 1.0, text, text, text)
    path = tmp_path / "report.html"
    write_traits_report(path, Results([row], **findings(text, text)), {text: preview(signpost(leaf=text))})
    page = visit(path)
    page.locator(".side tbody:visible tr").click()
    assert len(np.unique(pixels(page))) > 50
    shown = text.rstrip("\udce9")
    for place in (".picker option", ".stage .legend span", ".about strong", ".about p", ".lines li", "td", "figure"):
        assert any(shown in each for each in page.locator(place).all_text_contents()), place
    assert page.locator("img, script:not([type])").count() == 1


def test_the_page_may_not_make_requests(browser, report):
    page = browser.new_page(offline=True)
    page.goto(report.as_uri())
    refused = page.evaluate(
        """() => new Promise((resolve) => {
            addEventListener("securitypolicyviolation", (event) => resolve(event.effectiveDirective));
            fetch("data:,").then(() => resolve("allowed"), () => {});
        })"""
    )
    page.close()
    assert refused == "connect-src"


def test_sections_that_do_not_apply_are_left_out(visit, tmp_path):
    write_traits_report(path := tmp_path / "report.html", Results([], failures=["a.ply: empty"]), {})
    assert visit(path).locator("h2, li").all_text_contents() == ["Failed scans", "a.ply: empty"]


def test_many_scans_share_a_bounded_page(signpost, tmp_path):
    rows = [row for day in range(200) for row in scan_rows(day)]
    previews = dict.fromkeys((row.scan for row in rows), preview(signpost(20_000), TRAITS))
    write_traits_report(path := tmp_path / "report.html", Results(rows), previews)
    assert 15e6 < path.stat().st_size < 21e6
