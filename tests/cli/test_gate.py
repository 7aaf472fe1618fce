"""--fail-above and --fail-floor."""

import json

import pytest
from report_support import perf_samples
from saved import flat, folded
from support import DATA, callviz


@pytest.fixture
def builds(tmp_path):
    """The whole grows by 10%: parse by 50%, tiny by 100% (0.5% of the whole), and fresh from 0."""
    old = [("main", 845), ("parse", 100), ("tiny", 5), ("a=b", 40), ("gone", 10)]
    new = [("main", 845), ("parse.isra.0", 150), ("tiny", 10), ("a=b", 40), ("fresh", 55)]
    return "--compare", flat(tmp_path / "old", old), flat(tmp_path / "new", new)


def grown(done):
    regressions = json.loads(done.out)["comparison"]["regressions"]
    assert all(sentence in done.err for sentence in regressions)
    return [sentence.split(" grew")[0] for sentence in regressions]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--fail-above=9.9"], ["the whole cost"]),
        (["--fail-above=10"], []),
        (["--fail-above=5%"], ["the whole cost"]),
        (["--fail-above=5", "--fail-floor=10"], []),
        (["--fail-above=^parse$=49"], ["parse"]),
        (["--fail-above=parse=50"], []),
        (["--fail-above=tiny=5"], []),
        (["--fail-above=tiny=5", "--fail-floor=0.4"], ["tiny"]),
        (["--fail-above=fresh=1000"], ["fresh"]),
        (["--fail-above=a=b=0"], []),
        (["--fail-above=20", "--fail-above=.=60", "--fail-above=par=5"], ["fresh", "parse"]),
        (["--fail-above=parse=40", "--compare-shares"], ["parse"]),
        (["--fail-above=5", "--compare-only-faster", "--compare-tolerance=50"], ["the whole cost"]),
    ],
)
def test_rules(builds, options, expected):
    assert grown(callviz("-Tjson", *builds, *options, status=3 if expected else 0)) == expected


def test_the_output_is_still_written_and_quiet_still_says_why(builds, tmp_path):
    done = callviz(*builds, "--fail-above=5", "-q", "-o", tmp_path / "change.json", status=3)
    assert "the whole cost grew by 10.0%, from 1000 to 1100 instructions" in done.err
    assert json.loads((tmp_path / "change.json").read_text())["total"] == 1100


def test_thresholds_do_not_hide_a_regression(builds):
    assert "fresh grew" in callviz(*builds, "--fail-above=fresh=5", "-n50", status=3).err


def test_growth_within_noise_passes_with_a_warning(tmp_path):
    old, new = folded(tmp_path / "old", {"a;b": 200}), folded(tmp_path / "new", {"a;b": 230})
    done = callviz("-Tjson", "--compare", old, new, "--fail-above=5")
    assert grown(done) == []
    assert "grew by 15.0%" in done.err
    assert "within the noise" in done.err


def test_a_rule_that_matches_nothing_never_passes(builds):
    done = callviz("-Tjson", *builds, "--fail-above=prase=5", status=1)
    assert "prase" in done.err
    assert json.loads(done.out)["total"] == 1100


def test_a_rule_on_a_removed_function_warns(builds):
    assert (
        "only functions that the new profile lacks" in callviz(*builds, "--fail-above=gone=5").err
    )


@pytest.mark.parametrize("side", ["old", "new"])
def test_an_empty_profile_never_passes(side):
    files = [DATA / "prof" / "no-time.prof", DATA / "prof" / "brief.txt"]
    done = callviz("--compare", *files[:: 1 if side == "old" else -1], "--fail-above=5", status=1)
    assert f"the {side} profile is empty" in done.err


@pytest.mark.parametrize("side", ["old", "new"])
@pytest.mark.parametrize("saved", [False, True])
def test_a_profile_that_is_cut_short_never_passes(tmp_path, side, saved):
    whole, cut = tmp_path / "whole", tmp_path / "cut"
    start = "events: Ir\nsummary: 1000\nfn=main\n1 600\n"
    whole.write_text(start + "fn=work\n2 400\n")
    cut.write_text(start)
    if saved:
        cut.write_text(callviz("-Tjson", cut).out)
    files = [cut, whole][:: 1 if side == "old" else -1]
    done = callviz("-qTjson", "--compare", *files, "--fail-above=5", status=1)
    assert f"cannot pass on part of a profile: {side} profile" in done.err
    assert grown(done) == []


