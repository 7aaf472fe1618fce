"""The command line: mistakes, inputs, output types, and the options that shape a picture."""

import csv
import json
import re
import shutil
import struct

import pytest
from saved import folded, validate
from screens import STACKS, at_terminal, draw
from support import DATA, callviz, profile

REPORT = DATA / "prof" / "brief.txt"
LONG_NAME = "ns::Table<int, long>::find(char const*, unsigned long) const"
WIDE = "".join(f"main;f{i} {100 + i}\n" for i in range(60))
STARTS = {
    "dot": b"digraph",
    "json": b"{",
    "png": b"\x89PNG",
    "svg": b"<?xml",
    "pdf": b"%PDF",
    "html": b"<!doctype html",
    "csv": b"name,",
    "md": b"#",
    "top": b"100 samples",
    "tree": b"100 samples",
}


def has_type(path, kind):
    return path.read_bytes().lower().startswith(STARTS[kind].lower())


@pytest.fixture
def stacks(tmp_path):
    (tmp_path / "app.folded").write_text(STACKS)
    return tmp_path / "app.folded"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--nonsense", "--nonsense is not an option"),
        ("-Y", "-Y is not an option"),
        ("--col", "could be several"),
        ("-n", "--node-thres needs a value"),
        ("--strip=1", "--strip takes no value"),
        ("-n 0,5", "--node-thres 0,5: expected a percentage"),
        ("-e -1", "--edge-thres -1"),
        ("-n nan", "--node-thres nan"),
        ("-f oprofile", "--format oprofile"),
        ("-c rainbow", "no such theme"),
        ("--max-nodes 1.5", "a whole number"),
        ("--depth -2", "a whole number"),
        ("--skew 0", "above 0"),
        ("--dpi 0", "from 1 to 10000"),
        ("--layout-timeout inf", "above 0"),
        ("--total all", "callratios or callstacks"),
        ("--color-by size", "self, total or calls"),
        ("--direction BT", "TB or LR"),
        ("--node-label time", "self-time,"),
        ("--fit a3", "a4, letter, slide"),
        ("--fit 100x100", "160x90mm"),
        ("--fit 1x100mm", "from 10 to 10000 mm"),
        *[
            (f"--time-format {f}", "one floating")
            for f in ["%s", "%n", "%d", "%f%f", "%*f", "%999f", "%Lf", "%", "s"]
        ],
        ("--focus (", "--focus (: missing closing parenthesis"),
        ("-Tsvg -o a -o b", "several -o"),
        ("--with perf", "belong to callviz run"),
        ("--duration 1", "belong to callviz run"),
        ("-o a.svg run -- true", "run must be the first word"),
        ("--compare", "two profiles"),
        ("--fail-above 5", "--fail-above needs two profiles"),
        ("--repeats", "--repeats needs two profiles"),
        ("--baseline-exe old", "--baseline"),
        ("--compare --compare-only-slower --compare-only-faster a b", "exclude each other"),
        ("--print-theme rainbow", "expected report, dark"),
    ],
)
def test_wrong_usage(tmp_path, arguments, cause):
    done = callviz(*arguments.split(), stdin=STACKS, status=2, cwd=tmp_path)
    assert done.err.startswith("callviz: ") and done.err.count("\n") == 1
    assert cause in done.err
    assert not done.out and not list(tmp_path.iterdir())


@pytest.mark.parametrize("arguments", ["run", "run --nonsense -- true", "run --with x -- true"])
def test_wrong_usage_of_run_cannot_pass_for_the_programs_status(arguments):
    callviz(*arguments.split(), status=125)


