"""Names, files and lines from ELF files, seen through gmon.out."""

import os
import random
import re
import shutil

import pytest
from gmon_files import DEMO, DEMO_GMON, GMON, Gmon, counts, record, tool
from support import callviz, profile


def fib_place(program, **options):
    fib = profile(program, DEMO_GMON, **options).function("fib")
    return fib["file"], fib["line"], fib["calls"]


FIB = ("/src/demo/demo.c", 9, 242785)


@pytest.fixture
def split(tmp_path):
    """A stripped program that links to a debug file."""
    program, debug = tmp_path / "prog", tmp_path / "prog.debug"
    tool("objcopy", "--only-keep-debug", "--compress-debug-sections", DEMO, debug)
    tool("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", DEMO, program)
    return program, debug


def test_debug_link(split, tmp_path):
    program, debug = split
    assert fib_place(program) == FIB
    assert fib_place(debug) == FIB
    (tmp_path / ".debug").mkdir()
    debug.rename(tmp_path / ".debug" / debug.name)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "link").symlink_to(program)
    assert fib_place(tmp_path / "bin" / "link") == FIB


def test_build_id(split, tmp_path):
    program, debug = split
    digits = re.search(r"Build ID: (\w+)", tool("readelf", "-n", program))[1]
    folder = tmp_path / "root" / ".build-id" / digits[:2]
    folder.mkdir(parents=True)
    debug.rename(folder / f"{digits[2:]}.debug")
    assert fib_place(program, env={**os.environ, "CALLVIZ_DEBUG_PATH": tmp_path / "root"}) == FIB


def test_debug_file_of_another_build_is_ignored(split):
    program, debug = split
    shutil.copy(GMON / "cpus" / "aarch64.elf", debug)
    assert "stripped" in callviz(program, DEMO_GMON, status=1).err


def test_checksum_stands_in_for_a_build_id(split):
    program, debug = split
    tool("objcopy", "-R", ".note.gnu.build-id", program)
    assert fib_place(program) == FIB
    debug.write_bytes(debug.read_bytes() + b"changed")
    assert "stripped" in callviz(program, DEMO_GMON, status=1).err


def test_firmware_without_a_text_section(tmp_path):
    tool("objcopy", "--rename-section", ".text=.flash.text", DEMO, tmp_path / "firmware")
    assert fib_place(tmp_path / "firmware") == FIB


@pytest.mark.parametrize(
    ("compiler", "flags"),
    [("gcc", ["-g"]), ("gcc", ["-gdwarf-4", "-O2"]), ("gcc", []), ("clang", ["-g"])],
)
def test_statics_with_one_name(tmp_path, compiler, flags):
    sources = []
    for name, body in (("a", "helper(); helper();"), ("b", "helper();")):
        sources.append(tmp_path / f"{name}.c")
        sources[-1].write_text(
            f"static volatile int {name}_sink;\n"
            f"static __attribute__((noinline)) void helper(void) {{ {name}_sink++; }}\n"
            f"void {name}(void) {{ {body} {name}_sink++; }}\n"
        )
    sources.append(tmp_path / "main.c")
    sources[-1].write_text("void a(void), b(void); int main(void) { a(); b(); }")
    result = profile(*record(tmp_path, " ".join(map(str, sources)), *flags, compiler=compiler))
    folder, line = (f"{tmp_path}/", 2) if flags else ("", None)
    assert {(f["file"], f["line"], f["ordinal"], f["calls"]) for f in result.named("helper")} == {
        (folder + "a.c", line, 0, 2),
        (folder + "b.c", line, 0, 1),
    }


def test_ordinals_do_not_depend_on_what_ran(tmp_path):
    program, path = record(tmp_path, "alias.cc", "-g", compiler="g++")
    destructors = profile(program, path).named("W::~W()")
    assert sorted((f["ordinal"], f["calls"]) for f in destructors) == [(0, 300), (1, 300)]
    gmon, seen = Gmon(path), set()
    for arc in list(gmon.arcs):
        gmon.arcs = [arc]
        alone = profile(program, "-", stdin=gmon.header() + gmon.calls())
        seen |= {f["ordinal"] for f in alone.named("W::~W()") if f["calls"]}
    assert seen == {0, 1}


