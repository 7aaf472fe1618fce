"""Real programs whose true counts are known, most of which gprof gets wrong."""

import platform
import re

import pytest
from gmon_files import PROGRAMS, Gmon, addresses, counts, gprof_counts, record, tool
from support import compile_program, profile

x86_64 = pytest.mark.skipif(platform.machine() != "x86_64", reason="depends on x86-64 code")


def run(folder, sources, *flags, **options):
    result = profile(*record(folder, sources, *flags, **options))
    assert "executable-mismatch" not in result.codes()
    assert not result.named("frame_dummy")
    return result


def share(result, *names):
    return result.percent(sum(f["self"] for name in names for f in result.named(name)))


@pytest.mark.parametrize(
    ("sources", "compiler", "flags"),
    [
        ("demo.c", "gcc", []),
        ("demo.c", "gcc", ["-fno-pie", "-no-pie"]),
        ("demo.c", "clang", []),
        ("alias.cc", "g++", []),
    ],
)
def test_unoptimised_counts_equal_gprofs(tmp_path, sources, compiler, flags):
    program, gmon = record(tmp_path, sources, "-O0", *flags, compiler=compiler)
    result = profile(program, gmon)
    names = {f["id"]: f["name"] for f in result["functions"]}
    expected = gprof_counts(program, gmon)
    assert len(expected) > 5
    found = [(names[c["caller"]], names[c["callee"]], c["count"]) for c in result["calls"]]
    assert sorted(found) == sorted((*pair, count) for pair, count in expected.items())
    assert result.codes() <= {"few-samples", "no-samples"}


def test_isra_clone_and_cold_part(tmp_path):
    program, gmon = record(tmp_path, "clones.c", "-O2")
    result = profile(program, gmon)
    assert counts(result) == {
        ("main", "by_isra.isra.0"): 1000,
        ("main", "has_cold"): 1000,
        ("has_cold", "rare"): 2000,
    }
    assert share(result, "by_isra.isra.0", "has_cold") > 75
    at = addresses(program)
    placed = Gmon(gmon).sample_only({at["by_isra.isra.0"] + 20: 8, at["has_cold.cold"] + 12: 6})
    result = profile(program, "-", stdin=placed.tagged())
    assert {f["name"]: f["samples"] for f in result["functions"]} == {
        "main": 0,
        "rare": 0,
        "by_isra.isra.0": 8,
        "has_cold": 6,
    }


def test_cold_parts_of_statics_with_one_name(tmp_path):
    for name, times in (("a", 3), ("b", 5)):
        (tmp_path / f"{name}.c").write_text(f"""
            static volatile int sink;
            __attribute__((noinline, cold)) void rare_{name}(void) {{ sink++; }}
            static __attribute__((noinline)) void split(void) {{
                if (sink >= 0) {{ rare_{name}(); sink++; }}
                sink++;
            }}
            void {name}(void) {{ for (int i = 0; i < {times}; i++) split(); sink++; }}
        """)
    (tmp_path / "main.c").write_text("void a(void), b(void); int main(void) { a(); b(); }")
    program, gmon = record(tmp_path, " ".join(map(str, tmp_path.glob("*.c"))), "-O2")
    assert tool("nm", program).count("split.cold") == 2
    result = profile(program, gmon)
    functions = {f["id"]: (f["name"], f["file"]) for f in result["functions"]}
    edges = {
        (functions[c["caller"]], functions[c["callee"]][0], c["count"]) for c in result["calls"]
    }
    assert {(("split", "a.c"), "rare_a", 3), (("split", "b.c"), "rare_b", 5)} <= edges


def test_part_clone(tmp_path):
    result = run(tmp_path, "part.c", "-O2")
    assert result.function("guarded.part.0")["calls"] == 1000
    assert share(result, "guarded.part.0") > 75


def test_constprop_clones(tmp_path):
    result = run(tmp_path, "constprop.c", "-O3")
    calls = {name.split(".")[0]: (name, n) for (_, name), n in counts(result).items()}
    assert (calls["plain"][1], calls["both"][1]) == (1000, 2000)
    assert all(".constprop.0" in name for name, _ in calls.values())
    assert share(result, calls["plain"][0], calls["both"][0]) > 75


@pytest.mark.parametrize("flags", [[], ["-flto-partition=max"]])
def test_link_time_optimisation(tmp_path, flags):
    result = run(tmp_path, "same_a.c same_b.c", "-O2", "-flto", *flags)
    assert result.names() == ["from_b", "helper.lto_priv.0", "helper.lto_priv.1", "main"]
    assert {(a, b.split(".")[0]): count for (a, b), count in counts(result).items()} == {
        ("main", "helper"): 100,
        ("main", "from_b"): 1,
        ("from_b", "helper"): 300,
    }
    assert share(result, "helper.lto_priv.0", "helper.lto_priv.1") > 75


