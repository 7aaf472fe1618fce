"""Java's HPROF text."""

import re

import pytest
from support import DATA, callviz, corpus, profile

SAMPLES = (DATA / "hprof" / "samples.hprof").read_text()
TIMES = (DATA / "hprof" / "times.hprof").read_text()


def costs(p):
    return {f["name"]: (f["self"], f["total"]) for f in p["functions"]}


def test_samples():
    p = profile(stdin=SAMPLES)
    assert (p["format"], p["unit"], p["totals"]) == ("hprof", "samples", "measured")
    assert (p["total"], p["omitted"]) == (200, 10)
    assert costs(p) == {
        "demo.App.main": (0, 140),
        "demo.Tree.walk": (20, 140),
        "demo.Tree.weigh": (120, 120),
        "java.lang.Thread.run": (0, 50),
        "demo.Loader.<init>": (0, 50),
        "java.io.FileInputStream.readBytes": (50, 50),
    }
    assert p.function("demo.Tree.walk")["file"] == "Tree.java"
    assert p.function("demo.Loader.<init>")["file"] is None
    assert not p.codes() & {"truncated-stacks", "truncated-input", "skipped-lines"}


def test_threads():
    p = profile("--thread", "pool", stdin=SAMPLES)
    assert sum(f["self"] for f in p["functions"]) == 50


def test_lines():
    p = profile("--lines", stdin=SAMPLES)
    assert {f["line"]: f["total"] for f in p.named("demo.Tree.walk")} == {19: 20, 20: 120, 22: 120}


def test_times_and_calls():
    p = profile(stdin=TIMES)
    assert (p["unit"], p["total"]) == ("seconds", pytest.approx(2))
    assert p.function("demo.Tree.weigh")["self"] == pytest.approx(1.6)
    assert p.edges()["demo.App.main", "demo.Tree.weigh"]["count"] == 500


def test_cpu_dumps_add_up_and_the_last_sites_count():
    twice = TIMES + TIMES[TIMES.index("SITES BEGIN") :]
    assert profile(stdin=twice)["total"] == pytest.approx(4)
    allocated = profile("--metric", "allocated", stdin=twice)
    assert (allocated["unit"], allocated["total"]) == ("bytes", 10000)
    assert allocated.function("[unknown]")["self"] == 1000
    assert profile("--metric", "live", stdin=twice).function("demo.App.main")["total"] == 3000


@pytest.mark.parametrize(
    "text",
    [
        SAMPLES.replace("\n", " \r\n\r\n"),
        SAMPLES.replace("\t", ""),
        SAMPLES.replace(".00%", ",00%"),
        "Monday's run\n" + SAMPLES[SAMPLES.index("TRACE") :],
    ],
    ids=["spaced", "unindented", "commas", "no-header"],
)
def test_as_saved(text):
    assert costs(profile(stdin=text)) == costs(profile(stdin=SAMPLES))


def test_depth_limit_warns():
    p = profile(stdin=SAMPLES.replace("demo.App.main", "demo.App.step"))
    assert "depth=" in next(w for w in p["warnings"] if w["code"] == "truncated-stacks")["message"]


def test_cut_inside_a_number():
    p = profile(stdin=SAMPLES[: SAMPLES.index("50 300003") + 7])
    assert (p["total"], p["omitted"]) == (200, 80)
    assert "truncated-input" in p.codes()


def test_bad_lines_are_reported_and_make_no_false_edge():
    p = profile(
        stdin=SAMPLES.replace("20 300002", "20 300009").replace("Source>:Unknown line)", "")
    )
    assert "skipped-lines" in p.codes()
    assert p["omitted"] == 30
    assert ("java.lang.Thread.run", "[unknown]") in p.edges()


def test_errors():
    assert "cpu=samples" in callviz(stdin=SAMPLES[: SAMPLES.index("CPU S")], status=1).err
    assert "binary" in callviz(stdin=b"JAVA PROFILE 1.0.2\0\0\0\0\x08", status=1).err
    old = "count callee caller time\n" + "9 A.f(LA;)I A.main([Ljava/lang/String;)V 4\n" * 3
    assert "cpu=old" in callviz(stdin=old, status=1).err


def test_times_are_whole_milliseconds():
    """Each row took 1 ms of 1,462, which is 0.0684%."""
    head = TIMES[: TIMES.index("SITES")] + "CPU TIME (ms) BEGIN (total = 1462) Mon\n"
    rows = [f"{i} 0.07% {i / 14.62:.2f}% 2 300001 demo.Tree.weigh\n" for i in range(1, 1463)]
    p = profile(stdin=head + "".join(rows) + "CPU TIME (ms) END\n")
    assert p["total"] == pytest.approx(1.462)
    assert any("lower bounds" in w["message"] for w in p["warnings"])


def test_corpus():
    for path in corpus("hprof").iterdir():
        expected = {}
        for count, name in re.findall(r"% +(\d+) \d+ (\S+)$", path.read_text(), re.MULTILINE):
            expected[name] = expected.get(name, 0) + int(count)
        p = profile(path)
        assert {f["name"]: f["self"] for f in p["functions"] if f["self"]} == expected
        assert not p.codes() & {"skipped-lines", "truncated-input"}
