"""The reader of the sampler's files, on files that are made by hand."""

import pytest
from sample_files import END, FRAME, MAGIC, MODULE, PROCESS, STACK, THREAD
from support import DATA, callviz, profile
from trace_files import record

MILLISECOND = 1_000_000


def process(milliseconds, **periods):
    """One thread, sampled every 4 ms, in modules that have no files."""
    records = [record(PROCESS, 7, 4 * MILLISECOND, milliseconds * MILLISECOND)]
    records.append(record(THREAD, 7, "worker", milliseconds * MILLISECOND))
    for number, (name, count) in enumerate(periods.items(), 1):
        records.append(record(MODULE, f"[{name}]", "", 0, 0, 0))
        records.append(record(FRAME, 0, number, 4096, 0))
        records.append(record(STACK, 1, number, count, count))
    return MAGIC + b"".join(records) + record(END)


def selves(result):
    return {f["module"]: f["self"] for f in result["functions"]}


def test_a_long_thread_is_scaled_by_itself_and_brief_ones_together():
    long = process(100, a=15, b=5)
    brief = [process(1, c=1), process(1, d=1), process(2, d=1), *[process(1)] * 8]
    result = profile(stdin=b"".join([long, *brief]))
    assert selves(result) == pytest.approx({"[a]": 0.075, "[b]": 0.025, "[c]": 0.004, "[d]": 0.008})
    assert result["samples"] == 23


def test_time_without_samples_goes_to_no_function():
    assert profile(stdin=process(100, a=25) + process(3))["total"] == pytest.approx(0.1)


def test_a_cut_file_gives_a_warning_or_an_error():
    whole = process(100, a=25)
    for length in range(len(MAGIC), len(whole)):
        assert "truncated-input" in profile(stdin=whole[:length]).codes()
    assert "damaged" in callviz(stdin=whole + MAGIC[:4], status=1).err


@pytest.mark.parametrize(
    "bad",
    [
        record(STACK, 2, 1, 1, 1),
        record(STACK, 1, 2, 1, 1),
        record(STACK, 1, 1, 0, 0),
        record(FRAME, 2, 1, 0, 0),
        record(FRAME, 1, 2, 0, 0),
        record(FRAME, 1),
    ],
)
def test_a_record_that_makes_no_sense_is_refused_with_its_place(bad):
    start = process(100, a=25)[: -len(record(END))]
    assert f"damaged at byte {len(start)}" in callviz(stdin=start + bad, status=1).err


def test_addresses_are_named_from_the_executable():
    """Also the fuzzer's seed: main calls spin for 30 ms, and spends 10 ms by itself."""
    result = profile(DATA / "gmon" / "demo.elf", DATA / "sample" / "demo.sample")
    assert result.function("main")["total"] == pytest.approx(0.04)
    assert result.edges()["main", "spin"]["total"] == pytest.approx(0.03)


def test_a_stripped_c_library_still_shows_where_a_thread_starts():
    records = [record(PROCESS, 7, MILLISECOND, 0), record(THREAD, 7, "worker", 9 * MILLISECOND)]
    records += [
        record(MODULE, "/absent/libc.so.6", "", 0, 0, 0),
        record(MODULE, "[own]", "", 0, 0, 0),
    ]
    records += [record(FRAME, parent, module, 1, 0) for parent, module in enumerate([1, 1, 2, 1])]
    result = profile(stdin=MAGIC + b"".join(records) + record(STACK, 1, 4, 9, 9) + record(END))
    assert ("clone3", "start_thread") in result.edges()
    assert result["cycles"] == []
