"""Making gmon.out files: by running real programs, and byte by byte."""

import os
import re
import struct
import subprocess
from collections import Counter

from support import DATA, compile_program, need

GMON = DATA / "gmon"
PROGRAMS = GMON / "programs"
DEMO, DEMO_GMON = GMON / "demo.elf", GMON / "demo.gmon"


def tool(name, *args, **options):
    command = [need(name), *map(str, args)]
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def record(folder, sources, *flags, compiler="gcc", name="prog"):
    """Builds and runs a program. Returns it and its gmon.out."""
    paths = [PROGRAMS / source for source in sources.split()]
    program = compile_program(folder, paths, "-pg", *flags, compiler=compiler, name=name)
    subprocess.run([program], cwd=folder, check=False, env={**os.environ, "OMP_NUM_THREADS": "1"})
    return program, (folder / "gmon.out").rename(folder / f"{name}.gmon")


def addresses(program):
    rows = (line.split() for line in tool("nm", "--defined-only", program).splitlines())
    return {name: int(address, 16) for address, _, name in rows}


def counts(result):
    return {pair: edge["count"] for pair, edge in result.edges().items()}


def gprof_counts(program, gmon):
    """The arcs in gprof's report, from the caller rows above each entry's own."""
    found = Counter()
    for entry in tool("gprof", "-b", "-q", program, gmon).split("\f")[0].split("-" * 47):
        callers = []
        for line in entry.splitlines():
            row = re.fullmatch(r"(\[\d+\]?)?([ \d./+]+) (\S.*?)( <cycle \d+>)? \[\d+\]", line)
            if row and row[1]:
                for caller, count in callers:
                    found[caller, row[3]] += count
                break
            if row:
                callers.append((row[3], int(row[2].split()[-1].split("/")[0])))
    return dict(found)


class Gmon:
    """The contents of a file with one histogram, to change and write in any layout."""

    def __init__(self, path, word="Q", order="<"):
        self.word, self.order = word, order
        data = path.read_bytes()
        header = struct.Struct(f"{order}x2{word}2I16x")
        self.low, self.high, count, self.rate = header.unpack_from(data, 20)
        self.bins = list(struct.unpack_from(f"{order}{count}H", data, 20 + header.size))
        rest = data[20 + header.size + 2 * count :]
        self.arcs = list(struct.iter_unpack(f"{order}x2{word}I", rest))

    def pack(self, layout, *values):
        return struct.pack(self.order + layout.replace("P", self.word), *values)

    def header(self):
        return self.pack("4sI12x", b"gmon", 1)

    def packed_bins(self):
        return self.pack(f"{len(self.bins)}H", *self.bins)

    def histogram(self, unit=b"seconds"):
        fields = (self.low, self.high, len(self.bins), self.rate, unit, unit[:1])
        return self.pack("BPPII15sc", 0, *fields) + self.packed_bins()

    def calls(self):
        return b"".join(self.pack("BPPI", 1, *arc) for arc in self.arcs)

    def tagged(self):
        return self.header() + self.histogram() + self.calls()

    def bsd(self, *, old=False):
        rest = b"" if old else self.pack("II12s", 0x51879, self.rate, b"junk")
        size = len(self.pack("PPI", 0, 0, 0)) + len(rest) + 2 * len(self.bins)
        arcs = b"".join(self.pack("PPP", *arc) for arc in self.arcs)
        return self.pack("PPI", self.low, self.high, size) + rest + self.packed_bins() + arcs

    def sample_only(self, samples):
        """Puts `samples`, by address, in the bins that glibc's profil() would choose."""
        ratio = 2 * len(self.bins) / (self.high - self.low)
        scale = int(struct.unpack("f", struct.pack("f", ratio))[0] * 65536)
        self.bins = [0] * len(self.bins)
        for address, count in samples.items():
            self.bins[(address - self.low) // 2 * scale // 65536] += count
        return self
