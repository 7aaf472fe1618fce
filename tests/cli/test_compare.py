"""Comparing two profiles: matching, and telling change from noise."""

import math
import random

import pytest
from saved import flat, folded, validate
from support import DATA, callviz, profile

Z = 1.959964


def compare(old, new, *options):
    return profile("--compare", old, new, *options)


def repeated(olds, news, *options):
    return profile("--repeats", *(f"--baseline={path}" for path in olds), *news, *options)


def pairs(result):
    """Each function's self cost before and after, with None for a side that lacks it."""
    changes = [f["change"] for f in result["functions"]]
    return {
        (None if c["added"] else c["self"]["before"], None if c["removed"] else c["self"]["after"])
        for c in changes
    }


def verdicts(result, which="self"):
    return {f["name"]: f["change"][which]["verdict"] for f in result["functions"]}


@pytest.fixture
def slower(tmp_path):
    """A third slower in all, though main's own share fell."""
    old = {"main": 3000, "main;parse": 2000, "main;sort": 900, "main;gone": 100}
    new = {"main": 3000, "main;parse": 4300, "main;sort": 500, "main;fresh": 200}
    return folded(tmp_path / "old", old), folded(tmp_path / "new", new)


def test_costs_are_absolute(slower):
    result = compare(*slower)
    validate(result)
    assert result["comparison"]["whole"] == {
        "before": 6000,
        "after": 8000,
        "noise": pytest.approx(Z * math.sqrt(14000)),
        "verdict": "slower",
    }
    assert verdicts(result) == {
        "main": "unchanged",
        "parse": "slower",
        "sort": "faster",
        "gone": "faster",
        "fresh": "slower",
    }
    assert verdicts(result, "total")["main"] == "slower"
    assert pairs(result) == {(3000, 3000), (2000, 4300), (900, 500), (100, None), (None, 200)}
    arcs = {key[1]: (c["change"]["before"], c["total"]) for key, c in result.edges().items()}
    assert arcs == {"parse": (2000, 4300), "sort": (900, 500), "gone": (100, 0), "fresh": (0, 200)}
    assert "lower bound" in result["comparison"]["noise_note"]


def test_shares(slower):
    result = compare(*slower, "--compare-shares")
    pooled = 6000 / 14000
    assert result.function("main")["change"]["self"] == {
        "before": 0.5,
        "after": 0.375,
        "noise": pytest.approx(Z * math.sqrt(pooled * (1 - pooled) * (1 / 6000 + 1 / 8000))),
        "verdict": "faster",
    }
    assert verdicts(result, "total")["main"] == "unchanged"
    assert result["comparison"]["whole"]["after"] == 8000


@pytest.mark.parametrize(
    ("option", "marked"),
    [
        ("--compare-only-slower", {"parse", "fresh"}),
        ("--compare-only-faster", {"sort", "gone"}),
        ("--compare-tolerance=6", {"parse", "sort"}),  # 360 samples
        ("--compare-tolerance=7", {"parse"}),
    ],
)
def test_options_suppress_marks_but_not_functions(slower, option, marked):
    found = verdicts(compare(*slower, option))
    assert len(found) == 5
    assert {name for name, verdict in found.items() if verdict != "unchanged"} == marked


def test_different_metrics_are_refused(tmp_path, slower):
    done = callviz("--compare", slower[0], flat(tmp_path / "ir", [("main", 5)]), status=1)
    assert "samples" in done.err
    assert "instructions" in done.err


def at(file=None, line=None, module=None, **more):
    return {"file": file, "line": line, "module": module, **more}


