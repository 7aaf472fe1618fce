"""Chrome's trace events."""

import json
import random
import re
from collections import Counter

import pytest
from gmon_files import tool
from support import DATA, callviz, compile_program, profile

CLANG, THREADS = DATA / "chrome" / "clang.json", DATA / "chrome" / "threads.json"


def microseconds(result, kind="self"):
    return {f["name"]: round(f[kind] * 1e6, 4) for f in result["functions"]}


def trace(*events):
    """Each is (phase, name, start) or (phase, name, start, duration)."""
    return json.dumps([dict(zip(("ph", "name", "ts", "dur"), e, strict=False)) for e in events])


def test_clang():
    result = profile(CLANG)
    assert (result["format"], result["title"], result.codes()) == ("chrome", "clang", set())
    assert microseconds(result) == {
        "ExecuteCompiler": 100,
        "Frontend": 150,
        "Source /inc/outer.h": 200,
        "Source /inc/inner.h": 300,
        "InstantiateClass std::pair<int, char>": 100,
        "Backend": 0,
        "OptFunction shop::price(int)": 150,
    }
    assert ("Backend", "OptFunction shop::price(int)") in result.edges()


def test_labels_keep_the_activity():
    top = callviz("-Ttop", CLANG).out
    for label in ("Source inc/outer.h", "InstantiateClass std::pair", "OptFunction shop::price"):
        assert f"  {label}\n" in top


def test_work_on_a_standard_template_is_not_folded():
    events = [
        {"ph": "X", "name": "InstantiateClass", "ts": ts, "dur": dur, "args": {"detail": detail}}
        for ts, dur, detail in [(1, 8, "std::vector<int>"), (2, 6, "std::allocator<int>")]
    ]
    text = json.dumps([*events, {"ph": "X", "name": "Frontend", "ts": 0, "dur": 10}])
    assert "InstantiateClass std::allocator" in callviz("-Ttop", stdin=text).out


def test_threads_and_nanoseconds_since_1970():
    result = profile(THREADS)
    assert microseconds(result) == {"main": 79.997, "parse": 45.003, "serve": 25}
    assert (result.function("parse")["calls"], result.codes()) == (2, set())
    assert microseconds(profile(THREADS, "--thread", "worker")) == {"serve": 25, "parse": 25}
    assert profile(THREADS, "--thread", "40").names() == ["main", "parse"]


def test_headers_as_clang_19_writes_them():
    header = {"cat": "Source", "name": "Source", "id": 0}
    events = [
        {**header, "ph": "b", "ts": 20, "args": {"detail": "inner.h"}},
        {**header, "ph": "e", "ts": 50},
        {**header, "ph": "b", "ts": 10, "args": {"detail": "outer.h"}},
        {**header, "ph": "e", "ts": 60},
        {"ph": "X", "name": "Frontend", "ts": 0, "dur": 100},
    ]
    result = profile(stdin=json.dumps(events))
    assert microseconds(result) == {"Frontend": 50, "Source outer.h": 20, "Source inner.h": 30}


@pytest.mark.parametrize(("order", "count"), [("paired", 300), ("shuffled", 140_000)])
def test_a_random_tree(order, count):
    """The larger one is past what is sorted at once."""
    rng, now, stack = random.Random(count), 0, []
    paired, whole, selves, calls = [], [], Counter(), Counter()
    while len(whole) < count or stack:
        step = rng.randrange(order == "shuffled", 3)
        now += step
        selves[stack[-1][0] if stack else None] += step
        if len(whole) < count and rng.random() < 0.9 - len(stack) / 8:
            stack.append((f"f{rng.randrange(6)}", now))
            paired.append(("B", *stack[-1]))
            calls[tuple(name for name, _ in stack[-2:])] += 1
        elif stack:
            name, start = stack.pop()
            paired.append(("E", name, now))
            whole.append(("X", name, start, now - start))
    rng.shuffle(whole)
    result = profile(stdin=trace(*(paired if order == "paired" else whole)))
    del selves[None]
    assert microseconds(result) == selves
    found = {edge: call["count"] for edge, call in result.edges().items()}
    assert found == {edge: n for edge, n in calls.items() if len(edge) == 2}


