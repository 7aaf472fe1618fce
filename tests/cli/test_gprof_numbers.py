"""Reports in which gprof's figures cannot be taken as they stand."""

import re

import pytest
from pytest import approx
from support import DATA, profile

PROF = DATA / "prof"


def column(result, field):
    return {f["name"]: f[field] for f in result["functions"]}


def flat_profile(period, samples):
    """As gprof would print these counts of samples."""
    text, cumulative = f"Flat profile:\n\nEach sample counts as {period:g} seconds.\n", 0
    for name, count in samples.items():
        cumulative += count * period
        share = 100 * count / sum(samples.values())
        text += f"{share:6.2f} {cumulative:9.2f} {count * period:8.2f} {'':27} {name}\n"
    return text


def test_a_flat_profile_at_a_fast_clock():
    result = profile(PROF / "fast-clock.prof")
    samples = {"noise": 3000, "mix": 1800, "__div_veneer": 160, "poll": 40}
    assert column(result, "samples") == samples
    assert column(result, "self") == approx({name: n / 10_000 for name, n in samples.items()})


@pytest.mark.parametrize("period", [0.001, 1 / 1024, 0.004, 0.0001])
def test_samples_come_back_from_the_percentages(period):
    samples = {"a": 211, "b": 97, "c": 13, "d": 2}
    assert column(profile(stdin=flat_profile(period, samples)), "samples") == samples


def test_the_profilers_routines_are_overhead_even_with_entries():
    result = profile(PROF / "profiler-cost.prof")
    assert column(result, "total") == {"main": 4, "dot3": 3, "scale": 1}
    assert (result["total"], result["overhead"], result["omitted"]) == (4, 6, 0)


@pytest.mark.parametrize(
    ("name", "is_idle"),
    [
        ("__gcc_deregister_frame", True),
        ("register_frame_ctor", True),
        ("__do_global_dtors_aux", True),
        ("_init", True),
        ("init", False),
    ],
)
def test_time_in_start_up_code_is_a_neighbours(name, is_idle):
    text = (PROF / "mingw-neighbour.prof").read_text().replace("__gcc_deregister_frame", name)
    result = profile(stdin=text)
    assert column(result, "self") == {name: 18, "bin_points": 1.5, "main": 0.5}
    assert ("misattributed" in result.codes()) == is_idle


@pytest.mark.parametrize("table", [0, 1])
def test_headings_that_go_on_after_their_numbers(table):
    text = (PROF / "brief.txt").read_text().split("\f")[table]
    text = re.sub("Each sample.*", "Her örnek 0.01 seconds sayılıyor.", text)  # noqa: RUF001
    text = re.sub("granularity.*", "Öğe boyu: her örnek 2 bayt 5.25 saniyenin 0.19%'si için", text)
    assert profile(stdin=text)["samples"] == 19


@pytest.mark.parametrize("width", range(1, 10))
def test_numbers_of_every_width_in_gprofs_own_columns(width):
    calls, index = int("918273645"[:width]), int("123456789"[:width]) + 1
    rows = [
        "[1]    100.0    0.00    2.50                 main [1]",
        f"{'':12} {1.25:7.2f} {0:7.2f} {calls:7}/{2 * calls:<7}     std::f<3> [{index}]",
        f"{'':12} {1.25:7.2f} {0:7.2f} {calls:7}/{2 * calls:<7}     g(int [2]) [{index + 1}]",
        "-" * 47,
    ]
    result = profile("-fprof", stdin="\n".join(rows) + "\n")
    assert {pair[1]: edge["count"] for pair, edge in result.edges().items()} == {
        "std::f<3>": calls,
        "g(int [2])": calls,
    }
    assert column(result, "self") == {"main": 0, "std::f<3>": 2.5, "g(int [2])": 2.5}
    assert result.function("g(int [2])")["calls"] == 2 * calls
