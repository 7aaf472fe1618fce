"""`callviz run` on programs built with -pg. The true counts stand in data/run/scenarios.c."""

import os
import signal

import pytest
from support import compile_program
from test_run_support import calls, make_bench, warning  # noqa: F401

EXEC_FORMS = ["execl", "execlp", "execle", "execv", "execvp", "execve", "execvpe", "fexecve"]


@pytest.fixture(params=["sample", "gmon"])
def prog(bench, request):
    bench.options = ["--with", "gmon"] if request.param == "gmon" else []
    return bench.build("-pg")


def test_times_are_in_their_true_ratio(bench, prog):
    result = bench.run(prog, "ratio")
    assert result["format"] == ("gmon" if bench.options else "sample")
    assert calls(result) == (100, 0, 20)
    assert result.percent(result.function("heavy")["self"]) == pytest.approx(75, abs=15)
    assert result["run"]["user_seconds"] + result["run"]["system_seconds"] >= 0.6


@pytest.mark.parametrize("flags", [["-no-pie"], ["-Wl,-z,now", "-fno-plt"]])
def test_other_ways_of_linking(bench, flags):
    assert calls(bench.run(bench.build("-pg", *flags), "fork")) == (100, 30, 20)


def test_an_existing_gmon_out_is_untouched_wherever_the_program_goes(bench, prog):
    (bench.work / "sub").mkdir()
    files = [bench.work / "gmon.out", bench.work / "sub" / "gmon.out"]
    for file in files:
        file.write_text("mine")
    assert calls(bench.run(prog, "move", "sub")) == (100, 0, 20)
    assert [file.read_text() for file in files] == ["mine", "mine"]
    assert len(list(bench.work.rglob("*"))) == 3


@pytest.mark.parametrize(
    ("scenario", "status"),
    [
        (["exit", "3"], 3),
        (["_exit"], 5),
        (["quick_exit"], 6),
        (["abort"], 128 + signal.SIGABRT),
        (["overflow"], 128 + signal.SIGSEGV),
        (["raise", int(signal.SIGPIPE)], 128 + signal.SIGPIPE),
        (["raise", int(signal.SIGIO)], 128 + signal.SIGIO),
        (["raise", signal.SIGRTMIN + 1], 129 + signal.SIGRTMIN),
    ],
)
def test_every_ending_gives_a_profile_and_its_status(bench, prog, scenario, status):
    result = bench.run(prog, *scenario, status=status)
    assert calls(result) == (100, 0, 0)
    assert result["run"]["status"] == status


def test_sigkill_leaves_nothing_and_says_so(bench, prog):
    assert "signal 9" in bench.fail(prog, "raise", int(signal.SIGKILL))


def test_work_before_a_fork_counts_once(bench, prog):
    assert calls(bench.run(prog, "fork")) == (100, 30, 20)


def test_a_child_is_sampled(bench, prog):
    assert bench.run(prog, "busy-child").function("heavy")["self"] == pytest.approx(0.45, abs=0.2)


def test_a_child_that_outlives_the_program_is_waited_for(bench, prog):
    assert calls(bench.run(prog, "orphan")) == (100, 10, 20)


def test_a_killed_child_is_reported(bench, prog):
    assert "1 of the processes" in warning(bench.run(prog, "killed-child"), "missed-processes")


@pytest.mark.parametrize("form", [*EXEC_FORMS, "execveat"])
def test_exec_saves_and_the_timer_spares_the_new_program(bench, prog, form):
    bench.env["WORD"] = "inherited"
    result = bench.run(prog, "exec", form, bench.build(), "word")
    assert bench.done.out == ("own\n" if form == "execle" else "inherited\n")
    assert calls(result) == (100, 0, 0)


def test_a_failed_exec_loses_and_repeats_nothing(bench, prog):
    result = bench.run(prog, "exec", "execv", "/no/such/program", "x")
    assert calls(result) == (100, 0, 20)
    assert result.function("light")["samples"] > 0


def test_exec_of_itself_adds_up(bench, prog):
    assert calls(bench.run(prog, "exec", "execv", prog, "fork")) == (200, 30, 20)


def test_each_program_is_read_with_its_own_executable(bench, prog):
    source = bench.work / "other.c"
    source.write_text("void only_here(void) {}\nint main(void) { only_here(); only_here(); }\n")
    compile_program(bench.work, [source], "-pg", name="other")
    result = bench.run(prog, "system", "./other; ./other")
    assert calls(result) == (100, 0, 20)
    assert result.function("only_here")["calls"] == 4
    assert "executable-mismatch" not in result.codes()


def test_a_script_may_start_the_programs(bench, prog):
    script = bench.script("both", '#!/bin/sh\n"$1" fork\n"$1" fork\n')
    assert calls(bench.run(script, prog, options=["--with", "gmon"])) == (200, 60, 40)


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_yields_a_profile(bench, prog, number, send):
    result = bench.interrupt(prog, "serve", number=number, send=send, status=128 + number)
    assert calls(result) == (100, 0, 0)


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_the_programs_handler_gets_the_signal_once(bench, prog, number, send):
    result = bench.interrupt(prog, "orderly", number=number, send=send, status=7)
    assert bench.out == "signals: 1\n"
    assert calls(result) == (100, 0, 20)