def test_an_empty_run_cannot_hide_growth_in_the_spread(tmp_path):
    def runs(name, *costs):
        return [flat(tmp_path / f"{name}{i}", [("main", cost)]) for i, cost in enumerate(costs)]

    baselines = [f"--baseline={path}" for path in runs("old", 100, 101, 99)]
    gate = ["--repeats", "--fail-above=5", *baselines]
    callviz(*gate, *runs("new", 200, 201, 199), status=3)
    assert "new run 2 holds no Ir" in callviz(*gate, *runs("new", 200, 0, 199), status=1).err


@pytest.mark.parametrize("rule", ["", "fast", "-5", "nan", "inf", "=5", "f=", "5x", "(=5"])
def test_a_bad_rule_is_wrong_usage(builds, rule):
    assert "--fail-above" in callviz(*builds, f"--fail-above={rule}", status=2).err


def test_a_listing_cannot_stand_in_for_the_gate(builds):
    assert (
        "could never fail" in callviz(*builds, "--fail-above=5", "--list-functions=+", status=2).err
    )


def timed(path, stacks, cpu=None, status=0, **top):
    """Saves a run's stacks, given as {"a;b": seconds}. Names in capitals are a library's."""
    names = sorted({name for stack in stacks for name in stack.split(";")})
    tree, places = [], {}
    for stack, seconds in stacks.items():
        parent = None
        for name in stack.split(";"):
            if (parent, name) not in places:
                places[parent, name] = len(tree)
                tree.append({"parent": parent, "function": names.index(name), "self": 0})
            parent = places[parent, name]
        tree[parent]["self"] = seconds
    cpu = cpu or sum(stacks.values())
    figures = {"wall_seconds": cpu, "user_seconds": cpu, "system_seconds": 0, "peak_rss_bytes": 1}
    functions = [{"name": n, "module": "libc.so.6" if n.isupper() else "prog"} for n in names]
    document = {"callviz": 1, "format": "sample", "metric": "cpu time", "unit": "seconds"}
    document |= {"functions": functions, "tree": tree, "unwound": True, "period": 0.001}
    document |= {"samples": 1, "run": {"status": status, **figures}, **top}
    path.write_text(json.dumps(document))
    return path


@pytest.mark.parametrize("side", ["old", "new"])
@pytest.mark.parametrize("stacks", [{"main;f": 5, "H;G": 2.5, "I;G": 2.5}, {"f": 1, "G": 9}])
def test_a_total_on_broken_stacks_is_not_judged(tmp_path, side, stacks):
    sides = [timed(tmp_path / "a", stacks), timed(tmp_path / "b", {"main;f": 1, "main;f;G": 9})]
    sides = sides if side == "old" else sides[::-1]
    done = callviz("--compare", *sides, "--fail-above=^f$=5", status=1)
    assert f"cannot judge a function's total, as the {side}" in done.err
    assert "regression" not in done.err
    callviz("--compare", *sides, "--fail-above=5")


def test_a_new_run_that_failed_does_not_pass(tmp_path):
    old = timed(tmp_path / "old", {"main;f": 10})
    failed = timed(tmp_path / "failed", {"main;f": 1}, status=139)
    assert "status 139" in callviz("--compare", old, failed, "--fail-above=5", status=1).err
    callviz("--repeats", "--baseline", old, old, failed, old, "--fail-above=5", status=1)
    callviz("--compare", old, failed)


@pytest.mark.parametrize(("seconds", "status"), [(10, 0), (11, 3)])
def test_time_that_the_old_profiler_missed_is_no_regression(tmp_path, seconds, status):
    old = timed(tmp_path / "old", {"main;f": 6}, cpu=10, format="perf", metric="cpu-clock:u")
    new = timed(tmp_path / "new", {"main;f": seconds})
    done = callviz("--compare", old, new, "--fail-above=5", "--fail-above=^f$=5", status=status)
    assert ("[mixed-coverage]" in done.err) == (status == 0)


