"""The Callgrind format."""

import random
import re
import subprocess
from collections import Counter

import pytest
from support import DATA, callviz, compile_program, corpus, need, profile

FOLDER = DATA / "callgrind"


def costs(result):
    return {f["name"]: (f["self"], f["total"]) for f in result["functions"]}


def test_static_functions_with_one_name_stay_apart():
    result = profile(FOLDER / "same-name-statics.callgrind")
    assert (result["metric"], result["unit"], result["total"]) == ("Ir", "instructions", 1000)
    names = {f["id"]: f"{f['file']}:{f['name']}" for f in result["functions"]}
    assert {names[f["id"]]: (f["self"], f["total"]) for f in result["functions"]} == {
        "main.c:main": (100, 1000),
        "audio.c:start_audio": (100, 800),
        "video.c:start_video": (50, 100),
        "audio.c:init": (700, 700),
        "video.c:init": (50, 50),
    }
    calls = {(names[c["caller"]], names[c["callee"]]): c for c in result["calls"]}
    assert {pair: (c["count"], c["total"]) for pair, c in calls.items()} == {
        ("main.c:main", "audio.c:start_audio"): (1, 800),
        ("main.c:main", "video.c:start_video"): (1, 100),
        ("audio.c:start_audio", "audio.c:init"): (2, 700),
        ("video.c:start_video", "video.c:init"): (1, 50),
    }


def test_recursion_levels_merge_with_exact_totals():
    result = profile(FOLDER / "recursion.callgrind")
    assert costs(result) == {"main": (10, 100), "eval": (70, 90), "apply": (20, 50)}
    assert result.function("eval")["calls"] == 2
    assert result["totals"] == "measured"


def test_a_cycle_without_levels_is_capped():
    text = (FOLDER / "recursion.callgrind").read_text().replace("'2", "")
    result = profile(stdin=text)
    assert (result.function("eval")["total"], result.function("eval")["estimated"]) == (90, True)


def test_compression_inlining_jumps_and_parts():
    result = profile(FOLDER / "parts.callgrind")
    assert costs(result) == {"main": (40, 100), "helper": (70, 70), "write": (40, 40)}
    assert [(f["module"], f["file"]) for f in map(result.function, ["helper", "write"])] == [
        ("server", "inline.h"),
        ("libc.so.6", None),
    ]
    assert result.edges()["main", "helper"]["count"] == 2
    assert result.codes() == {"other-metrics"}


def test_threads():
    assert costs(profile("--thread", "2", FOLDER / "parts.callgrind")) == {"helper": (50, 50)}


@pytest.mark.parametrize(
    ("metric", "unit", "total"),
    [("D1mr", "misses", 4), ("sysTime", "seconds", 0.002), ("Cost", "events", 150 + 10 * 4)],
)
def test_events(metric, unit, total):
    result = profile("--metric", metric, FOLDER / "parts.callgrind")
    assert (result["unit"], result["total"]) == (unit, total)


def test_a_formula_over_unknown_events_is_reported():
    assert profile(stdin="event: S = Ir + X\nevents: Ir\nfn=f\n1 2\n").codes() == {
        "dropped-metric",
        "no-calls",
    }


def test_lines():
    result = profile("--lines", FOLDER / "parts.callgrind")
    lines = {(f["file"], f["ordinal"]): (f["self"], f["total"]) for f in result.named("main")}
    assert lines == {
        ("main.c", 0): (0, 100),
        ("main.c", 5): (10, 10),
        ("main.c", 6): (16, 16),
        ("inline.h", 40): (4, 24),
        ("main.c", 7): (10, 50),
    }


def test_xdebug():
    result = profile(FOLDER / "xdebug.callgrind")
    assert result["unit"] == "seconds"
    assert costs(result) == {"{main}": (7e-6, pytest.approx(1e-5)), "php::strlen": (3e-6, 3e-6)}
    assert result.codes() == {"other-metrics"}
    memory = profile("--metric", "Memory_(bytes)", FOLDER / "xdebug.callgrind")
    assert (memory["unit"], memory["total"]) == ("bytes", 96)


def test_old_xdebug_names_no_file_for_a_callee():
    result = profile(
        stdin="version: 0.9.6\nevents: Time Memory\n\nfl=lib.php\nfn=f\n3 250000 -8\n\n"
        "fl=index.php\nfn={main}\n\nsummary: 750000\n\n0 500000 16\n"
        "cfn=f\ncalls=1 0 0\n2 250000 -8\n"
    )
    assert costs(result) == {"{main}": (0.5, 0.75), "f": (0.25, 0.25)}
    assert result.codes() == {"other-metrics"}


def test_pyprof2calltree():
    result = profile(FOLDER / "pyprof2calltree.callgrind")
    assert (result["unit"], result["total"]) == ("seconds", pytest.approx(5e-6))
    assert result.function("<method 'sort' of 'list' objects>")["calls"] == 4


