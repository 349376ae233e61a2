"""Every kind of page, in a real browser with no network, on a desktop and on a phone."""

import os
import re
import shutil
from urllib.parse import unquote

import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from made_up_runs import judged, write_run
from places import ROOT
from playwright.sync_api import expect, sync_playwright

from tabfrontier.analyses.exhibits.styles import INK
from tabfrontier.analyses.load.prior_study import read_study
from tabfrontier.analyses.render.assessment import write_page
from tabfrontier.analyses.render.pages import as_html
from tabfrontier.analyses.stats.findings import analyse
from tabfrontier.analyses.stats.results import read_results
from tabfrontier.analyses.studies.benchmark import benchmark_page
from tabfrontier.analyses.studies.comparison import comparison_page
from tabfrontier.analyses.studies.priors.page import prior_page
from tabfrontier.bench.metrics.assessment import Assessment, BrokenRule, ExposedLine
from tabfrontier.bench.metrics.catalogue import METRICS
from tabfrontier.bench.metrics.verdict import Verdict
from tabfrontier.bench.runs.records.generators import ColumnSummary

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Needs Chromium, which .ci/run installs.")
DESKTOP, PHONE = {"width": 1280, "height": 900}, {"width": 390, "height": 800}
MARKUP = "</script><img src=x onerror=alert(1)>'\"\\"
LEVELS = {"cart": 0.8, "cart+head": 0.9, "copula": 0.5, "copula+head": 0.6, MARKUP: 0.3, "relabel": 0.1}
SMALLEST_TEXT = """() => Math.min(...[...document.querySelectorAll("body *")]
  .filter((each) => each.checkVisibility() && [...each.childNodes].some((node) => node.data?.trim()))
  .map((each) => [parseFloat(getComputedStyle(each).fontSize), each.getScreenCTM?.() ?? new DOMMatrix()])
  .map(([size, scaling]) => size * Math.hypot(scaling.a, scaling.b)))"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        quiet = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=quiet, chromium_sandbox=os.geteuid() != 0)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page away from its folder, and fails on any error or request."""
    problems, page = [], browser.new_page(offline=True, viewport=DESKTOP, has_touch=True)
    page.set_default_timeout(20_000)
    page.on("pageerror", problems.append)
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda request: "alone.html" in request.url or problems.append(request.url[:80]))

    def open_page(html):
        (tmp_path / "alone.html").write_text(html, encoding="utf-8")
        page.goto((tmp_path / "alone.html").as_uri())
        return page

    yield open_page
    page.close()
    assert problems == []


def sweeps(datasets):
    return {
        (dataset, name, seed): [judged(step, level - loss - step / 100 + seed / 100) for step in (1, 20)]
        for dataset, loss in datasets.items()
        for name, level in LEVELS.items()
        for seed in range(3)
    }


def benchmark(folder):
    findings = analyse(write_run(folder, sweeps({"easy": 0, "hard": 0.1}), knob=MARKUP, protocol=2))
    return as_html(benchmark_page(read_results(findings, folder)))


def comparison(folder):
    findings = analyse(write_run(folder, sweeps({"table": 0}), compare=True, protocol=2))
    added, labels = findings.run.manifest.comparison, [MARKUP, "constructor", "a label that is far too long for a line"]
    added.columns = [
        ColumnSummary(name=MARKUP, kind="category", bins=labels, real=[0.5, 0.3, 0.2], synthetic=[1, 0, 0])
    ]
    added.released_rows, added.equal_rows = 4000, 7
    return as_html(comparison_page(findings))


def priors(folder):
    return as_html(prior_page(read_study(ROOT / "tests" / "stored" / "format-1" / "priors")))


def score(folder):
    scores = dict.fromkeys(METRICS, 0.5) | {"xgboost_real": 0.9}
    exposed, rules = [ExposedLine(2, 3, MARKUP)], [BrokenRule(MARKUP, 0.1, 0)]
    write_page(
        Assessment(scores, Verdict("leaks", ("They do.",), True), exposed, rules, [MARKUP], "9 rows."), folder / "x"
    )
    return (folder / "x").read_text(encoding="utf-8")


def exhibit(page, title):
    return page.locator(".exhibit", has=page.locator("h3, summary").get_by_text(title, exact=True))


def drawn(page, title):
    chart = exhibit(page, title).locator(".chart").first
    chart.scroll_into_view_if_needed()
    chart.locator("svg").first.wait_for()
    return chart


def shown_rows(page, title):
    rows = exhibit(page, title).locator("tbody tr:not(.divider):visible")
    texts = rows.evaluate_all("(rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent))")
    return {name: cells for name, *cells in texts}