@pytest.mark.parametrize(("own", "expected"), [(2, []), (3, ["the whole cost", "often"])])
def test_against_gmon_only_what_it_sees_is_compared(tmp_path, own, expected):
    """By counts, `often` has all but a thousandth of `work`. In truth `once` has it all."""
    names = ["main", "often", "once", "work"]
    calls = [("main", "often", 1), ("main", "once", 1), ("often", "work", 999), ("once", "work", 1)]
    old = flat(
        tmp_path / "old",
        [(name, 2 * (name == "work"), {"module": "prog"}) for name in names],
        [(names.index(a), names.index(b), count) for a, b, count in calls],
        format="gmon",
        metric="cpu time",
        unit="seconds",
    )
    stacks = {"main;once;work": own, "main;often;work": 0, "main;once;LIBRARY": 5}
    ids = sorted([*names, "LIBRARY"])
    counted = [{"caller": ids.index(a), "callee": ids.index(b), "count": n} for a, b, n in calls]
    new = timed(tmp_path / "new", stacks, calls=counted)
    rules = ["--fail-above=5", "--fail-above=^o=5"]
    done = callviz("-Tjson", "--compare", old, new, *rules, status=3 if expected else 0)
    assert grown(done) == expected
    assert json.loads(done.out)["total"] == own
    assert "[mixed-coverage]" in done.err


def test_a_function_costs_nothing_in_the_repeats_that_lack_it(tmp_path):
    costs = [[("main", 5), ("rare", 30)], [("other", 1), ("main", 5)], [("main", 5)]]
    runs = [flat(tmp_path / f"run{i}", functions) for i, functions in enumerate(costs)]
    result = json.loads(callviz("-Tjson", "--repeats", "--baseline", runs[2], *runs).out)
    [change] = [f["change"]["self"] for f in result["functions"] if f["name"] == "rare"]
    # 30, 0 and 0 have the mean 10 and the variance 300.
    assert change["after"] == 10
    assert change["noise"] == pytest.approx(4.3027 * (300 * (1 + 1 / 3)) ** 0.5)


@pytest.mark.parametrize(
    ("more", "options", "expected"),
    [
        ({"main;a;b": 3000}, [], ["b"]),
        ({"main;a;b": 3000}, ["--compare-shares"], ["b"]),
        ({"main;a;b": 3000, "main;a": 2000}, [], ["a", "b"]),
        ({"main;a;b": 3000}, ["--fail-above=main=5"], ["b", "main"]),
        ({"main;a;b;a": 3000}, [], ["a", "b"]),
    ],
)
def test_callers_do_not_repeat_a_regression(tmp_path, more, options, expected):
    old = {"main": 1000, "main;a": 1000, "main;a;b": 1000}
    files = folded(tmp_path / "old", old), folded(tmp_path / "new", old | more)
    done = callviz("-Tjson", "--compare", *files, "--fail-above=.=10", *options, status=3)
    assert sorted(grown(done)) == expected


def test_a_rule_may_name_a_function_as_the_tables_do(tmp_path):
    old, new = ([("MAIN__", 50), ("__heat_MOD_relax", cost)] for cost in (50, 80))
    builds = flat(tmp_path / "old", old), flat(tmp_path / "new", new)
    callviz("--compare", *builds, "--fail-above=^heat::relax$=61")
    callviz("--compare", *builds, "--fail-above=^heat::relax$=59", status=3)


@pytest.mark.parametrize(("cost", "status"), [(1000, 0), (2000, 3)])
def test_frames_that_only_one_profiler_finds_are_no_regression(tmp_path, cost, status):
    """perf lost the top of one stack, and a function that only jumps on."""
    old = tmp_path / "old.perf"
    old.write_text(
        perf_samples(900, "work", "main", "__libc_start_call_main", event="cpu-clock")
        + perf_samples(100, "work", "main", "__libc_start_call_main", "_start", event="cpu-clock")
    )
    seconds = 1e-6  # a sample's period
    names = ["_start", "__libc_start_call_main", "main", "jumps", "work"]
    functions = [(name, cost * seconds * (name == "work")) for name in names]
    calls = [(i, i + 1, 1) for i in range(4)]
    new = flat(tmp_path / "new", functions, calls, metric="cpu time", unit="seconds")
    callviz("--compare", old, new, "--fail-above=.=30", status=status)