def test_files_as_people_save_them():
    path = FOLDER / "parts.callgrind"
    text = "\ufeff2nd run\n" + path.read_text().replace("\n", " \r\n\r\n").rstrip()
    assert profile(stdin=text) == profile(path)


@pytest.mark.parametrize(
    ("name", "marker", "total"),
    [
        ("recursion", "fn=(3)\n20", 50),
        ("recursion", "0\ncfn=(5)", 55),
        ("recursion", "ply'2", 85),
        ("xdebug", "00 64", 3e-6),
        ("pyprof2calltree", "fl=~\nfn", 2e-6),
        ("pyprof2calltree", "00\n\n", 2e-6),
    ],
)
def test_a_cut_is_noticed(name, marker, total):
    text = (FOLDER / f"{name}.callgrind").read_text()
    result = profile(stdin=text[: text.rindex(marker)])
    assert result["total"] == pytest.approx(total)
    assert "truncated-input" in result.codes()


def test_a_bad_line_is_reported_with_its_place():
    text = (FOLDER / "recursion.callgrind").read_text().replace("20 15", "20 1x5")
    result = profile(stdin=text)
    assert (result["total"], result.codes()) == (85, {"skipped-lines", "inconsistent-input"})
    assert any(":36:" in w["message"] for w in result["warnings"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("fn=main\n1 2\n", "events:"),
        ("events: Ir\n", "empty"),
        ("version: 2\nevents: Ir\n", "version 2"),
        ("events:" + " e" * 257 + "\n", "limit of 256"),
    ],
)
def test_errors(text, cause):
    assert cause in callviz("-fcallgrind", stdin=text, status=1).err


def annotate(path, *options):
    """callgrind_annotate's costs by function name."""
    command = [need("callgrind_annotate"), "--threshold=100", "--auto=no", *options, path]
    report = subprocess.run(command, capture_output=True, text=True, check=True, cwd="/").stdout
    found = Counter()
    for cost, name in re.findall(r"^ *([\d,]+) \(.{6}\) +[^:\n]+:(.+?)(?: \[.*\])?$", report, re.M):
        found[name] += int(cost.replace(",", ""))
    return found


def record(folder, *options):
    program = compile_program(folder, [DATA / "perf" / "busy.c"], "-O0", "-g", "-pthread")
    output = folder / "callgrind.out"
    command = [need("valgrind"), "-q", "--tool=callgrind", f"--callgrind-out-file={output}"]
    subprocess.run([*command, *options, program], check=True)
    return output


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return record(tmp_path_factory.mktemp("callgrind"))


def test_agrees_with_callgrind_annotate(recording):
    result = profile(recording)
    expected, found = Counter(), Counter()
    for name, cost in annotate(recording).items():
        expected[re.sub(r"'\d+$", "", name)] += cost
    for function in result["functions"]:
        found[function["name"]] += function["self"]
    assert found == expected
    inclusive = annotate(recording, "--inclusive=yes")
    for name in "main", "ping", "pong", "spin", "worker":
        assert result.function(name)["total"] == inclusive[name]
    assert [result.function(name)["calls"] for name in ("ping", "pong", "spin")] == [4, 3, 8]
    assert result.codes() == set()


def test_recording_options_change_no_cost(recording, tmp_path):
    options = ["--dump-instr=yes", "--collect-jumps=yes", "--separate-callers=2"]
    detailed = profile(record(tmp_path, *options, "--separate-threads=yes", "--combine-dumps=yes"))
    inclusive = annotate(recording, "--inclusive=yes")
    for name in "ping", "pong", "spin", "worker":
        assert detailed.function(name)["total"] == inclusive[name]
    assert detailed.codes() == set()


def test_corpus():
    for name in "bool", "issue35", "selinux":
        path = corpus(f"callgrind/{name}.callgrind")
        result = profile(path)
        assert result["total"] == int(path.read_text().split()[-1])
        assert result.codes() == set()
        assert all(f["self"] > 0 for f in result["functions"]), "a callee was not matched"


def test_memchecks_tree_has_bytes_and_no_call_counts(tmp_path):
    source = tmp_path / "heap.c"
    source.write_text(
        "#include <stdlib.h>\n"
        "static void grab(void) { free(malloc(1000)); }\n"
        "int main(void) { for (int i = 0; i < 3; i++) grab(); }\n"
    )
    program, tree = compile_program(tmp_path, [source], "-fno-builtin"), tmp_path / "tree"
    options = ["-q", "--xtree-memory=full", f"--xtree-memory-file={tree}"]
    subprocess.run([need("valgrind"), *options, program], check=True)
    result = profile("--metric", "totB", tree)
    grab = result.function("grab")
    assert (result["unit"], grab["total"], grab["calls"]) == ("bytes", 3000, None)
    assert grab["file"] is None
    assert result.edges()["main", "grab"]["count"] is None
    blocks = profile("--metric", "totBk", tree)
    assert (blocks["unit"], blocks["total"]) == ("blocks", 3)