@pytest.mark.parametrize(
    ("scenario", "status", "said"),
    [("reraise", 130, "handled\n"), ("one-shot", 130, "handled\n"), ("handler-exits", 9, "")],
)
def test_a_handler_may_end_the_program_itself(bench, prog, scenario, status, said):
    assert calls(bench.interrupt(prog, scenario, status=status)) == (100, 0, 0)
    assert bench.out == said


def test_threads_that_hold_the_allocators_lock_do_not_block_the_save(bench, prog):
    # With one arena and a small table, glibc needs that lock to free the table.
    bench.env["GLIBC_TUNABLES"] = "glibc.malloc.arena_max=1:glibc.gmon.minarcs=50"
    for _ in range(5):
        assert calls(bench.interrupt(prog, "threads", status=130))[0] == 100


def test_ctrl_c_also_ends_workers_in_other_sessions(bench, prog):
    assert calls(bench.interrupt(prog, "workers", status=130)) == (100, 10, 0)


@pytest.mark.parametrize(
    ("scenario", "counts"),
    [
        ("serve", (100, 0, 0)),
        ("stubborn", (100, 0, 0)),
        ("stopped", (100, 0, 0)),
        ("orderly", (100, 0, 20)),
        ("daemon", (100, 10, 0)),
    ],
)
def test_duration_stops_the_program_and_is_a_success(bench, prog, scenario, counts):
    result = bench.run(prog, scenario, options=["--duration", "0.5"])
    assert calls(result) == counts
    assert result["run"]["wall_seconds"] >= 0.5


def test_a_program_that_ends_before_its_duration_keeps_its_status(bench, prog):
    bench.run(prog, "exit", "4", options=["--duration", "1000"], status=4)


def test_time_in_a_shared_library_is_reported_as_missed(bench):
    result = bench.run(bench.build("-pg"), "library", options=["--with", "gmon"])
    message = warning(result, "missed-time")
    assert int(message.split("misses ")[1].split("%")[0]) > 80
    assert "--with sample" in message


def test_a_static_program_gives_its_first_process_and_the_cure(bench):
    result = bench.run(bench.build("-pg", "-static"), "fork")
    assert calls(result) == (100, 0, 20)
    assert "-static" in warning(result, "not-preloaded")
    assert "missed-processes" in result.codes()


def test_a_static_program_that_is_stopped_gives_the_cure(bench):
    program = bench.build("-pg", "-static")
    assert "-static" in bench.fail(program, "serve", options=["--duration", "0.1"])


def test_a_program_with_address_sanitizer_is_profiled_with_a_warning(bench):
    result = bench.run(bench.build("-pg", "-fsanitize=address"), "fork")
    assert calls(result) == (100, 30, 20)
    assert "-fsanitize=address" in warning(result, "sanitized")


def test_code_before_the_start_of_an_older_glibcs_range_is_profiled(bench):
    # At -O2 `main` lies before `_start`, where the range began until glibc 2.35.
    older_range = "-Wl,--defsym=__executable_start=_start"
    program = bench.build("-pg", "-O2", "-fno-inline", "-fno-ipa-icf", older_range)
    assert bench.run(program, "fork").edges()["main", "before"]["count"] == 100


def test_profiling_may_start_before_there_is_an_environment(bench):
    # As on RISC-V and LoongArch.
    source = bench.work / "early.c"
    source.write_text(
        "void __gmon_start__(void);\n"
        '__attribute__((section(".preinit_array"))) void (*early)(void) = __gmon_start__;\n'
    )
    assert calls(bench.run(bench.build("-pg", source), "fork")) == (100, 30, 20)


def test_a_stripped_program_is_refused_before_it_runs(bench):
    assert "stripped" in bench.fail(bench.build("-pg", "-s"), "serve")


def test_a_program_without_the_flag_is_told_to_add_it(bench):
    assert "link it with -pg" in bench.fail(bench.build(), "fork", options=["--with", "gmon"])


def test_a_full_table_of_arcs_is_named_as_a_cause(bench):
    bench.env["GLIBC_TUNABLES"] = "glibc.gmon.minarcs=50"
    names = [f"f{i}" for i in range(40)]
    body = "(int deep) { for (int i = 0; deep && i < 40; i++) all[i](0); }\n"
    source = bench.work / "dense.c"
    source.write_text(
        "extern void (*all[])(int);\n"
        + "".join(f"void {name}{body}" for name in names)
        + f"void (*all[])(int) = {{{', '.join(names)}}};\n"
        + "int main(void) { for (int i = 0; i < 40; i++) all[i](1); }\n"
    )
    program = compile_program(bench.work, [source], "-pg")
    assert "table of calls is full" in bench.fail(program, options=["--with", "gmon"])
    assert "table of calls is full" in warning(bench.run(program), "missed-processes")
