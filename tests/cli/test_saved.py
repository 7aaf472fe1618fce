"""Saving a profile with -Tjson, and reading it back."""

import json
import random
import struct

import pytest
from saved import close, flat, folded, validate
from support import DATA, callviz, profile

VERSION_1 = DATA / "callviz" / "version-1.json"
BY_HAND = DATA / "callviz" / "by-hand.json"
GMON = [DATA / "gmon" / "demo.elf", DATA / "gmon" / "demo.gmon"]
SOURCES = {
    "gmon": GMON,
    "lines": ["--lines", *GMON],
    "prof": [DATA / "prof" / "brief.txt"],
    "no time": [DATA / "prof" / "no-time.prof"],
    "axe": [DATA / "axe" / "cycle.axe"],
    "hprof": [DATA / "hprof" / "times.hprof"],
    "pprof": [DATA / "pprof" / "cpu.pb"],
    "pstats": [DATA / "pstats" / "python3.13-cprofile.pstats"],
    "sleepy": [DATA / "sleepy" / "threaded.sleepy"],
    "xperf": [DATA / "xperf" / "demo.csv"],
    "bpf": [DATA / "bpf" / "both-stacks.bpftrace"],
    "chrome": [DATA / "chrome" / "clang.json"],
    "cpuprofile": [DATA / "cpuprofile" / "shop.cpuprofile"],
    "gperftools": [GMON[0], DATA / "gperftools" / "demo.prof"],
    "json": [DATA / "json" / "allocations.json"],
    "trimmed": [DATA / "callviz" / "trimmed.json"],
    "stacks": [DATA / "callviz" / "stacks.json"],
    "counts": [DATA / "callviz" / "counts.json"],
    "edges": [DATA / "callviz" / "edges.json"],
}


def save(*args, **options):
    return callviz("-Tjson", *args, **options).stdout


def edited(path, **changes):
    return json.dumps({**json.loads(path.read_text()), **changes})


def assert_same_pictures(source, saved):
    for kind in ("dot", "top", "tree"):
        options = [f"-T{kind}", "--title=t"]
        assert callviz(*options, stdin=saved).out == callviz(*options, *source).out


@pytest.mark.parametrize("name", SOURCES)
def test_a_saved_profile_gives_what_its_source_did(name):
    saved = save(*SOURCES[name])
    validate(json.loads(saved))
    assert save(stdin=saved) == saved
    assert save("-f", "json", stdin=json.dumps(json.loads(saved), sort_keys=True)) == saved
    assert_same_pictures(SOURCES[name], saved)


def test_version_1_reads_for_ever():
    """Thread shop ran main (100 cycles) and main;parse (300), and worker ran serve;parse (600)."""
    result = profile(VERSION_1)
    assert (result["format"], result["total"], result["samples"]) == ("perf", 1000, 3)
    totals = {f["name"]: f["total"] for f in result["functions"]}
    assert totals == {"main": 400, "parse": 900, "serve": 600}
    assert profile(VERSION_1, "--thread", "worker")["total"] == 600
    assert profile(VERSION_1, "--thread", "10")["total"] == 400
    misses = profile(VERSION_1, "--metric", "cache-misses")
    assert (misses["total"], misses.function("copy")["self"]) == (10, 7)


def test_a_chosen_metric_or_thread_is_all_that_is_saved():
    misses = save(VERSION_1, "--metric", "cache-misses")
    assert "no such metric" in callviz("--metric", "cycles", stdin=misses, status=1).err
    assert profile("--thread", "worker", stdin=misses)["total"] == 3
    assert profile(stdin=save(VERSION_1, "--thread", "worker")).names() == ["parse", "serve"]


def test_a_file_written_by_hand():
    result = profile(BY_HAND)
    fib = result.function("fib")
    assert (fib["self"], fib["calls"], fib["file"], fib["line"]) == (0.08, 242785, "demo.c", 9)
    assert (result["format"], result["totals"], result["samples"]) == ("gmon", "estimated", 19)
    assert result.edges()["fib", "fib"]["total"] is None
    assert result["run"] == json.loads(BY_HAND.read_text())["run"]
    assert [w["code"] for w in result["warnings"]] == ["threads", "few-samples"]


