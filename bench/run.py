#!/usr/bin/env python3
"""Measure callviz beside its peers, and print the table of docs/speed.md. Standard error gets the
spread of the times, and whether the targets in rows.py are met."""

import argparse
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import inputs
from measure import Pipeline, Result, in_turn, peak_megabytes, run
from rows import GROWTH, OVERHEADS, RACES, Race

ROOT = Path(__file__).resolve().parents[1]
RACE_HEADER = ["Job", "Peer", "callviz", "Ratio", "Memory"]
GROWTH_HEADER = ["Row", "Work", "Time", "Memory", "Target"]


def prepare_tools() -> None:
    """Puts callviz and gprof2dot on PATH."""
    subprocess.run([ROOT / "scripts/setup", "build", "bench"], check=True, stdout=sys.stderr)
    if "CALLVIZ" in os.environ:
        callviz = Path(os.environ["CALLVIZ"])
    else:
        subprocess.run([ROOT / "scripts/build"], check=True, stdout=sys.stderr)
        callviz = ROOT / os.environ.get("BUILD", "build") / "src/callviz"
    peer = ROOT / "build-tools/gprof2dot"
    os.environ["PATH"] = f"{callviz.resolve().parent}:{os.environ['PATH']}:{peer}/bin"
    if shutil.which("gprof2dot"):
        return
    if not shutil.which("micromamba"):
        raise SystemExit("gprof2dot is missing; put it on PATH, or micromamba to install it")
    create = ["micromamba", "create", "--yes", "--quiet", "--prefix", str(peer)]
    channel = ["--override-channels", "--channel", "conda-forge"]
    subprocess.run([*create, *channel, "gprof2dot"], check=True, stdout=sys.stderr)


def expand(word: str) -> str:
    """Turns @NAME into an input's path, and @NAME:FILE into that of a file inside it."""
    name, _, inside = word[1:].partition(":")
    return str(inputs.get(name) / inside) if word.startswith("@") else word


def pipeline(line: str) -> Pipeline:
    commands = [[expand(word) for word in command.split()] for command in line.split("|")]
    return [[shutil.which(program) or program, *rest] for program, *rest in commands]


def profiles(line: str) -> list[str]:
    words = [word for word in line.split() if word.startswith("@") and not word.endswith("/prog")]
    return [expand(word) for word in words]


def size(line: str) -> int:
    return sum(os.path.getsize(path) for path in profiles(line))


def rounded(number: float) -> str:
    return f"{number:.0f}" if number >= 9.95 else f"{number:#.2g}"


def duration(seconds: float) -> str:
    return f"{rounded(seconds)} s" if seconds >= 1 else f"{rounded(1000 * seconds)} ms"


def with_spread(result: Result) -> str:
    return f"{duration(result.seconds)} ±{result.spread / 2:.0%}"


def verdict(target: str, met: bool) -> str:
    return f"{target}: {'met' if met else 'MISSED'}"


def verdicts(race: Race, ours: Result, peer: Result, folder: Path) -> list[str]:
    found = [verdict(f"{race.ratio:.3g}x", peer.seconds / ours.seconds >= race.ratio)]
    if race.megabytes and race.alone:
        added = added_megabytes(race.ours, race.alone, folder)
        found.append(
            verdict(f"adds {added:.1f} MB, under {race.megabytes}", added < race.megabytes)
        )
    elif race.megabytes:
        found.append(verdict(f"under {race.megabytes} MB", ours.megabytes < race.megabytes))
    if race.no_larger:
        target = f"{ours.output_bytes // 1000} kB, at most {peer.output_bytes // 1000} kB"
        found.append(verdict(target, ours.output_bytes <= peer.output_bytes))
    return found


def race_cells(row: str, rounds: int, folder: Path) -> list[str]:
    race = RACES[row]
    ours, peer = in_turn([pipeline(race.ours), pipeline(race.peer)], rounds, folder)
    times = f"{with_spread(ours)} against {with_spread(peer)} in {peer.megabytes:.0f} MB"
    print(f"{row}: {'; '.join([times, *verdicts(race, ours, peer, folder)])}", file=sys.stderr)
    job, peer_title = race.titles
    if megabytes := size(race.ours) / 1e6:
        job += f", {rounded(megabytes)} MB" if megabytes >= 1 else f", {1000 * megabytes:.0f} kB"
    ratio = rounded(peer.seconds / ours.seconds)
    return [job, peer_title, duration(ours.seconds), f"{ratio}x", f"{ours.megabytes:.0f} MB"]