def test_openmp_body(tmp_path):
    result = run(tmp_path, "omp.c", "-O1", "-fopenmp")
    assert share(result, "work._omp_fn.0") > 75
    assert "threads" in result.codes()


@x86_64
@pytest.mark.parametrize("flags", [[], ["-fcf-protection", "-Wl,-z,ibtplt"], ["-no-pie"]])
def test_plt_time(tmp_path, flags):
    program, gmon = record(tmp_path, "plt.c", "-O1", "-fno-builtin", *flags)
    assert set(profile(program, gmon).names()) <= {"main", "labs@plt"}
    stub = re.search(r"^(\w+) <labs@plt>:", tool("objdump", "-d", program), re.MULTILINE)
    placed = Gmon(gmon).sample_only({int(stub[1], 16): 17, addresses(program)["main"] + 20: 27})
    result = profile(program, "-", stdin=placed.tagged())
    assert {f["name"]: f["samples"] for f in result["functions"]} == {"labs@plt": 17, "main": 27}


@x86_64
@pytest.mark.parametrize("padding", [0, 4])
def test_bins_do_not_drift(tmp_path, padding):
    result = run(tmp_path, "drift.c", "-O0", f"-DPAD={padding}")
    assert not result.named("never")
    assert share(result, "hot") > 90


@x86_64
@pytest.mark.parametrize(
    ("source", "flags", "callee", "count"),
    [
        ("frompc.c", ["-fno-pie", "-no-pie"], "leaf", 1000),
        ("frompc.c", ["-fno-pie", "-no-pie", "-mfentry"], "leaf", 1000),
        ("noreturn.c", [], "die", 1),
    ],
)
def test_rounded_return_addresses(tmp_path, source, flags, callee, count):
    for padding in range(16):
        program, gmon = record(tmp_path, source, "-Os", f"-DPAD={padding}", *flags)
        expected = {("main", "caller"): count, ("caller", callee): count}
        assert counts(profile(program, gmon)) == expected, padding
        if "never" in tool("gprof", "-b", "-q", program, gmon):
            return
    pytest.fail("no padding put the return address in never()")


@x86_64
def test_calls_merged_across_two_functions(tmp_path):
    (tmp_path / "a.c").write_text(r"""
        __asm__(".text\n.balign 16\n.fill 6\n"
                "one: call __fentry__\n call leaf\n ret\n"
                "two: call __fentry__\n call leaf\n ret\n");
        void one(void), two(void);
        void leaf(void) {}
        int main(void) { one(); two(); }
    """)
    result = run(tmp_path, str(tmp_path / "a.c"), "-fno-pie", "-no-pie", "-mfentry")
    assert result.function("leaf")["calls"] == 2
    assert "misattributed" in result.codes()


def test_tail_call_is_credited_to_the_callers_caller(tmp_path):
    result = run(tmp_path, "tail.c", "-O2")
    assert counts(result) == {("main", "middle"): 1000, ("main", "leaf"): 1000}


@pytest.mark.parametrize("flags", [[], ["-static"]])
def test_threads(tmp_path, flags):
    result = run(tmp_path, "threads.c", "-O1", "-pthread", *flags)
    assert "threads" in result.codes()
    assert 0 < result.function("tick")["calls"] <= 200_000


def test_mcount_is_no_part_of_the_whole(tmp_path):
    program, gmon = record(tmp_path, "tail.c", "-O0", "-static")
    at = addresses(program)
    placed = Gmon(gmon).sample_only({at["__mcount_internal"] + 20: 8, at["leaf"] + 20: 14})
    result = profile(program, "-", stdin=placed.tagged())
    assert (result["samples"], result["total"]) == (14, pytest.approx(0.14))
    assert result["overhead"] == pytest.approx(0.08)
    assert not [name for name in result.names() if "mcount" in name]
    assert result.codes() == {"few-samples"}


def test_calls_into_a_profiled_library(tmp_path):
    flags = ["-pg", "-DLIB", "-shared", "-fPIC"]
    library = compile_program(tmp_path, [PROGRAMS / "shlib.c"], *flags, name="libwork.so")
    result = run(tmp_path, "shlib.c", library)
    assert counts(result) == {("main", "user"): 200}
    assert "shared-libraries" in result.codes()