@pytest.mark.parametrize(
    ("argument", "stdin", "cause"),
    [
        ("absent.txt", "", "absent.txt: "),
        (".", "", "directory"),
        ("-", "", "empty"),
        ("-", "Dear reader,\nthis is no profile.\n", "format"),
        ("-fpstats", STACKS, "<stdin>: "),
    ],
)
def test_bad_input_fails_and_spares_the_output(tmp_path, argument, stdin, cause):
    (tmp_path / "old.dot").write_text("old")
    assert cause in callviz(argument, "-o", "old.dot", stdin=stdin, status=1, cwd=tmp_path).err
    assert (tmp_path / "old.dot").read_text() == "old"


def test_version_and_quiet():
    assert re.fullmatch(r"callviz \d+\.\d+\S*\n", callviz("--version").out)
    assert "few-samples" in callviz(REPORT).err
    assert callviz(REPORT, "-q").err == callviz(REPORT, "--quiet").err == ""
    assert "absent" in callviz("-q", "absent", status=1).err


def test_files_and_standard_input_are_added_up(stacks):
    assert profile(stacks, "-", stacks, stdin="main;b 7\n").function("b")["self"] == 25 + 7 + 25


@pytest.fixture
def built(tmp_path):
    """A folder as `cc -pg demo.c && ./a.out` leaves it."""
    shutil.copy(DATA / "gmon" / "demo.elf", tmp_path / "a.out")
    shutil.copy(DATA / "gmon" / "demo.gmon", tmp_path / "gmon.out")
    return tmp_path


@pytest.mark.parametrize("inputs", ["a.out", "gmon.out", "a.out gmon.out", "gmon.out a.out", ""])
def test_a_out_and_gmon_out_are_implied(built, inputs):
    result = json.loads(at_terminal("-qTjson", *inputs.split(), cwd=built))
    assert [f["calls"] for f in result["functions"] if f["name"] == "worker"] == [3]


def test_missing_gmon_out_says_when_programs_write_none(built):
    (built / "gmon.out").unlink()
    for inputs in (["a.out"], ["a.out", "gmon.out"]):
        message = callviz(*inputs, status=1, cwd=built).err
        assert all(word in message for word in ("gmon.out: ", "-pg", "_exit"))
    assert at_terminal(status=2, cwd=built).startswith("Usage: callviz")


def test_missing_executable(built):
    (built / "a.out").unlink()
    assert "put the profiled executable before it" in callviz("gmon.out", status=1, cwd=built).err
    assert at_terminal(status=2, cwd=built).startswith("Usage: callviz")


def test_an_executable_that_serves_no_profile(built):
    assert "no profile follows" in callviz("a.out", "gmon.out", "a.out", status=2, cwd=built).err


def test_each_output_has_the_type_of_its_extension(stacks, tmp_path):
    files = {f"out.{kind}": kind for kind in STARTS}
    files |= {"UPPER.SVG": "svg", "out.gv": "dot", "out.txt": "dot", "svg": "dot", ".svg": "dot"}
    assert callviz(stacks, *(f"--output={name}" for name in files), cwd=tmp_path).out == ""
    for name, kind in files.items():
        assert has_type(tmp_path / name, kind), name


def test_type_beats_extension_and_a_dash_is_standard_output(stacks, tmp_path):
    callviz(stacks, "-Tdot", "-o", tmp_path / "graph.png")
    assert (tmp_path / "graph.png").read_text() == callviz(stacks, "-o", "-").out


def test_an_output_never_destroys_an_input(stacks, tmp_path):
    (tmp_path / "link").symlink_to(stacks)
    assert "is an input" in callviz(stacks, "-o", tmp_path / "link", status=2).err
    assert "is an input" in callviz("--baseline", stacks, REPORT, "-o", stacks, status=2).err
    assert stacks.read_text() == STACKS


def test_a_running_sum_may_replace_itself(stacks, tmp_path):
    callviz(stacks, "-o", tmp_path / "sum.json")
    callviz(tmp_path / "sum.json", stacks, "-o", tmp_path / "sum.json")
    assert profile(tmp_path / "sum.json")["total"] == 200


