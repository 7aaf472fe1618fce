"""`callviz run` with the tracer, perf and callgrind, and the choice among them."""

import ctypes
import os
import signal
import subprocess

import pytest
from support import DATA, callviz, need, profile
from test_run_support import calls, make_bench, need_perf, warning  # noqa: F401

TRACED = "-finstrument-functions"
PERF = ["--with", "perf"]
CALLGRIND = ["--with", "callgrind"]


def replace_perf(bench, script):
    bench.script("perf", f"#!/bin/sh\n{script}\n")
    bench.env["PATH"] = f"{bench.work}:{bench.env['PATH']}"


@pytest.mark.parametrize("flags", [[], ["-pg"], ["-fsanitize=address"]])
def test_the_tracer_is_chosen_and_adds_up_children(bench, flags):
    result = bench.run(bench.build(TRACED, *flags), "fork")
    assert result["format"] == "trace"
    assert calls(result) == (100, 30, 20)
    assert list(bench.work.iterdir()) == []


def test_a_traced_program_is_saved_before_it_is_killed(bench):
    result = bench.run(bench.build(TRACED), "stubborn", options=["--duration", "0.5"])
    assert calls(result) == (100, 0, 0)


@pytest.mark.parametrize(("flags", "options"), [([TRACED], []), ([], CALLGRIND)])
def test_a_killed_child_is_reported(bench, flags, options):
    result = bench.run(bench.build(*flags), "killed-worker", options=options)
    assert calls(result) == (100, 0, 20)
    assert "1 of the processes" in warning(result, "missed-processes")


def test_a_traced_child_with_nothing_to_tell_is_not_missed(bench):
    result = bench.run(bench.build(TRACED), "idle-child")
    assert "missed-processes" not in result.codes()


def test_a_traced_program_that_a_script_leaves_running_is_waited_for(bench):
    # The program reads to the end of its input, which comes after callviz says that it waits.
    text = '#!/bin/sh\nmkfifo up\nexec 3<&0\n"$1" drain <&3 >up &\nhead -n 1 up\n'
    command = [bench.script("job", text), bench.build(TRACED)]
    process = bench.start(*command, options=["--with", "trace"], stdin=subprocess.PIPE)
    assert any("waiting for them" in line for line in process.stderr)
    process.communicate(timeout=60)
    assert calls(bench.result()) == (100, 0, 20)


@pytest.mark.skipif(not os.path.exists("/proc/self/schedstat"), reason="the kernel does not say")
def test_waiting_for_a_processor_is_reported(bench):
    def share_a_processor():
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

    # Three busy threads on one processor each wait for two thirds of the time, or more.
    options = {"options": ["--duration", "1"], "preexec_fn": share_a_processor}
    result = bench.run(bench.build(TRACED), "threads", **options)
    assert "for a processor" in warning(result, "misattributed")


def test_ctrl_c_of_a_traced_program(bench):
    assert calls(bench.interrupt(bench.build(TRACED), "workers", status=130)) == (100, 10, 0)


@pytest.mark.parametrize(
    ("extra", "cure"), [("-static", "callviz-trace"), (DATA / "run" / "own_hooks.c", "own")]
)
def test_what_cannot_be_traced_is_sampled_with_the_cure(bench, extra, cure):
    prog = bench.build(TRACED, extra)
    assert cure in bench.fail(prog, "serve", options=["--with", "trace"])
    need_perf()
    result = bench.run(prog, "busy-child")
    assert result["format"] == ("perf" if extra == "-static" else "sample")
    assert cure in warning(result, "not-preloaded")


def test_tracing_without_the_flag_says_to_add_it(bench):
    assert f"compile it with {TRACED}" in bench.fail(
        bench.build(), "fork", options=["--with", "trace"]
    )


def test_perf_needs_no_frame_pointers(bench):
    need_perf()
    bench.options = PERF
    result = bench.run(bench.build("-O1", "-fno-inline", "-fomit-frame-pointer"), "ratio")
    assert (result["format"], result["unit"]) == ("perf", "seconds")
    assert result.percent(result.function("heavy")["total"]) == pytest.approx(75, abs=10)
    assert result.percent(result.function("main")["total"]) > 90
    assert result["run"]["peak_rss_bytes"] > 0
    assert list(bench.work.iterdir()) == []


