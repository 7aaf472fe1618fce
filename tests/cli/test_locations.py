"""Lines and inlined functions, against addr2line, callgrind_annotate and arithmetic."""

import json
import random
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from gmon_files import counts, gprof_counts, tool
from pytest import approx
from saved import close, validate
from support import DATA, callviz, compile_program, need, profile
from test_pprof import Message, field

FOLDER = DATA / "locations"
C, CXX = FOLDER / "inlined.c", FOLDER / "sorts.cpp"
DEMO = [DATA / "gmon" / "demo.elf", DATA / "gmon" / "demo.gmon"]
BASE = 0x555500000000


def instructions(program, pattern):
    """The addresses of every instruction in the functions whose mangled names match."""
    listing = tool("objdump", "-d", "--no-show-raw-insn", program)
    bodies = re.findall(r"^[0-9a-f]+ <(.*)>:\n((?:.+\n)+)", listing, re.MULTILINE)
    return [
        int(address, 16)
        for name, body in bodies
        if re.search(pattern, name)
        for address, text in re.findall(r"^ +([0-9a-f]+):\t(.*)", body, re.MULTILINE)
        if not re.search(r"nop|xchg +%ax|int3", text)
    ]


def bare_pprof(program, addresses, build_id=""):
    """One sample at each address, with no names. The file's code starts at its own offset."""
    message = Message([("samples", "count")])
    name, build = message.string(str(program)), message.string(build_id)
    mapping = field(1, 77) + field(2, BASE) + field(3, 2 * BASE) + field(5, name) + field(6, build)
    message.body = message.body[: message.body.rindex(b"\x1a")] + field(3, mapping)
    for address in addresses:
        message.sample([message.record(4, field(2, 77) + field(3, BASE + address))], [1])
    return bytes(message)


def addr2line(program, addresses):
    """For each address, its (file, line) in each function around it, outermost first."""
    text = tool("addr2line", "-i", "-a", "-e", program, *map(hex, addresses))
    chains = [
        re.findall(r"^(.*):(\d+|\?)", block, re.MULTILINE)[::-1]
        for block in re.split(r"(?m)^0x.*\n", text)[1:]
    ]
    return Counter(
        tuple((Path(file).name, int(line)) if line not in "0?" else None for file, line in chain)
        for chain in chains
    )


def stacks(result, label):
    paths, found = [], Counter()
    for frame in result["tree"]:
        above = () if frame["parent"] is None else paths[frame["parent"]]
        paths.append((*above, label(result["functions"][frame["function"]])))
        found[paths[-1]] += frame["self"]
    return +found


def place(function):
    return (Path(function["file"]).name, function["line"]) if function.get("one_line") else None


def separate_debug_file(program):
    tool("objcopy", "--only-keep-debug", program, f"{program}.debug")
    tool("objcopy", "--strip-all", f"--add-gnu-debuglink={program}.debug", program)


@pytest.mark.parametrize("separate", [False, True])
@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_every_instruction_agrees_with_addr2line(tmp_path, compiler, version, separate):
    program = compile_program(tmp_path, [C], "-O2", "-g", version, compiler=compiler)
    addresses = instructions(program, "^(main|leaf)")
    # This addr2line cannot follow clang's version 5 ranges; the code is the same in version 4.
    twin = compile_program(tmp_path, [C], "-O2", "-gdwarf-4", compiler=compiler, name="twin")
    expected = addr2line(twin, addresses)
    assert max(map(len, expected)) == 4
    if separate:
        separate_debug_file(program)
    data = bare_pprof(program, addresses)
    assert stacks(profile("--lines", stdin=data), place) == expected
    names = stacks(profile(stdin=data), lambda f: f["name"])
    assert {("main", "heavy", "mix", "rotate"), ("main", "light", "mix"), ("leaf",)} <= set(names)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_cxx_agrees_with_addr2line(tmp_path, compiler):
    program = compile_program(tmp_path, [CXX], "-O2", "-gdwarf-4", compiler=compiler)
    addresses = instructions(program, "^main$|sort|work")
    data = bare_pprof(program, addresses)
    assert stacks(profile("--lines", stdin=data), place) == addr2line(program, addresses)
    result = profile(stdin=data)
    assert not [call for call in result["calls"] if call["caller"] == call["callee"]]
    names = result.names()
    assert {f"(anonymous namespace)::scramble({t})" for t in ("int", "char const*")} <= set(names)
    assert len([n for n in names if re.fullmatch(r"main::[^:]*::operator\(\)\(int, int.*", n)]) == 2


