"""What is measured, and the targets. In a command, @NAME stands for one of inputs.py's files."""

from dataclasses import dataclass


@dataclass
class Race:
    titles: tuple[str, str]  # of the job and of the peer, in docs/speed.md
    ours: str
    peer: str
    ratio: float  # the least that meets the target
    megabytes: float | None = None
    no_larger: bool = False
    alone: str | None = None  # a program whose own memory is not counted


@dataclass
class Growth:
    """Neither time nor memory should grow by more than the input does."""

    small: str
    large: str


@dataclass
class Overhead:
    """A program under `callviz run`, against the same program alone."""

    title: str
    program: str
    measure: str  # "wall": of the whole command; "cpu": of the program's own processes
    ratio: float  # the most that meets the target


OVERHEADS = {
    "sampler": Overhead("Sampling, CPU time", "@templates/prog 7000", "cpu", 1.03),
    "run": Overhead("All of `run`", "@templates/prog 7000", "wall", 1.15),
}

RACES = {
    "report": Race(
        ("gprof report", "gprof2dot"),
        "callviz @wide/report.txt",
        "gprof2dot @wide/report.txt",
        50,
        megabytes=40,
    ),
    "gmon": Race(
        ("gmon.out", "gprof, gprof2dot"),
        "callviz @wide/prog @wide/gmon.out",
        "gprof -b @wide/prog @wide/gmon.out | gprof2dot",
        100,
    ),
    "perf": Race(
        ("perf text", "gprof2dot"),
        "callviz @perf/script.txt",
        "gprof2dot -f perf @perf/script.txt",
        40,
        megabytes=30,
    ),
    "perf-data": Race(
        ("perf.data", "perf, gprof2dot"),
        "callviz @templates/perf.data",
        "perf script -i @templates/perf.data | gprof2dot -f perf",
        5,
    ),
    "callgrind": Race(
        ("callgrind", "gprof2dot"),
        "callviz @callgrind/callgrind.out",
        "gprof2dot -f callgrind @callgrind/callgrind.out",
        40,
    ),
    "gnu1": Race(
        ("gprof report", "gprof2dot"),
        "callviz @corpus/gnu1.prof",
        "gprof2dot @corpus/gnu1.prof",
        15,
    ),
    "gnu1-png": Race(
        ("Report to PNG", "gprof2dot, dot"),
        "callviz -Tpng -c color --dpi 96 @corpus/gnu1.prof",
        "gprof2dot @corpus/gnu1.prof | dot -Tpng",
        4,
        no_larger=True,
    ),
    "gmon-png": Race(
        ("gmon.out to PNG", "gprof, gprof2dot, dot"),
        "callviz -Tpng @interpreter/prog @interpreter/gmon.out",
        "gprof @interpreter/prog @interpreter/gmon.out | gprof2dot | dot -Tpng",
        4,
    ),
    "trace": Race(
        ("`run`, tracing", "uftrace"),
        "callviz run -o trace.svg -- @traced/prog 10",
        "uftrace record --no-libcall @traced/prog 10",
        3,
        megabytes=16,
        alone="@traced/prog 10",
    ),
}


def added_up(count: int) -> str:
    files = " ".join(f"@interpreter/many:{number}" for number in range(count))
    return f"callviz @interpreter/prog {files}"


GROWTH = {
    "report-x10": Growth(RACES["report"].ours, "callviz @wider/report.txt"),
    "gmon-x10": Growth(RACES["gmon"].ours, "callviz @wider/prog @wider/gmon.out"),
    "perf-x10": Growth(RACES["perf"].ours, "callviz @perf/longer.txt"),
    "callgrind-x10": Growth(RACES["callgrind"].ours, "callviz @callgrind/wider.out"),
    "gnu1-x10": Growth(RACES["gnu1"].ours, RACES["gnu1"].ours + 9 * " @corpus/gnu1.prof"),
    "gmon-png-x10": Growth(added_up(1) + " -Tpng", added_up(10) + " -Tpng"),
    "trace-x10": Growth(RACES["trace"].ours, "callviz run -o trace.svg -- @traced/prog 100"),
    "gmon-1000": Growth(added_up(100), added_up(1000)),
}
