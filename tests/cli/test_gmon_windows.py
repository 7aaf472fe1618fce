"""gmon.out with Windows executables. MinGW builds them, and the profiles are packed from objdump's
listing, as MinGW's runtime lays them out."""

import re
import struct
from functools import cache

import pytest
from gmon_files import PROGRAMS, counts, tool
from support import DATA, callviz, compile_program, profile

CALLS = {
    ("main", "worker"): 3,
    ("main", "fib"): 1,
    ("worker", "ping"): 3,
    ("ping", "spin"): 40,
    ("fib", "spin"): 3_000_000_000,
}
SAMPLES = {"spin": 120, "fib": 30, "ping": 50}
SECONDS = {name: count / 100 for name, count in SAMPLES.items()}
both_sizes = pytest.mark.parametrize("cpu", ["i686", "x86_64"])


class Program:
    def __init__(self, folder, cpu, *flags, sources=(PROGRAMS / "demo.c",)):
        self.cpu, self.word = cpu, "I" if cpu == "i686" else "Q"
        compiler = f"{cpu}-w64-mingw32-gcc"
        self.path = compile_program(folder, sources, *flags, compiler=compiler, name="demo.exe")

    def binutil(self, name, *args):
        return tool(f"{self.cpu}-w64-mingw32-{name}", *args, self.path)

    def plain(self, name):
        return name.removeprefix("_") if self.cpu == "i686" else name

    def returns(self):
        """{(caller, callee): the address after its first such call}"""
        found, caller = {}, None
        for line in self.binutil("objdump", "-d").splitlines():
            if heading := re.fullmatch(r"\w+ <(\S+)>:", line):
                caller = self.plain(heading[1])
            elif call := re.search(r"(\w+):\te8.*call .*<(\w+)>", line):
                callee = "mcount" if re.search("mcount|fentry", call[2]) else self.plain(call[2])
                found.setdefault((caller, callee), int(call[1], 16) + 5)
        return found

    def gmon(self, shift=0, padding=0):
        rows = (line.split() for line in self.binutil("nm", "--defined-only").splitlines())
        symbols = {row[2].lstrip("_"): int(row[0], 16) for row in rows}
        low, high = symbols["eprol"] & ~3, (symbols["etext"] + 3) & ~3
        returns, bins = self.returns(), [0] * ((high - low) // 4)
        for name, count in SAMPLES.items():
            bins[(returns[name, "mcount"] + 8 - low) // 4] = count
        size = 2 * struct.calcsize(self.word) + 24 + 2 * len(bins)
        data = struct.pack(f"<2{self.word}3I", low + shift, high + shift, size, 0x51879, 100)
        data += b"not cleared!" + struct.pack(f"<{len(bins)}H", *bins)
        for (caller, callee), count in CALLS.items():
            arc = (returns[caller, callee] & ~3) + shift, returns[callee, "mcount"] + shift
            data += struct.pack(f"<3{self.word}", *arc, count | padding << 32)
        return data


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return cache(lambda cpu: Program(tmp_path_factory.mktemp(cpu), cpu, "-pg", "-g"))


def read(program, data, *args):
    return profile(program.path, "-", *args, stdin=data)


def seconds(result):
    return {f["name"]: f["self"] for f in result["functions"] if f["self"]}


@both_sizes
@pytest.mark.parametrize("shift", [0, 0x00A50000, -0x00100000])
def test_static_functions_keep_their_calls_wherever_the_image_was(demo, cpu, shift):
    result = read(demo(cpu), demo(cpu).gmon(shift))
    assert counts(result) == CALLS
    assert seconds(result) == pytest.approx(SECONDS)
    assert result.codes() == set()


def test_an_image_moved_beyond_32_bits(demo):
    result = read(demo("x86_64"), demo("x86_64").gmon(0x7FF562B40000))
    assert (counts(result), result.codes()) == (CALLS, set())


@both_sizes
def test_lines_agree_with_addr2line(demo, cpu):
    program = demo(cpu)
    result = read(program, program.gmon())
    assert result.function("spin")["file"] == str(PROGRAMS / "demo.c")
    sampled = [(program.returns()[name, "mcount"] + 8) & ~3 for name in SAMPLES]
    places = program.binutil("addr2line", *(f"{a + i:x}" for a in sampled for i in range(4)), "-e")
    expected = {int(line) for line in re.findall(r"demo\.c:(\d+)", places)}
    shown = {line["line"] for line in result["lines"] if line["self"]}
    assert len(shown) >= len(SAMPLES) and shown <= expected


@both_sizes
def test_names_without_dwarf(tmp_path, cpu):
    program = Program(tmp_path, cpu, "-pg")
    data = program.gmon()
    program.binutil("strip", "-g")
    result = read(program, data)
    assert (counts(result), result["lines"]) == (CALLS, None)
    program.binutil("strip")
    assert "is stripped" in callviz(program.path, "-", stdin=data, status=1).err


def test_counts_have_32_bits_in_mingw_and_64_in_cygwin(demo, tmp_path):
    assert counts(read(demo("x86_64"), demo("x86_64").gmon(padding=7))) == CALLS
    (tmp_path / "crt.c").write_text("void cygwin_crt0(void) {}")
    cygwin = Program(tmp_path, "x86_64", "-pg", sources=[PROGRAMS / "demo.c", tmp_path / "crt.c"])
    assert counts(read(cygwin, cygwin.gmon(padding=7)))["main", "fib"] == 7 * 2**32 + 1


def test_paths_of_a_compiler_that_ran_on_windows(tmp_path):
    program = Program(tmp_path, "i686", "-pg", "-g", rf"-fdebug-prefix-map={PROGRAMS}=C:\a b\src")
    assert read(program, program.gmon()).function("fib")["file"] == "C:/a b/src/demo.c"


def test_calling_conventions_leave_no_mark():
    program = DATA / "executable" / "i686.exe"
    listing = tool("i686-w64-mingw32-nm", program)
    start = int(re.search(r"(\w+) T _decorated@4", listing)[1], 16)
    data = struct.pack("<5I12xH", start, start + 2, 34, 0x51879, 100, 250)
    assert seconds(profile(program, "-", stdin=data)) == {"decorated": 2.5}


def test_threads_are_not_timed(tmp_path):
    (tmp_path / "a.c").write_text("#include <process.h>\nvoid f(void) { _beginthread(0, 0, 0); }")
    program = Program(tmp_path, "x86_64", "-pg", sources=[PROGRAMS / "demo.c", tmp_path / "a.c"])
    [warning] = read(program, program.gmon())["warnings"]
    assert warning["code"] == "threads" and "only the main one" in warning["message"]


@both_sizes
@pytest.mark.parametrize("flags", [["-pg", "-O2"], []])
def test_another_build(demo, tmp_path, cpu, flags):
    assert "executable-mismatch" in read(Program(tmp_path, cpu, *flags), demo(cpu).gmon()).codes()


def test_the_other_word_size(demo):
    done = callviz(demo("i686").path, "-", stdin=demo("x86_64").gmon(), status=1)
    assert "written by a 64-bit" in done.err


@pytest.mark.parametrize("length", [4, 70, 200, 600, 20000, -10])
def test_a_cut_executable(demo, tmp_path, length):
    (tmp_path / "cut.exe").write_bytes(demo("x86_64").path.read_bytes()[:length])
    done = callviz(tmp_path / "cut.exe", "-", stdin=demo("x86_64").gmon(), status=1)
    assert "cut.exe: the Windows executable is damaged or cut short" in done.err


def test_no_advice_to_run_a_windows_program(demo):
    program = demo("x86_64")
    done = callviz(program.path, "-", "-Ttop", stdin=program.gmon())
    assert "~" in done.out
    assert "callviz run" not in done.err