@pytest.mark.parametrize("kind", ["png", "svg", "pdf", "html"])
def test_an_image_goes_to_a_file_instead_of_the_terminal(stacks, tmp_path, kind):
    assert at_terminal(stacks.name, "-T", kind, cwd=tmp_path).endswith(f"wrote app.{kind}\n")
    assert has_type(tmp_path / f"app.{kind}", kind)


def test_an_image_of_standard_input_is_named_callviz(stacks, tmp_path):
    with stacks.open() as stdin:
        assert "wrote callviz.svg" in at_terminal("-Tsvg", stdin=stdin, cwd=tmp_path)
    assert has_type(tmp_path / "callviz.svg", "svg")


def test_an_image_is_never_named_as_an_input(stacks, tmp_path):
    stacks.rename(tmp_path / "app.svg")
    assert "wrote app.svg.svg" in at_terminal("app.svg", "-Tsvg", cwd=tmp_path)
    assert (tmp_path / "app.svg").read_text() == STACKS


def test_text_goes_to_the_terminal_and_an_image_to_a_pipe(stacks):
    assert at_terminal(stacks).startswith("digraph")
    assert callviz(stacks, "-Tsvg").out.startswith("<?xml")


@pytest.mark.parametrize(
    ("options", "count"),
    [
        ("--fit none", 40),
        ("--max-nodes 10", 10),
        ("--max-nodes 0", 61),
        ("-n0.5", 61),
        ("-e0.1", 61),
        ("-n0 --max-nodes 10", 10),
        ("-c color", 61),
        ("-c color --max-nodes 10", 10),
    ],
)
def test_budget(options, count):
    assert len(draw(*options.split(), stdin=WIDE).boxes) == count


def test_thresholds_keep_what_is_exactly_on_them():
    assert set(draw("-ccolor", "-n25").boxes) == {"main", "a", "b", "c"}
    assert set(draw("-ccolor", "-e40").arrows) == {("main", "a"), ("a", "c")}
    result = profile("-n25%", "-e40", stdin=STACKS)
    assert result.names() == ["a", "b", "c", "main"] and result["omitted"] == 20
    assert set(result.edges()) == {("main", "a"), ("a", "c")}


def test_default_thresholds_apply_to_pictures_but_not_to_data():
    stacks = "main;kept 5\nmain;small 4\nmain 991\n"
    assert set(draw("-ccolor", stdin=stacks).boxes) == {"main", "kept"}
    assert profile(stdin=stacks).names() == ["kept", "main", "small"]


@pytest.mark.parametrize(
    ("options", "names", "edges"),
    [
        ("-n10", "b c d main", {"c": (100, 300), "b": (200, 100), "d": (100, 200)}),
        ("-n15", "c main", {"c": (100, 300)}),
        ("-e15", "a b c d main", {"c": (100, 300)}),
        ("-n10 --compare-shares", "b c", {}),
    ],
)
def test_thresholds_prune_a_comparisons_data_by_change(tmp_path, options, names, edges):
    old = folded(tmp_path / "old", {"main;a": 600, "main;b": 200, "main;c": 100, "main;d": 100})
    new = folded(tmp_path / "new", {"main;a": 610, "main;b": 100, "main;c": 300, "main;d": 200})
    arguments = ["--compare", old, new, *options.split()]
    result = profile(*arguments)
    validate(result)
    assert result.names() == names.split()
    changes = {callee: call["change"] for (_, callee), call in result.edges().items()}
    assert {callee: (c["before"], c["after"]) for callee, c in changes.items()} == edges
    rows = csv.DictReader(callviz("-Tcsv", *arguments).out.splitlines())
    assert sorted(row["name"] for row in rows) == names.split()


def test_a_saved_profile_keeps_metrics_that_no_warning_mentions(tmp_path):
    callviz(DATA / "pprof" / "cpu.pb", "-o", tmp_path / "all.json")
    expected = profile(DATA / "pprof" / "cpu.pb", "--metric", "samples")["total"]
    assert profile(tmp_path / "all.json", "--metric", "samples")["total"] == expected