def renamed(folder, name):
    """What the demo's `fib` is called once its symbol is `name`."""
    (folder / "names").write_text(f"fib {name}\n")
    tool("objcopy", f"--redefine-syms={folder / 'names'}", DEMO, folder / "prog")
    edges = counts(profile(folder / "prog", DEMO_GMON))
    return next(caller for (caller, callee), count in edges.items() if count == 242784)


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("_ZN2ns3fibEi", "ns::fib(int)"),
        ("_Z3fibi.isra.0", "fib(int) [clone .isra.0]"),
        ("_ZL3fibi.constprop.0.isra.0", "fib(int) [clone .constprop.0] [clone .isra.0]"),
        ("_Z3fibi@@V1", "fib(int)@@V1"),
        ("_ZN4demo4math3fib17h0123456789abcdefE", "demo::math::fib"),
        ("_ZN4demo13Fib$LT$u8$GT$3run17h0123456789abcdefE.llvm.42", "demo::Fib<u8>::run"),
        ("_RNvNtCs1234_4demo4math3fib", "demo::math::fib"),
        ("_Zebra", "_Zebra"),
        ("_Run", "_Run"),
        ("i", "i"),
        ("orphan.cold", "orphan.cold"),
    ],
)
def test_demangling(tmp_path, symbol, name):
    assert renamed(tmp_path, symbol) == name


def test_long_name(tmp_path):
    types = [f"argument_type_number_{n:04}" for n in range(600)]
    symbol = "_Z3fib" + "".join(f"{len(name)}{name}" for name in types)
    assert renamed(tmp_path, symbol) == f"fib({', '.join(types)})"


def substitution(number):
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    return f"S{digits[number // 36].lstrip('0')}{digits[number % 36]}_"


DOUBLING = "".join(f"S_I{substitution(n) * 2}E" for n in range(60))
HOSTILE = {
    "deep": "_Z1f" + "P" * 200_000 + "i",
    "nested": "_Z1f" + "1aI" * 40_000 + "i" + "E" * 40_000,
    "huge": "_Z1f" + "P" * 2_000_000 + "i",
    "quadratic": "_Z1fIiEv" + "1aIRT_E" * 20_000,
    "exponential": "_Z1f1aIiE" + DOUBLING,
    "rust": "_RINvC1a1f" + "R" * 200_000 + "uE",
}


@pytest.mark.parametrize("kind", HOSTILE)
def test_unreasonable_names_stay_mangled(tmp_path, kind):
    assert renamed(tmp_path, HOSTILE[kind]) == HOSTILE[kind]


def test_object_file(tmp_path):
    tool("gcc", "-c", GMON / "programs" / "demo.c", "-o", tmp_path / "demo.o")
    assert "object file" in callviz(tmp_path / "demo.o", DEMO_GMON, status=1).err


@pytest.mark.parametrize("length", [4, 20, 64, 5000, -1])
def test_cut_executable(tmp_path, length):
    (tmp_path / "prog").write_bytes(DEMO.read_bytes()[:length])
    message = callviz(tmp_path / "prog", DEMO_GMON, status=1).err
    assert re.search(r"prog: .*(cut short|not a whole ELF file)", message)


def test_damaged_executables_never_crash(tmp_path):
    whole, generator = DEMO.read_bytes(), random.Random(7)
    for _ in range(40):
        damaged = bytearray(whole)
        for _ in range(20):
            damaged[generator.randrange(-7000, 64)] = generator.choice([0, 1, 2, 0x7F, 0xFF])
        (tmp_path / "prog").write_bytes(damaged)
        done = callviz("-Tjson", tmp_path / "prog", DEMO_GMON, status=None)
        assert done.returncode == 0 or (done.returncode == 1 and done.err.startswith("callviz: "))
