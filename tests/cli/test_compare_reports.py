"""How a comparison reads in the outputs for people."""

import re

import pytest
from saved import flat, folded
from support import callviz, profile

TABLES = pytest.mark.parametrize("kind", ["top", "md"])


def listed(kind, *args):
    text = callviz(f"-T{kind}", *args).out
    row = r"^\| `(\w+)`" if kind == "md" else r"→.*  (\w+)(?: \(\w+\))?$"
    return re.findall(row, text, re.M)


def sides(tmp_path, make, old, new):
    return "--compare", make(tmp_path / "old", old), make(tmp_path / "new", new)


@TABLES
def test_regressions_then_improvements_then_the_rest(tmp_path, kind):
    # The noise of big is 1.96 * sqrt(20,250) = 279, so its change of 250 is not marked.
    old = {"main;big": 10_000, "main;worse": 100, "main;better": 900}
    new = {"main;big": 10_250, "main;worse": 200, "main;better": 100}
    names = listed(kind, *sides(tmp_path, folded, old, new))
    assert names == ["worse", "better", "main", "big"]


@TABLES
def test_growth_spread_over_callees_is_their_callers_regression(tmp_path, kind):
    old = {f"main;parent;f{i}": 100 for i in range(10)} | {"main;better": 900}
    new = {f"main;parent;f{i}": 120 for i in range(10)} | {"main;better": 700}
    assert listed(kind, *sides(tmp_path, folded, old, new))[:2] == ["parent", "better"]


@pytest.mark.parametrize(("many", "one", "place"), [(1200, 10, -1), (10, 1200, 0)])
def test_one_kind_of_change_cannot_crowd_out_the_other(tmp_path, many, one, place):
    old = [(f"f{i}", 1000) for i in range(30)] + [("lone", 1000)]
    new = [(f"f{i}", many) for i in range(30)] + [("lone", one)]
    inputs = sides(tmp_path, flat, old, new)
    for names, count in (listed("md", *inputs), 15), (listed("top", *inputs, "--max-nodes=4"), 4):
        assert (len(names), names[place]) == (count, "lone")


def test_five_instructions_are_not_marked_for_people(tmp_path):
    inputs = sides(tmp_path, flat, [("main", 20), ("f", 54)], [("main", 25), ("f", 3_070_000)])
    text = callviz("-Tmd", *inputs).out
    assert "| `main` | 20 → 25 instructions |" in text
    assert "| `f` | 54 → 3.07M instructions ▲" in text
    assert "20 → 25 instructions ▲" not in callviz("-Tdot", *inputs).out
    assert "20 → 25 instructions ▲ 25%" in callviz("-Tmd", *inputs, "--compare-tolerance=0").out
    assert profile(*inputs).function("main")["change"]["self"]["verdict"] == "slower"


@pytest.mark.parametrize(
    ("unit", "old", "new", "shown"),
    [
        ("instructions", 3_070_000, 54, "3.07M → 54 instructions"),
        ("instructions", 54_000, 3_070_000, "54.0k → 3.07M instructions"),
        ("instructions", 950_000, 1_200_000, "0.95M → 1.20M instructions"),
        ("instructions", 0, 3_070_000, "0 → 3.07M instructions"),
        ("instructions", 1, 3e9, "1 → 3.00G instructions ▲ 3,000,000,000"),
        ("seconds", 54e-6, 3.07, "54.0 µs → 3.07 s"),
        ("seconds", 0.258, 0.402, "258 → 402 ms"),
        ("bytes", 3 << 20, 512, "3.00 MiB → 512 B"),
    ],
)
def test_costs_that_are_far_apart_have_their_own_scales(tmp_path, unit, old, new, shown):
    files = [flat(tmp_path / str(cost), [("f", cost)], unit=unit) for cost in (old, new)]
    assert callviz("-Ttop", "--compare", *files).out.startswith(shown)


def timed(path, wall, mebibytes):
    run = {"wall_seconds": wall, "user_seconds": 1, "system_seconds": 0, "status": 0}
    return flat(path, [("f", 100)], run=run | {"peak_rss_bytes": mebibytes << 20})


@pytest.mark.parametrize("kind", ["top", "tree", "md", "html"])
def test_both_runs_are_described(tmp_path, kind):
    old, new = timed(tmp_path / "old", 2, 10), timed(tmp_path / "new", 3, 40)
    text = callviz(f"-T{kind}", "--compare", old, new).out
    assert "2.00 → 3.00 s wall · 10.0 → 40.0 MiB peak memory" in text


def test_repeats_give_the_mean_wall_time(tmp_path):
    olds = [f"--baseline={timed(tmp_path / f'old{wall}', wall, wall)}" for wall in (1, 2, 3)]
    news = [timed(tmp_path / f"new{wall}", wall, wall) for wall in (4, 6)]
    text = callviz("-Ttop", "--repeats", *olds, *news).out
    assert "2.00 → 5.00 s wall · 3.00 → 6.00 MiB peak memory" in text


def test_a_lone_run_says_which_side_it_is(tmp_path):
    known, unknown = timed(tmp_path / "a", 2, 10), flat(tmp_path / "b", [("f", 100)])
    assert "Old run: 2.00 s wall" in callviz("-Ttop", "--compare", known, unknown).out
    assert "New run: 2.00 s wall" in callviz("-Ttop", "--compare", unknown, known).out


@pytest.mark.parametrize("kind", ["top", "tree"])
def test_a_regression_is_said_once(tmp_path, kind):
    gate = f"-T{kind}", *sides(tmp_path, flat, [("f", 10)], [("f", 20)]), "--fail-above=5"
    done = callviz(*gate, status=3)
    assert (done.out.count("grew"), done.err.count("grew")) == (0, 1)
    callviz(*gate, "-o", tmp_path / "saved.txt", status=3)
    assert (tmp_path / "saved.txt").read_text().count("Regression: the whole cost grew") == 1


@pytest.mark.parametrize("samples", [100, 900])
def test_both_sides_fold_the_kernel_or_neither(tmp_path, samples):
    """Alone, a side is left unfolded if it is mostly kernel, or has one kernel function."""
    old = {"main": 300, "main;sys_read_[k];copy_[k]": 200}
    new = {"main": 300, "main;sys_read_[k]" + ";copy_[k]" * (samples > 300): samples}
    text = callviz("-Tdot", *sides(tmp_path, folded, old, new)).out
    assert f"200 → {samples}" in text
    assert not re.search(r"\b(new|removed)\b", text)