def test_perf_follows_a_script_and_keeps_its_status_and_streams(bench):
    need_perf()
    script = bench.script("job", '#!/bin/sh\n"$1" busy-child\ncat\nexit 3\n')
    result = bench.run(script, bench.build(), status=3, stdin="typed")
    assert result.function("heavy")["total"] == pytest.approx(0.45, abs=0.2)
    assert bench.done.out == "typed"


def test_a_program_too_brief_to_sample_keeps_its_status(bench):
    need_perf()
    bench.env["CALLVIZ_PERF_OPTIONS"] = "-e cpu-clock -F 1"
    result = bench.run(bench.build(), "exit", "4", status=4)
    assert (result["total"], result["functions"]) == (0, [])
    assert "no-samples" in result.codes()
    callviz("run", "--", "true", cwd=bench.work, env=bench.env)
    assert "<svg" in (bench.work / "callviz.svg").read_text()


def test_kernel_time_that_perf_did_not_see_is_reported(bench):
    need_perf()
    bench.env["CALLVIZ_PERF_OPTIONS"] = "-e cpu-clock:u"
    result = bench.run(bench.build(), "kernel")
    assert "kernel" in warning(result, "missed-time")


def test_perf_with_duration_and_ctrl_c(bench):
    need_perf()
    bench.options = PERF
    assert bench.run(bench.build(), "threads", options=["--duration", "0.5"]).named("churn")
    script = bench.script("job", '#!/bin/sh\n"$1" busy-child\n"$1" serve\n')
    assert bench.interrupt(script, bench.build(), status=130).named("heavy")


def test_missing_tools_say_how_to_get_them(bench):
    prog, static = bench.build(), bench.build("-static")
    bench.env["PATH"] = str(bench.work)
    assert "--with sample" in bench.fail(prog, "serve", options=PERF)
    message = bench.fail(static, "serve")
    assert all(cure in message for cure in ["linux-perf", "-pg", TRACED])
    assert "apt install valgrind" in bench.fail(prog, "serve", options=CALLGRIND)


@pytest.mark.parametrize(
    ("said", "shown"),
    [("Consider adjusting perf_event_paranoid", "sysctl"), ("no such kernel", "no such kernel")],
)
def test_the_program_is_not_run_if_perf_fails(bench, said, shown):
    replace_perf(bench, f"echo '{said}' >&2; exit 255")
    assert shown in bench.fail("touch", "ran", options=PERF)
    assert not (bench.work / "ran").exists()


def test_a_signal_while_reading_removes_the_folder(bench):
    need_perf()
    stall = 'if [ "$1" = script ]; then kill -TERM $PPID; exec sleep 600 >&- 2>&-; fi'
    replace_perf(bench, f'{stall}\nexec "{need("perf")}" "$@"')
    command = bench.arguments([bench.build(), "busy-child"], PERF)
    callviz(*command, cwd=bench.work, env=bench.env, status=-signal.SIGTERM)
    assert list(bench.temporary.iterdir()) == []


def test_perf_data_is_read_through_perf_script(bench):
    need_perf()
    data = bench.work / "-a b.data"
    record = [need("perf"), "record", "-N", "--no-bpf-event", "-e", "cpu-clock", "-o", data]
    subprocess.run([*record, bench.build(), "busy-child"], check=True, capture_output=True)
    result = profile(data)
    assert result.percent(result.function("heavy")["total"]) > 80


def test_helpers_that_perf_script_leaves_are_ended(bench):
    data = bench.work / "perf.data"
    data.write_bytes(b"PERFILE2" + bytes(200))
    replace_perf(bench, "sleep 600 >&- & exit 1")
    callviz(data, env=bench.env, status=1)
    bench.check_tidy()