def check_reading(page, size):
    """It fits, has no tiny text, passes axe, shows a user's markup as text, and has contents that lead somewhere."""
    page.set_viewport_size(size)
    page.wait_for_function("() => document.documentElement.scrollWidth <= innerWidth")
    assert page.evaluate(SMALLEST_TEXT) >= 11.9
    assert (found := Axe().run(page, {"exclude": [".panel svg"]})).violations_count == 0, found.generate_report()
    assert (page.locator("img").count(), page.locator("cite").count()) == (0, 2)
    targets = (
        "(links) => links.map((link) => document.getElementById(link.hash.slice(1)).firstElementChild.textContent)"
    )
    assert page.locator("nav ol a").evaluate_all(targets) == page.locator("nav ol a").all_text_contents()


@pytest.mark.parametrize(("make", "size"), [(priors, PHONE), (score, DESKTOP)])
def test_a_page_is_accessible_and_readable(visit, tmp_path, make, size):
    check_reading(visit(make(tmp_path)), size)


def test_filters_apply_everywhere_survive_a_reload_and_reset(visit, tmp_path):
    page = visit(benchmark(tmp_path))
    assert shown_rows(page, "Leaderboard")["cart"][0] == "75.0 ± 2.5"
    page.select_option("#dataset", "hard")
    page.click("#generators summary")
    page.click("#none")
    page.get_by_label("cart", exact=True).check()
    page.reload()
    page.evaluate("document.querySelectorAll('.exhibit:has(table)').forEach((each) => (each.open = true))")

    assert {name: cells[0] for name, cells in shown_rows(page, "Leaderboard").items()} == {
        "real rows": "100.0",
        "cart": "70.0 ± 2.5",
    }
    for title in ("The ranking", "The frontier"):
        expect(drawn(page, title)).to_contain_text("cart")
        expect(drawn(page, title)).not_to_contain_text("copula")
    expect(drawn(page, "The ranking")).to_contain_text("70.0")
    assert "40" not in drawn(page, "The ranking").text_content(), "The axis follows the filters."
    assert "copula" not in "".join(page.locator(":is(table, .legend, .chart):visible").all_inner_texts())
    assert (exhibit(page, "easy").is_visible(), exhibit(page, "hard").is_visible()) == (False, True)
    assert "no figures for hard alone" in exhibit(page, "Mean ranks").get_attribute("data-why")

    check_reading(page, DESKTOP)

    page.click("#reset")
    assert (len(shown_rows(page, "Leaderboard")), page.url.endswith(".html")) == (1 + len(LEVELS), True)
    expect(drawn(page, "The ranking")).to_contain_text("copula")


def test_a_point_gives_its_figures_to_a_mouse_a_finger_and_the_keyboard(visit, tmp_path):
    page = visit(comparison(tmp_path))
    chart, readout = drawn(page, "Quality against privacy"), page.locator("#readout")
    assert "cart+head: recommended" in chart.text_content()
    ring = chart.locator(f".mark-symbol path[stroke='{INK}']").first.bounding_box()
    x, y = ring["x"] + ring["width"] / 2, ring["y"] + ring["height"] / 2
    figures = "cart+head, as selected\nQuality (%): 90\nPrivacy: DCROverfit (%): 99.9"
    page.mouse.move(x, y)
    assert readout.text_content() == figures
    page.mouse.move(0, 0)
    assert readout.text_content() == ""
    page.touchscreen.tap(x, y)
    assert readout.text_content() == figures

    columns = drawn(page, "Each column")
    columns.press("Home")
    assert readout.text_content().replace(" ", "") == f"real rows\n{MARKUP}\nRows (%): 50".replace(" ", "")
    columns.press("ArrowRight")
    assert readout.text_content() == "real rows\nconstructor\nRows (%): 30"
    assert "a label that is far too long for a line" in " ".join(columns.locator("tspan").all_text_contents())
    assert "Of the 4,000 rows of synthetic.csv, 7 still equal a row of your table" in page.inner_text("#caveats")

    check_reading(page, PHONE)
    table = exhibit(page, "Leaderboard").locator(".scroll")
    assert table.evaluate("(each) => ((each.scrollLeft = 300), each.scrollLeft)") == 300
    assert table.locator("tbody th").first.bounding_box()["x"] == table.bounding_box()["x"]


def test_the_published_report_opens_on_its_leader_and_links_to_every_page(visit, rendered):
    pages = set(rendered.rglob("*.html"))
    for path in pages:
        before_scripts = path.read_text(encoding="utf-8").partition("<main>")[0]
        links = {(path.parent / unquote(link)).resolve() for link in re.findall(r'href="([^#"]+)"', before_scripts)}
        assert links == {each.resolve() for each in pages - {path}}

    page, board = (
        visit((rendered / "report.html").read_text(encoding="utf-8")),
        pd.read_csv(rendered / "leaderboard.csv"),
    )
    best = board[~board["control"] & ~board["generator"].str.contains(r"\+head|auto")].iloc[0]
    assert best["generator"] in page.inner_text("#answer")
    assert page.locator("header .value").first.inner_text() == f"{best['overall']:.1%}"
    assert shown_rows(page, "Leaderboard")[best["generator"]][0].startswith(f"{100 * best['overall']:.1f}")
    expect(drawn(page, "The frontier")).to_contain_text(best["generator"])