# In each case, a function that costs n before must be paired with the one that costs 10 n after.
BUILDS = {
    "folders, lines and executables": (
        [("f", 1, at("/a/src/x.c", 5, "old")), ("f", 2, at("/a/src/y.c", 5, "old"))],
        [("f", 20, at("/b/src/y.c", 1, "new")), ("f", 10, at("/b/src/x.c", 9, "new"))],
    ),
    "files of one name": (
        [("f", 1, at("/1/net/util.c", 5)), ("f", 2, at("/1/db/util.c", 9))],
        [("f", 20, at("C:\\db\\util.c", 1)), ("f", 10, at("/2/net/util.c", 30))],
    ),
    "libraries": (
        [("f", 1, at(module="/x/liba.so")), ("f", 2, at(module="/x/libb.so"))],
        [("f", 10, at(module="/z/liba.so")), ("f", 20, at(module="/y/libb.so"))],
    ),
    "clones": (
        [("f.isra.0", 1), ("g(int) [clone .isra.0] [clone .part.1]", 2), ("h", 3)],
        [("f.constprop.3", 10), ("g(int)", 20), ("h.lto_priv.0.cold", 30)],
    ),
    "Rust hashes": ([("a::f::h0123456789abcdef", 1)], [("a::f::hfedcba9876543210", 10)]),
    "Java lambdas": (
        [("A$$Lambda$12/0x0800c01000.call", 1), ("B$$Lambda/0x0800c01200.call", 2)],
        [("B$$Lambda/0x7f00001000.call", 20), ("A$$Lambda$47/0x7f0000a400.call", 10)],
    ),
    "Python lines": (
        [("m:10:__init__", 1, at("/a/m.py", 10)), ("m:20:__init__", 2, at("/a/m.py", 20))],
        [("m:20:__init__", 10, at("/b/m.py", 20)), ("m:30:__init__", 20, at("/b/m.py", 30))],
    ),
    "parameters": (
        [("n::f(int)", 1), ("g(int)", 2), ("g(long)", 3)],
        [("n::f(long)", 10), ("g(int)", 20), ("g(long)", 30)],
    ),
    "unnamed code": (
        [("[old]", 1, at(module="old")), ("[libc.so]", 2, at(module="libc.so"))],
        [("[new]", 10, at(module="new")), ("[libc.so]", 20, at(module="libc.so"))],
    ),
}


@pytest.mark.parametrize("case", BUILDS)
def test_matching_across_builds(tmp_path, case):
    old, new = BUILDS[case]
    result = compare(flat(tmp_path / "old", old), flat(tmp_path / "new", new))
    assert pairs(result) == {(f[1], 10 * f[1]) for f in old}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ([("file.part", 1), ("x", 5)], [("file", 2), ("x", 5)]),
        ([("main.func1.1", 1), ("x", 5)], [("main.func1.2", 2), ("x", 5)]),
        ([("g(char)", 1), ("g(int)", 5)], [("g(long)", 2), ("g(int)", 5)]),
        (
            [("[unknown]", 1, at(module="a")), ("x", 5, at(module="b"))],
            [("[unknown]", 2, at(module="b")), ("x", 5, at(module="b"))],
        ),
    ],
)
def test_strangers_are_not_matched(tmp_path, old, new):
    result = compare(flat(tmp_path / "old", old), flat(tmp_path / "new", new))
    assert pairs(result) == {(1, None), (None, 2), (5, 5)}


def test_namesakes_without_files_are_told_by_their_callers(tmp_path):
    old = [("a", 3), ("b", 4), ("f", 1, {"ordinal": 0}), ("f", 2, {"ordinal": 1})]
    new = [("a", 30), ("b", 40), ("f", 20, at("m.c", 1, "p")), ("f", 10, at("n.c", 9, "p"))]
    result = compare(
        flat(tmp_path / "old", old, [(0, 2, 1), (1, 3, 1)]),
        flat(tmp_path / "new", new, [(0, 3, 1), (1, 2, 1)]),
    )
    assert pairs(result) == {(1, 10), (2, 20), (3, 30), (4, 40)}


