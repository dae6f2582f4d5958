"""The graph in the report, on a plant with a gap in its stem, a branch and a compound leaf."""

import numpy as np
import pytest
from pytest import approx

import plantcept
from plantcept.report import preview
from plantcept.traits import measure_plant

LEAF, STEM = "#2fb38c", "#f0b429"
BRIDGED, ANGLE, OUTLINE = (230, 17, 200), (209, 0, 75), (0, 92, 150)


@pytest.fixture(scope="module")
def report(bush, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bush")
    plantcept.write(bush, folder / "bush.ply")
    plantcept.measure(folder / "bush.ply", out=folder / "out")
    return folder / "out" / "report.html"


def ink(picture, colour):
    return np.abs(picture - colour).max(axis=-1) < 30


def cell(page, organ, id, number=0):
    table = page.locator(".side .table:visible", has=page.get_by_role("button", name=f"{organ} id", exact=True))
    return table.locator("tbody tr", has=page.locator(f"td:first-child:text-is('{id}')")).locator("td").nth(number)


def test_the_skeleton_has_the_nodes_and_bridges_the_gap(bush):
    small = preview(bush, measure_plant(bush, leaf_instance="leaflet"))
    heights = {(each.organ, each.kind): each.points[:, 2] * small.step for each in small.skeleton}
    assert heights["stem", "nodes"][::-1] == approx([61, 112.5, 161, 201], abs=4)
    assert heights["stem", "bridged"][[0, -1]] == approx([72, 97], abs=8)
    assert {kind for _, kind in heights} == {"stem", "branch", "petiole", "bridged", "nodes"}
    assert [each.organ for each in small.skeleton if each.kind == "bridged"] == ["stem"]
    owners = dict(zip(small.owners, np.split(small.points * small.step, small.sizes.cumsum()), strict=False))
    assert np.quantile(owners["branch", 1][:, 2], [0.02, 0.98]) == approx([113, 212], abs=8)


def test_each_new_trait_has_its_line(bush):
    traits = measure_plant(bush, leaf_instance="leaflet")
    lines = {(mark.organ, mark.organ_id, mark.trait): mark.points for mark in traits.marks}
    values = {(each.organ, each.organ_id, each.trait): each.value for each in traits.measurements}

    def angle(first, corner, second):
        return np.degrees(np.arctan2(np.linalg.norm(np.cross(a := first - corner, b := second - corner)), a @ b))

    for key in [("leaf", 9, each) for each in ("insertion_height", "internode_length", "petiole_length")]:
        assert np.linalg.norm(np.diff(lines[key], axis=0), axis=1).sum() == approx(values[key], rel=0.01), key
    for key in ("leaf", 1, "leaf_base_angle"), ("leaf", 1, "leaf_droop"), ("branch", 1, "branch_angle"):
        assert angle(*lines[key]) == approx(values[key], abs=1), key
    before, centre, own, *arc = lines["leaf", 9, "divergence_angle"]  # from the branch at +y to the leaf at -x
    assert [(each - centre) / np.linalg.norm(each - centre) for each in (before, own)] == approx(
        np.array([[0, 1, 0], [-1, 0, 0]]), abs=0.1
    )
    assert all(x < 3 and y > -3 for x, y, _ in arc)


def test_bridged_stretches_stand_out_and_can_be_hidden(page, pixels):
    assert ink(pixels(page), BRIDGED).sum() > 20
    page.get_by_label("bridged", exact=True).uncheck()
    assert not ink(pixels(page), BRIDGED).any()


def test_a_compound_leaf_a_leaflet_and_a_branch_light_up(page, pixels, hue):
    page.get_by_role("button", name="Top").click()
    cell(page, "leaflet", 6).click()
    leaflet = hue(pixels(page), LEAF)
    page.get_by_role("button", name="Show leaf 9").click()
    leaf = hue(pixels(page), LEAF)
    assert 2.4 < leaf.sum() / leaflet.sum() < 3.8 and (leaf & leaflet).sum() > 0.85 * leaflet.sum()
    assert "petiole length" in page.locator(".traits").text_content()

    cell(page, "branch", 1).click()
    picture = pixels(page)
    assert not hue(picture, LEAF).any() and "branch angle" in page.locator(".traits").text_content()
    page.locator("canvas").press("Escape")
    page.locator("canvas").tap(
        position=dict(zip("yx", np.median(np.argwhere(hue(picture, STEM)), axis=0), strict=True))
    )
    assert page.locator(".about strong").text_content() == "branch 1"


def test_a_trait_shows_its_line_alone(page, pixels):
    assert not ink(pixels(page), OUTLINE).any()
    page.get_by_role("button", name="projected area").click()
    assert ink(pixels(page), OUTLINE).any()
    cell(page, "leaf", 9).click()
    every = ink(pixels(page), ANGLE).sum()
    page.locator(".traits").get_by_role("button", name="divergence angle").click()
    assert 0 < ink(pixels(page), ANGLE).sum() < 0.8 * every
    page.locator(".traits").get_by_role("button", name="internode length").click()
    assert not ink(pixels(page), ANGLE).any()
