"""Logs from home-made -finstrument-functions hooks."""

import subprocess

import pytest
from support import DATA, callviz, compile_program, profile
from trace_files import ADDRESSES, BIAS, DEMO

LOGS = DATA / "trace-log"
STYLES = ["words", "hooks", "pvtrace", "bare", "callers", "times"]
BUILDS = {
    "pie": ("gcc", "-O0", "-fpie", "-pie"),
    "fixed": ("gcc", "-O2", "-fno-pie", "-no-pie"),
    "clang": ("clang", "-O2", "-fpie", "-pie"),
}
COUNTS = {("main", "twig"): 3, ("twig", "leaf"): 6, ("main", "leaf"): 1}


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logger")
    source = [DATA / "trace" / "programs" / "logger.c"]
    return {
        name: compile_program(
            folder, source, "-finstrument-functions", *flags, compiler=compiler, name=name
        )
        for name, (compiler, *flags) in BUILDS.items()
    }


def log_of(program, style, *arguments):
    return subprocess.check_output([program, *arguments], env={"STYLE": style}, text=True)


def read(program, log, *options):
    return profile(*options, program, "-", stdin=log)


def counts(result):
    return {edge: call["count"] for edge, call in result.edges().items()}


def event(kind, name, *rest):
    return " ".join([kind, hex(BIAS + ADDRESSES[name]), *map(str, rest)]) + "\n"


def timed(*times):
    steps = [("e", "main"), ("e", "fib"), ("x", "fib"), ("x", "main")]
    return "".join(event(*step, time) for step, time in zip(steps, times, strict=True))


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize("style", STYLES)
def test_each_style_amid_the_programs_output(builds, build, style):
    result = read(builds[build], log_of(builds[build], style))
    assert counts(result) == COUNTS
    if style == "times":
        # The clock ticks once for each of the 22 events.
        assert (result["metric"], result["unit"], result["total"]) == ("wall time", "seconds", 21)
        assert (result.function("twig")["self"], result.function("twig")["total"]) == (9, 15)
    else:
        assert (result["metric"], result["unit"], result["total"]) == ("calls", "calls", 11)
        assert (result.function("twig")["self"], result.function("twig")["total"]) == (3, 9)
        assert not result["warnings"]


@pytest.mark.parametrize("style", ["words", "hooks", "callers"])
def test_callers_make_up_for_missing_exits(builds, style):
    result = read(builds["pie"], log_of(builds["pie"], style, "jump and exit"))
    assert counts(result) == {**COUNTS, ("main", "jumper"): 1, ("main", "quitter"): 1}
    assert "unbalanced-trace" in result.codes()


def test_a_log_of_entries_alone(builds):
    def entries(style):
        lines = log_of(builds["pie"], style).splitlines(keepends=True)
        return read(builds["pie"], "".join(line for line in lines if "x 0x" not in line))

    assert counts(entries("callers")) == COUNTS
    assert "has no exits" in entries("callers")["warnings"][0]["message"]
    bare = entries("bare")
    assert {f["name"]: f["calls"] for f in bare["functions"]} == {"main": 1, "twig": 3, "leaf": 7}
    assert not bare["calls"]
    assert "unbalanced-trace" in bare.codes()


def test_an_exit_closes_the_calls_above_it():
    steps = ["e main", "e ping", "e pong", "x ping", "x spin", "e fib", "x fib", "x main"]
    result = read(DEMO, "".join(event(*step.split()) for step in steps))
    assert counts(result) == {("main", "ping"): 1, ("ping", "pong"): 1, ("main", "fib"): 1}
    assert [w["code"] for w in result["warnings"]] == ["unbalanced-trace"] * 2


def test_runs_appended_to_one_log(builds):
    log = "".join(log_of(builds["pie"], "words") for _ in range(3))
    assert counts(read(builds["pie"], log)) == {edge: 3 * n for edge, n in COUNTS.items()}


@pytest.mark.parametrize(
    ("times", "unit", "total"),
    [
        ([1700000000, 1700000010, 1700000040, 1700000041], "seconds", 30),
        (["12.5", "12.75", "13.000001", "14"], "seconds", 0.250001),
        (["12,5", "12,75", "13,0", "14,0"], "seconds", 0.25),
        ([1700000000 * 10**3 + n for n in (0, 1, 251, 300)], "seconds", 0.25),
        ([1700000000 * 10**6 + n for n in (0, 1, 251, 300)], "seconds", 250e-6),
        ([1700000000 * 10**9 + n for n in (0, 50, 301, 400)], "seconds", 251e-9),
        ([1700000000 * 10**3 + n for n in (0, 50, 301, 400)], "ticks", 251),
        ([f"{1700000000 * 10**3 + n}.5" for n in (0, 50, 300, 400)], "seconds", 0.25),
        ([f"{1700000000 * 10**6 + n}.5" for n in (0, 50, 300, 400)], "seconds", 250e-6),
        ([5, 10, 17, 20], "ticks", 7),
        ([1700000000] * 4, "calls", 1),
    ],
)
def test_units_of_time(times, unit, total):
    result = read(DEMO, timed(*times))
    assert result["unit"] == unit
    assert result.function("fib")["total"] == pytest.approx(total)


def test_time_that_goes_backwards_is_reported():
    assert "unbalanced-trace" in read(DEMO, timed("1.5", "1.9", "1.10", "2.0")).codes()


@pytest.mark.parametrize("name", ["words", "hooks", "pvtrace", "times"])
def test_saved_logs(name):
    clean = (LOGS / f"{name}.log").read_text()
    result = read(DEMO, clean)
    assert counts(result) == {("main", "ping"): 1, ("ping", "pong"): 2, ("main", "fib"): 1}
    untidy = "\ufeffMy log\r\n\r\n" + clean.replace("\n", "  \r\n")
    for variant in untidy, clean.rstrip():
        assert read(DEMO, variant) == result
    assert read(DEMO, clean, "-f", "trace")["functions"] == result["functions"]


@pytest.mark.parametrize("name", ["words", "hooks", "pvtrace", "times"])
def test_a_cut_line_is_not_half_read(name):
    result = read(DEMO, (LOGS / f"{name}.log").read_text()[:-3])
    assert "truncated-input" in result.codes()
    assert result.names() == ["fib", "main", "ping", "pong"]


def test_a_broken_line_is_reported():
    log = (LOGS / "words.log").read_text() + "ENTER: 0x55d0EXIT, from\n"
    assert "skipped-lines" in read(DEMO, log).codes()


def test_a_library_function_keeps_its_address():
    log = event("e", "main") + "e 0x7f0000001139\nx 0x7f0000001139\n" + event("x", "main")
    result = read(DEMO, log)
    assert counts(result) == {("main", "0x7f0000001139"): 1}
    assert result.codes() == {"unknown-addresses"}


@pytest.mark.parametrize(("wrote", "given"), [("pie", "clang"), ("clang", "pie"), ("pie", "fixed")])
def test_the_wrong_executable_is_refused(builds, wrote, given):
    done = callviz(builds[given], "-", stdin=log_of(builds[wrote], "words"), status=1)
    assert "do not match the functions" in done.err


def test_a_log_needs_its_executable(tmp_path):
    for options in [], ["-f", "trace"]:
        assert "executable" in callviz(*options, LOGS / "words.log", status=1, cwd=tmp_path).err