def added_megabytes(traced: str, alone: str, folder: Path) -> float:
    """What the tracer adds to the program's own process, which `callviz run` reports."""
    callviz, verb, *rest = pipeline(traced)[0]
    subprocess.run(
        [callviz, verb, "-o", "run.json", *rest], cwd=folder, capture_output=True, check=True
    )
    peak = float(json.loads((folder / "run.json").read_text())["run"]["peak_rss_bytes"])
    return peak / 1e6 - peak_megabytes(pipeline(alone), folder)


def cpu_alone(program: str, folder: Path) -> float:
    commands = pipeline(program)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run(commands, folder)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def cpu_sampled(program: str, folder: Path) -> float:
    run(pipeline(f"callviz run --with sample -o run.json -- {program}"), folder)
    figures = json.loads((folder / "run.json").read_text())["run"]
    return float(figures["user_seconds"] + figures["system_seconds"])


def overhead_cells(row: str, rounds: int, folder: Path) -> list[str]:
    overhead = OVERHEADS[row]
    program = overhead.program
    if overhead.measure == "cpu":
        pairs = [(cpu_alone(program, folder), cpu_sampled(program, folder)) for _ in range(rounds)]
        alone, profiled = map(statistics.median, zip(*pairs, strict=True))
    else:
        both = [pipeline(program), pipeline(f"callviz run -- {program}")]
        alone, profiled = (result.seconds for result in in_turn(both, rounds, folder))
    ratio = profiled / alone
    print(f"{row}: {verdict(f'{overhead.ratio}x', ratio <= overhead.ratio)}", file=sys.stderr)
    return [overhead.title, "Unprofiled", duration(profiled), f"takes {ratio:.2f}x", ""]


def growth_cells(row: str, rounds: int, folder: Path) -> list[str]:
    growth = GROWTH[row]
    small, large = in_turn([pipeline(growth.small), pipeline(growth.large)], rounds, folder)
    work = size(growth.large) / size(growth.small) if size(growth.small) else inputs.COPIES
    time, memory = large.seconds / small.seconds, large.megabytes / small.megabytes
    return [
        row,
        f"{work:.1f}x",
        f"{with_spread(small)} to {with_spread(large)} ({time:.1f}x)",
        f"{small.megabytes:.1f} to {large.megabytes:.1f} MB ({memory:.1f}x)",
        f"{verdict('time', time <= work)}; {verdict('memory', memory <= work)}",
    ]


def choose_rows() -> tuple[list[str], int]:
    known = [*RACES, *OVERHEADS, *GROWTH]
    parser = argparse.ArgumentParser(description=__doc__, epilog="rows: " + " ".join(known))
    parser.add_argument("rows", nargs="*", metavar="ROW", help="only these rows")
    parser.add_argument("--growth", action="store_true", help="time ten times the input instead")
    parser.add_argument("--rounds", type=int, default=7, metavar="N", help="timed runs (7)")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(known):
        parser.error(f"no row is called {min(unknown)}; the rows are {' '.join(known)}")
    if options.rounds < 1:
        parser.error("--rounds must be 1 or more")
    if options.rows and options.growth:
        parser.error("give rows or --growth, not both")
    rows = options.rows or list(GROWTH if options.growth else [*RACES, *OVERHEADS])
    skipped = [row for row in rows if "gnu1" in row and not os.environ.get("CALLVIZ_CORPUS")]
    if skipped:
        print(f"CALLVIZ_CORPUS is not set; skipping {' '.join(skipped)}", file=sys.stderr)
    return [row for row in rows if row not in skipped], options.rounds


def print_table(header: list[str], rows: list[list[str]]) -> None:
    if rows:
        lines = [f"| {' | '.join(cells)} |" for cells in [header, *rows]]
        print(lines[0], "|---" * len(header) + "|", *lines[1:], "", sep="\n", flush=True)


def main() -> None:
    rows, rounds = choose_rows()
    prepare_tools()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        races = [race_cells(r, rounds, folder) for r in rows if r in RACES]
        costs = [overhead_cells(r, rounds, folder) for r in rows if r in OVERHEADS]
        print_table(RACE_HEADER, races + costs)
        print_table(GROWTH_HEADER, [growth_cells(r, rounds, folder) for r in rows if r in GROWTH])


if __name__ == "__main__":
    main()
