"""Whatever goes wrong, the old output stays, with no temporary file and no child process."""

import os
import resource
import signal
import stat
import subprocess
import time
from pathlib import Path

import pytest
from support import CALLVIZ, DATA, callviz, compile_program

STACKS = "main;parse 300\nmain;draw 700\n"
OLD = b"the old output\n"


@pytest.fixture(scope="module")
def faults(tmp_path_factory):
    source = DATA / "output" / "faults.c"
    flags = ["-D_GNU_SOURCE", "-shared", "-fPIC"]
    return compile_program(tmp_path_factory.mktemp("faults"), [source], *flags, name="faults.so")


class Scene:
    """An input, a folder that holds only an old picture, and ways to run with a fault."""

    def __init__(self, folder, faults):
        self.faults = faults
        self.note = folder / "workers"
        self.input = folder / "stacks.folded"
        self.input.write_text(STACKS)
        self.output = folder / "out" / "graph.svg"
        self.output.parent.mkdir()
        self.output.write_bytes(OLD)

    def environment(self, fault):
        return os.environ | {
            "LD_PRELOAD": str(self.faults),
            "FAULT": str(fault),
            "WORKER_NOTE": str(self.note),
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
        }

    def run(self, fault, *args, **options):
        return callviz(self.input, "-o", self.output, *args, env=self.environment(fault), **options)

    def start_hanging(self):
        process = subprocess.Popen(
            [CALLVIZ, self.input, "-o", self.output],
            env=self.environment("hang"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
            preexec_fn=default_signals,
        )
        wait_until(self.workers)
        return process

    def workers(self):
        return self.note.read_text().split() if self.note.exists() else []

    def check_untouched(self):
        assert self.output.read_bytes() == OLD
        assert list(self.output.parent.iterdir()) == [self.output]
        wait_until(lambda: not any(map(is_running, self.workers())))


@pytest.fixture
def scene(tmp_path, faults):
    return Scene(tmp_path, faults)


def default_signals():
    """Background jobs and nohup start with some signals ignored."""
    for number in (signal.SIGINT, signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] not in "ZX"
    except OSError:
        return False


def test_graphviz_crash(scene):
    assert "Graphviz crashed (Segmentation fault)" in scene.run("crash", status=1).err
    scene.check_untouched()


def test_graphviz_exit_gives_its_reason(scene):
    message = scene.run("exit", status=1).err
    assert "Graphviz exited and could not draw the picture: out of memory" in message
    scene.check_untouched()


def test_graphviz_time_out(scene):
    message = scene.run("hang", "--layout-timeout", "0.2", status=1).err
    assert "in 0.2 s" in message
    assert "--layout-timeout" in message
    scene.check_untouched()


def test_graphviz_noise_is_not_shown(scene):
    done = scene.run("noise")
    assert (done.out, done.err) == ("", "")
    assert b"</svg>" in scene.output.read_bytes()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_signal_during_layout(scene, number):
    with scene.start_hanging() as process:
        os.killpg(process.pid, number)
        assert process.wait(60) == -number
    scene.check_untouched()


def test_worker_holds_none_of_the_users_streams(scene):
    with scene.start_hanging() as process:
        held = [os.readlink(p) for p in Path(f"/proc/{scene.workers()[0]}/fd").iterdir()]
        process.kill()
    assert held
    assert not [name for name in held if name.startswith("pipe:")]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_signal_while_the_temporary_file_exists(scene, number):
    scene.run(int(number), status=-number, preexec_fn=default_signals)
    scene.check_untouched()


def test_ignored_signal_stays_ignored(scene):
    scene.run(int(signal.SIGHUP), preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
    assert b"</svg>" in scene.output.read_bytes()


def test_full_disk(scene):
    assert f"{scene.output}: cannot write: No space left" in scene.run("full", status=1).err
    scene.check_untouched()


def test_write_that_fails_half_way(scene):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    done = callviz(scene.input, "-Tdot", "-o", scene.output, status=1, preexec_fn=limit_file_size)
    assert "cannot write: File too large" in done.err
    scene.check_untouched()


def run_into(stdout, *args):
    command = [CALLVIZ, *args]
    options = {"stdout": stdout, "stderr": subprocess.PIPE, "text": True, "timeout": 120}
    return subprocess.run(command, input=STACKS, check=False, **options)


def test_full_standard_output():
    with open("/dev/full", "wb") as full:
        done = run_into(full)
    assert done.returncode == 1
    assert "standard output: cannot write: No space left" in done.stderr


@pytest.mark.parametrize("kind", ["dot", "png"])
def test_closed_pipe_ends_quietly(kind):
    reader, writer = os.pipe()
    os.close(reader)
    done = run_into(writer, "-T", kind)
    os.close(writer)
    assert done.stderr == ""
    assert done.returncode >= 0


def test_dev_stdout_appends_to_a_redirected_file(tmp_path):
    log = tmp_path / "log"
    log.write_bytes(OLD)
    with log.open("ab") as appending:
        assert run_into(appending, "-o", "/dev/stdout").returncode == 0
    assert log.read_bytes() == OLD + callviz(stdin=STACKS).stdout


def test_named_pipe_is_written_not_replaced(tmp_path):
    fifo = tmp_path / "graph.dot"
    os.mkfifo(fifo)
    reader = os.open(fifo, os.O_RDONLY | os.O_NONBLOCK)
    callviz("-o", fifo, stdin=STACKS)
    assert os.read(reader, 1 << 16) == callviz(stdin=STACKS).stdout
    os.close(reader)
    assert fifo.is_fifo()


def test_permissions_are_kept_or_follow_the_umask(tmp_path):
    old, new = tmp_path / "old.dot", tmp_path / "new.dot"
    old.write_bytes(OLD)
    old.chmod(0o664)
    callviz("-o", old, "-o", new, stdin=STACKS, umask=0o027)
    assert old.read_bytes() == new.read_bytes() != OLD
    assert stat.S_IMODE(old.stat().st_mode) == 0o664
    assert stat.S_IMODE(new.stat().st_mode) == 0o640


@pytest.mark.parametrize("dangling", [False, True])
def test_symbolic_links_are_followed(tmp_path, dangling):
    (tmp_path / "sub").mkdir()
    real = tmp_path / "sub" / "real.dot"
    if not dangling:
        real.write_bytes(OLD)
    (tmp_path / "sub" / "inner.dot").symlink_to("real.dot")
    (tmp_path / "outer.dot").symlink_to("sub/inner.dot")
    callviz("-o", tmp_path / "outer.dot", stdin=STACKS)
    assert (tmp_path / "outer.dot").is_symlink()
    assert real.read_bytes() == callviz(stdin=STACKS).stdout


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("missing/graph.dot", "create its folder first"),
        ("folder.dot", "Is a directory"),
        ("loop.dot", "Too many levels of symbolic links"),
    ],
)
def test_impossible_destination_fails_before_anything_is_written(tmp_path, name, cause):
    (tmp_path / "folder.dot").mkdir()
    (tmp_path / "loop.dot").symlink_to("loop.dot")
    done = callviz("-o", "first.dot", "-o", name, stdin=STACKS, status=1, cwd=tmp_path)
    assert f"{name}: cannot write" in done.err
    assert cause in done.err
    assert not (tmp_path / "first.dot").exists()


def test_closed_standard_streams_do_not_disturb_the_worker(scene):
    command = ["sh", "-c", '"$@" <&- >&- 2>&-', "sh", CALLVIZ, scene.input, "-o", scene.output]
    subprocess.run(command, check=True, timeout=120)
    assert b"</svg>" in scene.output.read_bytes()