def test_classic_labels():
    picture = draw("-c", "color", REPORT)
    # spin has 8 of the 19 samples. All but 46 of its calls come from fib.
    assert picture.boxes["spin"]["lines"] == ["spin", "42.11%", "(42.11%)", "242831×"]
    assert picture.boxes["main"]["lines"] == ["main", "100.00%", "(0.00%)"]
    assert picture.arrows["fib", "spin"]["lines"] == ["42.10%", "242785×"]
    assert picture.arrows["fib", "fib"]["lines"] == ["242784×"]
    assert picture.graph["rankdir"] == "TB" and "label" not in picture.graph


def test_classic_labels_start_with_the_process_and_module():
    lines = draw("-ccolor", DATA / "json" / "allocations.json").each("lines")
    assert lines["main"] == ["shop", "shop", "main", "100.00%", "(0.00%)"]
    assert lines["malloc"] == ["libc.so.6", "malloc", "100.00%", "(100.00%)"]
    lines = draw("-ccolor", stdin="load (app.py:7) 4\n").each("lines")
    assert lines["load"][:2] == ["app.py", "load"]


@pytest.mark.parametrize(
    ("options", "colors"),
    [
        # As gprof2dot 2024.6.6 paints main, a, c, b and d.
        ("-c color", "ff0000 0ab60a 0ba84a 0c9393 0c738d"),
        ("-c pink", "ff0000 ff2222 ff3333 ff5353 ff6060"),
        ("-c gray", "000000 272727 3a3a3a 5f5f5f 6d6d6d"),
        ("--colormap=bw", "000000 000000 000000 000000 000000"),
        ("--theme print", "000000 000000 000000 000000 000000"),
        ("-c color --skew 0.1", "ff0000 dbd305 8dce07 0ab413 0ba944"),
        ("-c color --skew 5", "ff0000 0c9b79 0c8390 0d4783 0d387f"),
        ("-c color --color-nodes-by-selftime", "0d4883 0c9393 ff0000 68c708 0ab60a"),
        ("-c color --colour-nodes-by-selftime", "0d4883 0c9393 ff0000 68c708 0ab60a"),
    ],
)
def test_classic_colors(options, colors):
    painted = draw(*options.split()).each("color")
    assert " ".join(painted[name][1:].lower() for name in ["main", "a", "c", "b", "d"]) == colors


@pytest.mark.parametrize(
    ("theme", "style", "text", "fonts", "widest"),
    [
        ("color", "filled", "#FFFFFF", (10, 10), 4),
        ("pink", "filled", "#FFFFFF", (10, 10), 4),
        ("gray", "filled", "#FFFFFF", (10, 10), 4),
        ("bw", "filled", "#FFFFFF", (8, 24), 8),
        ("print", "solid", "#000000", (18, 30), 8),
    ],
)
def test_classic_sizes(theme, style, text, fonts, widest):
    picture = draw("-c", theme)
    small, large, arrow = picture.boxes["d"], picture.boxes["main"], picture.arrows["main", "a"]
    assert (large["style"], large["fontcolor"]) == (style, text)
    assert (float(small["fontsize"]), float(large["fontsize"])) == fonts
    assert float(arrow["penwidth"]) == widest / 2
    assert arrow["color"] == picture.boxes["a"]["color"]


@pytest.mark.parametrize(
    ("options", "lines"),
    [
        ("--node-label total-time", ["50"]),
        ("--node-label self-time --node-label total-time", ["(10)", "50"]),
        ("--node-label total-time --node-label self-time --node-label total-time", ["50", "(10)"]),
        ("--node-label self-time-percentage", ["(10.00%)"]),
        ("--node-label total-time --time-format=%.1fs", ["50.0s"]),
        ("--node-label total-time --time-format=%%%.1le", ["%5.0e+01"]),
        ("--show-samples", ["50.00%", "(10.00%)", "10 samples"]),
    ],
)
def test_node_labels_stand_in_the_order_given(options, lines):
    assert draw("-ccolor", *options.split()).boxes["a"]["lines"] == ["a", *lines]


