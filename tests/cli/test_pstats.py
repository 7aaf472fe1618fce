"""Python's statistics, against the pstats module."""

import gzip
import marshal
import pstats
import struct
import subprocess
import sys
from pathlib import Path

import pytest
from support import DATA, callviz, corpus, profile

FOLDER = DATA / "pstats"
MAIN, WORK = ("app/run.py", 3, "main"), ("lib/tools.py", 7, "work")
STATS = {
    MAIN: (1, 1, 0.25, 1.0, {}),
    WORK: (2, 5, 0.75, 0.75, {MAIN: (2, 2, 0.5, 0.75), WORK: (3, 2, 0.25, 0.25)}),
}


def label(key):
    name = key[2] if isinstance(key[2], str) else "<code object>"
    return f"{Path(key[0]).stem}:{key[1]}:{name}"


def record(module, script, folder):
    path = folder / "out.pstats"
    subprocess.run([sys.executable, "-m", module, "-o", path, script], check=True, cwd=folder)
    return path


def check_against_pstats(path):
    expected = pstats.Stats(str(path))
    for entry in expected.stats.values():
        entry[4].pop(("profile", 0, "profiler"), None)  # the profiler's own frame is no caller
    result = profile(path)
    assert (result["format"], result["metric"]) == ("pstats", "wall time")
    assert (result["unit"], result["totals"]) == ("seconds", "measured")
    assert result["total"] == pytest.approx(expected.total_tt)
    found = {(f["file"] or "", f["name"]): f for f in result["functions"]}
    edges = {(c["caller"], c["callee"]): c for c in result["calls"]}
    assert len(found) == len(expected.stats)
    assert len(edges) == sum(len(entry[4]) for entry in expected.stats.values())
    for key, (_, calls, own, total, callers) in expected.stats.items():
        function = found[key[0], label(key)]
        assert (function["calls"] or 0, function["line"] or 0) == (calls, key[1])
        assert function["self"] == pytest.approx(own)
        assert function["total"] == pytest.approx(min(max(own, total), expected.total_tt))
        for caller_key, figures in callers.items():
            caller = found[caller_key[0], label(caller_key)]
            edge = edges[caller["id"], function["id"]]
            assert edge["count"] == (figures if isinstance(figures, int) else figures[0])
            if caller is not function and not isinstance(figures, int):
                ends = min(caller["total"], function["total"])
                assert edge["total"] == pytest.approx(min(figures[3], ends))
    return result


def check_workload_counts(result):
    assert result.function("workload:4:fib")["calls"] == 177
    assert result.function("workload:8:even")["calls"] == 6
    counts = {pair: edge["count"] for pair, edge in result.edges().items()}
    assert counts["workload:4:fib", "workload:4:fib"] == 176
    assert counts["workload:8:even", "workload:12:odd"] == 5
    assert counts["workload:12:odd", "workload:8:even"] == 5
    assert counts["workload:20:light", "workload:16:work"] == 9


@pytest.mark.parametrize("module", ["cProfile", "profile"])
def test_fresh_recording(module, tmp_path):
    result = check_against_pstats(record(module, FOLDER / "workload.py", tmp_path))
    check_workload_counts(result)
    assert ("estimated-edges" in result.codes()) == (module == "profile")


def test_recording_of_imports(tmp_path):
    (tmp_path / "imports.py").write_text("import argparse, decimal, json\njson.dumps([1] * 99)\n")
    check_against_pstats(record("cProfile", "imports.py", tmp_path))


def test_long_script_with_every_kind_of_constant(tmp_path):
    constants = "1 in {2, 3}, ..., 2j, 10**30, b'a', 1e999, 'ab'[:1]"
    (tmp_path / "odd.py").write_text(f"x = {constants}, '{'long' * 50000}'\n")
    check_against_pstats(record("profile", "odd.py", tmp_path))


@pytest.mark.parametrize(
    "name",
    ["2.7-cprofile", "2.7-profile", "3.7-profile", "3.10-profile", "3.13-cprofile", "3.13-profile"],
)
def test_other_pythons(name):
    check_workload_counts(profile(FOLDER / f"python{name}.pstats"))


@pytest.mark.parametrize("name", ["print1", "print2"])
def test_corpus(name):
    check_against_pstats(corpus(f"pstats/{name}.pstats"))


