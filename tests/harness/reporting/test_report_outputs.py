"""A report as its readers open it: in a browser without a network, in LaTeX, in a spreadsheet."""

import csv
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright

import bnbench
from bnbench.sweep.about import About, write_about
from bnbench_algorithms.interface import registry
from bnbench_algorithms.interface.criteria import SCORES
from support.report_records import NAMES, awkward_records, program, record, sweep

TIMES = {"slow": 12.0, "quick": 0.009, "middling": 0.8, "second": 2.0}


def probes(truth):
    """On incomplete medium tables, the library's best method is one that imputes first."""
    asked = {
        "offers": {"methods": 2, "areas": ["score-based"]},
        "declared": registry.get("native/hc").declarations(),
    }
    medium = asked | {"probe": {"kind": "discrete", "size": "medium", "complete": False}}
    small = asked | {"probe": {"kind": "discrete", "size": "small", "complete": True}}
    large = asked | {"probe": {"kind": "discrete", "size": "large", "complete": True}}
    numbers = small["probe"] | {"kind": "gaussian"}
    return [
        record("lib/sa", "wide", truth, **large),
        record("lib/sem", "holes", truth[:1], **medium),
        record("lib/tabu", "holes", truth, **medium, settings={"steps": ["knn"]}),
        record("lib/ges", "whole", truth, **small),
        record("other/pc", "whole", truth[:4], **small),
        record("lib/k2", "short", truth, **asked, probe=small["probe"] | {"few_rows": True}),
        record("lib/flop", "normal", truth, **asked, probe=numbers),
        record("lib/lingam", "skewed", truth, **asked, probe=numbers | {"far_from_normal": True}),
    ]


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    truth = [edge[::2] for edge in record()["dataset"]["truth"]["edges"]]
    runs = [
        record(f"mine/{name}", "plain", truth[: 2 * i], cpu_seconds=time, options={"alpha": 0.125})
        for i, (name, time) in enumerate(TIMES.items())
    ]
    runs.append(record("mine/late", "plain", status="timeout", reason="It passed the limit."))
    runs += [record(criterion=score, status="not-installed", reason="No.") for score in SCORES]
    runs += [record("bnlearn/hc", criterion=score) for score in SCORES]
    runs += [record(f"native/{name}", "names") for name in ("pc", "hpc", "si-hiton-pc")]
    runs += [
        record("native/hc", "raced", [], cpu_seconds=2, total_seconds=4),
        record("rival/hc", "raced", cpu_seconds=1, total_seconds=1),
    ]
    runs += [record("native/hc", "untrue")]
    runs[-1]["dataset"]["truth"] = None
    runs += [
        record("rival/pc", edges=truth[:2], criterion="mi", cpu_seconds=3),
        record("rival/gs", edges=truth[:5], criterion="mi", cpu_seconds=0.5),
    ]
    runs += probes(truth)
    folder = sweep(tmp_path_factory.mktemp("report"), [*runs, *awkward_records()])
    write_about(folder, About(name="trial", description="Mine <b>against</b> theirs"))
    bnbench.report(folder)
    return folder


@pytest.fixture(scope="module")
def browser():
    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser, report, tmp_path):
    alone = tmp_path / "index.html"
    alone.write_bytes((report / "index.html").read_bytes())
    page, requests, faults = browser.new_page(offline=True), [], []
    page.on("request", lambda request: requests.append(request.url))
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda fault: faults.append(fault))
    page.goto(alone.as_uri())
    yield page
    page.close()
    assert {url for url in requests if not url.startswith(("data:", "blob:"))} == {alone.as_uri()}
    assert not faults


def opened(page, name):
    table = page.locator(f"#table-{name}")
    table.evaluate("table => table.open = true")
    return table


def methods(table):
    return table.locator("tbody tr:visible td:nth-child(2)").all_inner_texts()


def test_the_page_opens_with_findings_and_has_every_table_and_figure(page, report):
    expect(page).to_have_title("trial: Mine <b>against</b> theirs · bnbench")
    expect(page.locator("h1 + p")).to_contain_text("It covers structure learning.")
    expect(page.locator("header img:visible")).to_have_count(1)
    expect(page.locator("header > .terms")).to_contain_text("Structural Hamming distance")
    assert "runs failed" not in page.locator("header").inner_text()
    page.get_by_text("All findings").click()
    expect(page.locator("header")).to_contain_text("8 runs failed")
    shown = page.locator(".table").evaluate_all("tables => tables.map(table => table.id)")
    assert set(shown) == {f"table-{path.stem}" for path in report.glob("tables/*.md")}
    widths = page.locator("img").evaluate_all(
        """images => Promise.all(images.map(async image => {
            await image.decode();
            return image.naturalWidth;
        }))"""
    )
    assert len(widths) == len(list(report.glob("figures/*.png"))) and min(widths) > 100


