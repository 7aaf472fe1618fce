"""Filters: against a brute-force count where there are stacks, and arithmetic where not."""

import random
import re
from collections import Counter
from itertools import pairwise

import pytest
from pytest import approx
from saved import flat
from screens import STACKS, draw
from support import DATA, callviz, profile

REPORT = DATA / "prof" / "brief.txt"


def random_stacks(seed):
    chance = random.Random(seed)
    stacks = Counter({("main", *"abcdefgh"): 1})
    for _ in range(40):
        stacks["main", *chance.choices("abcdefgh", k=chance.randrange(6))] += chance.randint(1, 99)
    return list(stacks.items())


def as_text(stacks):
    return "".join(f"{';'.join(stack)} {weight}\n" for stack, weight in stacks)


def count(stacks):
    selves, totals, edges = Counter(), Counter(), Counter()
    for stack, weight in stacks:
        selves[stack[-1]] += weight
        totals.update(dict.fromkeys(stack, weight))
        edges.update(dict.fromkeys(pairwise(stack), weight))
    return {name: (selves[name], totals[name]) for name in totals}, dict(edges)


def costs(result):
    return {f["name"]: (f["self"], f["total"]) for f in result["functions"]}


def edge_costs(result):
    return {pair: edge["total"] for pair, edge in result.edges().items()}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("options", "focus", "ignore", "hide"),
    [
        ("--focus ^a$", "a", "", ""),
        ("--focus ^a$ --focus b --relative", "ab", "", ""),
        ("--ignore [cd]", "", "cd", ""),
        ("--ignore c --relative", "", "c", ""),
        ("--hide b --hide [ef]", "", "", "bef"),
        ("--focus b --ignore c --hide [bd]", "b", "c", "bd"),
    ],
)
def test_with_stacks_filters_are_exact(seed, options, focus, ignore, hide):
    stacks = random_stacks(seed)
    kept = [
        ([name for name in stack if name not in set(hide)], weight)
        for stack, weight in stacks
        if (not focus or set(focus) & set(stack)) and not set(ignore) & set(stack)
    ]
    result = profile(*options.split(), stdin=as_text(stacks))
    assert (costs(result), edge_costs(result)) == count(kept)
    assert result["total"] == sum(w for _, w in (kept if "--relative" in options else stacks))
    assert result["totals"] == "measured"


def test_a_hidden_root_has_no_caller_to_charge():
    result = profile("--hide=main", stdin=STACKS)
    assert costs(result) == {"a": (10, 50), "b": (25, 25), "c": (40, 40), "d": (20, 20)}
    assert result["omitted"] == 5


def test_calls_across_a_hidden_function_are_dashed():
    arrows = draw("--hide=^a$").arrows
    assert arrows["main", "c"]["style"] == "dashed" and "style" not in arrows["main", "b"]


@pytest.fixture
def diamond(tmp_path):
    """No stacks. Of shared's 40 and leaf's 80, left is charged 1/4 and right 3/4."""
    functions = [
        ("main", 10, {"file": "/src/app/main.c", "module": "app"}),
        ("left", 20, {"file": "/src/app/left.c", "module": "app"}),
        ("right", 50, {"module": "app"}),
        ("shared", 40, {"file": "/usr/lib/shared.c", "module": "libshared.so"}),
        ("leaf", 80),
    ]
    calls = [(0, 1, 1), (0, 2, 1), (1, 3, 1), (2, 3, 3), (3, 4, 8)]
    return flat(tmp_path / "diamond.json", functions, calls, totals="estimated")


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        ("--focus=left", {"main": (0, 50), "left": (20, 50), "shared": (10, 30), "leaf": (20, 20)}),
        (
            "--focus=leaf",
            {
                "main": (0, 80),
                "left": (0, 20),
                "right": (0, 60),
                "shared": (0, 80),
                "leaf": (80, 80),
            },
        ),
        (
            "--ignore=left",
            {"main": (10, 150), "right": (50, 140), "shared": (30, 90), "leaf": (60, 60)},
        ),
        ("--ignore=shared", {"main": (10, 80), "left": (20, 20), "right": (50, 50)}),
        ("--hide=shared|leaf", {"main": (10, 200), "left": (50, 50), "right": (140, 140)}),
        (
            "--hide-module=^libshared",
            {"main": (10, 200), "left": (30, 50), "right": (80, 140), "leaf": (80, 80)},
        ),
    ],
)
def test_without_stacks_filters_are_proportional(diamond, option, expected):
    result = profile(diamond, option)
    assert costs(result) == {name: approx(pair) for name, pair in expected.items()}
    assert result["total"] == 200
    assert profile(diamond, option, "--relative")["total"] == approx(expected["main"][1])