def test_calls_beside_a_tree_are_kept():
    tree = [{"parent": None, "function": 7, "self": 0.11, "calls": 1}]
    tree.append({"parent": 0, "function": 3, "self": 0.08, "calls": 1})
    saved = save(stdin=edited(BY_HAND, tree=tree))
    result = profile(stdin=saved)
    assert {key: c["count"] for key, c in result.edges().items()} == {
        ("main", "fib"): 1,
        ("fib", "fib"): 242784,
    }
    assert (result.function("fib")["calls"], len(result["tree"])) == (242785, 2)
    assert save(stdin=saved) == saved


def test_the_order_of_the_input_does_not_matter():
    chance = random.Random(2)
    stacks = {";".join(chance.choices("abcdef", k=chance.randint(1, 5))) for _ in range(80)}
    lines = [f"{stack} {chance.random():.6f}\n" for stack in sorted(stacks)]
    assert save(stdin="".join(lines)) == save(stdin="".join(reversed(lines)))


def random_stacks(path, chance):
    stacks = (";".join(chance.choices("abcde", k=chance.randint(1, 4))) for _ in range(12))
    return folded(path, {stack: chance.randint(1, 99) for stack in stacks})


def random_counts(path, chance):
    calls = [(chance.randrange(6), chance.randrange(6), chance.randrange(2**55)) for _ in range(8)]
    return flat(path, [(name, chance.random()) for name in "abcdef"], calls)


def random_callgrind(path, chance):
    text = "events: Ir Dr\n"
    for name in "abcde":
        text += f"fn={name}\n1 {chance.randint(1, 99)} {chance.randint(1, 9)}\n"
        text += f"cfn={chance.choice('abcde')}\ncalls=3 1\n1 {chance.randint(1, 400)} 5\n"
    path.write_text(text)
    return path


@pytest.mark.parametrize("make", [random_stacks, random_counts, random_callgrind])
def test_sums_are_the_same_in_any_grouping(tmp_path, make):
    chance = random.Random(3)
    files = [make(tmp_path / f"part{i}", chance) for i in range(6)]
    expected = profile(*files)
    for _ in range(3):
        parts = chance.sample(files, len(files))
        while len(parts) > 1:
            size, output = chance.randint(2, 3), tmp_path / f"sum{len(parts)}.json"
            output.write_bytes(save(*parts[:size]))
            parts = [*parts[size:], output]
        assert close(profile(parts[0]), expected)


def test_numbers_are_exact_and_short(tmp_path):
    chance = random.Random(4)
    values = [0.1, 0.19, 1e-9, 5e-324, 1e15, 2.0**53, 1e22, 0.1 + 0.2, 999999999999999.9]
    values += [round(chance.random(), chance.randint(1, 15)) for _ in range(500)]
    values += [chance.random() * 10.0 ** chance.randint(-20, 20) for _ in range(500)]
    values += [struct.unpack("d", struct.pack("Q", chance.getrandbits(61)))[0] for _ in range(99)]
    text = save(flat(tmp_path / "in", [(f"f{i:04}", v) for i, v in enumerate(values)]))
    written = [f["self"] for f in json.loads(text, parse_float=str, parse_int=str)["functions"]]
    assert list(map(float, written)) == values

    def digits(number):
        return len(number.split("e")[0].replace(".", "").strip("0"))

    assert all(
        digits(w) <= digits(repr(v)) for w, v in zip(written, values, strict=True) if v > 1e-300
    )


def test_names_stay_text(tmp_path):
    names = sorted(['"', "\\", "a\nb\x01\x7f", "日本語😀", "</script>"])
    assert profile(flat(tmp_path / "in", [(name, 1) for name in names])).names() == names


@pytest.mark.parametrize("options", ["-n45", "-e35", "-z{}", "--focus={}", "--hide={}"])
@pytest.mark.parametrize(("source", "name"), [(GMON, "fib"), ([VERSION_1], "serve")])
def test_a_filtered_profile_reads_back_as_it_was(source, name, options):
    source = [*source, options.format(name)]
    saved = save(*source)
    validate(json.loads(saved))
    before, after = json.loads(saved), profile(stdin=saved)
    assert before["filtered"]
    for key in before.keys() - {"warnings"}:
        assert close(after[key], before[key]), key


ARM = [DATA / "gmon" / "cpus" / "arm.elf", DATA / "gmon" / "cpus" / "arm.gmon"]


@pytest.mark.parametrize(
    "source",
    [
        [*GMON, "--fold=^(ping|worker)$"],
        [*ARM, "--fold=^fib$"],
        [DATA / "pstats" / "python-threads.pstats", "--fold-system"],
        [DATA / "collapse" / "py-spy.folded", "--fold-system", "--lines"],
    ],
)
def test_a_folded_profile_reads_back_as_it_was(source):
    saved = save(*source)
    before, after = json.loads(saved), profile(stdin=saved)
    for key in ("total", "functions", "calls", "tree"):
        assert close(after[key], before[key]), key
    assert after.codes() <= {warning["code"] for warning in before["warnings"]}


