"""`callviz run --runs`, and what comparisons make of it."""

import json
import statistics
import subprocess

import pytest
from saved import close, validate
from support import CALLVIZ, DATA, SANITIZED, callviz, compile_program, profile
from test_run_support import make_bench, warning  # noqa: F401


@pytest.fixture(name="uneven", scope="module")
def make_uneven(tmp_path_factory):
    folder = tmp_path_factory.mktemp("uneven")
    return compile_program(folder, [DATA / "run" / "uneven.c"], "-O1", "-g", "-pg")


def repeat(bench, program, name, *steps, options=(), status=0):
    bench.output = bench.work / f"{name}.json"
    options = ["--runs", len(steps), *options]
    bench.run(program, f"{name}.count", *steps, options=options, status=status)
    return bench.output


def wholes(path):
    runs = json.loads(path.read_text())["runs"]
    return [sum(run["metrics"][0]["node_self"]) for run in runs]


def test_the_result_is_the_mean(bench, uneven):
    path = repeat(bench, uneven, "a", 10, 12, 20)
    result = bench.result()
    validate(result)
    assert wholes(path) == pytest.approx([0.1, 0.12, 0.2], abs=0.02)
    assert result["total"] == pytest.approx(0.14, abs=0.02)
    assert result["run"]["user_seconds"] + result["run"]["system_seconds"] < 0.2
    assert result.function("work")["calls"] == 14
    assert len(result["facts"]["threads"]) == 1
    assert "Mean of 3 runs" in callviz("-Ttop", path).out
    assert close(profile(path), result)


def test_a_comparison_knows_the_spread(bench, uneven):
    old = repeat(bench, uneven, "old", 10, 20, 15)
    new = repeat(bench, uneven, "new", 20)
    noise = 4.3027 * statistics.stdev(wholes(old)) * (1 + 1 / 3) ** 0.5
    result = profile("--compare", old, new, "--fail-above=5")
    assert (result["comparison"]["runs_before"], result["comparison"]["runs_after"]) == (3, 1)
    assert result["comparison"]["whole"]["noise"] == pytest.approx(noise, rel=1e-3)
    assert "within-noise" in result.codes()

    result = profile("--repeats", "--baseline", old, old, new)
    assert result["comparison"]["runs_after"] == 4
    assert result["run"]["user_seconds"] + result["run"]["system_seconds"] < 0.22
    assert "Threads" not in callviz("-Ttop", "--repeats", "--baseline", old, old, new).out
    assert "runs" not in profile(old, old)

    gate = ["--baseline", old, "--fail-above=^work$=5"]
    repeat(bench, uneven, "slow", 45, 46, 47, options=gate, status=3)
    assert bench.result()["comparison"]["runs_after"] == 3


def test_a_filtered_mean_keeps_its_spread(bench, uneven):
    whole, saved = repeat(bench, uneven, "whole", 4, 12, 8), bench.work / "saved.json"
    # Student's t for 4 degrees of freedom. Nearly all the cost is under work.
    noise = 2.7764 * statistics.stdev(wholes(whole)) * (2 / 3) ** 0.5
    expected = profile("--compare", whole, whole).function("work")["change"]["total"]
    for options in (
        ["--focus=work"],
        ["--hide=main"],
        ["--thread=."],
        ["--fold=^work$", "--fold-system"],
        ["--lines", "--focus=work", "--no-inline"],
        ["-zwork"],
    ):
        callviz(whole, *options, "-o", saved)
        assert len(profile(saved)["runs"]) == 3
        result = profile("--compare", saved, saved)
        assert result["comparison"]["whole"]["noise"] == pytest.approx(noise, rel=1e-3)
        assert "inconsistent-input" not in result.codes()
        if "--lines" not in options:
            work = result.function("work")
            assert work["change"]["total"] == pytest.approx(expected)
            assert work["calls"] == (None if "--thread=." in options else 8)


def test_an_edited_mean_sets_its_runs_aside(bench, uneven):
    path = repeat(bench, uneven, "a", 5, 10)
    document = json.loads(path.read_text())
    document["runs"][0]["metrics"][0]["node_self"] = []
    path.write_text(json.dumps(document))
    result = profile("--compare", path, path)
    assert result["comparison"]["runs_after"] == 1
    assert "inconsistent-input" in result.codes()


def test_a_run_that_ends_differently_is_the_last_and_is_left_out(bench, uneven):
    path = repeat(bench, uneven, "a", 10, 10, "1:7", 10, status=7)
    assert (bench.work / "a.count").read_text() == "..."
    assert bench.result().function("work")["calls"] == 10
    assert "2 of the 4 runs" in warning(bench.result(), "uneven-runs")
    assert "status 7" in callviz("--compare", path, path, "--fail-above=5", status=1).err


def test_a_program_may_always_have_the_same_status(bench, uneven):
    assert len(wholes(repeat(bench, uneven, "a", "3:1", "3:1", status=1))) == 2


def test_runs_that_differ_widely_are_warned_of(bench, uneven):
    repeat(bench, uneven, "a", 20, 1)
    assert "same work" in warning(bench.result(), "uneven-runs")


def test_ctrl_c_ends_the_series(bench):
    result = bench.interrupt(bench.build("-pg"), "orderly", options=["--runs", "3"], status=7)
    assert "1 of the 3 runs" in warning(result, "uneven-runs")


def test_each_run_reads_a_file_from_its_start(bench):
    text = bench.script("input", "line\n")
    with text.open() as stdin:
        command = [CALLVIZ, *bench.arguments(["cat"], ["--runs", "3"])]
        done = subprocess.run(command, stdin=stdin, capture_output=True, check=True, text=True)
    assert done.stdout == "line\n" * 3


def test_each_run_has_the_programs_own_peak_memory(bench, uneven):
    runs = json.loads(repeat(bench, uneven, "a", 5, 5, 5).read_text())["runs"]
    peaks = [run["run"]["peak_rss_bytes"] for run in runs]
    assert max(peaks) - min(peaks) < 1 << 20


@pytest.mark.skipif(SANITIZED, reason="the sanitizers make the launcher larger than grep")
def test_peak_memory_is_the_kernels_figure_for_the_programs_image(bench):
    bench.run("grep", "VmHWM", "/proc/self/status", options=["--runs", "3"])
    own = [int(line.split()[1]) << 10 for line in bench.done.out.splitlines()]
    runs = json.loads(bench.output.read_text())["runs"]
    assert [run["run"]["peak_rss_bytes"] for run in runs] == pytest.approx(own, abs=1 << 20)


def test_wrong_usage(bench):
    assert "from 1 to 1000" in bench.fail("true", options=["--runs", "0"])
    assert "belong to callviz run" in callviz("--runs", "2", "x", status=2).err
