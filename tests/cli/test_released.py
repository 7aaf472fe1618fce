"""Files that release 1.0.0 wrote, which every later one opens whole. Never write them again."""

import json

import pytest
from saved import close, validate
from support import DATA, callviz, profile

FOLDER = DATA / "released-1.0"
SAVED = [
    "plain",
    "filtered",
    "filtered-stacks",
    "trimmed",
    "lines",
    "lines-filtered",
    "lines-callgrind",
    "lines-stacks",
    "threads",
    "metrics",
    "metrics-callgrind",
]


def stored(name):
    return json.loads((FOLDER / f"{name}.json").read_text())


def holds(new, old):
    """Whether `new` has all that `old` has. It may have further fields."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], old[key]) for key in old)
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return close(new, old)


def forget_estimates_in_cycles(saved):
    """They are no facts, and are worked out afresh from the calls."""
    members = {f["id"] for f in saved["functions"] if f["cycle"] is not None}
    members |= {call["caller"] for call in saved["calls"] if call["callee"] in members}
    for call in saved["calls"]:
        if call["callee"] in members:
            del call["total"]
    for f in members:
        del saved["functions"][f]["total"]


@pytest.mark.parametrize("name", SAVED)
def test_a_saved_profile_opens_whole(name):
    old, new = stored(name), profile(FOLDER / f"{name}.json")
    validate(new)
    if name == "plain":
        forget_estimates_in_cycles(old)
    for key in old.keys() - {"warnings"}:
        assert holds(new[key], old[key]), key
    assert {w["code"] for w in old["warnings"]} - {"other-metrics"} <= new.codes()


@pytest.mark.parametrize("name", [*SAVED, "comparison"])
@pytest.mark.parametrize("kind", ["dot", "top", "tree", "csv", "md"])
def test_a_saved_profile_gives_every_output(name, kind):
    hottest = max(stored(name)["functions"], key=lambda f: f["self"])
    text = callviz(FOLDER / f"{name}.json", "-T", kind, "--full-names").out
    assert hottest["name"] in text.replace("\\", "")


@pytest.mark.parametrize("name", ["threads", "metrics", "metrics-callgrind", "lines-callgrind"])
def test_every_thread_and_metric_is_there(name):
    facts = stored(name)["facts"]
    for metric in facts["metrics"]:
        costs = [
            *zip(facts["row_thread"], metric.get("row_self", []), strict=False),
            *zip(facts["node_thread"], metric.get("node_self", []), strict=False),
        ]
        for index, thread in enumerate(facts["threads"]):
            chosen = ["--metric", metric["name"], "--thread", thread["id"]]
            expected = sum(cost for owner, cost in costs if owner == index)
            assert profile(FOLDER / f"{name}.json", *chosen)["total"] == pytest.approx(expected)


def test_lines_with_measured_calls_have_facts():
    facts = profile("--lines", DATA / "callgrind" / "pyprof2calltree.callgrind")["facts"]
    assert facts["edge_count"] == [None, 4]
    assert facts["metrics"][0]["edge_total"] == pytest.approx([5e-6, 3e-6])


def test_a_comparison_opens_as_its_new_side():
    """That was main;parse 300, main;parse;scan 700 and main;new 50."""
    costs = {
        f["name"]: (f["self"], f["total"]) for f in profile(FOLDER / "comparison.json")["functions"]
    }
    assert costs == {
        "main": (0, 1050),
        "parse": (300, 1000),
        "scan": (700, 700),
        "new": (50, 50),
        "old": (0, 0),
    }


def test_a_baseline_passes_against_its_own_source():
    source = [DATA / "gmon" / "demo.elf", DATA / "gmon" / "demo.gmon"]
    callviz(*source, "--baseline", FOLDER / "plain.json", "--fail-above", ".=0", "--fail-floor=0")


def test_a_trace():
    result = profile(FOLDER / "counts.elf", FOLDER / "counts.trace")
    assert {f["name"]: (f["calls"], f["file"], f["line"]) for f in result["functions"]} == {
        "main": (1, "/src/counts.c", 16),
        "outer": (3, "/src/counts.c", 10),
        "inner": (12, "/src/counts.c", 5),
    }


def test_a_theme():
    dot = callviz(FOLDER / "plain.json", "--theme", FOLDER / "theme.ini").out
    assert 'bgcolor="#fdf6e3"' in dot.lower()
