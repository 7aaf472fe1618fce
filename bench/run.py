#!/usr/bin/env python3
"""Measure callviz beside its peers, and on inputs ten times as large. See docs/speed.md."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import inputs
from measure import Pipeline, Result, in_turn, peak_megabytes
from rows import GROWTH, RACES, Growth, Race

ROOT = Path(__file__).resolve().parents[1]
RACE_HEADER = """
| Row | Input | `wc -l` | callviz | Peer | Ratio | Memory | Peer's memory | Target |
|---|---|---|---|---|---|---|---|---|"""
GROWTH_HEADER = """
| Row | Work | Time | Memory | Target |
|---|---|---|---|---|"""


def prepare_tools() -> None:
    """Puts callviz and gprof2dot on PATH."""
    subprocess.run([ROOT / "scripts/setup", "build", "bench"], check=True, stdout=sys.stderr)
    if "CALLVIZ" in os.environ:
        callviz = Path(os.environ["CALLVIZ"])
    else:
        subprocess.run([ROOT / "scripts/build"], check=True, stdout=sys.stderr)
        callviz = ROOT / os.environ.get("BUILD", "build") / "src/callviz"
    peer = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "callviz/gprof2dot"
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


def duration(result: Result) -> str:
    seconds = result.seconds
    text = f"{seconds:.2f} s" if seconds >= 1 else f"{1000 * seconds:.1f} ms"
    return f"{text} ±{result.spread / 2:.0%}"


def verdict(target: str, met: bool) -> str:
    return f"{target}: {'met' if met else '**missed**'}"


def race_cells(race: Race, rounds: int, folder: Path) -> list[str]:
    files = profiles(race.ours)
    limit = [[["wc", "-l", *files]]] if files else []
    ours, peer, *wc = in_turn([pipeline(race.ours), pipeline(race.peer), *limit], rounds, folder)
    ratio = peer.seconds / ours.seconds
    verdicts = [verdict(f"{race.ratio}x", ratio >= race.ratio)]
    if race.megabytes and race.alone:
        added = added_megabytes(race.ours, race.alone, folder)
        target = f"adds {added:.1f} MB, under {race.megabytes}"
        verdicts.append(verdict(target, added < race.megabytes))
    elif race.megabytes:
        verdicts.append(verdict(f"under {race.megabytes} MB", ours.megabytes < race.megabytes))
    if race.no_larger:
        target = f"{ours.output_bytes // 1000} kB, at most {peer.output_bytes // 1000} kB"
        verdicts.append(verdict(target, ours.output_bytes <= peer.output_bytes))
    return [
        f"{size(race.ours) / 1e6:.2f} MB" if files else "",
        duration(wc[0]) if files else "",
        duration(ours),
        duration(peer),
        f"{ratio:.1f}x",
        f"{ours.megabytes:.1f} MB",
        f"{peer.megabytes:.1f} MB",
        "; ".join(verdicts),
    ]


def added_megabytes(traced: str, alone: str, folder: Path) -> float:
    """What the tracer adds to the program's own process, which `callviz run` reports."""
    callviz, run, *rest = pipeline(traced)[0]
    subprocess.run(
        [callviz, run, "-o", "run.json", *rest], cwd=folder, capture_output=True, check=True
    )
    peak = float(json.loads((folder / "run.json").read_text())["run"]["peak_rss_bytes"])
    return peak / 1e6 - peak_megabytes(pipeline(alone), folder)


def growth_cells(growth: Growth, rounds: int, folder: Path) -> list[str]:
    small, large = in_turn([pipeline(growth.small), pipeline(growth.large)], rounds, folder)
    work = size(growth.large) / size(growth.small) if size(growth.small) else inputs.COPIES
    time, memory = large.seconds / small.seconds, large.megabytes / small.megabytes
    return [
        f"{work:.1f}x",
        f"{duration(small)} to {duration(large)} ({time:.1f}x)",
        f"{small.megabytes:.1f} to {large.megabytes:.1f} MB ({memory:.1f}x)",
        f"{verdict('time', time <= work)}; {verdict('memory', memory <= work)}",
    ]


def choose_rows() -> tuple[list[str], int]:
    known = [*RACES, *GROWTH]
    parser = argparse.ArgumentParser(description=__doc__, epilog="rows: " + " ".join(known))
    parser.add_argument("rows", nargs="*", metavar="ROW", help="the rows to run (default: all)")
    parser.add_argument("--rounds", type=int, default=5, metavar="N", help="timed runs (5)")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(known):
        parser.error(f"no row is called {min(unknown)}; the rows are {' '.join(known)}")
    if options.rounds < 1:
        parser.error("--rounds must be 1 or more")
    rows = options.rows or known
    skipped = [row for row in rows if "gnu1" in row and not os.environ.get("CALLVIZ_CORPUS")]
    if skipped:
        print(f"CALLVIZ_CORPUS is not set; skipping {' '.join(skipped)}", file=sys.stderr)
    return [row for row in rows if row not in skipped], options.rounds


def main() -> None:
    rows, rounds = choose_rows()
    prepare_tools()
    races = {row: RACES[row] for row in rows if row in RACES}
    growths = {row: GROWTH[row] for row in rows if row in GROWTH}
    # Making the inputs first keeps the tables in one piece.
    for race in races.values():
        pipeline(race.ours)
    for growth in growths.values():
        pipeline(f"{growth.small} | {growth.large}")
    with tempfile.TemporaryDirectory() as folder:
        if races:
            print(RACE_HEADER)
        for row, race in races.items():
            print("|", " | ".join([row, *race_cells(race, rounds, Path(folder))]), "|", flush=True)
        if growths:
            print(GROWTH_HEADER)
        for row, growth in growths.items():
            cells = growth_cells(growth, rounds, Path(folder))
            print("|", " | ".join([row, *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
