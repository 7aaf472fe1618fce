"""Timing pipelines in turn, and finding their peak memory."""

import signal
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

Pipeline = list[list[str]]


@dataclass
class Result:
    seconds: float
    spread: float  # the slowest round less the fastest, as a share of the median
    megabytes: float
    output_bytes: int


def run(pipeline: Pipeline, folder: Path) -> float:
    """Runs the commands as a shell would join them, and returns the time that they took."""
    processes: list[subprocess.Popen[bytes]] = []
    with (folder / "out").open("wb") as out, (folder / "err").open("wb") as err:
        start = time.perf_counter()
        for command in pipeline:
            source = processes[-1].stdout if processes else None
            sink = out if command is pipeline[-1] else subprocess.PIPE
            stdin = source or subprocess.DEVNULL
            processes.append(
                subprocess.Popen(command, stdin=stdin, stdout=sink, stderr=err, cwd=folder)
            )
            if source:
                source.close()
        statuses = [process.wait() for process in processes]
        seconds = time.perf_counter() - start
    # gprof2dot stops reading before the index of gprof's report.
    if statuses[-1] or set(statuses) - {0, -signal.SIGPIPE, 128 + signal.SIGPIPE}:
        raise SystemExit(f"{pipeline} ended with {statuses}:\n{(folder / 'err').read_text()}")
    return seconds


def peak_megabytes(pipeline: Pipeline, folder: Path) -> float:
    """The largest process's peak. GNU time starts it, as a child of Python inherits Python's."""
    logs = [folder / f"peak{number}" for number in range(len(pipeline))]
    pairs = zip(logs, pipeline, strict=True)
    run([["time", "-qf", "%M", "-o", str(log), *command] for log, command in pairs], folder)
    return max(int(log.read_text()) for log in logs) * 1024 / 1e6


def in_turn(pipelines: list[Pipeline], rounds: int, folder: Path) -> list[Result]:
    """Alternates between the pipelines, so that a change in the machine's load hits them all."""
    peaks, sizes = [], []
    for pipeline in pipelines:  # this also warms the caches
        peaks.append(peak_megabytes(pipeline, folder))
        sizes.append((folder / "out").stat().st_size)
    table = [[run(pipeline, folder) for pipeline in pipelines] for _ in range(rounds)]
    results = []
    for times, peak, size in zip(zip(*table, strict=True), peaks, sizes, strict=True):
        median = statistics.median(times)
        results.append(Result(median, (max(times) - min(times)) / median, peak, size))
    return results
