from dataclasses import replace

import numpy as np
import pytest

from plantcept.report import preview, write_traits_report
from plantcept.traits import measure_plant
from plantcept.traits.results import (
    GroupComparison,
    GroupSummary,
    Results,
    Row,
)

LEAF = "#2fb38c"


def column(page, number):
    return page.locator(f".side tbody:visible td:nth-child({number})").all_text_contents()


def press(page, name):
    page.locator(".plants").get_by_role("button", name=name).click()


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


def test_groups_keep_their_colours_and_uneven_dates_their_gaps(visit, tmp_path):
    wet, dry = (GroupSummary(name, 1, mean, None, None, None) for name, mean in (("wet", 2), ("dry", 1)))
    dates = "2024-05-01", "2024-05-02", "2024-05-05"
    comparisons = [GroupComparison("water", "plant", "plant_height", "mm", date, "value", [wet, dry]) for date in dates]
    comparisons.append(replace(comparisons[0], trait="canopy_width", groups=[dry]))
    write_traits_report(path := tmp_path / "report.html", Results([], comparisons=comparisons), {})
    dots = visit(path).locator("circle").all()
    x, colours = [float(dot.get_attribute("cx")) for dot in dots], [dot.get_attribute("fill") for dot in dots]
    assert x[2] - x[1] == pytest.approx(3 * (x[1] - x[0]))
    assert colours[0] != colours[3] == colours[6]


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
def test_names_stay_text(text, signpost, findings, visit, pixels, tmp_path):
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
    rows = [Row(f"p{day}", "p", "", "plant", None, None, "leaf_count", 2, "count", "", "") for day in range(200)]
    previews = dict.fromkeys((row.scan for row in rows), preview(signpost(20_000)))
    write_traits_report(path := tmp_path / "report.html", Results(rows), previews)
    assert 15e6 < path.stat().st_size < 21e6