def test_a_child_that_uftrace_followed():
    events = json.loads(trace(("E", "fork", 0), ("B", "f", 1), ("E", "f", 4), ("E", "main", 9)))
    events.append({"ph": "M", "name": "process_name", "args": {"name": "[7] shop"}})
    result = profile(stdin=json.dumps(events))
    assert (microseconds(result), result["title"]) == ({"f": 3}, "shop")
    assert "unbalanced-trace" not in result.codes()


def test_a_list_needs_no_closing_bracket():
    text = trace(("X", "a", 0, 10), ("X", "b", 2, 3))
    assert profile(stdin=text[:-1] + ",\n").codes() == set()
    assert "truncated-input" in profile(stdin=text[:-3]).codes()


def test_rounding_does_not_unnest():
    result = profile(stdin=trace(("X", "a", 0, 10), ("X", "b", 2, 9), ("X", "c", 10, 5)))
    assert (microseconds(result), result.codes()) == ({"a": 2, "b": 8, "c": 5}, set())


@pytest.mark.parametrize(
    ("events", "code", "expected"),
    [
        ([("E", "linux:schedule", 5)], "misattributed", {"a": 20}),
        ([("E", "b", 5)], "unbalanced-trace", {"a": 20}),
        ([("B", "b", 5)], "unbalanced-trace", {"a": 5, "b": 15}),
        ([("X", "b", 10, 30)], "unbalanced-trace", {"a": 10, "b": 30}),
        ([("X", "b", 5, -1)], "skipped-lines", {"a": 20}),
        ([("X", "b", "soon", 1)], "skipped-lines", {"a": 20}),
    ],
)
def test_warnings(events, code, expected):
    result = profile(stdin=trace(("B", "a", 0), *events, ("E", "a", 20)))
    assert (result.codes() - {"no-calls"}, microseconds(result)) == ({code}, expected)


def test_errors():
    assert "no events with a duration" in callviz(stdin=trace(("i", "a", 0)), status=1).err
    staggered = trace(*(("X", "a", 10 * i, 10_000) for i in range(300)))
    assert "limit of 256 events that overlap" in callviz(stdin=staggered, status=1).err


def test_a_real_compilation_agrees_with_its_own_sums(tmp_path):
    (tmp_path / "a.cc").write_text("#include <map>\nstd::map<int, int> m{{1, 2}};\n")
    tool("clang++", "-ftime-trace", "-ftime-trace-granularity=0", "-c", "a.cc", cwd=tmp_path)
    events = json.loads((tmp_path / "a.json").read_text())["traceEvents"]
    sums = {e["name"]: e["dur"] for e in events if e["name"].startswith("Total ")}
    result = profile(tmp_path / "a.json")
    totals = microseconds(result, "total")
    assert result["total"] * 1e6 == pytest.approx(sums["Total ExecuteCompiler"], abs=5)
    assert totals["Frontend"] == pytest.approx(sums["Total Frontend"], abs=5)
    assert [name for name in totals if re.fullmatch("Source .*/map", name)]
    assert result.codes() == set()


def test_uftrace(tmp_path):
    source = tmp_path / "a.c"
    source.write_text("int f(int n) { return n < 2 ? n : f(n-1) + f(n-2); }\nint main() { f(10); }")
    tool(
        "uftrace", "record", "--no-event", compile_program(tmp_path, [source], "-pg"), cwd=tmp_path
    )
    result = profile(stdin=tool("uftrace", "dump", "--chrome", cwd=tmp_path))
    assert (result.edges()["main", "f"]["count"], result.edges()["f", "f"]["count"]) == (1, 176)
    report = tool("uftrace", "report", "-f", "total", cwd=tmp_path)
    time, unit = re.search(r"([\d.]+) +(\w+) +main", report).groups()
    seconds = float(time) * {"us": 1e-6, "ms": 1e-3, "s": 1}[unit]
    assert result.function("main")["total"] == pytest.approx(seconds, rel=2e-3)
