"""Totals that are guessed from call counts, and how the user is told."""

import csv
import io
import random

import graphs
import pytest
from gmon_files import DEMO, DEMO_GMON, Gmon, addresses, record
from pytest import approx
from support import callviz, profile

# `shared` may have cost `few` anything from nothing to 80. `own` can only be right.
SELVES = {"main": 0, "few": 0, "many": 0, "shared": 80, "own": 5, "leaf": 15}
CALLS = {
    ("main", "few"): 1,
    ("main", "many"): 1,
    ("main", "own"): 1,
    ("few", "shared"): 1,
    ("many", "shared"): 3,
    ("own", "leaf"): 9,
}
SHARED = graphs.as_saved(SELVES, CALLS)
ADVICE = "`callviz run -- PROGRAM` measures them"


def uncertain(result):
    return {f["name"] for f in result["functions"] if "uncertain" in f}


def test_only_totals_that_may_be_far_off_are_marked():
    result = profile(stdin=SHARED)
    assert uncertain(result) == {"few", "many"}
    assert result.function("few")["uncertain"] is True
    assert uncertain(profile(stdin=callviz("-Tjson", "-n10", stdin=SHARED).stdout)) == {
        "few",
        "many",
    }


def test_a_shared_function_of_little_cost_marks_nothing():
    assert not uncertain(profile(stdin=graphs.as_saved({**SELVES, "shared": 2}, CALLS)))


def test_measured_totals_are_never_marked():
    assert not uncertain(profile(stdin="main;few;shared 20\nmain;many;shared 60\n"))


@pytest.mark.parametrize("kind", ["dot", "top", "tree", "md", "html"])
def test_people_see_the_mark(kind):
    text = callviz("-T", kind, stdin=SHARED).out.replace("\\~", "~")
    assert "~60%" in text
    assert "~20%" in text
    assert "~80" not in text
    assert "~100" not in text


def test_programs_see_the_mark():
    rows = csv.DictReader(io.StringIO(callviz("-Tcsv", stdin=SHARED).out))
    assert {row["name"] for row in rows if row["uncertain"] == "true"} == {"few", "many"}


def test_the_user_is_told_once_what_measures_them():
    assert callviz(DEMO, DEMO_GMON).err.count(ADVICE) == 1
    assert ADVICE not in callviz(DEMO, DEMO_GMON, "--quiet").err


def random_run(rng):
    """Stacks, and call counts that have nothing to do with their costs."""
    stacks = graphs.random_stacks(rng, rng.randint(4, 25), rng.randint(5, 60), ("main",))
    selves = dict.fromkeys({f for stack in stacks for f in stack}, 0)
    calls = {}
    for stack, cost in sorted(stacks.items()):
        selves[stack[-1]] += cost
        for edge in zip(stack, stack[1:], strict=False):
            calls.setdefault(edge, rng.choice([1, 10, 1000]))
    return stacks, dict(sorted(selves.items())), calls


@pytest.mark.parametrize("seed", range(40))
def test_no_unmarked_total_is_over_ten_points_off(seed):
    stacks, selves, calls = random_run(random.Random(seed))
    result = profile(stdin=graphs.as_saved(selves, calls))
    for name, true in graphs.count_once(stacks, set).items():
        if name not in uncertain(result):
            assert result.percent(abs(result.function(name)["total"] - true)) <= 10.001, name


@pytest.mark.parametrize("size", [150, 5000])
def test_a_long_ring_is_a_chain(size):
    """Each walk has one way out, which passes all the members before it."""
    selves = {"main": 0} | {f"f{i}": 1 for i in range(size)}
    calls = {(f"f{i}", f"f{(i + 1) % size}"): 100 for i in range(size)} | {("main", "f0"): 1}
    result = profile(stdin=graphs.as_saved(selves, calls))
    assert result.function("main")["total"] == approx(size)
    for i in (0, size // 2, size - 1):
        assert result.function(f"f{i}")["total"] == approx(size - i, rel=0.01)


CALLBACK = """
#include <stdlib.h>
static volatile unsigned long sink;
__attribute__((noinline)) static void weigh(void) { for (int i = 0; i < 3000; i++) sink += i; }
static int compare(const void *a, const void *b) { weigh(); return *(int *)a - *(int *)b; }
int main(void)
{
    static int items[4000];
    for (int i = 0; i < 4000; i++) items[i] = rand();
    weigh();
    qsort(items, 4000, sizeof *items, compare);
}
"""


def test_a_callback_from_a_library_is_warned_of(tmp_path):
    (tmp_path / "a.c").write_text(CALLBACK)
    result = profile(*record(tmp_path, str(tmp_path / "a.c"), "-O1"))
    assert "unknown-callers" in result.codes()
    assert "main" in uncertain(result)
    assert "unknown-callers" not in profile(DEMO, DEMO_GMON).codes()


def test_a_callback_that_enters_a_cycle_does_not_take_it_from_main():
    selves = {"main": 1, "compare": 1, "eval": 49, "apply": 49}
    calls = {("compare", "eval"): 1000, ("main", "eval"): 1}
    calls |= {("eval", "apply"): 5000, ("apply", "eval"): 4000}
    result = profile(stdin=graphs.as_saved(selves, calls))
    assert "unknown-callers" in result.codes()
    assert {"main", "compare"} <= uncertain(result)


def test_functions_outside_the_histogram_are_warned_of(tmp_path):
    """glibc before 2.35 begins at _start, and gcc -O2 puts main before that."""
    (tmp_path / "a.c").write_text(CALLBACK.replace("3000", "3"))
    program, path = record(tmp_path, str(tmp_path / "a.c"), "-O2")
    assert "unsampled-code" not in profile(program, path).codes()
    gmon = Gmon(path)
    dropped = (addresses(program)["_start"] - gmon.low) // 4
    gmon.low, gmon.bins = gmon.low + 4 * dropped, gmon.bins[dropped:]
    gmon.arcs = [arc for arc in gmon.arcs if arc[0] >= gmon.low]
    result = profile(program, "-", stdin=gmon.tagged())
    (message,) = (w["message"] for w in result["warnings"] if w["code"] == "unsampled-code")
    assert message.startswith("main")