def test_a_function_and_its_copies_count_once(tmp_path):
    old = folded(tmp_path / "old", {"main;f": 700, "main;f;g": 300})
    new = {"main;f": 100, "main;f;f.part.0": 200, "main;f.isra.0": 100, "main;f;g": 300}
    result = compare(old, folded(tmp_path / "new", {**new, "main;f;g;f.part.0": 300}))
    assert result.names() == ["f", "g", "main"]
    assert (result.function("f")["self"], result.function("f")["total"]) == (700, 1000)
    assert ("f", "f") not in result.edges()


def test_calls_between_copies_are_not_calls_to_the_function(tmp_path):
    old = flat(tmp_path / "old", [("main", 1), ("f", 9)], [(0, 1, 50)])
    new = flat(tmp_path / "new", [("main", 1), ("f", 4), ("f.part.0", 5)], [(0, 1, 50), (1, 2, 7)])
    f = compare(old, new).function("f")
    assert (f["self"], f["total"], f["calls"], f["change"]["calls_before"]) == (9, 9, 50, 50)


def test_each_gmon_out_has_its_own_executable():
    cpus = DATA / "gmon" / "cpus"
    old, new = (cpus / "arm.elf", cpus / "arm.gmon"), (cpus / "ppc.elf", cpus / "ppc.gmon")
    result = profile("--baseline-exe", old[0], "--baseline", old[1], *new)
    assert result == profile("--compare", *old, *new)
    called = [f for f in result["functions"] if f["calls"]]
    assert called
    assert all(f["calls"] == f["change"]["calls_before"] for f in called)


def test_exact_counts_have_no_known_noise(tmp_path):
    result = compare(flat(tmp_path / "old", [("f", 1000)]), flat(tmp_path / "new", [("f", 1001)]))
    assert result["comparison"]["whole"]["noise"] is None
    assert verdicts(result) == {"f": "slower"}


def test_warnings_say_which_side(tmp_path):
    result = compare(folded(tmp_path / "old", {"a;b": 5}), folded(tmp_path / "new", {"a;b": 500}))
    assert [w["message"][:27] for w in result["warnings"]] == ["old profile: only 5 samples"]


# Student's 95% points are from tables: 2.776 for 4 degrees of freedom, 4.303 for 2, 2.228 for 10.
@pytest.mark.parametrize(
    ("old", "new", "noise", "verdict"),
    [
        ([90, 100, 110], [107, 117, 127], 2.776 * math.sqrt(200 / 3), "unchanged"),
        ([90, 100, 110], [120, 130, 140], 2.776 * math.sqrt(200 / 3), "slower"),
        ([90, 100, 110], [70, 70, 70], 4.303 * math.sqrt(100 / 3), "faster"),
        ([90, 100, 110], [140], 4.303 * math.sqrt(100 * 4 / 3), "unchanged"),
        ([90, 110] * 3, [110, 130] * 3, 2.228 * math.sqrt(240 / 6), "slower"),
        ([100, 100], [101, 101], 0, "slower"),
    ],
)
def test_repeats_use_the_mean_and_spread(tmp_path, old, new, noise, verdict):
    olds = [flat(tmp_path / f"old{i}", [("f", cost)]) for i, cost in enumerate(old)]
    news = [flat(tmp_path / f"new{i}", [("f", cost)]) for i, cost in enumerate(new)]
    result = repeated(olds, news)
    expected = {
        "before": sum(old) / len(old),
        "after": sum(new) / len(new),
        "noise": pytest.approx(noise, rel=1e-3),
        "verdict": verdict,
    }
    assert result["comparison"]["whole"] == expected
    assert result.function("f")["change"]["self"] == expected
    assert result["total"] == expected["after"]


def test_runs_that_agree_by_luck_keep_their_sampling_error(tmp_path):
    old, new = folded(tmp_path / "old", {"a;f": 10}), folded(tmp_path / "new", {"a;f": 12})
    whole = repeated([old] * 3, [new] * 3)["comparison"]["whole"]
    assert whole["noise"] == pytest.approx(Z * math.sqrt(66) / 3)
    assert whole["verdict"] == "unchanged"


TRIALS = 2000


