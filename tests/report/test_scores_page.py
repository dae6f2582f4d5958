from dataclasses import replace

import numpy as np
import pytest

from plantcept.metrics import Scorer
from plantcept.report import WorstScans, write_scores_report

NAME = "</title><script>alert(1)</script>"


@pytest.fixture
def scored(signpost):
    """Two scans; in the second, the high leaf is taken for stem."""
    truth = signpost(1000)
    wrong = replace(truth, segment=np.repeat([0, 1, 0], 1000), instance=np.repeat([-1, 1, -1], 1000))
    scorer, worst = Scorer(truth.classes), WorstScans()
    for name, predicted, score in (("good", truth, 1.0), (NAME, wrong, 0.5)):
        scorer.add(replace(truth, name=name), predicted)
        worst.add(replace(truth, name=name), predicted, np.array([0, 0, 1.0]), score)
    return scorer.result(), worst


def cells(page, section):
    rows = page.get_by_label(section, exact=True).locator("table").first.locator("tbody tr").all()
    return [row.locator("td").all_text_contents() for row in rows]


def test_scores_curves_and_plan_are_shown(scored, visit, tmp_path):
    scores, worst = scored
    curves = {"loss/total": [(1, 2.0), (5, np.nan), (9, 1.0)], "loss/dice": [(1, 1.0)], "validation/mIoU": [(9, 0.7)]}
    path, plan = tmp_path / "report.html", [("batch", "4", NAME)]
    write_scores_report(path, title=NAME, scores=scores, worst=worst, curves=curves, settings=plan, notes=[NAME])
    page = visit(path)
    assert page.title() == page.locator("h1").text_content() == page.locator("li").text_content() == NAME
    assert page.locator("dd").first.text_content() == "70.8%"
    assert [row[:2] for row in cells(page, "Scores")] == [["stem", "66.7"], ["leaf", "75.0"]]
    assert cells(page, "Confusion") == [["stem", "2,000", "0"], ["leaf", "1,000", "3,000"]]
    assert cells(page, "Scans") == [[NAME, "50.0", "50.0"], ["good", "100.0", "100.0"]]
    assert cells(page, "Plan") == [["batch", "4", NAME]]
    assert [figure.locator("circle").count() for figure in page.locator("figure").all()] == [3, 1]


def test_errors_are_marked_beside_the_truth_under_one_camera(scored, visit, pixels, hue, tmp_path):
    scores, worst = scored
    write_scores_report(path := tmp_path / "report.html", title="Run", scores=scores, worst=worst)
    page = visit(path)
    assert page.locator("h2").all_text_contents() == ["Scores", "Worst scans", "Confusion", "Scans"]
    seen = []
    for _ in range(2):
        truth, predicted, errors = np.split(pixels(page), 3, axis=1)
        lost, marked = hue(truth, "#2fb38c") & hue(predicted, "#f0b429"), hue(errors, "#d1004b")
        assert marked.sum() > 2000
        assert np.mean(lost != marked) < 1e-3
        seen.append(marked)
        page.locator("canvas").press("ArrowRight")
    assert (seen[0] != seen[1]).sum() > 100
    page.get_by_label("Next scan").click()
    assert not hue(pixels(page), "#d1004b").any()
