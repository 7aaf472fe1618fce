"""The tracer, in real programs whose true counts are known."""

import os
import signal
import stat
import subprocess
from pathlib import Path

import pytest
from support import CALLVIZ, DATA, callviz, compile_program, need, profile

PROGRAMS = DATA / "trace" / "programs"
RUNTIME = Path(CALLVIZ).parent / "runtime" / "trace"
LIBRARY = RUNTIME / "libcallviz-trace.so"
ARCHIVE = RUNTIME / "libcallviz-trace.a"
BUILDS = {
    "gcc": ("gcc", "-O2", "-g", "-D_FORTIFY_SOURCE=2"),
    "clang": ("clang", "-O2", "-fno-pie", "-no-pie"),
    "static": ("gcc", "-O0", "-static", "-DSTATIC", ARCHIVE),
}
COUNTS = {
    ("main", "counts"): 1,
    ("counts", "leaves"): 10,
    ("leaves", "leaf"): 70,
    ("counts", "fib"): 1,
    ("fib", "fib"): 1972,  # fib(n) makes 2 * F(n + 1) - 1 calls, and F(16) is 987
}


def build(folder, source, *flags, **options):
    sources = [PROGRAMS / source]
    return compile_program(folder, sources, "-w", "-finstrument-functions", *flags, **options)


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenes")
    return {
        name: build(folder, "scenes.c", *flags, "-pthread", compiler=compiler, name=name)
        for name, (compiler, *flags) in BUILDS.items()
    }


@pytest.fixture(params=BUILDS)
def each(builds, request):
    return builds[request.param]


@pytest.fixture
def scenes(builds):
    return builds["gcc"]


def environment(folder, **more):
    return {**os.environ, "LD_PRELOAD": LIBRARY, "CALLVIZ_TRACE": folder / "trace.%p", **more}