def poisson(chance, mean):
    if mean > 200:
        return round(chance.gauss(mean, math.sqrt(mean)))
    count, elapsed = 0, chance.expovariate(1)
    while elapsed < mean:
        count, elapsed = count + 1, elapsed + chance.expovariate(1)
    return count


def simulate(folder, samples, runs, jitter, growth):
    """The share of functions marked. Each is a trial; its speed varies by `jitter` between runs."""
    chance = random.Random(1)

    def run(name, mean):
        means = (mean * chance.lognormvariate(0, jitter) for _ in range(TRIALS))
        return folded(folder / name, {f"f{i}": poisson(chance, m) for i, m in enumerate(means)})

    olds = [run(f"old{i}", samples) for i in range(runs)]
    news = [run(f"new{i}", samples * growth) for i in range(runs)]
    found = verdicts(repeated(olds, news, "--compare-tolerance=0"))
    rate = sum(verdict != "unchanged" for verdict in found.values()) / TRIALS
    print(f"\n{samples} samples, {runs} runs, jitter {jitter}, growth {growth}: {rate:.1%}")
    return rate


# 5% of 2,000 trials has a standard error of half a point.
@pytest.mark.parametrize(
    ("samples", "runs", "jitter"),
    [(5, 1, 0), (50, 1, 0), (1000, 1, 0), (1000, 3, 0.1), (1000, 5, 0.1), (1000, 10, 0.1)],
)
def test_false_alarms(tmp_path, samples, runs, jitter):
    assert 0.02 <= simulate(tmp_path, samples, runs, jitter, 1) <= 0.065


def test_sampling_error_alone_misses_the_jitter_of_runs(tmp_path):
    assert simulate(tmp_path, 1000, 1, 0.1, 1) > 0.4


@pytest.mark.parametrize(("runs", "jitter"), [(1, 0), (5, 0.1)])
def test_real_growth_is_found(tmp_path, runs, jitter):
    assert simulate(tmp_path, 1000, runs, jitter, 1.3) > 0.85


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("__GI___libc_malloc", "malloc"),
        ("__GI___printf_fp_l", "__printf_fp_l"),
        ("__strlen_avx2", "__strlen_evex"),
        ("__libc_start_main_impl", "__libc_start_main@@GLIBC_2.34"),
    ],
)
def test_the_c_librarys_aliases_are_paired(tmp_path, old, new):
    (tmp_path / "old").write_text(f"main;{old} 10\nmain;free 1\n")
    (tmp_path / "new").write_text(f"main;{new} 20\nmain;calloc 2\n")
    assert pairs(compare(tmp_path / "old", tmp_path / "new")) == {
        (0, 0),
        (10, 20),
        (1, None),
        (None, 2),
    }


def test_templates_and_aliases_are_paired_across_profilers(tmp_path):
    old = {"main;f<int>": 1, "main;f<long>": 2, "main;qsort_r": 3}
    new = {"main;void f<int>(int)": 10, "main;void f<long>(long)": 20, "main;qsort": 30}
    result = profile("--compare", folded(tmp_path / "old", old), folded(tmp_path / "new", new))
    pairs = [(f["change"]["self"]["before"], f["self"]) for f in result["functions"]]
    assert sorted(pairs) == [(0, 0), (1, 10), (2, 20), (3, 30)]


@pytest.mark.parametrize("kind", ["-Tcallers", "-Tsource"])
def test_the_new_sides_own_outputs_show_the_mean_of_its_runs(tmp_path, kind):
    runs = []
    for cost in (100, 200, 600):
        runs.append(tmp_path / str(cost))
        runs[-1].write_text(
            f"events: Ir\nfl=a.c\nfn=main\ncfn=f\ncalls=4 7\n3 {cost}\nfn=f\n7 {cost}\n"
        )
    said = callviz(kind, "--repeats", "--baseline", runs[0], *runs).out
    assert "\n300 instructions" in said
    assert "f · self 100% (300 instructions) · total 100% (300 instructions) · 4 calls" in said
