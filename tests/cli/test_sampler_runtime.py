"""The stack sampler's library, in programs whose true CPU times are known."""

import os
import signal
import subprocess
import sys
from functools import cache

import pytest
from sample_files import GAP, NO_MODULE, SAMPLER, Samples, name_of
from support import DATA, compile_program, need, profile

PROGRAMS = DATA / "sampler"
TORTURES = "malloc throw dlopen phdr backtrace jit fork threads sleep longjmp context badcfi"
START_UP = 0.02  # a tick or two may fall in start-up code, which has no unwind tables


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    @cache
    def build(source, *flags, compiler="gcc", name="prog"):
        folder = tmp_path_factory.mktemp("built")
        options = ["-O2", "-g", "-pthread", *flags]
        return compile_program(folder, [PROGRAMS / source], *options, compiler=compiler, name=name)

    return build


@pytest.fixture
def workloads(build):
    return build("workloads.c", "-fopenmp")


def run(folder, *command, status=0, cwd=None):
    """Returns what the program printed."""
    variables = {
        "LD_PRELOAD": SAMPLER,
        "CALLVIZ_SAMPLE_FOLDER": folder,
        "CALLVIZ_GMON_FOLDER": folder,
        "CALLVIZ_SAVE_SIGNAL": f"{signal.SIGURG:d}",
        "ASAN_OPTIONS": "verify_asan_link_order=0",
    }
    options = {"cwd": cwd or folder, "capture_output": True, "text": True, "timeout": 120}
    done = subprocess.run(command, env={**os.environ, **variables}, check=False, **options)
    assert done.returncode == status, done.stderr
    return done.stdout


def sample(folder, *command, **options):
    printed = run(folder, *command, **options)
    result = Samples(folder)
    result.printed = printed
    assert str(SAMPLER) not in {m.path for process in result.processes for m in process.modules}
    return result


def about(seconds):
    """A stretch of work can gain or lose a tick at each end, and whenever it is put aside."""
    return pytest.approx(seconds, abs=0.03 + 0.15 * seconds)


def test_one_call_in_a_thousand_takes_nine_tenths_of_the_time(workloads, tmp_path):
    result = sample(tmp_path, workloads, "skewed")
    often, once = map(float, result.printed.split())
    assert result.total("main", "skewed", "often", "count_up") == about(often)
    assert result.total("main", "skewed", "once", "count_up") == about(once)
    assert result.total(GAP) < START_UP


def test_a_callback_has_its_callers_beyond_the_library(workloads, tmp_path):
    result = sample(tmp_path, workloads, "sorts")
    assert result.total("compare") == about(0.3)
    assert result.total("light") == about(0.1)
    for stack in result.holding("compare"):
        assert stack in result.holding("main", "sorts")
        assert any(frame.module.path.endswith("/libc.so.6") for frame in stack.frames()[4:])


@pytest.mark.parametrize("workload", ["brief_threads", "brief_processes"])
def test_a_thousand_lives_of_a_millisecond(workloads, tmp_path, workload):
    # On an overloaded machine they mostly run between the ticks, and it takes more runs.
    for runs in range(1, 11):  # noqa: B007
        result = sample(tmp_path, workloads, workload)
        if sum(stack.samples for stack in result.holding("heavy")) >= 20:
            break
    heavy, light = result.total("heavy"), result.total("light")
    assert heavy / runs == pytest.approx(1, abs=0.4)
    # One eleventh, but `light` gains whatever its thread did between ticks while starting them.
    assert 0.04 < light / (light + heavy) < 0.3


def test_a_long_system_call_counts_for_all_its_ticks(workloads, tmp_path):
    result = sample(tmp_path, workloads, "kernel")
    assert result.total("populate") == about(result.total("kernel") / 2)


def test_threads_of_every_kind(workloads, tmp_path):
    result = sample(tmp_path, workloads, "threads")
    assert result.thread("named").id == int(result.printed)
    assert result.thread("named").seconds == pytest.approx(0.3, abs=0.01)
    assert result.thread("stayer").seconds == pytest.approx(0.1, abs=0.01)
    assert result.total("named", "heavy", "work") == about(0.3)
    for routine in ["deaf", "standard", "stayer"]:
        assert result.total(routine, "work") == about(0.1)
    assert result.total(GAP) < START_UP


def test_openmp(workloads, tmp_path):
    result = sample(tmp_path, workloads, "parallel")
    assert result.total("parallel._omp_fn.0", "heavy") == about(0.3)
    assert len(result.threads) == 3


