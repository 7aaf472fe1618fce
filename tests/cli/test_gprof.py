"""gprof's text reports. The .txt files are all of one run, printed with different options."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from estimate import Estimate
from pytest import approx
from support import DATA, callviz, compile_program, corpus, need, profile

PROF = DATA / "prof"
CASES = json.loads((Path(__file__).parent / "gprof_cases.json").read_text())
BRIEF = (PROF / "brief.txt").read_text()
DASHES = "-" * 47 + "\n"
FAULTS = {"skipped-lines", "truncated-input", "missing-entries", "several-reports", "misattributed"}

SELF = {"main": 0, "worker": 0, "fib": 0, "spin": 0.08, "pong": 0.06, "ping": 0.05}
CALLS = {"main": None, "worker": 3, "fib": 242785, "spin": 242831, "pong": 57, "ping": 46}
ARCS = {
    ("main", "worker"): 3,
    ("main", "fib"): 1,
    ("main", "ping"): 1,
    ("worker", "ping"): 3,
    ("worker", "pong"): 3,
    ("fib", "fib"): 242784,
    ("fib", "spin"): 242785,
    ("ping", "spin"): 46,
    ("ping", "pong"): 39,
    ("pong", "ping"): 42,
    ("pong", "pong"): 15,
}


def column(p, field):
    return {f["name"]: f[field] for f in p["functions"]}


def arcs(p):
    return {pair: c["count"] for pair, c in p.edges().items()}


def check_demo(p, faults=frozenset()):
    assert (p["format"], p["unit"], p["totals"]) == ("prof", "seconds", "estimated")
    assert p.names() == sorted(SELF)
    assert column(p, "self") == approx(SELF)
    assert column(p, "calls") == CALLS
    assert arcs(p) == ARCS
    assert (p["total"], p["omitted"]) == (approx(0.19), 0)
    assert p.function("worker")["total"] == approx(Estimate(SELF, ARCS).total("worker"))
    assert p.codes() & FAULTS == faults


@pytest.mark.parametrize(
    "name",
    [
        *("brief", "graph-only", "traditional", "line", "line-path", "width-30", "width-200"),
        *("inline-file-names", "inline-file-names-path", "excluded-parens"),
        *("lang-de_DE", "lang-es_ES", "lang-fr_FR", "lang-ru_RU"),
    ],
)
def test_every_printing_gives_the_same_profile(name):
    p = profile(PROF / f"{name}.txt")
    check_demo(p)
    assert (p["samples"], p["period"], p.function("spin")["samples"]) == (19, 0.01, 8)


EDITS = {
    "crlf": lambda t: t.replace("\n", " \r\n"),
    "title": lambda t: "Run 3 of 12\n[1] Done ./demo\n12 samples lost\n\n" + t,
    "commas": lambda t: re.sub(r"(\d)\.(\d)", r"\1,\2", t),
    "tabs": lambda t: re.sub("  +", "\t", t),
    "collapsed": lambda t: re.sub(r"(?m)^ ", "", re.sub(r"[ \t\f]+", " ", t)),
    "web": lambda t: re.sub(" +", "\u00a0 ", t).replace("\n", "\n\n"),
    "no-dashes": lambda t: t.replace(DASHES, ""),
    "no-index": lambda t: t[: t.index("\f\nIndex")].rstrip(),
    "no-headings": lambda t: "\n".join(re.findall(r"(?m)^ *[\d\[<-].*", t)) + "\n",
    "graph-first": lambda t: t[t.index("\f") :] + t[: t.index("\f")],
    "renamed-in-one-table": lambda t: t.replace("0.00  spin\n", "0.00  spin, the hot one\n"),
    "large-indices": lambda t: re.sub(
        r"(?m)^(\[\d{5})\d\]", r"\1", re.sub(r"\[(\d)\]", r"[10000\1]", t)
    ),
}


@pytest.mark.parametrize("edit", EDITS)
def test_pasted_and_edited_reports(edit):
    text = EDITS[edit](BRIEF)
    assert text != BRIEF
    check_demo(profile(stdin=text))


@pytest.mark.parametrize("name", CASES)
def test_cases(name):
    p, expected = profile(stdin=(PROF / name).read_bytes()), CASES[name]
    assert p.names() == sorted(expected["functions"])
    for function, want in expected["functions"].items():
        got = p.function(function)
        assert got["calls"] == want["calls"]
        for field in ("self", "total"):
            if want[f"{field}_pct"] is not None:
                assert p.percent(got[field]) == approx(want[f"{field}_pct"])
    assert arcs(p) == {(e["from"], e["to"]): e["calls"] for e in expected["edges"]}
    for edge in expected["edges"]:
        if "total_pct" in edge:
            cost = p.edges()[edge["from"], edge["to"]]["total"]
            assert p.percent(cost) == approx(edge["total_pct"])
    assert p.codes() & FAULTS == ({"misattributed"} if "frame-dummy" in name else set())


def test_empty_report_names_causes():
    err = callviz(PROF / "empty-tables.prof", status=1).err
    assert "empty" in err and "-no-pie" in err and "executable" in err


@pytest.mark.parametrize("name", ["no-time", "no-histogram"])
def test_counts_without_time(name):
    p = profile(PROF / f"{name}.txt")
    assert (p["total"], arcs(p)) == (0, ARCS)
    assert "no-samples" in p.codes() and not p.codes() & FAULTS


@pytest.mark.parametrize("name", ["flat-only", "no-arcs"])
def test_flat_profile_alone(name):
    p = profile(PROF / f"{name}.txt")
    assert (p["total"], p["calls"]) == (approx(0.19), [])
    assert p.function("spin")["calls"] == (242831 if name == "flat-only" else None)
    assert not p.codes() & FAULTS


def test_unused_symbols():
    p = profile(PROF / "zeros.txt")
    assert p.function("unused")["total"] == 0
    assert arcs(p) == ARCS and not p.codes() & FAULTS


def test_counts_past_32_bits():
    p = profile(PROF / "large-counts.txt")
    assert p.function("fib")["calls"] == 8_010_000_000
    assert (p["total"], p["omitted"]) == (approx(5084.69), 0)


def test_suppressed_entries_leave_omitted_cost():
    p = profile(PROF / "only-ping.txt")
    assert (p["total"], p["omitted"]) == (approx(0.19), approx(0.06))
    assert arcs(p) == {k: n for k, n in ARCS.items() if "ping" in k or k[1] == "spin"}
    assert not p.codes() & FAULTS


def test_locations():
    assert column(profile(stdin=BRIEF), "file") == dict.fromkeys(SELF) | {"spin": "demo.c"}
    text = (PROF / "inline-file-names.txt").read_text().replace("demo.c", "C:/a (x86)/demo.c")
    ping = profile(stdin=text).function("ping")
    assert (ping["file"], ping["line"]) == ("C:/a (x86)/demo.c", 14)


def test_lines_stay_apart_on_request():
    p = profile("--lines", PROF / "line.txt")
    pong = {f["line"]: f["self"] for f in p.named("pong")}
    assert pong == approx({21: 0, 22: 0.05, 23: 0.01, 25: 0, 27: 0})


@pytest.mark.parametrize("name", ["cxx", "cxx-no-demangle", "cxx-traditional"])
def test_cxx_names(name):
    p = profile(PROF / f"{name}.txt")
    assert len(p["functions"]) == 8
    assert p.function("int scale<int, 12>(int, int const (&) [12])")["self"] == 0.01
    assert p.function("main::{lambda(int)#1}::operator()(int) const")["calls"] == 300
    destructors = sorted((f["self"], f["total"]) for f in p.named("W::~W()"))
    assert destructors == [(0, approx(0.03)), (0.03, approx(0.03))]


@pytest.mark.parametrize(
    "name", ["-[View draw:]", "inf", "bool operator< <Key>", "<T as Sum>::sum::<u8>", "at [3] (4)x"]
)
def test_odd_names(name):
    p = profile(stdin=BRIEF.replace("worker", name))
    assert (p.function(name)["calls"], len(p["functions"])) == (3, 6)
    assert not p.codes() & FAULTS


def test_frame_dummy_with_calls_alone_is_misattributed():
    assert "misattributed" in profile(stdin=BRIEF.replace("fib", "frame_dummy")).codes()


NAMESAKES = f"""\
Each sample counts as 0.01 seconds.
  %   cumulative   self              self     total
 time   seconds   seconds    calls  ms/call  ms/call  name
 70.00      0.70     0.70        2   350.00   350.00  init
 30.00      1.00     0.30        5    60.00    60.00  init

