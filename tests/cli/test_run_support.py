"""What the tests of `callviz run` share: the programs, and a place to run them in."""

import json
import os
import signal
import subprocess
from functools import cache
from pathlib import Path

import pytest
from support import CALLVIZ, DATA, Profile, callviz, compile_program, need

SCENARIOS = DATA / "run" / "scenarios.c"
BUILT = {}


def heed_ctrl_c():
    """Tests that run in the background inherit SIGINT as ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


class Bench:
    """A working folder and a TMPDIR. Every run is checked to leave no file and no process."""

    def __init__(self, folder, factory):
        self.factory = factory
        self.work = folder / "work"
        self.temporary = folder / "tmp dir"
        self.work.mkdir()
        self.temporary.mkdir()
        self.output = folder / "out.json"
        self.options = []
        self.env = {**os.environ, "TMPDIR": str(self.temporary)}

    def build(self, *flags, compiler="gcc"):
        key = (compiler, *flags)
        if key not in BUILT:
            folder = self.factory.mktemp("built here")
            BUILT[key] = compile_program(
                folder, [SCENARIOS], "-g", "-pthread", *flags, compiler=compiler
            )
        return BUILT[key]

    def survivors(self):
        mark = f"TMPDIR={self.temporary}\0".encode()
        found = []
        for environment in Path("/proc").glob("[0-9]*/environ"):
            try:
                if mark in environment.read_bytes():
                    found.append(int(environment.parent.name))
            except OSError:
                continue
        return found

    def check_tidy(self):
        assert self.survivors() == []
        assert list(self.temporary.iterdir()) == []

    def arguments(self, command, options):
        return ["run", "-o", str(self.output), *self.options, *options, "--", *map(str, command)]

    def result(self):
        self.check_tidy()
        result = Profile(json.loads(self.output.read_text()))
        result.check_invariants()
        return result

    def run(self, *command, options=(), **settings):
        self.done = callviz(
            *self.arguments(command, options), cwd=self.work, env=self.env, **settings
        )
        return self.result()

    def fail(self, *command, options=(), status=125):
        """Returns the message."""
        done = callviz(
            *self.arguments(command, options), cwd=self.work, env=self.env, status=status
        )
        self.check_tidy()
        assert not self.output.exists()
        return done.err

    def start(self, *command, options=(), stdin=None, setup=heed_ctrl_c):
        """Returns once the program has said that it is ready."""
        process = subprocess.Popen(
            [CALLVIZ, *self.arguments(command, options)],
            cwd=self.work,
            env=self.env,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            preexec_fn=setup,
        )
        assert process.stdout.readline() == "ready\n"
        return process

    def interrupt(self, *command, number=signal.SIGINT, send=os.killpg, status, options=()):
        process = self.start(*command, options=options)
        send(process.pid, number)
        self.out, err = process.communicate(timeout=60)
        assert process.returncode == status, err
        return self.result()

    def script(self, name, text):
        path = self.work / name
        path.write_text(text)
        path.chmod(0o755)
        return path


@pytest.fixture(name="bench")
def make_bench(tmp_path, tmp_path_factory):
    bench = Bench(tmp_path, tmp_path_factory)
    yield bench
    for process in bench.survivors():
        os.kill(process, signal.SIGKILL)


def calls(result):
    """The calls of `before`, `in_child` and `after`."""
    names = ["before", "in_child", "after"]
    return tuple(sum(f["calls"] or 0 for f in result.named(name)) for name in names)


def warning(result, code):
    return " ".join(w["message"] for w in result["warnings"] if w["code"] == code)


@cache
def perf_is_permitted():
    command = [need("perf"), "record", "-N", "-e", "cpu-clock:u", "-o", "-", "true"]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def need_perf():
    if not perf_is_permitted():
        pytest.skip("this system does not permit perf")
