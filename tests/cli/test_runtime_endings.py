"""Every collector that runs inside the program saves however that ends."""

import os
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from sample_files import SAMPLER, Samples
from support import DATA, compile_program, profile

RUNTIMES = SAMPLER.parents[1]
COLLECTORS = {
    "gmon": (RUNTIMES / "gmon" / "libcallviz-gmon.so", ["-pg"]),
    "trace": (RUNTIMES / "trace" / "libcallviz-trace.so", ["-finstrument-functions"]),
    "sample": (SAMPLER, []),
    "gmon and sample": (SAMPLER, ["-pg"]),
}


@dataclass
class Collector:
    name: str
    library: Path
    program: Path

    def run(self, folder, *arguments):
        variables = {
            "LD_PRELOAD": self.library,
            "CALLVIZ_SAVE_SIGNAL": f"{signal.SIGURG:d}",
            "CALLVIZ_GMON_FOLDER": folder,
            "CALLVIZ_SAMPLE_FOLDER": folder,
            "CALLVIZ_TRACE": f"{folder}/",
        }
        limits = ["sh", "-c", 'ulimit -s 1024; exec env --default-signal "$@"', "sh"]
        settings = [f"{name}={value}" for name, value in variables.items()]
        command = [*limits, *settings, self.program, *arguments]
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=120)

    def check_saved(self, folder, calls):
        if "gmon" in self.name:
            assert profile(self.program, *folder.glob("gmon.*")).function("work")["calls"] == calls
        if "trace" in self.name:
            assert profile(*folder.glob("trace.*")).function("work")["calls"] == calls
        if "sample" in self.name:
            assert sum(thread.seconds for thread in Samples(folder).threads) >= 0.01 * calls
        assert not [name for name in os.listdir(folder) if name.startswith((".", "draft"))]


@pytest.fixture(scope="module", params=COLLECTORS)
def collector(request, tmp_path_factory):
    library, flags = COLLECTORS[request.param]
    sources = [DATA / "sampler" / "endings.c"]
    program = compile_program(tmp_path_factory.mktemp("endings"), sources, "-pthread", *flags)
    return Collector(request.param, library, program)


@pytest.mark.parametrize(
    ("how", "status"),
    [
        *[([how], 7) for how in ["exit", "_exit", "_Exit", "quick_exit"]],
        *[([how], 7) for how in ["execl", "execvp", "fexecve"]],
        (["pthread_exit"], 0),
        (["daemon"], 0),
        (["abort"], -signal.SIGABRT),
        (["handled abort"], -signal.SIGABRT),
        (["null"], -signal.SIGSEGV),
        (["overflow"], -signal.SIGSEGV),
        (["raised again"], -signal.SIGTERM),
        (["one shot"], -signal.SIGTERM),
        (["save signal"], -signal.SIGKILL),
        ([f"{signal.SIGINT:d}"], -signal.SIGINT),
        ([f"{signal.SIGRTMAX:d}"], -signal.SIGRTMAX),
        (["overflow", "thread"], -signal.SIGSEGV),
        (["exit", "thread"], 7),
        (["execl", "thread"], 7),
    ],
    ids=str,
)
def test_every_ending_saves(collector, tmp_path, how, status):
    assert collector.run(tmp_path, *how).returncode == status
    collector.check_saved(tmp_path, 3)


def test_a_program_and_its_child_with_no_file_descriptor_left(collector, tmp_path):
    done = collector.run(tmp_path, "_exit", "full")
    assert (done.returncode, done.stdout, done.stderr) == (0, b"open", b"")
    collector.check_saved(tmp_path, 4)


def test_a_folder_may_have_any_name(collector, tmp_path):
    folder = tmp_path / "100%pure"
    folder.mkdir()
    assert collector.run(folder, "exit").returncode == 7
    collector.check_saved(folder, 3)
