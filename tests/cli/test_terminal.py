"""-Ttop, -Ttree and the progress line."""

import math
import re
import subprocess
import unicodedata

import pytest
from saved import flat, folded
from screens import STACKS, Terminal, at_terminal, plain_environment
from support import DATA, callviz

REPORT = DATA / "prof" / "brief.txt"
BOTH = pytest.mark.parametrize("kind", ["-Ttop", "-Ttree"])
WIDE_NAMES = (
    f"main;計算する{'関数' * 30}終 500\nmain;cafe\u0301;{'long_' * 40}end 300\nmain;🔥 200\n"
)


def text(*args, stdin=STACKS, **variables):
    return callviz("-q", *args, stdin=stdin, env=plain_environment(**variables)).out


def table(output):
    """The heading and the rows."""
    return output.split("\n\n")[1].splitlines()


def cells(output):
    return [re.split(r"  +", line.strip()) for line in table(output)]


def branches(output):
    heading, *rows = table(output)
    return [row[heading.index("function") :] for row in rows]


def columns(line):
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in line)
    return len(line) + wide - sum(unicodedata.combining(c) > 0 for c in line)


def test_top_ranks_by_self_cost():
    heading, *rows = cells(text("-Ttop"))
    assert heading == ["self%", "error", "self", "total%", "total", "function"]
    assert [[row[0], *row[2:]] for row in rows] == [
        ["40.0%", "40 samples", "40.0%", "40 samples", "c"],
        ["25.0%", "25 samples", "25.0%", "25 samples", "b"],
        ["20.0%", "20 samples", "20.0%", "20 samples", "d"],
        ["10.0%", "10 samples", "50.0%", "50 samples", "a"],
        ["5.0%", "5 samples", "100%", "100 samples", "main"],
    ]


def test_top_says_what_it_leaves_out():
    output = text("-Ttop", "--max-nodes=2")
    assert branches(output) == ["c", "b"]
    assert "2 of 5 functions shown, holding 65.0% of self samples." in output
    assert branches(text("-Ttop", "-n30")) == ["c", "a", "main"]


@pytest.mark.parametrize(("hits", "samples"), [(1, 10), (50, 100), (2000, 10000)])
def test_sampling_error_is_half_of_wilsons_interval(hits, samples):
    # The interval's ends are the shares q for which (p - q)^2 = k q (1 - q).
    p, k = hits / samples, 1.96**2 / samples
    half = math.sqrt((2 * p + k) ** 2 - 4 * (1 + k) * p * p) / (2 * (1 + k))
    rows = cells(text("-Ttop", stdin=f"main;f {hits}\nmain {samples - hits}\n"))
    assert [row[1] for row in rows if row[-1] == "f"] == [f"±{100 * half:.1f}"]


@pytest.mark.parametrize(
    ("cost", "unit", "shown"),
    [
        (1.5, "seconds", "1.50 s"),
        (0.99996, "seconds", "1.00 s"),
        (0.258, "seconds", "258 ms"),
        (2.5e-5, "seconds", "25.0 µs"),
        (3e-9, "seconds", "3.00 ns"),
        (7200, "seconds", "7,200 s"),
        (512, "bytes", "512 B"),
        (1.5 * 2**20, "bytes", "1.50 MiB"),
        (1, "cycles", "1 cycle"),
        (9999, "cycles", "9,999 cycles"),
        (999_999, "cycles", "1.00M cycles"),
        (70_500_000, "cycles", "70.5M cycles"),
    ],
)
def test_units_and_no_error_without_samples(tmp_path, cost, unit, shown):
    output = text("-Ttop", flat(tmp_path / "exact.json", [("f", cost)], unit=unit))
    assert cells(output)[1] == ["100%", shown, "100%", shown, "f"]
    assert "±" not in output and "1 of 1 function shown" in output


@BOTH
def test_no_samples_shows_calls_and_no_shares(kind):
    output = text(kind, DATA / "prof" / "no-time.txt")
    assert output.startswith("No time sampled") and "%" not in output
    assert cells(output)[0] == ["calls", "function"] and "main" in branches(output)


def test_tree_of_stacks_is_exact():
    output = text("-Ttree", stdin=STACKS + "main;b;c 60\nmain;b;c;b 40\n")
    assert branches(output) == ["main", "├ b", "│ └ c", "│   └ b", "├ a", "│ └ c", "└ d"]
    totals = [int(row[1].split()[0]) for row in cells(output)[1:]]
    assert totals == [200, 125, 100, 40, 50, 40, 20]


def test_tree_without_stacks_opens_a_function_once(tmp_path):
    functions = [("main", 0), ("a", 0), ("b", 0), ("shared", 0), ("leaf", 100)]
    calls = [(0, 1, 1), (0, 2, 1), (1, 3, 3), (2, 3, 1), (3, 4, 4), (4, 4, 9)]
    output = text("-Ttree", flat(tmp_path / "calls.json", functions, calls, totals="estimated"))
    assert branches(output) == [
        "main",
        "├ a",
        "│ └ shared",
        "│   └ leaf",
        "│     └ leaf ↻",
        "└ b",
        "  └ shared (opened elsewhere)",
    ]