def test_a_column_sorts_by_the_chosen_figure_with_failures_last(page):
    table = opened(page, "structure-plain")
    table.locator("select").select_option("time")
    table.get_by_role("button", name="bic").click()
    assert methods(table) == [*sorted(TIMES, key=TIMES.get), "late"]
    table.get_by_role("button", name="bic").click()
    assert methods(table) == [*sorted(TIMES, key=TIMES.get, reverse=True), "late"]
    table.locator("select").select_option("edges")
    assert methods(table) == [*reversed(TIMES), "late"]
    table.get_by_role("button", name="Method").click()
    assert methods(table) == sorted([*TIMES, "late"])


def test_the_thesis_table_sorts_by_time_where_a_cell_has_it_in_one_line_with_edges(page):
    table = opened(page, "thesis")
    table.locator("select").select_option("time")
    table.get_by_role("button", name="rival", exact=True).click()
    assert methods(table)[:3] == ["gs", "pc", "pc"]  # the thesis has pc from two packages
    table.locator("select").select_option("edges")
    assert methods(table)[:3] == ["pc", "pc", "gs"]


def test_filters_keep_the_rows_with_every_word(page):
    table = opened(page, "structure-plain")
    table.locator("input").fill("MINE/s* 12")
    assert methods(table) == ["slow"]
    table.locator("input").fill("")
    page.locator("#search").fill("plain middling")
    assert methods(table) == ["middling"]
    expect(page.locator("#table-A3")).to_be_hidden()
    page.locator("#search").fill("")
    assert len(methods(table)) == 5


def test_a_filter_matches_whole_words_and_clearing_it_folds_nothing(page):
    table = opened(page, "structure-names")
    for words, kept in [("pc", ["pc"]), ("absent", []), ("", ["hpc", "pc", "si-hiton-pc"])]:
        table.locator("input").fill(words)
        assert methods(table) == kept


def test_the_address_restores_the_table_its_filter_and_its_order(page):
    table = opened(page, "structure-plain")
    table.locator("input").fill("s*")
    table.locator("select").select_option("time")
    for _ in range(2):
        table.get_by_role("button", name="bic").click()
    before = methods(table)
    page.reload()
    assert methods(table) == before and before[:2] == ["slow", "second"]
    expect(table.locator("input")).to_have_value("s*")
    expect(table).to_be_in_viewport()


def test_tables_and_figures_are_saved_as_the_reports_files(page, report):
    buttons = [
        *opened(page, "A3").get_by_text("Save as").all(),
        page.locator("header figure button"),
    ]
    for button, place in zip(buttons, ("tables", "tables", "figures"), strict=True):
        with page.expect_download() as saving:
            button.click()
        saved = saving.value
        assert saved.path().read_bytes() == (report / place / saved.suggested_filename).read_bytes()


def test_a_run_says_why_its_graph_is_left_out(page):
    opened(page, "structure-untrue").get_by_role("button", name="edges").click()
    expect(page.locator("dialog")).to_contain_text("left out: the dataset has no true graph")


def test_a_peers_wins_are_named_and_marked(page):
    expect(page.locator("header")).to_contain_text("than all native code: rival/hc on raced")
    expect(page.locator("header")).to_contain_text("rival in 1 of 1 row (hc on raced)")
    for name, panels in [("leaders", 1), ("speed", 2)]:  # speed has one for each clock
        marked = opened(page, name).locator("tr:has(.won) td:first-child")
        assert marked.all_text_contents() == ["raced"] * panels


def test_the_opening_gives_both_clocks(page):
    expect(page.locator(".found").filter(has_text="whole job")).to_contain_text("0.5× (0.25×)")


def test_the_thesis_and_speed_tables_explain_each_cell_without_a_figure(page):
    for name in ("A3", "thesis", "speed"):
        table = opened(page, name)
        expect(table.locator("> .legend")).to_contain_text("A dash means")
        assert "" not in table.locator("td").all_text_contents()


def test_failures_and_wins_sort_by_their_counts(page):
    for name, heading in [("ranks-shd", "Failed"), ("paired-shd", "Wins–ties–losses")]:
        panel = opened(page, name).locator(".panel").filter(has_text=heading).first
        column = panel.locator("th").all_text_contents().index(heading) + 1
        expect(panel.locator(f"td:nth-child({column}):not([data-values])")).to_have_count(0)


def test_names_are_defined_where_they_stand(page):
    table = opened(page, "structure-names")
    for name, meaning in [("bic", "Bayesian information"), ("hpc", "Hybrid parents")]:
        cell = table.locator("td, th").filter(has_text=name)
        cell.hover()
        assert meaning in cell.get_attribute("title")
    expect(table.locator(".terms")).to_contain_text("Structural Hamming distance")


