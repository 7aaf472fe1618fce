"""gperftools' CPU and heap profiles. The addresses are from objdump's listing of demo.elf."""

import math
import os
import re
import shutil
import struct

import pytest
from gmon_files import DEMO, PROGRAMS, tool
from support import DATA, callviz, compile_program, profile

CPU, HEAP = DATA / "gperftools" / "demo.prof", DATA / "gperftools" / "demo.heap"
BASE = 0x10000000
MAP = "10001000-10002000 r-xp 00001000 00:00 1 /nowhere/demo.elf\n7000-8000 rw-p 0 0:0 0 [stack]\n"
FIB, SPIN = 0x1207, 0x11E0  # the first byte of one, and the middle of the other
AFTER_FIB_CALLS_SPIN, AFTER_MAIN_CALLS_FIB = 0x1223, 0x13AE
STACK = [SPIN, AFTER_FIB_CALLS_SPIN, AFTER_MAIN_CALLS_FIB]


def cpu(*stacks, layout="<Q", text=MAP):
    words = [0, 3, 0, 10_000, 0]
    for count, addresses in stacks:
        words += [count, len(addresses), *(BASE + address for address in addresses)]
    return b"".join(struct.pack(layout, word) for word in [*words, 0, 1, 0]) + text.encode()


def read(data, *args):
    return profile(DEMO, "-", *args, stdin=data)


def selves(result):
    return {f["name"]: f["self"] for f in result["functions"] if f["self"]}


def test_cpu():
    """At 4 ms: main;worker;ping;spin 150, main;fib 60, and main;fib;spin 40."""
    result = profile(DEMO, CPU)
    assert (result["format"], result["samples"], result.codes()) == ("gperftools", 250, set())
    assert selves(result) == pytest.approx({"spin": 0.76, "fib": 0.24})
    assert result.function("fib")["total"] == pytest.approx(0.4)
    lines = {at["line"]: at["total"] for at in result["lines"]}
    assert (lines[38], lines[40]) == pytest.approx((0.6, 0.4))


@pytest.mark.parametrize("layout", ["<Q", ">Q", "<I", ">I"])
def test_word_sizes_and_byte_orders(layout):
    result = read(cpu((300, STACK), layout=layout))
    assert (selves(result), set(result.edges())) == (
        {"spin": 3},
        {("main", "fib"), ("fib", "spin")},
    )


def test_a_repeated_first_address_is_no_call():
    assert set(read(cpu((300, [FIB, FIB, AFTER_MAIN_CALLS_FIB]))).edges()) == {("main", "fib")}


def test_a_moved_executable_is_found(tmp_path):
    assert selves(profile(CPU)) == {"[demo.elf]": 1}
    assert "executable-mismatch" in profile(CPU).codes()
    assert "spin" in profile(CPU, "--symbol-path", DEMO.parent).names()
    shutil.copy(DEMO, tmp_path)
    assert "spin" in profile(shutil.copy(CPU, tmp_path)).names()


def test_another_build_names_nothing():
    result = read(cpu((300, [address + 2 for address in STACK])))
    assert result.names() == ["[demo.elf]"]
    assert [w["code"] for w in result["warnings"] if "not named" in w["message"]] == [
        "executable-mismatch"
    ]


def test_one_misfit_is_only_reported():
    result = read(cpu((300, STACK), (1, [FIB, AFTER_MAIN_CALLS_FIB + 2])))
    assert "executable-mismatch" in result.codes() and result.function("spin")["self"] == 3


def test_code_in_no_file():
    result = read(cpu((300, STACK), (100, [0x5000, AFTER_MAIN_CALLS_FIB])))
    assert (result.codes(), result.function("[unknown]")["self"]) == ({"missing-symbols"}, 1)


def test_a_cut_map():
    assert "truncated-input" in read(cpu((300, STACK), text=MAP[:-20])).codes()


def test_heap():
    assert selves(profile(DEMO, HEAP)) == {"ping": 4000, "fib": 1200}
    assert selves(profile(DEMO, HEAP, "--metric", "alloc_space")) == {"ping": 14200, "fib": 1200}
    assert selves(profile(DEMO, HEAP, "--metric", "alloc_objects")) == {"ping": 14, "fib": 1}


def test_a_sampled_heap_is_scaled_up():
    result = read(HEAP.read_text().replace("heapprofile", "heap_v2/2000"))
    assert result.function("ping")["self"] == pytest.approx(4000 / (1 - math.exp(-1000 / 2000)))


def test_stacks_that_the_heap_profiler_left_out():
    result = read(HEAP.read_text().replace("5200", "6000"))
    assert "inconsistent-input" in result.codes()
    assert (result["total"], result["omitted"]) == (6000, 800)
    assert "skipped-lines" in read(HEAP.read_text().replace("1200]", "lots]")).codes()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (cpu((1, STACK))[:70], "ProfilerStop"),
        (cpu(), "no samples"),
        (cpu((0, STACK)), "damaged at byte 40"),
        (HEAP.read_bytes()[:150], "before MAPPED_LIBRARIES"),
        (b"main;f 3\n", "neither"),
    ],
)
def test_errors(data, cause):
    assert cause in callviz("-f", "gperftools", stdin=data, status=1).err


def test_a_real_cpu_profile(tmp_path):
    program = compile_program(
        tmp_path, [PROGRAMS / "demo.c"], "-g", "-Wl,--no-as-needed,-lprofiler"
    )
    settings = {"CPUPROFILE": "cpu", "CPUPROFILE_FREQUENCY": "1000"}
    tool(program, cwd=tmp_path, env={**os.environ, **settings})
    result = profile(tmp_path / "cpu")
    report = tool("google-pprof", "--text", program, tmp_path / "cpu")
    assert result["samples"] == int(re.search(r"Total: (\d+)", report)[1])
    for name in ("spin", "pong", "main"):
        own, total = re.search(rf"(\d+) +\S+ +\S+ +(\d+) +\S+ {name}\n", report).groups()
        shares = [result.function(name)[kind] / result["total"] for kind in ("self", "total")]
        assert [round(share * result["samples"]) for share in shares] == [int(own), int(total)]
    assert result.codes() <= {"few-samples"}


def test_a_real_heap_profile(tmp_path):
    (tmp_path / "a.cc").write_text(
        "#include <cstdlib>\nvoid *p;\nvoid keep() { p = malloc(1000); }\n"
        "void churn() { delete[] new char[50]; }\n"
        "int main() { for (int i = 0; i < 30; i++) { keep(); churn(); churn(); } }\n"
    )
    program = compile_program(tmp_path, [tmp_path / "a.cc"], "-g", "-ltcmalloc", compiler="g++")
    tool(program, cwd=tmp_path, env={**os.environ, "HEAPPROFILE": "a"})
    assert selves(profile(tmp_path / "a.0001.heap"))["keep()"] == 30_000
    assert selves(profile(tmp_path / "a.0001.heap", "--metric", "alloc_space"))["churn()"] == 3000
