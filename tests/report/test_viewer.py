import numpy as np
import pytest

LEAF, STEM, WIDTH = "#2fb38c", "#f0b429", "#1f3fe0"


def middle(mask):
    return np.argwhere(mask).mean(axis=0)[::-1]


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
    page.get_by_label("Next scan").click()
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
