"""What the pages say, without a browser."""

import math
import re
from dataclasses import replace

import pytest

import bnbench
from bnbench.guide.evidence_file import read_evidence
from bnbench.reporting import meanings
from bnbench.reporting.formats import Linked, Valued, figure, timed, values_of
from bnbench.sweep.about import About, read_about, write_about
from bnbench_algorithms.interface import registry
from bnbench_algorithms.interface.criteria import ADDED, CRITERIA, SCORES
from bnbench_experiments import GUIDE_EVIDENCE
from support.report_records import record, sweep


def test_every_built_in_algorithm_and_criterion_has_a_meaning():
    own = [a for a in registry.methods().values() if type(a).__module__.startswith("bnbench_algo")]
    assert {adapter.name.partition("/")[2] for adapter in own} == set(meanings.ALGORITHMS)
    assert set(CRITERIA) - set(ADDED) == set(meanings.CRITERIA)


def test_a_cell_keeps_the_first_number_of_each_kind():
    cell = Linked([Valued("7", {"edges": 7}), timed(0.5), timed(9), figure(None, "{}"), "8"], [])
    assert values_of(cell) == {"edges": 7, "time": 0.5}


def test_a_folder_of_sweeps_gets_a_front_page_but_never_in_place_of_the_users(tmp_path):
    own, out = tmp_path / "own", tmp_path / "out"
    own.mkdir()
    write_about(sweep(own / "a #1", [record()]), About(name="first", description="<i>Why</i>"))
    sweep(own / "second", [record()])
    bnbench.report(own, out=out, pack=True)
    front = (out / "index.html").read_text()
    links = re.findall(r'<h2><a href="(.*)">(.*)</a>', front)
    assert links == [
        ("./a%20%231/index.html", "first: &lt;i&gt;Why&lt;/i&gt;"),
        ("./second/index.html", "second"),
    ]
    assert read_about([out / "a #1"]).name == "first"
    (own / "index.html").write_text("Mine")
    bnbench.report(own)
    assert (own / "index.html").read_text() == "Mine"
    (own / "second/about.json").write_text("[")
    with pytest.raises(bnbench.UserError, match="damaged"):
        bnbench.report(own / "second")


def test_the_thesis_tables_are_in_order_narrow_and_without_blanks(tmp_path):
    runs = [record(criterion=score) for score in SCORES] + [record("bnlearn/hc")]
    runs.append(record("native/junction-tree", task="inference", status="error", reason="No."))
    bnbench.report(sweep(tmp_path, runs))
    page = (tmp_path / "index.html").read_text()
    assert re.findall(r'id="table-(A\d+)"', page) == ["A3", "A10"]
    text = (tmp_path / "tables/A3.md").read_text()
    rows = [line.split("|")[1:-1] for line in text.splitlines() if line.startswith("| native")]
    assert max(map(len, rows)) == 7 and all(cell.strip() for row in rows for cell in row)
    assert "- hc: Hill climbing" in text and "- bdeu: Bayesian Dirichlet" in text


def test_the_guide_shows_no_figure_that_misleads():
    evidence = read_evidence(GUIDE_EVIDENCE)
    reference = {e.quality for e in evidence if e.method == "native/junction-tree"}
    assert reference == {"the reference for errors"}
    fitted = next(e for e in evidence if e.method == "native/mle")
    assert replace(fitted, value=-math.inf).quality == "some held-out rows impossible"
