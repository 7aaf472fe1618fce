"""Sample files, read and scaled as include/callviz/sample_format.h describes, and named by nm."""

import io
import subprocess
from bisect import bisect_right
from collections import namedtuple
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from support import CALLVIZ, need

SAMPLER = Path(CALLVIZ).parent / "runtime" / "sample" / "libcallviz-sample.so"
MAGIC = b"\x89cvsample\x01"
END, PROCESS, MODULE, THREAD, FRAME, STACK, TICKS = range(7)
ENOUGH_PERIODS = 4
GAP = "..."

Module = namedtuple("Module", "path build_id bias modified is_executable")
Frame = namedtuple("Frame", "parent module address has_gap")
NO_MODULE = Module("", "", 0, 0, 0)


@dataclass
class Thread:
    id: int
    name: str
    seconds: float
    stacks: list = field(default_factory=list)

    def weight(self):
        return sum(stack.weight for stack in self.stacks)


@dataclass
class Stack:
    leaf: Frame
    weight: int
    samples: int
    seconds: float = 0

    def frames(self):
        """Outermost first."""
        frames = [self.leaf]
        while frames[-1].parent:
            frames.append(frames[-1].parent)
        return frames[::-1]

    def names(self):
        return [name for f in self.frames() for name in [GAP] * f.has_gap + [name_of(f)]]


@cache
def functions_of(module):
    if not module.path.startswith("/"):
        return []
    command = [need("nm"), "--defined-only", "--print-size", module.path]
    listings = [subprocess.run(command + more, capture_output=True) for more in ([], ["-D"])]
    rows = [line.split() for done in listings for line in done.stdout.decode().splitlines()]
    return sorted((int(r[0], 16), int(r[1], 16), r[3].split("@")[0]) for r in rows if len(r) == 4)


def name_of(frame):
    """A function's name, or else its module's."""
    functions, address = functions_of(frame.module), frame.address - frame.module.bias
    index = bisect_right(functions, (address + 1,)) - 1
    if index >= 0 and address < functions[index][0] + functions[index][1]:
        return functions[index][2]
    return Path(frame.module.path).name


def number(stream):
    [byte] = stream.read(1)
    return byte if byte < 128 else byte - 128 + (number(stream) << 7)


def text(stream):
    return stream.read(number(stream)).decode()


class Process:
    def __init__(self, path):
        self.modules, self.frames, self.threads = [NO_MODULE], [None], []
        stream = io.BytesIO(path.read_bytes())
        assert stream.read(len(MAGIC)) == MAGIC
        while (kind := number(stream)) != END:
            fields = io.BytesIO(stream.read(number(stream)))
            self.add(kind, fields)
            assert not fields.read()
        assert number(stream) == 0
        assert not stream.read()

    def add(self, kind, fields):
        def numbers(count):
            return [number(fields) for _ in range(count)]

        if kind == PROCESS:
            self.id, period, nanoseconds = numbers(3)
            self.period, self.seconds = period / 1e9, nanoseconds / 1e9
        elif kind == TICKS:
            numbers(3)
        elif kind == MODULE:
            self.modules.append(Module(text(fields), text(fields), *numbers(3)))
        elif kind == THREAD:
            self.threads.append(Thread(number(fields), text(fields), number(fields) / 1e9))
        elif kind == FRAME:
            parent, module, *rest = numbers(4)
            self.frames.append(Frame(self.frames[parent], self.modules[module], *rest))
        elif kind == STACK:
            thread, frame, *counts = numbers(4)
            self.threads[thread - 1].stacks.append(Stack(self.frames[frame], *counts))


class Samples:
    """All the processes of a run."""

    def __init__(self, folder):
        self.processes = [Process(path) for path in sorted(folder.glob("sample.*"))]
        self.threads = [thread for process in self.processes for thread in process.threads]
        self.stacks = [stack for thread in self.threads for stack in thread.stacks]
        self.period = self.processes[0].period
        groups = [[]]
        for thread in self.threads:
            if thread.stacks and thread.seconds >= ENOUGH_PERIODS * self.period:
                groups.append([thread])
            else:
                groups[0].append(thread)
        for group in groups:
            seconds, weight = sum(t.seconds for t in group), sum(t.weight() for t in group)
            for stack in (stack for thread in group for stack in thread.stacks):
                stack.seconds = stack.weight * seconds / weight

    def holding(self, *path):
        """The stacks in which these functions call one another directly."""
        wanted = "\n".join(["", *path, ""])
        return [s for s in self.stacks if wanted in "\n".join(["", *s.names(), ""])]

    def total(self, *path):
        return sum(stack.seconds for stack in self.holding(*path))

    def thread(self, name):
        [thread] = [thread for thread in self.threads if thread.name == name]
        return thread
