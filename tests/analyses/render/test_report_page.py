"""The published report, in a real browser with no network."""

import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
from made_up_runs import point, write_run
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Needs Chromium, which .ci/run installs.")


@pytest.fixture
def visit(tmp_path):
    """Opens a page away from its folder, and fails on any error or request."""
    problems = []
    with sync_playwright() as playwright:
        quiet = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"]
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=quiet, chromium_sandbox=os.geteuid() != 0)

        def open_page(path):
            page = browser.new_page(offline=True)
            page.on("pageerror", problems.append)
            page.on("console", lambda message: problems.append(message.text))
            page.on("request", lambda request: request.url.endswith("alone.html") or problems.append(request.url[:80]))
            page.goto(Path(shutil.copy(path, tmp_path / "alone.html")).as_uri())
            return page

        yield open_page
        browser.close()
    assert problems == []


def shown_rows(page, table):
    return [row.split("\t") for row in page.locator(f"{table} tbody tr:visible").all_inner_texts()]


def test_a_reader_sees_the_findings_filters_and_points_at_a_seed(visit, rendered):
    page, scores = visit(rendered / "report.html"), pd.read_csv(rendered / "scores.csv")
    assert page.locator("h2").first.inner_text() == "Findings"
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 300)")
    board = pd.read_csv(rendered / "leaderboard.csv")
    assert [float(row[2]) for row in shown_rows(page, "#chosen")] == pytest.approx(
        list(100 * board["xgboost"]), abs=0.051
    )

    page.select_option("#dataset", "abalone")
    for name in set(scores["generator"]) - {"cart"}:
        page.uncheck(f"#generators input[value='{name}']")
    cart = scores.query("dataset == 'abalone' and generator == 'cart'")
    assert [row[:3] for row in shown_rows(page, "#chosen")] == [
        ["cart", "5", f"{100 * cart.query('selected')['xgboost'].mean():.1f}"]
    ]
    assert page.locator("[data-dataset]:visible summary").all_inner_texts() == ["abalone"]
    assert [row[0] for row in shown_rows(page, "[data-dataset=abalone]")][:2] == ["real rows", "cart"]
    assert page.locator(".study th:visible", has_text="tabsyn").count() == 0
    assert page.locator("#plot .seed").count() == len(cart)

    last = cart.query("step == 80 and seed == 4").iloc[0]
    page.locator("#plot .seed").last.hover()
    figures = f"XGBoost {100 * last['xgboost']:.1f}, DCROverfit {100 * last['dcr_overfit']:.1f}"
    assert page.inner_text("#tooltip") == f"cart, 80 rows a leaf, seed 4: {figures}"
    page.mouse.move(0, 0)
    assert page.is_hidden("#tooltip")


def test_a_users_text_stays_text_and_a_failed_seed_is_left_out_of_the_plot(visit, tmp_path, cli):
    knob = "</script><img src=x onerror=alert(1)>"
    jobs = {(name, "g", seed): [point(7, 0.5, 0.9)] for name in "ab" for seed in (0, 1)} | {("b", "g", 1): "Timed out."}
    cli("report", write_run(tmp_path / "run", jobs, knob=knob))
    page = visit(tmp_path / "run" / "report.html")
    assert "Timed out." in page.inner_text(".verdict.bad")
    page.select_option("#dataset", "b")
    page.locator("#plot polygon").hover()
    assert page.inner_text("#tooltip") == f"g, 7 {knob}, seed 0: XGBoost 50.0, DCROverfit 90.0"