@pytest.mark.parametrize("flag", ["-flto", "-gsplit-dwarf", "-gz", "-no-pie"])
def test_other_ways_to_build(tmp_path, flag):
    program = compile_program(tmp_path, [C], "-O2", "-g", flag)
    addresses = instructions(program, "^main")
    data = bare_pprof(program, [a - BASE * (flag == "-no-pie") for a in addresses])
    result = profile(stdin=data)
    assert ("main", "heavy", "mix", "rotate") in stacks(result, lambda f: f["name"])
    rotate = result.function("rotate")
    assert (rotate["file"], rotate["line"]) == (str(FOLDER / "mix.h"), 2)


def test_an_inlined_function_and_its_own_copy_are_one(tmp_path):
    source = tmp_path / "both.cpp"
    source.write_text(
        "static int twice(int x) { return x * x / 7; }\n"
        "int (*volatile pointer)(int) = twice;\n"
        "int main(int count, char **) { return twice(count) + pointer(count); }\n"
    )
    program = compile_program(tmp_path, [source], "-O2", "-g", compiler="g++")
    result = profile(stdin=bare_pprof(program, instructions(program, "main|twice")))
    assert set(stacks(result, lambda f: f["name"])) == {
        ("main",),
        ("main", "twice(int)"),
        ("twice(int)",),
    }
    assert result.names() == ["main", "twice(int)"]


def test_pprof_finds_a_moved_executable_but_no_other_build(tmp_path):
    program = compile_program(tmp_path, [C], "-O2", "-g")
    build_id = re.search(r"Build ID: (\w+)", tool("readelf", "-n", program))[1]
    data = bare_pprof("/gone/prog", instructions(program, "^leaf"), build_id)
    assert "missing-symbols" in profile(stdin=data).codes()
    assert profile(program, "-", stdin=data).names() == ["leaf"]
    assert profile("--symbol-path", tmp_path, stdin=data).names() == ["leaf"]
    compile_program(tmp_path, [C], "-O1", "-g")
    other = profile(program, "-", stdin=data)
    assert other.names() == ["[prog]"]
    assert "executable-mismatch" in other.codes()


@pytest.mark.parametrize("layout", ["prog", "opt/prog", ".build-id/{}/{}", ".build-id/{}/{}/elf"])
def test_symbol_path(tmp_path, layout):
    program = compile_program(tmp_path, [C], "-O2", "-g")
    build_id = re.search(r"Build ID: (\w+)", tool("readelf", "-n", program))[1]
    data = bare_pprof("/opt/prog", instructions(program, "^leaf"), build_id)
    target = tmp_path / "root" / layout.format(build_id[:2], build_id[2:])
    target.parent.mkdir(parents=True)
    separate_debug_file(program)
    program.rename(target)
    (tmp_path / "debug").mkdir()
    shutil.move(f"{program}.debug", tmp_path / "debug")
    paths = ["--symbol-path", tmp_path / "root", "--symbol-path", tmp_path / "debug"]
    leaf = profile(*paths, stdin=data).function("leaf")
    assert (leaf["module"], leaf["file"]) == ("prog", str(C))
    assert "cannot open" in callviz("--symbol-path", tmp_path / "none", stdin=data, status=1).err


@pytest.mark.parametrize("section", ["info", "abbrev", "line", "rnglists", "str"])
def test_damaged_dwarf_leaves_the_functions(tmp_path, section):
    program = compile_program(tmp_path, [C], "-O2", "-g")
    addresses = instructions(program, "^(main|leaf)")
    data, intact = bare_pprof(program, addresses), program.read_bytes()
    found = re.search(rf"\.debug_{section} +\w+ +\w+ (\w+) (\w+)", tool("readelf", "-SW", program))
    start, size = int(found[1], 16), int(found[2], 16)
    generator = random.Random(section)
    for trial in range(12):
        damaged = bytearray(intact)
        for at in generator.sample(range(size), 8) if trial else range(size):
            damaged[start + at] = generator.randrange(256) if trial else 0xFF
        program.write_bytes(damaged)
        result = profile(stdin=data)
        assert result.function("main")["total"] + result.function("leaf")["total"] == len(addresses)
        assert trial or section == "str" or "damaged-dwarf" in result.codes()