def test_runs_that_xdebug_appended():
    path = FOLDER / "xdebug.callgrind"
    result = profile(stdin=f"\n==== NEW PROFILING FILE {'=' * 46}\n{path.read_text()}" * 2)
    assert result["total"] == 2 * profile(path)["total"]
    assert "skipped-lines" not in result.codes()


def test_negative_costs_matter_only_in_the_metric_shown():
    path = FOLDER / "freed-memory.callgrind"
    assert "negative-costs" not in profile(path).codes()
    assert "negative-costs" in profile("--metric", "Memory", path).codes()
    saved = callviz("-Tjson", path).stdout
    assert "negative-costs" in profile("--metric", "Memory", stdin=saved).codes()


def test_the_main_that_xdebug_repeats_at_exit_is_left_out():
    result = profile(FOLDER / "xdebug-main-twice.callgrind")
    assert {name: pytest.approx(pair) for name, pair in costs(result).items()} == {
        "{main}": (0.1, 1),
        "build_menu": (0.6, 0.6),
        "save_page": (0.3, 0.3),
    }
    assert result.codes() == {"inconsistent-input"}


def test_cachegrinds_inlined_headers_belong_to_their_function():
    path = FOLDER / "inlined-header.cachegrind"
    result = profile(path)
    assert costs(result) == {"main": (200, 200), "work": (800, 800)}
    assert result.function("work")["file"] == "a.c"
    statics = profile(stdin=path.read_text().replace("a.h", "b.c"))
    assert {f["file"]: f["self"] for f in statics.named("work")} == {"a.c": 300, "b.c": 500}


@pytest.mark.parametrize("lost", ["", "cfl=(1)\n"])
def test_a_call_that_does_not_name_its_callees_object(lost):
    result = profile(stdin=(FOLDER / "no-callee-object.callgrind").read_text().replace(lost, ""))
    assert costs(result) == {"main": (0.03, pytest.approx(0.1)), "memcpy": (0.07, 0.07)}
    assert result.function("memcpy")["module"] == "libc.so.6"


def test_no_cut_inside_a_call_is_silent():
    start = "events: Ir\nfl=a.c\nfn=solve\n15 1200\nfn=main\n3 20\n"
    call = "cfn=solve\ncalls=3 15\n14 1200"
    for length in range(1, len(call)):
        assert "truncated-input" in profile(stdin=start + call[:length]).codes(), call[:length]
    assert profile(stdin=start + call).codes() == set()


@pytest.mark.parametrize(
    ("header", "unit", "total"),
    [
        ("events: inuse_space(kB)", "bytes", 5 * 1024),
        ("events: alloc_space(MB)", "bytes", 5 * 2**20),
        ("event: T : Wall time in microseconds\nevents: T", "seconds", 5e-6),
        ("event: T : Time (100 ns)\nevents: T", "seconds", 5e-7),
        ("event: C : CPU cycles\nevents: C", "cycles", 5),
        ("event: R : Bytes per call\nevents: R", "events", 5),
    ],
)
def test_units_from_names_and_descriptions(header, unit, total):
    result = profile(stdin=f"{header}\nfl=a.c\nfn=main\n3 5\n")
    assert (result["unit"], result["total"]) == (unit, pytest.approx(total))


@pytest.mark.parametrize("addresses", [False, True])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_long_runs_of_cost_lines_keep_their_places(addresses, line_end):
    chance = random.Random(5)
    rows = [f"positions: {'instr ' * addresses}line", "events: Ir", "fl=a.c", "fn=main"]
    expected, line = Counter(), 0
    for _ in range(40000):
        step = chance.choice([0, chance.randint(1, 30) - line]) if line else 7
        line += step
        place = chance.choice([str(line), hex(line), f"{step:+}" if step else "*"])
        address = chance.choice(["+3 ", "-12 ", "* ", "4096 ", "0x1f00 "]) * addresses
        cost = chance.randint(0, 10 ** chance.randint(0, 9))
        rows.append(address + place + chance.choice("        \t") + str(cost))
        expected[line] += cost
    rows.append("+ 1 1")
    result = profile("--lines", stdin=line_end.join([*rows, ""]))
    assert {f["line"]: f["self"] for f in result["functions"] if f["self"]} == expected
    assert f":{len(rows)}: a cost line with a bad position" in result["warnings"][0]["message"]


@pytest.mark.parametrize(("levels", "total"), [(60, 70), (300, 100)])
def test_a_line_that_recurs_has_an_estimated_total(levels, total):
    """Its own cost and that of its calls, but no more than the function's."""
    text = "events: Ir\nfl=a.c\nfn=main\ncfn=f\ncalls=1 5\n2 100\nfn=f\n5 90\n6 10\n"
    result = profile("--lines", stdin=f"{text}cfn=f\ncalls=3 5\n6 {levels}\n")
    lines = {f["ordinal"]: f for f in result["functions"]}
    assert (lines[6]["total"], lines[6]["estimated"], lines[6]["uncertain"]) == (total, True, True)
    assert (lines[5]["total"], lines[5]["estimated"]) == (90, False)