def test_counts_beside_stacks_survive_folding():
    """main calls sort twice, which calls merge 5 times, which calls main's compare 70 times."""
    functions = [("main", 1), ("sort", 2), ("merge", 4), ("compare", 8)]
    tables = {
        "by_line": False,
        "listed_calls": 3,
        "files": ["a.c"],
        "location_function": [0, 1, 2, 3],
        "location_listed": [0, 1, 2, 3],
        "location_file": [0] * 4,
        "location_line": [10, 20, 30, 40],
        "location_inlined_into": [None] * 4,
        "edge_thread": [None] * 3,
        "edge_caller": [0, 1, 2],
        "edge_callee": [1, 2, 3],
        "edge_count": [2, 5, 70],
        "node_thread": [None] * 4,
        "node_parent": [None, 0, 1, 2],
        "node_location": [0, 1, 2, 3],
        "node_calls": [None] * 4,
        "metrics": [{"name": "m", "unit": "u", "totals_from": "counts", "node_self": [1, 2, 4, 8]}],
    }
    document = {
        "callviz": 1,
        "metric": "m",
        "unit": "u",
        "functions": [{"name": name, "self": cost} for name, cost in functions],
        "calls": [{"caller": i, "callee": i + 1, "count": n} for i, n in enumerate([2, 5, 70])],
        "locations": tables,
    }
    saved = callviz("-Tjson", "--fold=sort|merge", stdin=json.dumps(document)).out
    result = profile(stdin=saved)
    assert result["lines"] and "inconsistent-input" not in result.codes()
    assert [result.function(name)["calls"] for name in ("sort", "compare")] == [2, 70]


def test_an_edit_is_never_overruled_in_silence():
    document = json.loads(VERSION_1.read_text())
    document["functions"][1].update(self=1800, total=1800)
    result = profile(stdin=json.dumps(document))
    assert (result["total"], result.function("parse")["self"]) == (1900, 1800)
    assert "inconsistent-input" in result.codes()


def test_a_cut_file_is_never_read_in_silence():
    text = VERSION_1.read_bytes().rstrip()
    selves = {"main": 100, "parse": 900, "serve": 0}
    read = 0
    for length in range(1, len(text), 41):
        done = callviz("-Tjson", stdin=text[:length], status=None)
        assert done.returncode in (0, 1)
        if done.returncode == 0:
            read += 1
            result = json.loads(done.out)
            assert "the input ends" in done.err
            assert result["total"] == 1000
            assert all(f["self"] == selves[f["name"]] for f in result["functions"])
    assert read > 20


def test_unknown_fields_are_ignored():
    text = edited(BY_HAND, version="x", events=[1], more={"functions": [[{}]]})
    assert profile(stdin=text.replace('"line"', '"x": [1], "line"')) == profile(BY_HAND)


def test_a_newer_version_is_refused_whatever_its_shape():
    text = json.dumps({"calls": "new", "functions": {"a": 1}, "callviz": 2})
    assert "version 2 profile, saved by a newer callviz" in callviz(stdin=text, status=1).err


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"functions": [{"name": "f", "self": -1}]}, '"self" must be a number'),
        ({"functions": [{"name": "f", "self": "1"}]}, '"self" must be a number'),
        ({"functions": [{"id": 7}]}, "has no name"),
        ({"functions": [{"id": 7, "name": "f"}] * 2}, "two functions have the id 7"),
        ({"calls": [{"caller": 7, "callee": 0}]}, "id of no function"),
        ({"tree": [{"parent": 0, "function": 7}]}, "earlier item"),
        ({"callviz": 0}, "no version 0"),
        ({"callviz": "1"}, "version number"),
    ],
)
def test_damage_is_named(changes, cause):
    assert cause in callviz(stdin=edited(BY_HAND, **changes), status=1).err


def test_limits():
    def nested(depth):
        return edited(BY_HAND, more=0).replace('"more": 0', '"more": ' + "[" * depth + "]" * depth)

    assert profile(stdin=nested(255))["total"] == 0.19
    assert "256 levels" in callviz(stdin=nested(256), status=1).err
    assert "limit of 16777216" in callviz(stdin=edited(BY_HAND, x="x" * (40 << 20)), status=1).err
