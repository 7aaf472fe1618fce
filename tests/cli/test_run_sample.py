"""`callviz run` with its own sampler, on programs whose true CPU times are known."""

import re
import shutil
from pathlib import Path

import pytest
from support import DATA, callviz, compile_program, profile
from test_run_collectors import replace_perf
from test_run_support import calls, make_bench, need_perf, warning  # noqa: F401
from test_sampler_runtime import about, build  # noqa: F401

SAMPLE = ["--with", "sample"]


@pytest.fixture(name="workloads")
def make_workloads(build):  # noqa: F811
    return build("workloads.c", "-fopenmp")


@pytest.fixture(name="counting")
def make_counting(build):  # noqa: F811
    return build("workloads.c", "-fopenmp", "-pg")


def total(result, name):
    return sum(function["total"] for function in result.named(name))


@pytest.mark.parametrize("program", ["workloads", "counting"])
def test_one_call_in_a_thousand_takes_nine_tenths_of_the_time(bench, request, program):
    result = bench.run(request.getfixturevalue(program), "skewed")
    often, once = map(float, bench.done.out.split())
    rare, frequent = (result.edges()[name, "count_up"] for name in ["once", "often"])
    assert (result["format"], result["unit"]) == ("sample", "seconds")
    assert (rare["total"], frequent["total"]) == (about(once), about(often))
    assert not any(function["estimated"] for function in result["functions"])
    if program == "counting":
        assert frequent["count"] == 999 * rare["count"]


def test_a_callback_has_its_callers_beyond_the_library(bench, counting):
    result = bench.run(counting, "sorts")
    assert total(result, "compare") == about(0.3)
    assert total(result, "sorts") == about(0.4)
    assert not result.codes() & {"unknown-callers", "truncated-stacks"}


@pytest.mark.parametrize("workload", ["brief_threads", "brief_processes"])
def test_a_thousand_brief_workers_have_their_time(bench, workloads, workload):
    result = bench.run(workloads, workload)
    # They also take time to start, and on a busy machine few of them meet a tick.
    assert 0.6 < total(result, "heavy") < 1.6
    # There the parent's short turns miss the ticks too, and `light` is charged with some of them.
    assert 0.055 < total(result, "light") < 0.2 * result["total"]


def test_counting_calls_is_no_part_of_the_whole(bench, counting):
    result = bench.run(counting, "counted")
    assert result.function("tiny")["calls"] == int(bench.done.out)
    assert not [name for name in result.names() if "mcount" in name]
    assert (total(result, "heavy"), total(result, "light")) == (about(0.5), about(0.2))
    assert result["total"] + result["overhead"] == about(1)
    assert result["overhead"] > 0.1


def test_a_call_that_no_sample_met_has_its_count_and_no_cost(bench):
    result = bench.run(bench.build("-pg"), "ratio")
    assert calls(result) == (100, 0, 20)
    assert all(call["total"] is not None for call in result["calls"])
    assert profile(bench.output).edges() == result.edges()
    assert calls(profile(bench.output, "--hide", "^light$")) == (100, 0, 20)
    assert calls(profile(bench.output, "--hide", "^before$")) == (0, 0, 20)
    assert calls(profile(bench.output, "--ignore", "^before$")) == (0, 0, 20)
    assert calls(profile(bench.output, "--focus", "^heavy$")) == (0, 0, 0)


def test_library_time_is_seen_in_a_counting_program(bench):
    result = bench.run(bench.build("-pg"), "library")
    in_library = sum(f["self"] for f in result["functions"] if f["module"] != "prog")
    assert result.percent(in_library) > 80
    assert result.percent(total(result, "main")) > 90


def test_stacks_have_lines_and_inlined_functions(bench):
    source = bench.work / "inlined.c"
    source.write_text(
        '#include "burn.h"\n'
        "static inline __attribute__((always_inline)) void inner(void) { BURN(0.2); }\n"
        "int main(void) { inner(); }\n"
    )
    result = bench.run(compile_program(bench.work, [source], "-O2", "-g", "-I", DATA / "sampler"))
    assert result.edges()["main", "inner"]["inlined"]
    assert sum(line["self"] for line in result["lines"] if line["line"] == 2) == about(0.2)


def test_code_that_cannot_be_unwound_is_owned_up_to(bench, workloads):
    result = bench.run(workloads, "jit")
    assert "JIT" in warning(result, "truncated-stacks")
    assert total(result, "main") == about(0.2)