def test_hiding_connects_across_in_proportion(diamond):
    edges = edge_costs(profile(diamond, "--hide=shared"))
    assert (edges["left", "leaf"], edges["right", "leaf"]) == approx((20, 60))


def random_calls(path, seed):
    """Every function is reached from main, and cycles have several entries."""
    chance = random.Random(seed)
    functions = [("main", 5)] + [(f"f{i}", chance.randint(1, 99)) for i in range(1, 10)]
    pairs = {(chance.randrange(i), i) for i in range(1, 10)}
    pairs |= {(chance.randrange(10), chance.randrange(1, 10)) for _ in range(9)}
    calls = [(a, b, chance.randint(1, 20)) for a, b in sorted(pairs)]
    return flat(path, functions, calls, totals="estimated")


@pytest.mark.parametrize("seed", range(12))
def test_in_cycles_no_cost_is_lost_or_made(tmp_path, seed):
    path = random_calls(tmp_path / "calls.json", seed)
    whole = profile(path)
    focused, ignored, hidden = (
        profile(path, o, "f[35]") for o in ("--focus", "--ignore", "--hide")
    )
    for result in (focused, ignored, hidden):
        assert result.function("main")["total"] == approx(whole["total"] - result["omitted"])
    assert hidden["omitted"] == approx(0)
    for name, (self, _) in costs(whole).items():
        assert sum(costs(part).get(name, [0])[0] for part in (focused, ignored)) == approx(self)


def test_focus_on_one_of_a_cycles_two_entries():
    # pong takes 0.06 s itself, and ping, which it calls, takes 0.05 s.
    assert 0.06 < profile(REPORT, "--focus=pong").function("main")["total"] < 0.11


def test_focus_without_any_cost_keeps_the_structure():
    assert profile(DATA / "prof" / "no-time.txt", "--focus=fib").names() == ["fib", "main", "spin"]


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ("-z left", "leaf left shared"),
        ("-z left -z r*", "leaf left right shared"),
        ("-z left --depth 1", "left shared"),
        ("-z main --depth 0", "main"),
        ("-l left", "left main"),
        ("-l le?f --depth 2", "leaf left right shared"),
        ("-z right -l shared", "right shared"),
        ("--depth 1", "left main right"),
        ("-p /src/app -p app", "leaf left main right"),
        ("-p /usr -p shared", "leaf shared"),
        ("-p /src/app", "leaf"),
    ],
)
def test_roots_leaves_and_paths_change_no_number(diamond, options, names):
    whole, result = profile(diamond), profile(diamond, *options.split())
    assert costs(result) == {name: costs(whole)[name] for name in names.split()}
    kept = set(names.split())
    assert edge_costs(result) == {e: c for e, c in edge_costs(whole).items() if set(e) <= kept}
    assert result["total"] == 200


@pytest.mark.parametrize("options", ["-z b --depth 1", "-l c --depth 1", "--depth 1"])
def test_with_stacks_roots_and_leaves_change_no_number(options):
    stacks = random_stacks(5)[:12]
    functions, edges = count(stacks)
    centre = "main" if options == "--depth 1" else options[3]
    pairs = [pair[::-1] for pair in edges] if "-l" in options else edges
    kept = {centre} | {far for near, far in pairs if near == centre}
    result = profile(*options.split(), stdin=as_text(stacks))
    assert len(kept) < len(functions)
    assert costs(result) == {name: functions[name] for name in kept}
    assert edge_costs(result) == {pair: cost for pair, cost in edges.items() if set(pair) <= kept}