def test_tree_keeps_its_numbers_when_cut():
    for option in ("--depth=1", "--max-nodes=2", "-n45"):
        assert [row[0] for row in cells(text("-Ttree", option))[1:3]] == ["100%", "50.0%"]
    assert "left out" in text("-Ttree", "-n45") and "left out" not in text("-Ttree")


def test_a_deep_tree_gives_depths_as_numbers():
    output = text("-Ttree", "-n0", stdin=";".join(f"f{i}" for i in range(1, 3001)) + " 1\n")
    assert output.endswith("[3000] f3000\n") and max(map(len, output.splitlines())) < 130


@BOTH
def test_figures_line_up_under_their_headings(kind, tmp_path):
    path = flat(tmp_path / "wide.json", [("main", 5), ("関数", 1500)], [(0, 1, 12345)], unit="回数")
    heading, *rows = table(text(kind, path))
    ends = [{columns(line[: m.end()]) for m in re.finditer(r"\S(?=  )", line)} for line in rows]
    assert set().union(*ends) == {m.end() for m in re.finditer(r"\S(?=  )", heading)}


@BOTH
@pytest.mark.parametrize("width", [2, 13, 30, 41, 80])
def test_lines_fit_the_width(kind, width, tmp_path):
    (tmp_path / "wide").write_text(WIDE_NAMES)
    old = folded(tmp_path / "old", {"main;gone": 900})
    for inputs in ([REPORT], ["--compare", old, tmp_path / "wide"], [tmp_path / "wide"]):
        output = at_terminal("-q", kind, *inputs, columns=width, env={"NO_COLOR": "1"})
        assert max(map(columns, output.splitlines())) <= width
    if width >= 41:
        assert re.search("計算.*….*終\n", output) and re.search("long.*….*end\n", output)


@BOTH
def test_a_pipe_gets_whole_names_unless_columns_is_set(kind):
    assert "long_" * 40 in text(kind, "--full-names", stdin=WIDE_NAMES)
    assert max(map(columns, text(kind, stdin=WIDE_NAMES, COLUMNS="50").splitlines())) == 50


@BOTH
def test_color_only_on_a_terminal_and_never_under_no_color(kind, tmp_path):
    colored = at_terminal("-q", kind, REPORT, columns=200)
    assert re.search(r"\033\[1;31m[^\n]*spin\033\[0m\n", colored)
    plain = text(kind, REPORT)
    assert re.sub(r"\033\[[\d;]*m", "", colored) == plain
    for variables in ({"NO_COLOR": "1"}, {"NO_COLOR": "0"}, {"TERM": "dumb"}):
        assert at_terminal("-q", kind, REPORT, columns=200, env=variables) == plain
    at_terminal(kind, REPORT, "-o", tmp_path / "table", columns=30)
    assert (tmp_path / "table").read_text() == plain


def test_progress_shows_on_a_terminal_unless_quiet_and_is_wiped():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL}
    quiet, piped = Terminal("-q", **pipes), Terminal(**pipes, stderr=subprocess.PIPE)
    shown = Terminal(**pipes)
    while b"reading, 2 s" not in shown.shown:
        assert shown.read()
    errors = [run.process.communicate(STACKS.encode())[1] for run in (quiet, piped, shown)]
    assert quiet.finish() == piped.finish() == "" and errors[1] == b""
    line = ""
    for overwrite in shown.finish().split("\r"):
        line = overwrite + line[len(overwrite) :]
    assert line.strip() == ""


@pytest.mark.parametrize(("leaf", "is_explained"), [(100, True), (60, False)])
def test_a_tree_without_stacks_says_why_a_callee_exceeds_its_row(leaf, is_explained):
    calls = {"main": {"a": 60, "b": 40}, "a": {"f": 60}, "b": {"f": 40}, "f": {"leaf": leaf}}
    lines = ["events: Ir", "fn=leaf", f"1 {leaf}", "fn=f", f"1 {100 - leaf}"]
    for caller, callees in calls.items():
        lines += [f"fn={caller}", *(f"cfn={f}\ncalls=1 1\n1 {n}" for f, n in callees.items())]
    assert ("all its callers" in text("-Ttree", stdin="\n".join([*lines, ""]))) == is_explained


def test_a_deep_recursion_leaves_room_for_what_it_calls():
    stacks = "".join(f"main{';rec' * depth};work 1\n" for depth in range(1, 201))
    rows = [(row[0], row[-1].lstrip("│├└ ")) for row in cells(text("-Ttree", stdin=stacks))[1:]]
    levels = [("100%", "rec"), ("99.5%", "rec"), ("99.0%", "rec"), ("98.5%", "rec ↻")]
    assert rows == [("100%", "main"), *levels, ("98.5%", "work"), *[("0.5%", "work")] * 3]
    assert text("-Ttree", "-n0", stdin=stacks).count("rec\n") == 200


def test_a_mutual_recursion_keeps_each_functions_own_cost():
    stacks = f"main{';even;odd' * 50} 30\nmain{';even;odd' * 50};even 70\n"
    rows = [(row[0], row[2], row[-1].lstrip("└ ")) for row in cells(text("-Ttree", stdin=stacks))]
    assert rows[-2:] == [("100%", "70.0%", "even ↻"), ("30.0%", "30.0%", "odd")]