def test_jit_code_is_named_from_the_map_that_it_leaves(bench, workloads):
    lines = ["1000 ffffffffffff replaced", "1000 ffffffffffff hot loop", "0 1000 elsewhere"]
    script = 'echo $$; printf "%s\\n" "$@" >/tmp/perf-$$.map; exec "$0" jit'
    result = bench.run("sh", "-c", script, workloads, *lines)
    Path(f"/tmp/perf-{bench.done.out.split()[0]}.map").unlink()
    assert result.function("hot loop")["self"] > 0.15
    assert not result.named("replaced") + result.named("elsewhere")


def test_the_cut_in_a_deep_stack_is_shown(bench, workloads):
    result = bench.run(workloads, "deep", "3000")
    assert result.edges()["descend", "[frames left out]"]["total"] == about(0.36)


def test_a_program_too_brief_to_sample_keeps_its_status(bench):
    result = bench.run("false", status=1)
    assert result.codes() & {"no-samples", "few-samples"}


def test_a_killed_child_is_reported(bench):
    assert "1 of the" in warning(bench.run(bench.build(), "killed-worker"), "missed-processes")


def test_a_process_that_is_left_running_is_not_missed(bench):
    command = bench.arguments(["sh", "-c", "sleep 600 >/dev/null 2>&1 & sleep 0.1"], [])
    assert "missed-processes" not in callviz(*command, cwd=bench.work, env=bench.env).err


def test_a_static_child_is_missed_time(bench):
    result = bench.run("sh", "-c", '"$0" busy-child; true', bench.build("-static"))
    assert "static" in warning(result, "missed-time")


def test_a_child_that_cannot_be_sampled_safely_is_named(bench):
    result = bench.run("sh", "-c", '"$0" fork; true', bench.build("-fsanitize=address"))
    assert "sanitizer" in warning(result, "missed-processes")


def test_a_stripped_child_loses_only_its_counts(bench):
    result = bench.run("sh", "-c", '"$0" busy-child; true', bench.build("-pg", "-s"))
    assert "call counts" in warning(result, "stripped")
    assert result["total"] == about(0.45)


def unsafe_program(bench, kind):
    if kind == "set-user-ID":
        program = bench.work / "prog"
        shutil.copy(bench.build(), program)
        program.chmod(0o4755)
        return program
    if kind == "C library":
        usual = re.search(rb"/[\w/]+/ld-[\w.-]+", bench.build().read_bytes())[0].decode()
        loader = shutil.copy(usual, bench.work / "ld-other.so")
        return bench.build(f"-Wl,--dynamic-linker={loader}")
    flags = {
        "statically": ["-static"],
        "Go": ["-Wl,--defsym=_cgo_topofstack=main"],
        "sanitizer": ["-fsanitize=address"],
    }
    return bench.build(*flags[kind])


@pytest.mark.parametrize("kind", ["statically", "Go", "sanitizer", "set-user-ID", "C library"])
def test_where_sampling_is_not_safe_perf_is_used_and_the_reason_given(bench, kind):
    program = unsafe_program(bench, kind)
    assert kind in bench.fail(program, "serve", options=SAMPLE)
    need_perf()
    assert bench.run(program, "fork")["format"] == "perf"
    assert kind in bench.done.err


@pytest.mark.parametrize("perf", [None, "echo 'see perf_event_paranoid' >&2; exit 255"])
def test_a_script_is_sampled_where_perf_does_not_work(bench, perf):
    script = bench.script("job", '#!/bin/sh\necho once\n"$1" busy-child\nexit 3\n')
    program = bench.build()
    if perf:
        replace_perf(bench, perf)
    else:
        bench.env["PATH"] = str(bench.work)
    result = bench.run(script, program, status=3)
    assert (result["format"], bench.done.out) == ("sample", "once\n")
    assert total(result, "heavy") == about(0.45)
    assert "perf" in bench.done.err


@pytest.mark.parametrize("name", ["cpu-clock", "cpu-clock:u", "cpu time"])
def test_the_metric_answers_to_perfs_name_too(bench, name):
    assert bench.run(bench.build(), "fork", options=["--metric", name])["unit"] == "seconds"


def test_a_killed_program_keeps_its_status(bench):
    assert "--with perf" in bench.fail(bench.build(), "raise", 9, status=128 + 9)