def run(folder, *command, status=0, **variables):
    done = subprocess.run(
        command,
        env=environment(folder, **variables),
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert done.returncode == status, done.stderr
    return done


def read(folder):
    return profile(*sorted(folder.glob("trace*")))


def trace(folder, *command, **options):
    run(folder, *command, **options)
    return read(folder)


def counts(result):
    return {edge: call["count"] for edge, call in result.edges().items()}


def test_counts_are_exact(each, tmp_path):
    result = trace(tmp_path, each, "counts")
    assert counts(result) == COUNTS
    assert result.function("fib")["calls"] == 1973
    assert result.function("main")["calls"] == 1
    assert (result["format"], result["metric"], result["unit"]) == ("trace", "wall time", "seconds")
    assert result["totals"] == "measured"
    assert result["overhead"] > 0
    assert not result["warnings"]


def check_naps(result, printed):
    """Each edge took at least what it slept, and at most what its caller saw."""
    seen = [float(seconds) for seconds in printed.split()[:2]]
    for caller, slept, most in zip(["brief", "lengthy"], [0.02, 0.06], seen, strict=True):
        assert 0.99 * slept <= result.edges()[caller, "nap"]["total"] <= 1.01 * most
        assert 0.99 * slept <= result.function(caller)["total"] <= 1.01 * most


def test_time_is_measured_for_each_edge(each, tmp_path):
    printed = run(tmp_path, each, "times").stdout
    check_naps(read(tmp_path), printed)


def test_deep_recursion_is_folded_without_loss(each, tmp_path):
    result = trace(tmp_path, each, "deep")
    assert counts(result)["even", "odd"] == counts(result)["odd", "even"] == 20000
    assert result.function("even")["calls"] == 20001
    assert len(result["tree"]) < 10
    # The nap at the very bottom lies under both functions and both edges.
    nap = result.function("nap")["total"]
    assert nap >= 0.0297
    assert result.function("odd")["total"] >= nap
    assert result.edges()["odd", "even"]["total"] >= nap


@pytest.mark.parametrize("depth", [9, 18])
def test_wide_recursion_stays_exact(scenes, tmp_path, depth):
    printed = run(tmp_path, scenes, "wide", str(depth)).stdout
    result = read(tmp_path)
    tally = [int(count) for count in printed.split()[2:]]
    assert sum(tally) == 2 ** (depth + 1) - 2
    for i, count in enumerate(tally):
        assert counts(result)[f"knot{i // 6}", f"knot{i % 6}"] == count
    assert result.function("knot0")["calls"] == 1 + sum(tally[::6])
    assert counts(result)["beside", "leaves"] == 1
    check_naps(result, printed)
    knots = sum(result.function(f"knot{i}")["self"] for i in range(6))
    assert result.function("knot0")["total"] == pytest.approx(knots, rel=0.05, abs=0.01)
    assert result["totals"] == "measured"
    assert ("too-many-paths" in result.codes()) == (depth == 18)
    assert sum(file.stat().st_size for file in tmp_path.iterdir()) < 20000


def test_threads_ended_and_alive(each, tmp_path):
    result = trace(tmp_path, each, "threads")
    assert result.function("worker")["calls"] == 4
    assert counts(result)["leaves", "leaf"] == 4005
    assert result.function("stayer")["total"] >= 0.0198
    assert not result["warnings"]
    alone = profile(*tmp_path.iterdir(), "--thread", "stayer")
    assert counts(alone) == {("stayer", "leaves"): 1, ("leaves", "leaf"): 5}


def test_later_threads_share_a_record(scenes, tmp_path):
    result = trace(tmp_path, scenes, "crowd")
    assert counts(result)["leaves", "leaf"] == 900
    later = profile(*tmp_path.iterdir(), "--thread", "later threads")
    assert later.function("beside")["calls"] == 300 - 255  # main is one of the first 256


def test_fork_counts_nothing_twice(each, tmp_path):
    result = trace(tmp_path, each, "forks")
    assert counts(result) == {("main", "forks"): 1, ("forks", "leaves"): 3, ("leaves", "leaf"): 123}
    assert result.function("main")["calls"] == 1
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("name", ["trace.%p", "trace"])
@pytest.mark.parametrize(("scene", "leaves"), [("execs", 171), ("spawns", 140), ("forks", 123)])
def test_no_image_overwrites_another(each, tmp_path, name, scene, leaves):
    result = trace(tmp_path, each, scene, CALLVIZ_TRACE=name)
    assert result.function("leaf")["calls"] == leaves


def test_a_plain_name_is_replaced_by_the_next_run(scenes, tmp_path):
    run(tmp_path, scenes, "deep", CALLVIZ_TRACE="trace")
    result = trace(tmp_path, "sh", "-c", f"{scenes} counts; true", CALLVIZ_TRACE="trace")
    assert os.listdir(tmp_path) == ["trace"]
    assert counts(result) == COUNTS


def test_the_default_name(scenes, tmp_path):
    process = run(tmp_path, "sh", "-c", f"echo $$; exec {scenes}", CALLVIZ_TRACE="").stdout.strip()
    assert os.listdir(tmp_path) == [f"callviz.{process}.trace"]


def test_a_link_or_a_pipe_is_written_through(scenes, tmp_path):
    (tmp_path / "link").symlink_to("trace")
    assert counts(trace(tmp_path, scenes, "counts", CALLVIZ_TRACE="link")) == COUNTS
    assert (tmp_path / "link").is_symlink()
    os.mkfifo(tmp_path / "pipe")
    pipe = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    run(tmp_path, scenes, "counts", CALLVIZ_TRACE="pipe")
    assert counts(profile(stdin=os.read(pipe, 65536))) == COUNTS
    assert stat.S_ISFIFO((tmp_path / "pipe").stat().st_mode)
    os.close(pipe)


def test_a_failed_save_is_reported(scenes, tmp_path):
    done = run(tmp_path, scenes, "counts", CALLVIZ_TRACE="missing/trace")
    assert "missing/trace: cannot save the trace: No such file or directory" in done.stderr


def test_an_uninstrumented_process_writes_nothing(tmp_path):
    run(tmp_path, "sh", "-c", "ls | cat; kill -USR2 $$", CALLVIZ_SAVE_SIGNAL=f"{signal.SIGUSR2:d}")
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize(
    ("how", "status"),
    [
        ("exit", 7),
        ("_exit", 7),
        ("quick_exit", 7),
        ("abort", -signal.SIGABRT),
        ("handled abort", -signal.SIGABRT),
        ("null", -signal.SIGSEGV),
        ("overflow", -signal.SIGSEGV),
        ("reraise", -signal.SIGTERM),
        ("once", -signal.SIGTERM),
        (f"{signal.SIGINT:d}", -signal.SIGINT),
        (f"{signal.SIGTERM:d}", -signal.SIGTERM),
    ],
)
def test_every_ending_saves(each, tmp_path, how, status):
    limits = 'ulimit -c 0; ulimit -s 1024; exec env --default-signal "$@"'
    result = trace(tmp_path, "sh", "-c", limits, "sh", each, "ending", how, status=status)
    assert counts(result)["leaves", "leaf"] == 9
    assert counts(result)["ending", "end"] == 1


def test_the_program_sees_only_its_own_signal_actions(each, tmp_path):
    assert counts(trace(tmp_path, each, "actions"))["actions", "noted"] == 1


@pytest.mark.parametrize("jumping", [[], ["jump"]])
def test_handlers_that_interrupt_hooks(each, tmp_path, jumping):
    handled, leaves = map(int, run(tmp_path, each, "storm", *jumping).stdout.split())
    result = read(tmp_path)
    assert result.function("on_alarm")["calls"] == counts(result)["on_alarm", "after"] == handled
    # A jump may come between a call and the count that the program keeps of it.
    assert leaves <= counts(result)["storm", "leaf"] <= leaves + len(jumping) * handled
    assert not result["warnings"]


def test_longjmp(each, tmp_path):
    result = trace(tmp_path, each, "jumps")
    assert counts(result) == {
        ("main", "jumps"): 1,
        ("jumps", "plunge"): 5,
        ("plunge", "dive"): 5,
        ("dive", "dive"): 10,
        ("jumps", "after"): 5,
    }
    assert not result["warnings"]


def test_the_save_signal_saves_and_carries_on(each, tmp_path):
    variables = environment(tmp_path, CALLVIZ_SAVE_SIGNAL=f"{signal.SIGUSR2:d}")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([each, "waits"], env=variables, **pipes) as process:
        assert process.stdout.readline() == b"saved\n"
        assert read(tmp_path).function("leaf")["calls"] == 4
    assert process.returncode == 0
    assert read(tmp_path).function("leaf")["calls"] == 6


THROWS = {
    ("run", "guarded()"): 5,
    ("guarded()", "thrower(int)"): 5,
    ("thrower(int)", "thrower(int)"): 10,
    ("guarded()", "tidy()"): 5,
    ("run", "after()"): 5,
}


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_exceptions(scenes, tmp_path, compiler):
    flags = ["-O2", "-shared", "-fPIC", LIBRARY, f"-Wl,-rpath,{RUNTIME}"]
    library = build(tmp_path, "throws.cc", *flags, compiler=compiler, name="throws.so")
    host = build(tmp_path, "host.c", library, "-Wl,--no-as-needed", "-lstdc++")
    # A C program that opens the library has no unwinder in its global scope.
    for caller, command in {"main": [host], "plugins": [scenes, "plugins", library]}.items():
        (tmp_path / caller).mkdir()
        result = trace(tmp_path / caller, *command)
        assert counts(result).items() >= {**THROWS, (caller, "run"): 1}.items()
        assert not result["warnings"]


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("runtime", [[], [ARCHIVE]])
def test_exceptions_from_inlined_functions(tmp_path, compiler, runtime):
    result = trace(tmp_path, build(tmp_path, "inlined.cc", "-O2", *runtime, compiler=compiler))
    assert counts(result) == {
        ("main", "catcher()"): 3,
        ("catcher()", "middle()"): 6,
        ("middle()", "thrower()"): 7,
        ("catcher()", "recover()"): 6,
        ("catcher()", "after()"): 3,
        ("main", "middle()"): 1,
        ("main", "after()"): 1,
    }
    assert not result["warnings"]


def plugin(folder, name, *flags):
    return build(
        folder, "plugin.c", "-shared", "-fPIC", f"-DNAME={name}", *flags, name=f"{name}.so"
    )


def test_plugins_at_one_address_are_told_apart(scenes, tmp_path):
    plugin(tmp_path, "first")
    plugin(tmp_path, "other")
    result = trace(tmp_path, scenes, "plugins", "./first.so", "./other.so", "./first.so")
    assert {f["module"]: f["calls"] for f in result.named("run")} == {"first.so": 2, "other.so": 1}
    assert counts(result)["run", "first"] == 2
    assert counts(result)["run", "other"] == 1

    plugin(tmp_path, "other", "-O2")
    result = read(tmp_path)
    assert "executable-mismatch" in result.codes()
    assert [f["name"][:2] for f in result["functions"] if f["module"] == "other.so"] == ["0x"] * 3


def test_a_linked_library_and_its_destructor(tmp_path):
    host = build(tmp_path, "host.c", "-fno-pie", "-no-pie", plugin(tmp_path, "inner"))
    result = trace(tmp_path, host)
    assert counts(result) == {("main", "run"): 1, ("run", "inner"): 1}
    assert result.function("run")["module"] == "inner.so"
    assert result.function("farewell")["calls"] == 1


@pytest.mark.parametrize("runtime", [LIBRARY, ARCHIVE])
def test_linking_needs_no_preload(tmp_path, runtime):
    flags = [runtime, f"-Wl,-rpath,{RUNTIME}", "-pthread", "-DNAME=inner", PROGRAMS / "plugin.c"]
    result = trace(tmp_path, build(tmp_path, "host.c", *flags), LD_PRELOAD="")
    assert counts(result) == {("main", "run"): 1, ("run", "inner"): 1}
    assert result.function("farewell")["calls"] == 1


def small_program(folder, name, *flags):
    return build(folder, "host.c", PROGRAMS / "plugin.c", f"-DNAME={name}", *flags)


def test_a_rebuilt_executable_is_refused(tmp_path):
    program = small_program(tmp_path, "before", "-g", "-Wl,--build-id")
    run(tmp_path, program, CALLVIZ_TRACE="trace")
    kept = program.rename(tmp_path / "kept")
    assert "is not there now" in callviz(tmp_path / "trace", status=1).err
    small_program(tmp_path, "behind", "-g", "-Wl,--build-id")
    assert "has been rebuilt" in callviz(tmp_path / "trace", status=1).err
    assert "has been rebuilt" in callviz(program, tmp_path / "trace", status=1).err
    assert "before" in profile(kept, tmp_path / "trace").names()


def test_a_rebuild_is_noticed_without_a_build_id(tmp_path):
    program = small_program(tmp_path, "before", "-Wl,--build-id=none")
    assert not trace(tmp_path, program)["warnings"]
    small_program(tmp_path, "behind", "-Wl,--build-id=none")
    assert "executable-mismatch" in read(tmp_path).codes()


def test_a_stripped_executable_says_so(tmp_path):
    result = trace(tmp_path, small_program(tmp_path, "inner", "-s"))
    assert "stripped" in result.codes()
    assert [name[:2] for name in result.names()] == ["0x"] * 4


def test_the_library_exports_nothing_of_its_own():
    listing = subprocess.check_output([need("nm"), "-D", "--defined-only", LIBRARY], text=True)
    strong = {line.split()[2] for line in listing.splitlines() if line.split()[1] != "W"}
    assert strong == {
        "__cyg_profile_func_enter",
        "__cyg_profile_func_exit",
        "callviz_trace_version",
    }
    assert "cv_" not in listing