def test_memory_does_not_grow_with_the_threads_that_have_ended(workloads, tmp_path):
    result = sample(tmp_path, workloads, "crowd", "20000")
    kilobytes, last_thread = map(int, result.printed.split())
    assert kilobytes < 300  # 15 bytes for each
    assert len(result.threads) == 256 + 2
    assert result.thread("later threads").id == 0
    assert result.thread("named").id == last_thread


def test_children_of_every_kind_and_nothing_twice(workloads, tmp_path):
    result = sample(tmp_path, workloads, "children")
    assert result.total("main", "children", "light") == about(0.2)
    assert result.total("main", "children", "child") == about(0.1)
    assert result.total("main", "child") == about(0.4)
    assert sum(process.seconds for process in result.processes) == pytest.approx(0.7, abs=0.05)
    # The shell and the first process each have two images.
    assert len(list(tmp_path.glob("sample.*.2"))) == 2


def library(build, name, *flags):
    return build("library.c", "-shared", "-fPIC", f"-DNAME={name}", *flags, name=f"{name}.so")


def test_plugins_at_one_address_are_told_apart(build, workloads, tmp_path):
    first, other = library(build, "first"), library(build, "other")
    result = sample(tmp_path, workloads, "plugins", first, other, first)
    assert result.total("plugins", "run", "first") == about(0.2)
    assert result.total("plugins", "run", "other") == about(0.1)
    modules = {module.path: module for module in result.processes[0].modules}
    assert modules[str(first)].bias == modules[str(other)].bias
    assert [path for path in modules if modules[path].is_executable] == [str(workloads)]
    notes = subprocess.check_output([need("readelf"), "--notes", first], text=True)
    assert f"Build ID: {modules[str(first)].build_id}\n" in notes
    assert modules[str(first)].modified == first.stat().st_mtime_ns


def test_a_librarys_constructor_and_the_thread_that_it_starts(build, tmp_path):
    early = library(build, "inner", "-DEARLY")
    result = sample(tmp_path, build("workloads.c", "-no-pie", "-Wl,--no-as-needed", early), "child")
    for function in ["early", "early_thread", "child"]:
        assert result.total(function) == about(0.1)


@pytest.mark.parametrize("depth", [100, 900, 50000])
def test_deep_recursion_keeps_both_ends(workloads, tmp_path, depth):
    result = sample(tmp_path, workloads, "deep", str(depth))
    assert result.total("descend", "heavy", "work") == about(0.36)
    assert result.total("main", "deep", "light") == about(0.12)
    for names in (stack.names() for stack in result.holding("heavy")):
        assert names[0] == "_start"
        assert names[names.index("main") + 1] == "deep"
        assert (GAP in names) == (depth > 1024)
        assert GAP in names or names.count("descend") == depth + 1
    assert len(result.processes[0].frames) < 1500


def test_the_vdso_is_known(workloads, tmp_path):
    result = sample(tmp_path, workloads, "vdso")
    assert result.total("[vdso]") > 0
    assert result.total(GAP) < START_UP


def test_code_outside_any_module_has_unknown_callers(workloads, tmp_path):
    result = sample(tmp_path, workloads, "jit")
    outside = [stack for stack in result.stacks if stack.leaf.module == NO_MODULE]
    assert sum(stack.seconds for stack in outside) > 0.15
    for leaf in (stack.leaf for stack in outside):
        assert (leaf.parent, leaf.has_gap) == (None, 1)
        assert 0 <= leaf.address - int(result.printed) < 100


def test_an_address_lies_inside_its_call(workloads, tmp_path):
    assert sample(tmp_path, workloads, "last_call").total("last_call", "finale") == about(0.1)


def test_a_handler_is_called_by_what_it_interrupted(workloads, tmp_path):
    result = sample(tmp_path, workloads, "handler")
    assert result.total("on_signal", "work") == about(0.1)
    assert all(stack in result.holding("main", "handler") for stack in result.holding("on_signal"))