@pytest.mark.parametrize("version", range(marshal.version + 1))
def test_every_marshal_version_from_a_gzipped_pipe(version):
    result = profile(stdin=gzip.compress(marshal.dumps(STATS, version)))
    work = result.function("tools:7:work")
    assert (work["file"], work["line"], work["calls"], work["self"]) == ("lib/tools.py", 7, 5, 0.75)
    assert result.edges()["run:3:main", "tools:7:work"]["total"] == 0.75


def test_wide_and_unknown_counts_and_windows_paths():
    stats = {("C:\\app\\a.b.py", 1, "é"): (1, 2**40, 1, 1, {}), MAIN: (-1, -1, 1.0, 1.0, {})}
    result = profile(stdin=marshal.dumps(stats))
    assert result.function("a.b:1:é")["calls"] == 2**40
    assert result.function("run:3:main")["calls"] is None


def test_edges_without_times_share_the_total():
    other = ("app/run.py", 9, "other")
    stats = {
        MAIN: (1, 1, 1.0, 9.0, {}),
        other: (1, 1, 0.0, 2.0, {MAIN: 1}),
        WORK: (4, 50, 8.0, 8.0, {MAIN: 3, other: 1, WORK: 46}),
    }
    edges = profile(stdin=marshal.dumps(stats)).edges()
    assert edges["run:3:main", "tools:7:work"]["total"] == 6
    assert edges["run:9:other", "tools:7:work"]["total"] == 2


def test_samples_are_not_calls():
    stats = {
        MAIN: (1, 4, 0.25, 1.0, {}),
        WORK: (3, 3, 0.75, 0.75, {MAIN: 3}),
        ("__sampled__",): True,
    }
    result = profile(stdin=marshal.dumps(stats))
    work = result.function("tools:7:work")
    assert (result["samples"], work["samples"], work["calls"]) == (4, 3, None)


def test_negative_time_is_reported():
    result = profile(stdin=marshal.dumps({**STATS, MAIN: (1, 1, -0.25, 0.75, {})}))
    assert "negative-times" in result.codes()
    assert result["total"] == 0.75


def test_no_cut_is_silent():
    data = marshal.dumps(STATS)
    for length in range(1, len(data), 7):
        done = callviz("-f", "pstats", "-Tjson", stdin=data[:length], status=None)
        assert done.returncode in (0, 1)
        assert "the input ends" in done.err
    assert profile(stdin=data[:-9]).function("run:3:main")["self"] == 0.25


def test_references_cannot_multiply_the_work():
    file = "x" * (8 << 20) + "/a.py"
    stats = {(file, line, "f"): (1, 1, 1.0, 1.0, {}) for line in range(130)}
    assert "limit of 1 GiB" in callviz(stdin=marshal.dumps(stats), status=1).err


KEY = marshal.dumps(MAIN, 2)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (marshal.dumps({}), "empty"),
        (marshal.dumps([1]), "not a marshalled dictionary"),
        (marshal.dumps({MAIN: (1, 2)}), "not the layout"),
        (marshal.dumps({MAIN: (1, 1, float("nan"), 1.0, {})}), "not a finite number"),
        (marshal.dumps({MAIN: (1, 2**64, 1.0, 1.0, {})}), "not the layout"),
        (marshal.dumps(STATS) * 2, "more data follows"),
        (b"{" + KEY + b"r\x05\0\0\x000", "reference leads nowhere"),
        (b"{" + KEY + b"\xa9\x05" + b"r\0\0\0\0" * 5 + b"0", "not the layout"),
        (b"{" + KEY + b")\x01" * 300 + b"N0", "limit of 256"),
        (b"{)\x03s" + struct.pack("<I", 17 << 20), "limit of 16 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input(data, cause):
    assert cause in callviz("-f", "pstats", stdin=data, status=1).err


def test_the_samplers_lines_are_one_function():
    path = FOLDER / "sampled-lines.pstats"
    result = profile(path)
    work, main = result.function("q:3:work"), result.function("q:9:main")
    assert (len(result["functions"]), result["samples"], work["samples"]) == (5, 1164, 1162)
    assert (work["self"], main["self"], main["total"]) == pytest.approx((1.162, 0, 1.162))
    lines = {
        line["line"]: line["self"] for line in result["lines"] if line["function"] == work["id"]
    }
    assert lines == pytest.approx({3: 0.07, 4: 0.469, 5: 0.296, 6: 0.327})


def test_threads_that_cprofile_mixed_are_reported():
    assert "inconsistent-input" in profile(FOLDER / "python-threads.pstats").codes()
    assert "inconsistent-input" not in profile(FOLDER / "python3.13-cprofile.pstats").codes()