granularity: each sample hit covers 2 byte(s) for 1.00% of 1.00 seconds

[1]    100.0    0.00    1.00                 main [1]
                0.30    0.00       5/5           init (3)
                0.70    0.00       2/2           init (2)
{DASHES}
Index by function name

   (2) init (audio.c)          (3) init (video.c)          [1] main
"""


def test_flat_rows_find_their_namesake():
    found = profile(stdin=NAMESAKES).named("init")
    assert {f["file"]: (f["self"], f["calls"]) for f in found} == {
        "audio.c": (0.7, 2),
        "video.c": (0.3, 5),
    }
    found = profile(stdin=re.sub(r" \(\w+\.c\)", "", NAMESAKES)).named("init")
    assert sorted(f["ordinal"] for f in found) == [0, 1]


AIX = f"""\
ngranularity: Each sample hit covers 4 bytes. Time: 3.00 seconds

                                  called/total       parents
index  %time    self descendents  called+self    name           index
                                  called/total       children

6.6s                                                 <spontaneous>
[1]    100.0    1.00        2.00                 .main [1]
                2.00        0.00       4/4           ._Z4stepv [2]

{DASHES}
                2.00        0.00       4/4           .main [1]
[2]     66.7    2.00        0.00       4         ._Z4stepv [2]