def test_a_reader_states_their_table_and_gets_the_answer_and_its_evidence(page):
    answer = page.locator("#ask li:visible")
    expect(answer).to_contain_text("lib/ges")
    page.get_by_label("It has").fill("51")
    expect(answer).to_contain_text("lib/sa")
    page.get_by_label("It has").fill("30")
    expect(page.locator("#unanswered")).to_be_visible()
    page.get_by_label("Cells are missing").select_option("yes")
    page.reload()
    expect(answer).to_contain_text("lib/tabu with bic after knn")
    answer.get_by_text("See the evidence").click()
    evidence = page.locator("#table-guide-evidence")
    expect(evidence.locator("tbody tr:visible")).to_have_count(2)
    evidence.get_by_role("button", name="Quality").click()
    assert methods(evidence) == ["lib/tabu with bic after knn", "lib/sem with bic"]
    table = opened(page, "guide13")
    table.locator("input").fill("score-based categorical incomplete 30")
    expect(table.locator("tbody tr:visible td").nth(5)).to_have_text("✓ 1 of 1tabu after knn")


def test_the_answer_goes_by_rows_and_shape_and_says_how_sure_it_is(page):
    answer, shape = page.locator("#ask li:visible"), page.get_by_label("Its numbers are")
    expect(answer).to_contain_text("Against the best other library, other/pc with bic: better on 1")
    answer.get_by_text("The best of each library").click()
    expect(answer.locator("details button")).to_contain_text(["lib/ges", "other/pc"])
    expect(shape).to_be_hidden()
    page.locator("#ask [name=rows]").fill("99")
    expect(answer).to_contain_text("lib/k2")
    answer.get_by_text("See the evidence").click()
    assert methods(page.locator("#table-guide-evidence")) == ["lib/k2 with bic"]
    page.locator("#ask [name=rows]").fill("100")
    page.get_by_label("Its columns hold").select_option("continuous")
    expect(answer).to_contain_text("lib/flop")
    shape.select_option("far")
    page.reload()
    expect(answer).to_contain_text("lib/lingam")
    expect(answer).not_to_contain_text("default")
    page.locator("#ask [name=rows]").fill("99")
    expect(answer).to_contain_text("native/boss with adaptiveThis is the default.")


def test_the_first_columns_stay_in_view_on_a_narrow_screen(page):
    page.set_viewport_size({"width": 390, "height": 700})
    scroller = opened(page, "A3").locator(".scroll").first
    expect(scroller.locator("table.pin2")).to_be_visible()
    assert scroller.evaluate("box => (box.scrollLeft = 999, box.scrollLeft)") > 0
    for cell in scroller.locator("tbody tr").first.locator("td").all()[:2]:
        assert cell.bounding_box()["x"] >= scroller.bounding_box()["x"]
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_cell_leads_to_its_run(page):
    table, dialog = opened(page, "structure-plain"), page.locator("dialog")
    table.get_by_role("button", name="800 ms").click()
    for text in ("mine/middling with bic on plain, seed 0", "0.125", "numba", "4 missing"):
        expect(dialog).to_contain_text(text)
    expect(dialog.locator("svg[role=img] > path")).to_have_count(8)
    page.keyboard.press("Escape")
    table.get_by_role("button", name="over").click()
    expect(dialog).to_contain_text("It passed the limit.")


def test_names_stay_text_on_the_page(page):
    for name in NAMES:
        table = page.locator(".table").filter(has=page.locator("h3", has_text=f"{name}: discrete"))
        table.evaluate("table => table.open = true")
        assert f"{name} (word={name})"[:20] in table.inner_text()
        table.get_by_role("button", name="error").click()
        expect(page.locator("dialog pre")).to_have_text(f"Traceback {name}")
        expect(page.locator("dialog .reason")).to_have_text(name)
        page.keyboard.press("Escape")
        table.get_by_role("button", name="SHD").first.click()
        expect(page.locator("dialog g > title").first).to_have_text(name)
        page.keyboard.press("Escape")
    assert page.locator("script").count() == 3
    assert page.locator("img:not([src^='data:'])").count() == 0


def test_names_stay_text_in_markdown_and_spreadsheets(report):
    cells = set()
    for path in report.rglob("*.csv"):
        with path.open(encoding="utf-8") as file:
            cells.update(cell for row in csv.reader(file) for cell in row)
    assert {*NAMES, "'=1+1"} - cells == {"=1+1"}
    assert not [cell for cell in cells if cell.startswith("=")]
    markdown = "".join(path.read_text() for path in report.glob("tables/*.md"))
    assert "<" not in markdown and "a|b" not in markdown
    assert r"a\|b" in markdown and r"50%\_x" in markdown


def test_every_latex_table_compiles_and_fits_a_landscape_page(report):
    inputs = "".join(rf"\input{{tables/{p.name}}}" for p in sorted(report.glob("tables/*.tex")))
    (report / "all.tex").write_text(
        r"\documentclass{article}\usepackage[a4paper,landscape,margin=2cm]{geometry}"
        rf"\usepackage{{booktabs,longtable}}\begin{{document}}{inputs}\end{{document}}"
    )
    command = [program("pdflatex"), "-halt-on-error", "-interaction=batchmode", "all.tex"]
    done = subprocess.run(command, cwd=report, capture_output=True)
    log = (report / "all.log").read_text(errors="replace")
    assert done.returncode == 0, log[-2000:]
    assert "in alignment" not in log and "Missing character" not in log
    assert r"50\%\_x" in (report / "tables/missing.tex").read_text()