def test_a_root_is_applied_before_the_thresholds():
    stacks = "main;rare;inner 1\nmain 9999\n"
    assert "rare" in draw("-z", "rare", stdin=stacks).boxes
    assert set(draw("-z", "rare", "-n0", "-ccolor", stdin=stacks).boxes) == {"rare", "inner"}


@pytest.mark.parametrize(
    "option",
    [
        "--root=Grid::operator[]",
        "--root=Grid<int>::operator[](unsigned long*) const",
        "--root=*<int>*",
        r"--focus=^Grid::operator\[\]$",
        r"--focus=(?i)UNSIGNED\s",
    ],
)
def test_full_and_short_names_match(option):
    stacks = "Grid<int>::operator[](unsigned long*) const;inner 3\nother 4\n"
    assert profile(option, stdin=stacks)["omitted"] == 4


def test_globs_count_characters_not_bytes():
    assert profile("-z", "[関間]?", stdin="main;関数 5\nmain;関数群 5\n").names() == ["関数"]


def test_total_from_stacks_or_from_ratios():
    stacks = "main;a;shared;x 90\nmain;b;shared;y 10\n"
    for options in ([], ["--total=callstacks"]):
        assert profile(*options, stdin=stacks)["totals"] == "measured"
    exact = profile("--focus=^b", stdin=stacks)
    assert "x" not in exact.names() and exact.function("y")["self"] == 10
    estimate = profile("--focus=^b", "--total=callratios", stdin=stacks)
    assert estimate["totals"] == "estimated"
    assert [estimate.function(name)["self"] for name in "xy"] == approx([9, 1])
    assert profile(REPORT, "--total=callstacks")["totals"] == "estimated"


@pytest.mark.parametrize("option", ["--focus", "--ignore", "--hide", "--root", "--leaf"])
@pytest.mark.parametrize(("typed", "meant"), [("wroker", "worker"), ("FIB", "fib")])
def test_a_pattern_that_matches_nothing_suggests_names(option, typed, meant):
    done = callviz(REPORT, option, "main", option, typed, status=1)
    assert f"{option} {typed} matches no function; the nearest are {meant}," in done.err
    assert not done.out


def test_a_module_that_matches_nothing(diamond):
    assert "nearest are libshared.so" in callviz(diamond, "--hide-module=libshard", status=1).err
    assert "there are none" in callviz("--hide-module=libc", stdin=STACKS, status=1).err


def test_a_long_pattern_leaves_room_for_the_cause():
    assert "matches no function" in callviz("-z", "x" * 11000, stdin=STACKS, status=1).err


def test_a_runaway_pattern_is_stopped():
    done = callviz("--focus", "^(a|aa)+$", stdin=f"main;{'a' * 80}b 1\n", status=2)
    assert "limit" in done.err


@pytest.mark.parametrize("kind", ["dot", "json", "top", "tree", "csv", "md", "svg", "html"])
@pytest.mark.parametrize("options", ["--ignore=main --relative", "--hide=."])
def test_filters_that_leave_nothing_say_so(kind, options):
    for source in ("-", REPORT):
        done = callviz(source, "-T", kind, *options.split(), stdin=STACKS)
        assert "nothing-left" in done.err
        assert kind == "html" or not re.search(r"\b(nan|inf)\b", done.out)


@pytest.mark.parametrize("source", ["perf", "sample"])
@pytest.mark.parametrize(("path", "name"), [("libc", "malloc"), ("app", "main"), ("/src", "main")])
def test_a_module_or_a_folder_alone_selects_in_a_recording(source, path, name):
    functions = [
        {"name": "main", "file": "/src/a.c", "module": "app", "self": 1},
        {"name": "malloc", "file": "malloc.c", "module": "libc.so.6", "self": 3},
    ]
    text = "events: Ir\n" + "".join(
        "ob={module}\nfl={file}\nfn={name}\n1 {self}\n".format_map(f) for f in functions
    )
    saved = callviz("-Tjson", stdin=text).out.replace('"callgrind"', f'"{source}"')
    assert list(profile("-p", path, stdin=saved).names()) == [name]
