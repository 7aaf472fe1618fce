"""Reading the tracer's files."""

import gzip
import shutil

import pytest
from support import DATA, callviz, profile
from trace_files import DEMO, EDGE, FLAT, FUNCTION, PATH, TREE, record, thread, trace_file

# Written by the first release. Every later one must read them, so they are never made again.
VERSION_1 = DATA / "trace" / "version1"


def read(content):
    return profile(DEMO, "-", stdin=content)


def costs(result):
    return {
        f["name"]: (f["calls"], round(f["self"], 6), round(f["total"], 6))
        for f in result["functions"]
    }


def test_version_1_tree():
    result = profile(VERSION_1 / "counts.trace")
    assert {f["name"]: f["calls"] for f in result["functions"]} == {
        "main": 1,
        "counts": 1,
        "leaves": 10,
        "leaf": 70,
        "fib": 1973,
    }
    assert not result["warnings"]


def test_version_1_folded_recursion():
    result = profile(VERSION_1 / "deep.trace")
    assert result.edges()["odd", "even"]["count"] == 20000
    assert 0.03 <= result.function("nap")["self"] <= result.function("odd")["total"] < 1


def test_version_1_edges():
    result = profile(VERSION_1 / "wide.trace")
    brief, lengthy, *tally = (VERSION_1 / "wide.txt").read_text().split()
    edges = result.edges()
    assert [edges[f"knot{i // 6}", f"knot{i % 6}"]["count"] for i in range(36)] == [
        *map(int, tally)
    ]
    assert 0.02 <= edges["brief", "nap"]["total"] <= float(brief)
    assert 0.06 <= edges["lengthy", "nap"]["total"] <= float(lengthy)


def test_a_newer_version_is_refused():
    message = callviz(stdin=trace_file(*TREE, version=2), status=1).err
    assert "format version 2" in message
    assert "use a newer callviz" in message


def test_a_tree_with_folded_calls():
    result = read(trace_file(*TREE))
    assert costs(result) == {
        "main": (1, 1, 63),
        "ping": (11, 42, 62),
        "pong": (11, 20, 60),
        "spin": (5, 0, 0),
    }
    assert result.edges()["pong", "ping"]["count"] == 10
    assert result.edges()["pong", "ping"]["total"] == pytest.approx(56)
    # The estimate took 0.1 s more from spin than it had.
    assert result["overhead"] == pytest.approx(0.4)


def test_threads_with_and_without_a_tree_add_up(tmp_path):
    (tmp_path / "tree").write_bytes(trace_file(*TREE))
    (tmp_path / "flat").write_bytes(trace_file(*FLAT))
    for result in (
        read(trace_file(*TREE, *FLAT)),
        profile(DEMO, tmp_path / "tree", tmp_path / "flat"),
    ):
        assert costs(result)["main"] == (2, 2, 70)
        assert costs(result)["fib"] == (32, 6, 6)
        assert costs(result)["pong"] == (11, 20, 60)
        assert result["totals"] == "measured"


@pytest.mark.parametrize("records", [TREE, FLAT, TREE + FLAT])
def test_saved_json_keeps_the_numbers(records):
    saved = callviz("-Tjson", DEMO, "-", stdin=trace_file(*records)).stdout
    assert costs(profile(stdin=saved)) == costs(read(trace_file(*records)))


def test_later_fields_and_kinds_are_passed_over():
    content = trace_file(thread(1, {"main": 0}), record(99, "?"), record(PATH, 0, 1, 1, 2000, 0, 7))
    assert costs(read(gzip.compress(content))) == {"main": (1, 1, 1)}


@pytest.mark.parametrize("fault", ["unseen", "lost"])
def test_imbalance_is_reported(fault):
    content = trace_file(*TREE, thread(1, {}, **{fault: 3}))
    [warning] = read(content)["warnings"]
    assert warning["code"] == "unbalanced-trace"
    assert warning["message"].startswith("3 calls")


def test_a_cut_is_never_silent():
    content = trace_file(*TREE)
    for length in [8, 9, 20, 100, *range(len(content) - 20, len(content))]:
        done = callviz("-Tjson", DEMO, "-", stdin=content[:length], status=None)
        assert done.returncode == (length < len(content) - 20)
        assert done.returncode or "truncated-input" in done.out


@pytest.mark.parametrize(
    "bad",
    [
        record(PATH, 9, 1, 1, 0, 0),
        record(PATH, 1, 9, 1, 0, 0),
        record(PATH, 6, 1, 1, 0, 0),
        record(PATH, 1, 1, 1, 0, 2),
        record(PATH, 1, 1),
        record(EDGE, 1, 0, 1, 0, 0),
        record(FUNCTION, 2, 0, 0, 0, 0),
    ],
)
def test_damage_is_an_error(bad):
    message = callviz(DEMO, "-", stdin=trace_file(*TREE, bad), status=1).err
    assert f"damaged at byte {len(trace_file(*TREE)) - 2}" in message


def test_joined_traces_are_refused():
    assert "a file of its own" in callviz(DEMO, "-", stdin=2 * trace_file(*TREE), status=1).err


def test_the_executable_is_found_by_build_id(tmp_path):
    trace = shutil.copy(VERSION_1 / "counts.trace", tmp_path)
    assert "name the traced executable" in callviz(trace, status=1).err
    assert "build id differs" in callviz(DEMO, trace, status=1).err
    assert "fib" in profile(shutil.copy(VERSION_1 / "scenes.elf", tmp_path / "new"), trace).names()