def test_node_labels_in_the_report_look():
    lines = draw("--node-label=total-time", "--time-format=%.1fs").boxes["a"]["lines"]
    assert "50.0s" in lines and not any("%" in line for line in lines)
    assert "10 samples" in draw("--show-samples").boxes["a"]["lines"]


def test_strip_wrap_and_full_names():
    def lines(*options):
        return draw(*options, stdin=f"main;{LONG_NAME} 100\n").boxes[LONG_NAME]["lines"]

    assert lines("-ccolor")[0] == LONG_NAME
    assert lines("-ccolor", "-s")[0] == "ns::Table::find"
    assert lines("-ccolor", "-w")[:2] == ["ns::Table<int, long>::find(char", LONG_NAME[32:]]
    assert "unsigned" not in "".join(lines())
    assert LONG_NAME in "".join(lines("--full-names"))


def test_color_by():
    def hottest(*options):
        fills = draw(*options).each("fillcolor")
        return {name for name, fill in fills.items() if fill == "#B8321A"}

    # The last fill starts at 20%; a skew of 9 moves that to log(1 + 0.2 * 8) / log(9) = 43%.
    assert hottest() == hottest("--color-by=self") == {"b", "c", "d"}
    assert hottest("--color-by=total") == {"main", "a", "b", "c", "d"}
    assert hottest("--color-by=total", "--skew=9") == {"main", "a"}
    assert hottest("--color-by=calls", REPORT) == {"spin", "fib"}


def test_title_header_and_direction():
    assert draw("--title", "Nightly <7>").graph["lines"][0] == "Nightly <7>"
    assert draw("-ccolor", "--title=Nightly").graph["lines"][0] == "Nightly"
    assert "label" not in draw("--no-header").graph
    assert [draw("--direction", way).graph["rankdir"] for way in ("LR", "tb")] == ["LR", "TB"]


@pytest.mark.parametrize(("page", "size"), [("a4", (170, 229)), ("90x60mm", (90, 60))])
def test_fit_bounds_the_picture(page, size):
    png = callviz("-Tpng", "--fit", page, "--dpi=254", stdin=WIDE).stdout
    width, height = struct.unpack(">II", png[16:24])
    assert width <= 10 * size[0] and height <= 10 * size[1]


def test_list_functions():
    def listed(glob, *options):
        return callviz("--list-functions", glob, *options, stdin=STACKS).out

    assert listed("+", "-n99").split() == ["a", "b", "c", "d", "main"]
    assert listed("[a-c]").split() == ["a", "b", "c"]
    assert re.fullmatch(r"a\n +self: +10 samples \(10.0%\)\n +total: +50 .*\n", listed("%a"))
    assert "nearest are main" in callviz("--list-functions=mian", stdin=STACKS, status=1).err
    assert "few-samples" in callviz("--list-functions=+", REPORT).err


@pytest.mark.parametrize(
    "arguments",
    [
        ["-f", "collapse", "-n0", "-e0", "-sw"],
        ["--format=collapse", "--node-thres=1.5", "--edge-thres", ".2", "--total=callstacks"],
        ["--form", "folded", "--edge=0", "--stri"],
        ["-z", "", "-l", "", "--depth=-1"],
        ["--root=main", "--leaf=*", "--depth=5", "--path=/src", "--compare-tolerance=0.001"],
    ],
)
def test_command_lines_written_for_gprof2dot(stacks, arguments):
    expected = callviz("-c", "color", stacks).out
    assert callviz(stacks, *arguments, "-c", "color").out == expected