@pytest.fixture(scope="module")
def counted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("counted")
    program = compile_program(folder, [C], "-O2", "-g", "-pg")
    subprocess.run([program, "25000000"], cwd=folder, check=True, capture_output=True)
    return program, folder / "gmon.out"


def test_gmon_keeps_its_functions_for_programs(counted):
    result = profile(*counted)
    assert not {"heavy", "light", "mix"} & set(result.names())
    assert counts(result) == gprof_counts(*counted) == {("main", "leaf"): 1000}
    for options in (["-Tcsv"], ["-c", "color", "-n0", "-e0"], ["--list-functions", "+"]):
        assert "heavy" not in callviz(*counted, *options).out
        assert "heavy" in callviz(*counted, *options, "--inline").out


@pytest.mark.parametrize("kind", ["dot", "top", "tree", "md", "svg", "html"])
def test_gmon_shows_inlined_functions_to_people(counted, kind):
    assert "heavy" in callviz(*counted, "-T", kind).out
    assert "heavy" not in callviz(*counted, "-T", kind, "--no-inline").out


def test_inlining_changes_no_total_and_no_count(counted):
    hosts, result = profile(*counted), profile(*counted, "--inline")
    total = {f["name"]: f["total"] for f in result["functions"]}
    assert total["main"] == approx(hosts.function("main")["total"])
    assert total["heavy"] / (total["heavy"] + total["light"]) == approx(0.75, abs=0.2)
    edges = result.edges()
    assert edges["heavy", "mix"]["total"] + edges["light", "mix"]["total"] == approx(total["mix"])
    assert edges["heavy", "mix"]["total"] == approx(
        total["heavy"] - result.function("heavy")["self"]
    )
    assert (edges["main", "heavy"]["inlined"], edges["main", "heavy"]["count"]) == (True, None)
    assert "inlined" not in edges["light", "leaf"]
    assert edges["light", "leaf"]["count"] == result.function("leaf")["calls"] == 1000
    assert result.function("light")["calls"] is None


def test_one_command_gives_each_output_its_own_grain(counted, tmp_path):
    callviz(*counted, "-o", tmp_path / "a.json", "-o", tmp_path / "a.dot")
    assert "heavy" in (tmp_path / "a.dot").read_text()
    assert "heavy" not in [
        f["name"] for f in json.loads((tmp_path / "a.json").read_text())["functions"]
    ]


def test_lines_are_innermost_and_add_up(counted):
    result = profile(*counted)
    main = result.function("main")
    lines = [line for line in result["lines"] if line["function"] == main["id"]]
    assert sum(line["self"] for line in lines) == approx(main["self"])
    assert str(FOLDER / "mix.h") in {line["file"] for line in lines}
    assert re.search(
        r"main mix\.h:(4|9|10)\b", callviz(*counted, "--lines", "--no-inline", "-Ttop").out
    )


def test_a_calling_line_costs_what_it_calls():
    result = profile(*DEMO)
    line = {(result["functions"][x["function"]]["name"], x["line"]): x for x in result["lines"]}
    by_line = {(f["name"], f["line"]): f for f in profile(*DEMO, "--lines")["functions"]}
    call = result.edges()["main", "fib"]["total"]
    assert call > 0
    assert line["main", 40]["total"] == by_line["main", 40]["total"] == approx(call)
    assert line["fib", 11]["total"] is None  # a recursive call


VIEWS = [[], ["--lines"], ["--inline"], ["--no-inline"], ["--lines", "--inline"], ["--hide=mix"]]


@pytest.mark.parametrize("options", VIEWS)
def test_a_saved_profile_gives_every_view(counted, options):
    saved = callviz(*counted, "-Tjson").stdout
    validate(json.loads(saved))
    options = [*options, "--inline"] if "--hide=mix" in options else options
    assert callviz("-Tjson", *options, stdin=saved).out == callviz("-Tjson", *options, *counted).out


def inlined_message():
    """main:12 calls work:12, where scan:12 is inlined (3); and main:30 calls other:30 (1)."""
    message = Message([("samples", "count")])
    message.sample([message.location("scan", "work"), message.location("main")], [3])
    others = [message.location("other", line=30), message.location("main", line=30)]
    return bytes(message.sample(others, [1], {"tid": 5}))


