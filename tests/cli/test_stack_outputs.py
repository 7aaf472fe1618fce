"""-Tfolded and -Tpprof: decoded here, and read back."""

import gzip
import json
import random
from collections import Counter, defaultdict

import pytest
from pytest import approx
from saved import flat
from support import DATA, callviz, profile

STACKS = "main 1\nmain;eval;apply;eval 20\nmain;eval;lookup 50\nmain;report 29\n"
WITH_STACKS = [
    *("perf/periods.perf", "perf/odd-names.perf", "perf/rust-half.perf", "dtrace/mixed.dtrace"),
    *("collapse/py-spy.folded", "collapse/annotated.folded", "pprof/cpu.pb"),
]
WITHOUT = ["callgrind/same-name-statics.callgrind", "prof/profiler-cost.prof"]


def take_varint(data):
    number, shift = 0, 0
    for byte in data:
        number |= (byte & 127) << shift
        shift += 7
        if byte < 128:
            return number
    return None


def fields(message):
    found, data = defaultdict(list), iter(message)
    while key := take_varint(data):
        value = take_varint(data)
        found[key >> 3].append(bytes(next(data) for _ in range(value)) if key & 7 else value)
    return found


def packed(message):
    data = iter(message)
    return list(iter(lambda: take_varint(data), None))


def pprof(*args, **options):
    """{(type, unit): {stack: value}}. A stack is "root:line;caller:line>inlined:line"."""
    top = fields(gzip.decompress(callviz("-Tpprof", *args, **options).stdout))
    strings = [text.decode() for text in top[6]]
    assert strings[0] == ""
    names = {f[1][0]: strings[f[2][0]] for f in map(fields, top[5])}
    locations = {
        place[1][0]: ">".join(
            ":".join([names[line[1][0]], *map(str, line[2])])
            for line in map(fields, reversed(place[4]))
        )
        for place in map(fields, top[4])
    }
    types = [(strings[t[1][0]], strings[t[2][0]]) for t in map(fields, top[1])]
    result = {kind: Counter() for kind in types}
    for sample in map(fields, top[2]):
        stack = ";".join(locations[i] for i in reversed(packed(sample[1][0])))
        for kind, value in zip(types, packed(sample[2][0]), strict=True):
            result[kind] += {stack: value}
    return result


def read_back(kind, *args, **options):
    return profile(stdin=callviz("-T", kind, *args, **options).stdout)


def shares(result):
    """Functions that cost nothing are on no stack."""
    return sorted(
        (f["name"], round(result.percent(f["self"]), 5), round(result.percent(f["total"]), 5))
        for f in result["functions"]
        if f["total"]
    )


def test_folded_stacks_come_out_as_they_went_in():
    assert callviz("-Tfolded", stdin=STACKS).out == STACKS
    weights = "a 0.0000025\na;b 10\na;c 1234.5\n"
    assert callviz("-Tfolded", stdin=weights).out == weights


@pytest.mark.parametrize(
    ("periods", "event", "weight"),
    [((250, 250), "cpu-clock", 2), ((250, 300), "cpu-clock", 550), ((250, 250), "cycles", 500)],
)
def test_folded_weights(periods, event, weight):
    text = "".join(f"app 7 5.000100: {n} {event}: \n\t401000 main (/app)\n\n" for n in periods)
    assert callviz("-Tfolded", stdin=text).out == f"main {weight}\n"


@pytest.mark.parametrize("kind", ["folded", "pprof"])
@pytest.mark.parametrize("sample", WITH_STACKS)
def test_stacks_read_back_with_the_same_costs(kind, sample):
    original, copy = profile(DATA / sample), read_back(kind, DATA / sample)
    assert shares(copy) == shares(original)
    assert "synthetic-stacks" not in copy.codes()
    if kind == "pprof":
        for field in "metric", "unit", "total", "samples", "period":
            assert copy[field] == approx(original[field])


def test_pprof_has_lines_inlined_frames_and_counts():
    stacks = {
        "main:12;work:12>inlined:12": 3,
        "main:12;work:12>inlined:12;work:20": 2,
        "main:12": 5,
    }
    expected = {
        ("cpu", "nanoseconds"): {stack: n * 10**7 for stack, n in stacks.items()},
        ("samples", "count"): stacks,
    }
    assert pprof(DATA / "pprof" / "cpu.pb") == expected
    assert pprof("--lines", DATA / "pprof" / "cpu.pb") == expected
    hosts = pprof("--no-inline", DATA / "pprof" / "cpu.pb")["samples", "count"]
    assert hosts == {"main:12;work:12": 3, "main:12;work:12;work:20": 2, "main:12": 5}


def test_pprof_has_every_metric_unless_one_is_chosen():
    path = DATA / "perf" / "events.perf"
    assert {kind: stacks.total() for kind, stacks in pprof(path).items()} == {
        ("cpu-clock", "nanoseconds"): 4_000_000,
        ("page-faults", "faults"): 7,
        ("samples", "count"): 3,
    }
    assert {name for name, _ in pprof("--metric=page-faults", path)} == {"page-faults", "samples"}
    assert pprof("--ignore=clear_page", path)["page-faults", "faults"] == {}
    assert list(pprof(DATA / "callgrind" / "freed-memory.callgrind")) == [("Time", "nanoseconds")]


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        ("--focus=apply", {"main;eval;apply;eval": 20}),
        ("--ignore=eval", {"main": 1, "main;report": 29}),
        ("--hide=eval", {"main": 1, "main;apply": 20, "main;lookup": 50, "main;report": 29}),
        ("--root=eval", {"eval;apply;eval": 20, "eval;lookup": 50}),
        ("-n30", {"main": 1, "main;eval;eval": 20, "main;eval;lookup": 50}),
    ],
)
def test_filters_apply(option, expected):
    lines = [f"{stack} {weight}" for stack, weight in expected.items()]
    assert callviz("-Tfolded", option, stdin=STACKS).out.splitlines() == lines
    assert pprof(option, stdin=STACKS) == {("samples", "count"): expected}


