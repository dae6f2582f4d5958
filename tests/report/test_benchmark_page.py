from pathlib import Path

from plantcept.training.benchmark.page import write_benchmark_report
from plantcept.training.benchmark.results import Comparison, Outcome
from plantcept.training.benchmark.rows import Row


def test_the_page_ranks_by_validation_and_draws_each_row(visit, tmp_path):
    runs = [("<b>a</b>", 0.9, 0.5), ("b", 0.6, 0.8), ("b", 0.8, 0.8)]
    rows = [Row(Path(), name, None, {}, None, {}, 0, []) for name, _, _ in runs]
    shared = {"error": None, "training_minutes": 1, "inference_ms": 9}
    records = [shared | {"name": name, "test_miou": test, "validation_miou": val} for name, test, val in runs]
    outcome = Outcome("pots", "", [], [], rows, dict(enumerate(records)), {n: [(0, 0.2), (1, 0.7)] for n in range(3)})
    write_benchmark_report(tmp_path / "page.html", Comparison("Trial", [outcome], is_ranked=True))
    page = visit(tmp_path / "page.html")
    cells = page.locator("table").first.locator("td").all_inner_texts()
    assert cells[:3] == ["b", "70.0", "14.1"] and "<b>a</b>" in cells
    assert [figure.locator(".series").count() for figure in page.locator("figure").all()] == [2, 2, 2]
