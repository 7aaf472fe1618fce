"""The benchmark's inputs. Each is made when first asked for, and kept in bench/inputs/."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

FOLDER = Path(__file__).resolve().parent / "inputs"
WORKLOADS = FOLDER.parent / "workloads"
DUKTAPE = Path("/usr/share/duktape")
PERF_BYTES = 100_000_000
COPIES = 10

Recipe = Callable[[Path], None]


def run(folder: Path, *command: str | Path) -> bytes:
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout


def interpreter(*flags: str) -> Recipe:
    def build(target: Path) -> None:
        sources = [WORKLOADS / "interpreter.c", DUKTAPE / "duktape.c"]
        run(FOLDER, "gcc", "-O2", "-g", *flags, f"-I{DUKTAPE}", *sources, "-lm", "-o", target)

    return build


def wide_object(target: Path) -> None:
    source = target.with_name("wide.c")
    source.write_bytes(run(FOLDER, sys.executable, WORKLOADS / "wide.py", "20000"))
    run(FOLDER, "gcc", "-O0", "-pg", "-c", source, "-o", target)


def wide_program(target: Path) -> None:
    run(FOLDER, "gcc", "-pg", get("wide/prog.o"), "-o", target)


def wider_program(target: Path) -> None:
    """Links renamed copies of the wide program, which is far quicker than compiling as much."""
    folder, original = target.parent, get("wide/prog.o")
    names = run(folder, "nm", "--defined-only", "--extern-only", "-j", original).decode().split()
    for copy in range(COPIES):
        (folder / "names").write_text("".join(f"{name} {name}_{copy}\n" for name in names))
        run(folder, "objcopy", "--redefine-syms=names", original, f"{copy}.o")
    calls = "".join(f"int main_{copy}(void); main_{copy}();" for copy in range(COPIES))
    (folder / "main.c").write_text(f"int main(void) {{ {calls} }}\n")
    run(folder, "gcc", "-pg", "main.c", *(f"{copy}.o" for copy in range(COPIES)), "-o", target)


def gmon(target: Path) -> None:
    run(target.parent, get(f"{target.parent.name}/prog"), "300")
    target.with_name("gmon.out").rename(target)


def report(target: Path) -> None:
    program, data = (get(f"{target.parent.name}/{name}") for name in ("prog", "gmon.out"))
    # Reading the symbols itself, gprof takes many minutes over 200,000 of them.
    symbols = target.with_name("symbols")
    symbols.write_bytes(run(FOLDER, "nm", "--defined-only", "--numeric-sort", program))
    table = f"--external-symbol-table={symbols}"
    target.write_bytes(run(FOLDER, "gprof", "-b", table, program, data))


def perf_recording(target: Path) -> None:
    data = target.with_name("perf.data")
    record = [
        "perf",
        "record",
        "-qN",
        "-e",
        "cpu-clock:u",
        "-F",
        "15000",
        "-g",
        "--user-callchains",
    ]
    run(FOLDER, *record, "-o", data, get("plain/prog"), "900")
    target.write_bytes(run(FOLDER, "perf", "script", "-i", data))
    data.unlink()


def templates(target: Path) -> None:
    run(FOLDER, "g++", "-O2", "-g", WORKLOADS / "templates.cpp", "-o", target)


def perf_data(target: Path) -> None:
    record = ["perf", "record", "-qN", "-e", "cpu-clock", "-F", "999", "--call-graph", "dwarf"]
    run(FOLDER, *record, "-o", target, get("templates/prog"), "8000")


def perf_text(size: int) -> Recipe:
    def repeat(target: Path) -> None:
        samples = re.sub(rb"\A(#.*\n)+", b"", get("perf/recorded.txt").read_bytes())
        whole, rest = divmod(size, len(samples))
        with target.open("wb") as file:
            file.writelines([samples] * whole)
            file.write(samples[: samples.rfind(b"\n\n", 0, rest) + 2])

    return repeat


def callgrind(target: Path) -> None:
    """Profiles a compiler at work, by instruction: a large program with thousands of functions."""
    tool = ["valgrind", "-q", "--tool=callgrind", "--dump-instr=yes"]
    compiler = ["clang", "-O2", "-g", "-c", f"-I{DUKTAPE}", f"{WORKLOADS}/interpreter.c"]
    run(target.parent, *tool, f"--callgrind-out-file={target}", *compiler)


def wider_callgrind(target: Path) -> None:
    """Repeats the file's body, giving each copy's functions their own numbers and names."""
    text = re.sub(r"(?m)^(summary|totals):.*\n", "", get("callgrind/callgrind.out").read_text())
    start = text.index("\n", text.index("\nevents:") + 1) + 1
    # Every third piece is the text between two mentions of a function.
    pieces = re.split(r"(?<=fn=\()(\d+)\)(.*)", text[start:])
    with target.open("w") as file:
        file.write(text[:start])
        for copy in range(COPIES):
            for before, number, name in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=False):
                renamed = f" copy{copy}_{name[1:]}" if name else ""
                file.write(f"{before}{int(number) * COPIES + copy}){renamed}")
            file.write(pieces[-1])


def many_gmon(target: Path) -> None:
    target.mkdir()
    for number in range(1000):
        shutil.copyfile(get("interpreter/gmon.out"), target / str(number))


def gnu1(target: Path) -> None:
    shutil.copyfile(Path(os.environ["CALLVIZ_CORPUS"]) / "prof" / "gnu1.prof", target)


RECIPES: dict[str, Recipe] = {
    "interpreter/prog": interpreter("-pg"),
    "interpreter/gmon.out": gmon,
    "interpreter/many": many_gmon,
    "traced/prog": interpreter("-finstrument-functions"),
    "plain/prog": interpreter("-fno-omit-frame-pointer"),
    "wide/prog.o": wide_object,
    "wide/prog": wide_program,
    "wide/gmon.out": gmon,
    "wide/report.txt": report,
    "wider/prog": wider_program,
    "wider/gmon.out": gmon,
    "wider/report.txt": report,
    "perf/recorded.txt": perf_recording,
    "perf/script.txt": perf_text(PERF_BYTES),
    "perf/longer.txt": perf_text(PERF_BYTES * COPIES),
    "templates/prog": templates,
    "templates/perf.data": perf_data,
    "callgrind/callgrind.out": callgrind,
    "callgrind/wider.out": wider_callgrind,
    "corpus/gnu1.prof": gnu1,
}


def get(name: str) -> Path:
    path = FOLDER / name
    if not path.exists():
        print(f"making {name}", file=sys.stderr)
        # An interrupted recipe must not leave something that passes for the input.
        partial = path.with_name(path.name + ".partial")
        shutil.rmtree(partial, ignore_errors=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        RECIPES[name](partial)
        partial.rename(path)
    return path