def test_odd_names_stay_whole():
    names = ["#root", "<[u8; 32] as Hash>::hash", "two\nlines 7", "leaf 12"]
    source = json.dumps(
        {
            "version": 0,
            "costs": [{"description": "samples"}],
            "functions": [{"name": name} for name in names],
            "events": [{"callchain": [3, 2, 1, 0], "cost": [5]}, {"callchain": [0], "cost": [2]}],
        }
    )
    lines = callviz("-Tfolded", stdin=source).out.splitlines()
    assert [line.count(";") for line in lines] == [0, 3]
    copy = read_back("folded", stdin=source)
    assert (copy["total"], copy.names()) == (7, sorted(n.replace("\n", "\\x0a") for n in names))
    assert read_back("pprof", stdin=source).names() == sorted(names)


@pytest.mark.parametrize("sample", [*WITHOUT, "perf/no-callchain.perf"])
def test_without_stacks_only_pprof_can_be_written(sample):
    assert "needs call stacks" in callviz("-Tfolded", DATA / sample, status=1).err
    done = callviz("-Tpprof", DATA / sample)
    copy = profile(stdin=done.stdout)
    assert shares(copy) == shares(profile(DATA / sample))
    assert ("[synthetic-stacks]" in done.err) == (sample in WITHOUT)
    assert ("synthetic-stacks" in copy.codes()) == (sample in WITHOUT)


@pytest.mark.parametrize("options", [[], ["--lines"]])
def test_synthetic_stacks_keep_the_lines_of_costs_and_calls(options):
    text = "events: Ir\nfl=a.c\nfn=f\n7 30\nfn=main\n2 5\n"
    text += "cfn=f\ncalls=1 7\n3 10\ncfn=f\ncalls=1 7\n4 20\n"
    expected = {"main:2": 5, "main:3;f:7": 10, "main:4;f:7": 20}
    assert pprof(*options, stdin=text) == {("Ir", "instructions"): expected}


@pytest.mark.parametrize("seed", range(12))
def test_synthetic_stacks_keep_every_total_outside_cycles(tmp_path, seed):
    rng, count = random.Random(seed), 25
    calls = {tuple(sorted(rng.sample(range(count), 2))) for _ in range(60)}
    calls |= {(b, a) for a, b in rng.sample(sorted(calls), seed % 4)}
    functions = [(f"f{i}", rng.choice([0, 10**9, 7 * 10**9])) for i in range(count)]
    path = flat(tmp_path / "flat", functions, [(*call, rng.randint(1, 9)) for call in calls])
    original, copy = profile(path), read_back("pprof", path)
    totals = {f["name"]: f["total"] for f in copy["functions"]}
    assert {(f["name"], f["self"]) for f in copy["functions"] if f["self"]} == {
        f for f in functions if f[1]
    }
    outside = {f["name"]: f["total"] for f in original["functions"] if f["cycle"] is None}
    assert {name: totals.get(name, 0) for name in outside} == approx(outside, abs=100)
    for edge, call in original.edges().items():
        if set(edge) & set(outside) and call["total"]:
            assert copy.edges()[edge]["total"] == approx(call["total"], abs=100)


@pytest.mark.parametrize(
    ("name", "start"),
    [("a.folded", b"main 1\n"), ("a.pb.gz", b"\x1f\x8b"), ("a.pprof", b"\x1f\x8b")],
)
def test_the_extension_chooses(tmp_path, name, start):
    callviz("-o", tmp_path / name, stdin=STACKS)
    assert (tmp_path / name).read_bytes().startswith(start)


@pytest.mark.parametrize("kind", ["folded", "pprof"])
def test_what_cannot_be_written(kind):
    path = DATA / WITH_STACKS[0]
    for sides in ["--compare", path, path], ["--baseline", path, path]:
        assert "not a comparison" in callviz("-T", kind, *sides, status=2).err
    assert "widen the filters" in callviz("-T", kind, "--ignore=main", path, status=1).err
    assert "no cost" in callviz("-T", kind, DATA / "prof" / "no-time.txt", status=1).err
    assert "too large" in callviz("-T", kind, stdin="a;b 1e19\n", status=1).err


def test_stacks_that_grow_as_the_square_are_refused(tmp_path):
    count = 20_000
    chain = [(f"function{i}", 1) for i in range(count)], [(i, i + 1, 1) for i in range(count - 1)]
    assert "100 million" in callviz("-Tpprof", flat(tmp_path / "chain", *chain), status=1).err
    tree = [{"function": i, "parent": i - 1 if i else None, "self": 1} for i in range(count)]
    path = flat(tmp_path / "tree", *chain, tree=tree)
    assert "100 million" in callviz("-Tpprof", path, status=1).err
    assert "1 GiB" in callviz("-Tfolded", path, status=1).err
