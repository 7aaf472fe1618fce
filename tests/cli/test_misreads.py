"""Input that is something else, has lost blocks, or is empty."""

import pytest
from saved import folded
from support import DATA, callviz, profile

TEXT_FORMATS = ["axe", "callgrind", "collapse", "dtrace", "hprof", "perf", "prof", "xperf"]
SAMPLES = {
    "callgrind": "callgrind/same-name-statics.callgrind",
    "collapse": "collapse/mutual-recursion.folded",
    "dtrace": "dtrace/mixed.dtrace",
    "perf": "perf/periods.perf",
    "prof": "prof/brief.txt",
} | {name: min((DATA / name).iterdir()) for name in ("axe", "hprof", "xperf")}

NO_PROFILES = {
    "linker map": "SECTIONS\n\n.data      0    20000000    00000060\n"
    + "                  20000000    00000040     table.obj (.data)\n" * 3,
    "GNU linker map": " .text          0x0000000000401000       0x26 main.o\n"
    + "                0x0000000000401000                main\n" * 5,
    "symbol table": "0000000000401136 T main\n0000000000401020 t helper\n" * 5,
    "disassembly": "0000000000401136 <main>:\n" + "  401136:\t55   \tpush   %rbp\n" * 9,
    "hex dump": "00000010  03 00 3e 00 01 00 00 00  |..>.....|\n" * 9,
    "memory map": "00400000-00452000 r-xp 00000000 08:02 173521 /usr/bin/app\n" * 9,
}


@pytest.mark.parametrize("kind", NO_PROFILES)
@pytest.mark.parametrize("options", [[], ["-fperf"]])
def test_columns_of_addresses_are_no_profile(kind, options):
    callviz(*options, stdin=NO_PROFILES[kind], status=1)


@pytest.mark.parametrize("actual", TEXT_FORMATS)
def test_the_wrong_reader_refuses_and_names_the_right_one(actual):
    for forced in set(TEXT_FORMATS) - {actual}:
        done = callviz("-f", forced, DATA / SAMPLES[actual], status=None)
        assert (forced, done.returncode) == (forced, 1)
        assert f"looks like the {actual} format" in done.err


@pytest.mark.parametrize("name", TEXT_FORMATS)
def test_a_block_of_zeros_is_reported(name):
    data = (DATA / SAMPLES[name]).read_bytes()
    whole = profile(stdin=data)
    for start in len(data) // 2, len(data) * 2 // 3:
        result = profile(stdin=data[:start] + bytes(20) + data[start + 20 :])
        assert any("block of zeros" in w["message"] for w in result["warnings"])
        assert "skipped-lines" in result.codes()
        assert all("[unknown]" in edge or edge in whole.edges() for edge in result.edges())


def test_zeros_among_a_heap_profiles_mappings_are_reported():
    data = (DATA / "gperftools" / "demo.heap").read_bytes()
    assert "skipped-lines" in profile(stdin=data[:-40] + bytes(20) + data[-20:]).codes()


def test_zeros_do_not_join_two_stacks():
    frame = "\t          401000 {} (/opt/app)\n".format
    opening = "app 7 5.000100: 1000 cycles: \n"
    sample = opening + frame("leaf") + frame("main") + "\n"
    text = sample + opening + frame("lost") + "\0" * 512 + "\n" + frame("main") + "\n" + sample
    result = profile(stdin=text)
    assert (result["total"], result.names()) == (2000, ["leaf", "main"])


@pytest.mark.parametrize(("name", "code"), [("out.7", "empty-input"), ("other", "no-samples")])
def test_an_empty_file_among_several_is_passed_over(tmp_path, name, code):
    (tmp_path / name).touch()
    for part, cost in ("01", 300), ("02", 500):
        (tmp_path / f"out.7-{part}").write_text(f"events: Ir\nfn=main\n1 {cost}\n")
    result = profile(name, "out.7-01", "out.7-02", cwd=tmp_path)
    assert (result["total"], result.codes() - {"no-calls"}) == (800, {code})
    assert "is empty" in callviz(name, name, cwd=tmp_path, status=1).err


def test_the_gate_does_not_judge_an_empty_repeat(tmp_path):
    run, empty = folded(tmp_path / "run", {"main;f": 900}), folded(tmp_path / "empty", {})
    gate = ["--repeats", "--fail-above=5", f"--baseline={run}", f"--baseline={run}", run, run]
    callviz(*gate)
    assert "empty is empty" in callviz(*gate, empty, status=1).err
    assert "empty is empty" in callviz(*gate, f"--baseline={empty}", status=1).err