{DASHES}
ngranularity: Each sample hit covers 4 bytes. Time: 8.00 seconds

  %   cumulative   self              self     total
 time   seconds   seconds    calls  ms/call  ms/call  name
 62.5       5.00     5.00                             .__mcount (9)
 25.0       7.00     2.00        4   500.00   500.00  ._Z4stepv [2]
 12.5       8.00     1.00        0  100.00%           .main [1]
"""


def test_profilers_own_cost_is_overhead():
    p = profile(stdin=AIX)
    assert column(p, "self") == {".main": 1, "step()": 2}
    assert (p["total"], p["overhead"], p["samples"]) == (3, 5, None)
    assert not p.codes() & FAULTS


def test_scaled_cycles():
    p = profile(
        stdin="Flat profile:\n"
        "  %      cycles     cycles    calls     /call      /call  name\n"
        "           (K)        (K)                (K)        (K)\n"
        "100.00    12.34      12.34        2      6.17       6.17  copy\n"
        "index    %      self  children    called     name\n"
        "                (K)     (K)\n"
        "               12.34    0.00       2/2           main [2]\n"
        "[1]    100.0   12.34    0.00       2         copy [1]\n" + DASHES
    )
    assert (p["unit"], p["total"], p["samples"]) == ("cycles", 12340, None)


def test_rounding_of_shared_samples_does_not_add_up():
    rows = "".join(f"25.00 0.02 0.01 spin (a.c:{n} @ 10{n})\n" for n in range(1, 5))
    p = profile(
        stdin=f"Each sample counts as 0.01 seconds.\n{rows}"
        "granularity: each sample hit covers 2 byte(s) for 50.00% of 0.02 seconds\n"
        "0.00 0.00 1/1 main (a.c:9 @ 200) [6]\n[5] 0.0 0.00 0.00 1 spin (a.c:1 @ 100) [5]\n"
        + DASHES
    )
    assert (p.function("spin")["self"], p["samples"]) == (approx(0.02), 2)


def test_fast_clock_takes_costs_from_percentages():
    text = NAMESAKES.replace("0.01 seconds", "0.0001 seconds").replace("of 1.00", "of 0.01")
    text = text.replace("0.70", "0.01").replace("0.30", "0.00").replace("1.00     0", "0.01     0")
    p = profile(stdin=text)
    assert sorted(f["samples"] for f in p.named("init")) == [30, 70]
    assert p["total"] == approx(0.01)


@pytest.mark.parametrize("name", ["brief", "graph-only", "traditional", "lang-de_DE", "line"])
def test_concatenated_reports_add_up_with_a_warning(name):
    p = profile(stdin=(PROF / f"{name}.txt").read_bytes() * 2)
    assert p.names() == sorted(SELF)
    assert (p["total"], arcs(p)) == (approx(0.38), {k: 2 * n for k, n in ARCS.items()})
    assert p.codes() & FAULTS == {"several-reports"}


def test_reports_that_run_together_are_refused():
    assert (
        "another gprof report"
        in callviz(stdin=(PROF / "unmarked-cycle.prof").read_text() * 2, status=1).err
    )


@pytest.mark.parametrize(
    "old, new",
    [
        ("[4]     42.1    0.08", "[4]     42.1    O.08"),
        ("3/3           worker [3]", "3/3           work"),
        ("[6]     31.6", "see here\n[6]     31.6"),
    ],
)
def test_damage_is_reported_and_other_rows_make_up_for_it(old, new):
    p = profile(stdin=BRIEF.replace(old, new))
    line = BRIEF[: BRIEF.index(old)].count("\n") + 1
    assert str(line) in next(w for w in p["warnings"] if w["code"] == "skipped-lines")["message"]
    assert (column(p, "self"), arcs(p)) == (approx(SELF), ARCS)


def test_cuts_never_misread_and_warn():
    """Only a cut after a whole flat profile leaves what could be a complete report."""
    assert "ends before" in callviz(stdin=BRIEF[: BRIEF.index("spin") + 2], status=1).err
    unseen = range(BRIEF.index("1.09  ping"), BRIEF.index("Call graph"))
    for end in range(BRIEF.index(" 31.63"), BRIEF.rindex(DASHES), 37):
        p = profile(stdin=BRIEF[:end])
        assert set(p.names()) <= set(SELF), end
        assert arcs(p).items() <= ARCS.items(), end
        assert p["total"] == approx(0.19, abs=0.002), end
        assert "truncated-input" in p.codes() or (end in unseen and BRIEF[end - 1] in "\n\f\t"), end


@pytest.mark.parametrize("options", [[], ["--traditional"], ["-l"], ["-q"], ["-z", "-c"]])
def test_fresh_verbose_report_with_namesakes(tmp_path, options):
    static = "static void init(void) {}\n"
    (tmp_path / "a.c").write_text(static + "void a(void) {\ninit();\ninit();\n}\n")
    (tmp_path / "b.c").write_text(static + "void a(void);\nint main(void) {\na();\ninit();\n}\n")
    program = compile_program(tmp_path, sorted(tmp_path.glob("*.c")), "-O0", "-g", "-pg")
    subprocess.run([program], cwd=tmp_path, check=True)
    command = [need("gprof"), *options, program]
    p = profile(stdin=subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout)
    assert sorted(f["calls"] for f in p.named("init")) == [1, 2]
    assert (arcs(p)["a", "init"], arcs(p)["main", "init"]) == (2, 1)
    assert not p.codes() & FAULTS


@pytest.mark.parametrize(
    "name, total, function, self_cost, calls",
    [
        ("cycle", 1.93, "b", 1.02, 3),
        ("darwin", 0.52, "past end of text", 0, 423617),
        ("embedded", 62359000, "memchr", 10200020, 150000),
        ("gnu1", 0.33, "find_char_unquote", 0.06, 23480),
        ("shedskin", 2.61, "__math__::sqrt(double)", 0.07, 1042798),
        ("val3_gprof", 5.21, "cycfn2", 3.5, 2),
    ],
)
def test_corpus(name, total, function, self_cost, calls):
    p = profile(corpus(f"prof/{name}.prof"))
    assert p["total"] == approx(total, rel=0.005)
    assert (p.function(function)["self"], p.function(function)["calls"]) == (self_cost, calls)
    assert not p.codes() & FAULTS


def test_pasted_flat_profile_without_a_last_line_end():
    text = (DATA / "prof" / "flat-only.prof").read_text()
    p = profile(stdin=text.rstrip())
    assert p.function("main")["self"] == approx(0.2)
    assert "truncated-input" not in p.codes()


@pytest.mark.parametrize(("name", "may_be_cut"), [("ping", True), ("ping(int)", False)])
def test_a_last_flat_row_with_calls_and_no_line_end_is_kept(name, may_be_cut):
    text = (DATA / "prof" / "flat-only.txt").read_text()
    p = profile(stdin=text[: text.index("ping")] + name)
    assert (p.function(name)["self"], p.function(name)["calls"]) == (approx(0.05, abs=0.001), 46)
    assert ("truncated-input" in p.codes()) == may_be_cut
    assert profile(stdin=text.rstrip()).function("fib")["calls"] == 1


def test_a_flat_row_that_is_surely_cut_names_no_function():
    text = (DATA / "prof" / "flat-only.txt").read_text()
    p = profile(stdin=text[: text.index("pong") + 2])
    assert (p.names(), p["total"]) == (["spin"], approx(0.19, abs=0.001))
    assert "truncated-input" in p.codes()


@pytest.mark.parametrize("prefix", ["> ", "# ", "2024-01-01T10:00:00Z ", "   12\t"])
def test_rows_behind_a_prefix_are_explained(prefix):
    text = "".join(prefix + line for line in BRIEF.splitlines(keepends=True))
    assert "other text before them" in callviz(stdin=text, status=1).err


def test_recursive_calls_counted_with_the_rest():
    p = profile(
        stdin="index % time    self  children    called     name\n"
        "                0.000    0.300      2/5      root [1]\n"
        "                0.300    0.000      3/5      item [0]\n"
        "[0]    75.00    0.300    0.000      5     item [0]\n"
        f"{DASHES}"
        "[1]    25.00    0.100    0.300      1     root [1]\n"
        "                0.300    0.000      2/2      item [0]\n"
        f"{DASHES}"
    )
    assert (p.function("item")["calls"], p.function("root")["total"]) == (5, approx(0.4))


FLAT_HEADING = """Flat profile:

Each sample counts as 0.01 seconds.
  %   cumulative   self              self     total
 time   seconds   seconds    calls  ms/call  ms/call  name
"""


def test_shared_samples_are_not_rounded_up():
    """Four functions have half a sample each, which prints as 0.01."""
    rows = [(80, 0.08, 0.08, "big"), (5, 0.09, 0.01, "a"), (5, 0.09, 0.01, "b")]
    rows += [(5, 0.10, 0.01, "c"), (5, 0.10, 0.01, "d")]
    text = "".join(f"{p:6.2f} {c:9.2f} {s:8.2f}        1  0.00  0.00  {f}\n" for p, c, s, f in rows)
    p = profile(stdin=FLAT_HEADING + text)
    assert column(p, "self") == approx({"big": 0.08} | dict.fromkeys("abcd", 0.005))
    assert (p["total"], p["samples"]) == (approx(0.10), 10)


@pytest.mark.parametrize("name", ["char const (&pass<3>(char const (&) [3])) [3]", "case (3)"])
def test_a_name_may_end_like_an_index(name):
    p = profile(stdin=re.sub(r"\bspin\b", name, BRIEF))
    assert column(p, "self") == approx({name if f == "spin" else f: s for f, s in SELF.items()})
    assert p.function(name)["calls"] == CALLS["spin"]
    flat = FLAT_HEADING + f" 60.00  0.06  0.06  {name}\n 40.00  0.10  0.04  main\n"
    assert column(profile(stdin=flat), "self") == approx({name: 0.06, "main": 0.04})


@pytest.mark.parametrize("option", ["--hide", "--ignore"])
def test_removing_the_profilers_own_routine_is_no_mistake(option):
    text = (DATA / "prof" / "flat-only.txt").read_text().replace("spin", "_mcount_private")
    assert profile(option, "^_mcount_private$", stdin=text).names() == profile(stdin=text).names()
    assert "matches no function" in callviz(option, "^spin$", stdin=text, status=1).err
