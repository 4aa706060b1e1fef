"""What we return can be printed on a machine whose streams are not UTF-8."""

import contextlib
import io

import pytest

import anneal
from anneal.printing import Outline, Summarized, text_table
from problems.ising import lab
from tests.anneal.drivers.check import planted
from tests.toys import Parabola

narrow = pytest.mark.parametrize("encoding", ["ascii", "cp1252"])


class 放物線(Parabola):
    pass


def printed(thing, encoding):
    stream = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    with contextlib.redirect_stdout(stream):
        print(thing, [thing])
    return stream.buffer.getvalue().decode(encoding)


def test_a_report_says_how_to_mend_a_fault_in_ascii():
    report = str(anneal.check(planted.OnesFirst(4), time_limit=600))
    assert "log_proposal_ratio" in report and report.isascii()


@narrow
def test_names_in_a_report_are_spelt_out_only_where_they_must_be(encoding):
    report = anneal.check(放物線(), time_limit=0.1)
    assert printed(report, encoding).startswith(r"\u653e\u7269\u7dda:")
    assert printed(report, "utf-8").startswith("放物線:")


@narrow
def test_a_comparison_stays_aligned(encoding):
    schedules = {"冷": "linear", "broken": lambda stage: 1 / 0}
    comparison = anneal.compare(放物線(), schedules, runs=2, steps=50, workers=1)
    table = printed(comparison, encoding).splitlines()[7:10]
    assert table[1].startswith(r"\u51b7") and len(set(map(len, table))) == 1
    for part in (*comparison.verdicts, *comparison.contests):
        assert r"\u51b7" in printed(part, encoding)


@pytest.mark.filterwarnings("ignore::anneal.AnnealWarning")
def test_every_result_prints_to_an_ascii_stream():
    samples = anneal.sample(放物線(), 1.0, draws=50, seed=0)
    comparison = anneal.compare(放物線(), "linear", runs=1, steps=50, workers=1)
    scan = lab.scan("square", sizes=[4], temperatures=[2], sweeps=20, seed=0)
    for thing in (
        anneal.solve(放物線(), steps=50),
        samples,
        comparison.cells[0],
        comparison.runs[0],
    ):
        assert r"\u653e" in printed(thing, "ascii")
    for thing in (samples.estimates["energy"], scan, scan.points[0], scan.points[0]["energy"]):
        assert "+/-" in printed(thing, "ascii") and "±" in printed(thing, "cp1252")
    assert "pi covers" in printed(anneal.exact(planted.Bits(2), 1.0), "ascii")


def test_a_table_aligns_names_to_the_left_and_numbers_to_the_right():
    rows = [["name", "kind", "n"], ["a", "b", "100"]]
    assert text_table(rows).splitlines() == ["name  kind    n", "a        b  100"]
    assert text_table(rows, left=3).splitlines() == ["name  kind  n", "a     b     100"]


def test_a_summary_keeps_a_users_text_as_text():
    class Marked(Summarized):
        def _outline(self):
            return Outline("<b>冷", [("\x1b[2J", "<b>"), ("n", "1")], ["<b>\a"])

    lines = printed(Marked(), "ascii").split(" [<b>")[0].splitlines()
    assert lines == [r"<b>\u51b7", r"  \x1b[2J  <b>", "  n        1", r"<b>\x07"]
    assert "<b>" not in (markup := Marked()._repr_html_()) and markup.count("&lt;b&gt;") == 3