@pytest.mark.parametrize("options", [["--focus=scan"], ["--hide=other"], ["-n30"], ["--lines"]])
def test_a_filtered_profile_keeps_its_lines(options):
    saved = profile(*options, stdin=inlined_message())
    validate(saved)
    again = profile(stdin=json.dumps(saved))
    assert close(again["lines"], saved["lines"])
    assert again.edges()["work", "scan"]["inlined"]
    by_line = profile("--lines", stdin=json.dumps(saved))
    assert [(f["line"], f["self"]) for f in by_line.named("scan") if place(f)] == [(12, 3)]
    assert "no-lines" not in by_line.codes()


def test_hidden_cost_goes_to_the_calling_line():
    result = profile("--hide=other", stdin=inlined_message())
    main = result.function("main")["id"]
    lines = {x["line"]: (x["self"], x["total"]) for x in result["lines"] if x["function"] == main}
    assert lines == {12: (0, 3), 30: (1, 1)}


def test_no_inline_gives_the_cost_to_the_host():
    result = profile("--no-inline", stdin=inlined_message())
    assert {f["name"]: f["self"] for f in result["functions"]} == {"main": 0, "work": 3, "other": 1}


def test_an_edit_to_the_calls_prevails(counted):
    saved = profile(*counted)
    saved["calls"][0]["count"] = 7
    result = profile(stdin=json.dumps(saved))
    assert result["calls"][0]["count"] == 7
    assert "inconsistent-input" in result.codes()


def test_options_that_can_do_nothing_say_so():
    assert profile(stdin="a;b 1\n")["lines"] is None
    assert "no-lines" in profile("--lines", stdin="a;b 1\n").codes()
    assert "no-inlining" in profile("--inline", stdin="a;b 1\n").codes()


def test_a_comparison_uses_the_grain_that_both_sides_have(counted, tmp_path):
    old = profile(*counted)
    for key in ("lines", "locations"):
        del old[key]
    (tmp_path / "old.json").write_text(json.dumps(old))
    for options in (["--inline"], ["--lines"]):
        gate = ["--baseline", tmp_path / "old.json", "--fail-above", ".=0", *options]
        assert profile(*counted, *gate).names() == old.names()


def test_callgrind_agrees_with_callgrind_annotate(tmp_path):
    program = compile_program(tmp_path, [C], "-O2", "-gdwarf-4")
    data = tmp_path / "out"
    valgrind = [need("valgrind"), "-q", "--tool=callgrind", f"--callgrind-out-file={data}"]
    subprocess.run([*valgrind, program, "1000"], check=True, capture_output=True)
    ours = Counter()
    for line in profile(data)["lines"]:
        ours[line["file"], line["line"]] += line["self"]
    report = tool("callgrind_annotate", "--context=99", "--show-percs=no", data, cwd=tmp_path)
    for source in (C, FOLDER / "mix.h"):
        listing = report.split(f"source: {source}\n")[1].split("\n\n")[1].splitlines()
        costs = [row.split()[0] for row in listing if "=>" not in row]
        theirs = {n + 1: int(c.replace(",", "")) for n, c in enumerate(costs) if c != "."}
        assert len(theirs) >= 3
        assert {line: cost for (f, line), cost in (+ours).items() if f == str(source)} == theirs


@pytest.mark.parametrize(
    ("short", "whole"),
    [("--i=spin", "--ignore=spin"), ("--no-", "--no-header"), ("--li", None), ("--in", "--inline")],
)
def test_abbreviations_keep_their_meaning(short, whole):
    if whole:
        assert callviz(short, *DEMO).out == callviz(whole, *DEMO).out
    else:
        callviz(short, *DEMO, status=2)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_a_lambda_without_named_parameters_has_a_file(tmp_path, compiler):
    source = tmp_path / "bare.cpp"
    source.write_text(
        "volatile int sink;\n"
        "template <class F> __attribute__((noinline)) void apply(F f) { f(); f(); }\n"
        "int main() { apply([] { sink = sink * 7; }); }\n"
    )
    program = compile_program(tmp_path, [source], "-O2", "-g", compiler=compiler)
    result = profile(stdin=bare_pprof(program, instructions(program, "apply")))
    assert [f["file"] for f in result["functions"] if "operator()" in f["name"]] == [str(source)]
