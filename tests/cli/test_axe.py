"""VTune's gprof-cc report."""

import re

import pytest
from support import DATA, callviz, corpus, profile

REPORT = (DATA / "axe" / "cycle.axe").read_text()


@pytest.mark.parametrize(
    "text",
    [
        REPORT,
        "vtune: Executing actions 75 %\n" + REPORT.replace("\n", "  \r\n"),
        REPORT.replace("\n", "\n\n"),
        re.sub(" +", " ", REPORT).replace(".", ","),
        REPORT.replace(" ", "\u00a0"),
    ],
    ids=["clean", "title", "double-spaced", "collapsed-commas", "no-break-spaces"],
)
def test_measured_costs(text):
    p = profile(stdin=text)
    assert (p["format"], p["unit"], p["totals"], p["total"]) == ("axe", "seconds", "measured", 10)
    assert sorted((f["name"], f["self"], f["total"]) for f in p["functions"]) == [
        ("init", 0.5, 0.5),
        ("init", 1.5, 1.5),
        ("main", 0, 10),
        ("operator new[]", 5, 5),
        ("visit", 2, 6),
        ("walk", 1, 8),
    ]
    edges = p.edges()
    assert len(p["calls"]) == 7
    assert edges["main", "walk"]["total"] == 8
    assert edges["walk", "visit"]["total"] == 6
    assert edges["walk", "operator new[]"]["total"] == 1
    assert edges["visit", "operator new[]"]["total"] == 4
    assert all(c["count"] is None for c in p["calls"])
    assert not p.codes() & {"truncated-input", "no-calls"}


def test_without_blank_lines_doubtful_rows_are_reported_not_guessed():
    p = profile(stdin=REPORT.replace("\n\n", "\n"))
    assert "skipped-lines" in p.codes()
    assert ("main", "walk") in p.edges()
    assert p.edges().keys() <= profile(stdin=REPORT).edges().keys()
    assert (p["total"], p.function("walk")["total"]) == (10, 8)


def test_cut_report_keeps_the_whole():
    p = profile(stdin=REPORT[: REPORT.index("[4]    60.0") + 9])
    assert "truncated-input" in p.codes()
    assert p["total"] == pytest.approx(10)
    assert p.function("walk")["total"] == pytest.approx(8)
    assert ("walk", "walk") not in p.edges()


def test_bad_line_is_reported():
    p = profile(stdin=REPORT.replace("[5]    50.0", "oops\n[5]    50.0"))
    assert "skipped-lines" in p.codes()
    assert p["total"] == 10


def test_errors():
    assert "gprof-cc" in callviz(stdin=REPORT.splitlines(True)[0], status=1).err
    assert "another report" in callviz(stdin=REPORT * 2, status=1).err


def test_corpus_agrees_with_vtunes_percentages():
    for path in corpus("axe").iterdir():
        p = profile(path)
        assert not p.codes() & {"skipped-lines", "truncated-input"}
        rows = re.findall(r"^\[\d+\] +(\S+) +(\S+) +\S+ +(.*?) +\[\d+\] *$", path.read_text(), re.M)
        assert len(rows) > 40
        for percent, own, name in rows:
            if "<" not in name:
                assert p.function(name)["self"] == float(own)
                assert p.percent(p.function(name)["total"]) == pytest.approx(
                    float(percent), abs=0.03
                )