def test_a_recording_whose_only_sample_has_no_stack_is_read(bench):
    data = bench.work / "perf.data"
    data.write_bytes(b"PERFILE2" + bytes(200))
    replace_perf(bench, "printf 'prog 7/7 1.0: 2000000 cpu-clock: \\n\\n'")
    assert "2.00 ms" in callviz(data, "-Ttop", env=bench.env).out


def test_perf_data_without_a_working_perf(bench):
    data = bench.work / "perf.data"
    data.write_bytes(b"PERFILE2" + bytes(200))
    assert "linux-perf" in callviz(data, env={**os.environ, "PATH": "/absent"}, status=1).err
    replace_perf(bench, "echo 'file is damaged' >&2; exit 1")
    assert "file is damaged" in callviz(data, env=bench.env, status=1).err


def test_callgrind_counts_work_before_a_fork_once(bench):
    result = bench.run(bench.build(), "fork", options=CALLGRIND)
    assert result["format"] == "callgrind"
    assert calls(result) == (100, 30, 20)
    assert list(bench.work.iterdir()) == []


@pytest.mark.parametrize("form", ["execv", "fexecve", "execveat"])
def test_callgrind_follows_exec_and_keeps_the_status(bench, form):
    prog = bench.build()
    result = bench.run(prog, "exec", form, prog, "_exit", options=CALLGRIND, status=5)
    assert calls(result) == (200, 0, 0)


def test_callgrind_keeps_dumps_from_both_sides_of_an_exec(bench):
    prog = bench.build()
    result = bench.run(prog, "exec", "execv", prog, "fork", options=CALLGRIND)
    assert calls(result) == (200, 30, 20)


def test_callgrind_after_ctrl_c(bench):
    result = bench.interrupt(bench.build(), "serve", options=CALLGRIND, status=130)
    assert calls(result) == (100, 0, 0)


def test_callgrind_stops_an_idle_server(bench):
    result = bench.interrupt(
        bench.build(), "serve", number=signal.SIGTERM, send=os.kill, options=CALLGRIND, status=143
    )
    assert calls(result) == (100, 0, 0)


def without_address_randomisation():
    ctypes.CDLL(None).personality(0x40000)


@pytest.mark.parametrize("through", [[], ["sh", "-c", '"$@"; true', "sh"], ["env"]])
def test_perf_unwinds_through_a_library_that_lay_elsewhere_before_exec(bench, through):
    need_perf()
    # More libraries push the C library down, so the earlier image has it below the program's.
    wrapper = ["env", "LD_PRELOAD=libm.so.6 libstdc++.so.6", *through, "env", "-u", "LD_PRELOAD"]
    command = [*(wrapper if through else []), bench.build(), "library"]
    result = bench.run(*command, options=PERF, preexec_fn=without_address_randomisation)
    assert result.percent(result.function("use_resources")["total"]) > 80
    assert "truncated-stacks" not in result.codes()


def test_a_static_program_is_told_how_to_get_stacks(bench):
    need_perf()
    result = bench.run(bench.build("-static"), "ratio")
    advice = warning(result, "no-calls") + warning(result, "truncated-stacks")
    assert "-Wl,--eh-frame-hdr" in advice
    assert "perf record" not in advice + callviz(bench.output).err
    result = bench.run(bench.build("-static", "-Wl,--eh-frame-hdr"), "ratio")
    assert result.percent(result.function("main")["total"]) > 90


def test_time_between_perfs_samples_is_reported(bench):
    need_perf()
    bench.env["CALLVIZ_PERF_OPTIONS"] = "-e cpu-clock -F 1"
    assert "--with sample" in warning(bench.run(bench.build(), "ratio"), "missed-time")


def test_waiting_is_reported_unless_the_tracer_shows_it(bench):
    message = warning(bench.run("sleep", "1"), "waiting")
    assert float(message.split("spent ")[1].split()[0]) >= 0.9
    assert "tracer" in message
    assert "waiting" not in bench.run(bench.build(), "ratio").codes()
    assert "waiting" not in bench.run(bench.build(TRACED), "system", "sleep 1").codes()
