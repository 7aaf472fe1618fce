"""Sampling programs that work to a timer, with the task clock and with the kernel's tick alone."""

import platform
import re
from pathlib import Path

import pytest
from sample_files import END, FRAME, MAGIC, PROCESS, STACK, THREAD, TICKS
from support import profile
from test_run_sample import total
from test_run_support import make_bench, need_perf, warning  # noqa: F401
from test_sample import MILLISECOND, record
from test_sampler_runtime import about, build, sample  # noqa: F401

STAGES = ["input", "physics", "render"]


@pytest.fixture(name="paced")
def make_paced(build):  # noqa: F811
    return build("paced.c")


def need_task_clock():
    need_perf()
    version = tuple(map(int, re.findall(r"\d+", platform.release())[:2]))
    is_confined = "Seccomp:\t2" in Path("/proc/self/status").read_text()
    if version < (5, 13) or is_confined or "PREEMPT_RT" in platform.version():
        pytest.skip("the sampler has no task clock on this system")


@pytest.mark.parametrize("place", ["game", "game_in_child", "game_in_late_thread"])
def test_a_loop_in_step_with_the_tick_gets_its_true_shares(bench, paced, place):
    need_task_clock()
    result = bench.run(paced, place, 150)
    # Of 200 samples, each stage has 67 +- 7. Ticks give one of them none, or half of all.
    for name, seconds in zip(STAGES, map(float, bench.done.out.split()), strict=True):
        assert total(result, name) == pytest.approx(seconds, rel=0.4)
    # Ticks still sample the kernel and each thread's start, which may come to a tenth.
    assert not re.search(r"([3-9]\d|100)%", warning(result, "in-step"))


def test_with_ticks_alone_such_a_loop_is_warned_of(bench, paced):
    result = bench.run(paced, "confine", paced, "game", 40)
    assert result["total"] == about(sum(map(float, bench.done.out.split())))
    assert re.search(r"and (9\d|100)% of its CPU time .* --with perf", warning(result, "in-step"))
    assert "far more than the sampling error" in bench.done.err


def test_so_is_its_time_in_the_kernel(bench, paced):
    assert "tick" in warning(bench.run(paced, "kernel_game"), "in-step")


def test_so_is_glibcs_histogram(bench, build):  # noqa: F811
    result = bench.run(build("paced.c", "-pg"), "game", 40, options=["--with", "gmon"])
    assert "100% of its CPU time" in warning(result, "in-step")


@pytest.mark.parametrize("ticks_alone", [False, True])
def test_a_program_that_never_sleeps_has_its_user_and_kernel_time(bench, paced, ticks_alone):
    result = bench.run(paced, *["confine", paced] * ticks_alone, "steady")
    in_user, in_kernel = map(float, bench.done.out.split())
    assert total(result, "physics") == about(in_user)
    assert total(result, "in_kernel") == about(in_kernel)
    assert "in-step" not in result.codes()


@pytest.mark.parametrize("manner", ["no_traces", "polling", "restless", "exec_while_blocked"])
def test_the_task_clock_does_not_disturb_the_program(paced, tmp_path, manner):
    need_task_clock()
    assert sample(tmp_path, paced, manner).processes


def test_ticks_take_over_when_no_signal_can_be_queued(paced, tmp_path):
    assert sample(tmp_path, paced, "full_queue").total("physics") == about(0.2)


@pytest.mark.parametrize(
    ("by_ticks", "wall", "sleeps", "share"),
    [
        (1000, 3000, 150, "100%"),
        (1000, 500, 150, "100%"),
        (300, 3000, 150, "30%"),
        (300, 1000, 150, None),  # never idle
        (50, 3000, 150, None),
        (1000, 3000, 5, None),
    ],
)
def test_when_a_second_of_cpu_time_is_warned_of(by_ticks, wall, sleeps, share):
    records = [
        record(PROCESS, 7, 4 * MILLISECOND, 1000 * MILLISECOND),
        record(TICKS, by_ticks * MILLISECOND, wall * MILLISECOND, sleeps),
        record(THREAD, 7, "worker", 1000 * MILLISECOND),
        record(FRAME, 0, 0, 4096, 0),
        record(STACK, 1, 1, 1000 * MILLISECOND, 250),
        record(END),
    ]
    message = warning(profile(stdin=MAGIC + b"".join(records)), "in-step")
    assert re.findall(r"\d+%", message) == ([share] if share else [])