def test_a_pg_build_gets_counts_and_stacks(build, tmp_path):
    program = build("workloads.c", "-pg")
    result = sample(tmp_path, program, "counted")
    counted = profile(program, *tmp_path.glob("gmon.*"))
    assert counted.function("tiny")["calls"] == int(result.printed)
    assert counted.function("work")["calls"] == 2
    # glibc's histogram counts the same ticks, and does not scale them to the CPU time.
    in_work = sum(s.weight for s in result.stacks if name_of(s.leaf) == "work") / 1e9
    assert counted.function("work")["self"] == about(in_work)
    assert result.total("counted", "heavy", "work") == about(0.5)
    assert result.total("counted", "light", "work") == about(0.2)
    assert result.total("tiny", "mcount") + result.total("tiny", "_mcount") > 0.15
    assert result.total(GAP) < START_UP


@pytest.mark.parametrize(
    "manner",
    [
        "cpu_timers",
        "posix_timers",
        "every_signal_handled",
        "every_signal_blocked",
        "faults",
        "faults_blocked",
        "faults_ignored",
        "alternate_stacks",
        "cancelling",
        "error_number",
    ],
)
def test_the_program_behaves_as_it_does_alone(build, tmp_path, manner):
    result = sample(tmp_path, build("manners.c", "-Wl,-z,now"), manner)
    assert result.total("work") > 0.04
    if manner.startswith("faults"):
        assert result.total(GAP, "wild_pointer") > 0
    if manner == "faults":
        assert result.total(GAP, "bad_opcode") > 0


def torture(build, folder, mode):
    plugin = build("plugin.cpp", "-shared", "-fPIC", compiler="g++", name="plugin.so")
    return sample(folder, build("torture.cpp", compiler="g++"), mode, "0.25", cwd=plugin.parent)


@pytest.mark.parametrize("mode", TORTURES.split())
def test_torture(build, tmp_path, mode):
    for _ in range(2):
        result = torture(build, tmp_path, mode)
        assert result.printed.endswith(" eintr=0 bad=0\n")
    assert result.stacks


def test_a_coroutines_small_stack_is_not_used(build, tmp_path):
    result = torture(build, tmp_path, "smallstack")
    alone = subprocess.check_output([build("torture.cpp", compiler="g++"), "smallstack", "0.01"])
    assert result.printed.split()[1:] == alone.decode().split()[1:]


SCRIPT = """
import subprocess, threading, time, zlib
def work():
    while time.thread_time() < 0.2:
        zlib.compress(bytes(10**7))
thread = threading.Thread(target=work)
thread.start()
thread.join()
print(subprocess.check_output("echo done", shell=True, text=True), end="")
"""


def test_an_interpreter(tmp_path):
    result = sample(tmp_path, sys.executable, "-c", SCRIPT)
    assert result.printed == "done\n"
    assert result.total("deflate") > 0.1


def refusal(folder):
    [file] = folder.glob("refused.*")
    return file.read_text()


@pytest.mark.parametrize(
    "flags", [["-fsanitize=address"], ["-fsanitize=address", "-static-libasan"]]
)
def test_a_sanitizer_is_refused_and_calls_are_still_counted(build, tmp_path, flags):
    program = build("endings.c", "-pg", *flags)
    run(tmp_path, program, "exit", "thread", status=7)
    assert refusal(tmp_path).startswith(f"{program}: ")
    assert "sanitizer" in refusal(tmp_path)
    assert not list(tmp_path.glob("sample.*"))
    assert profile(program, *tmp_path.glob("gmon.*")).function("work")["calls"] == 3


def test_go_is_refused(build, tmp_path):
    as_go_does = "-Wl,--defsym=_cgo_topofstack=main,--export-dynamic"
    run(tmp_path, build("endings.c", as_go_does), "exit", status=7)
    assert "Go code" in refusal(tmp_path)


def test_valgrind_is_refused(tmp_path):
    run(tmp_path, need("valgrind"), "--tool=none", need("true"))
    assert "Valgrind" in refusal(tmp_path)


def test_a_process_that_is_killed_leaves_an_empty_file(tmp_path):
    process = run(tmp_path, "sh", "-c", "echo $$; kill -KILL $$", status=-signal.SIGKILL).strip()
    assert {file.name: file.stat().st_size for file in tmp_path.iterdir()} == {
        f"sample.{process}": 0
    }


def test_the_library_exports_nothing_of_its_own_and_needs_only_the_c_library():
    listing = subprocess.check_output([need("readelf"), "-Wd", "--dyn-syms", SAMPLER], text=True)
    assert "cv_" not in listing
    assert "_Unwind" not in listing
    needed = [line.split("[")[1] for line in listing.splitlines() if "(NEEDED)" in line]
    assert [name for name in needed if not name.startswith("ld-")] == ["libc.so.6]"]
