"""`callviz run`: starting the program, its statuses and figures, and callviz's own libraries."""

import fcntl
import os
import pty
import select
import shutil
import signal
import subprocess
import termios
from pathlib import Path

import pytest
from support import CALLVIZ, callviz, need
from test_run_support import calls, heed_ctrl_c, make_bench  # noqa: F401


def test_it_draws_callviz_svg_and_prints_a_table(bench):
    done = callviz("run", "--", bench.build("-pg"), "busy-child", cwd=bench.work, env=bench.env)
    assert [file.name for file in bench.work.iterdir()] == ["callviz.svg"]
    assert "heavy" in (bench.work / "callviz.svg").read_text()
    assert "heavy" in done.err
    assert done.out == ""
    bench.check_tidy()


def test_the_program_has_its_own_streams_and_exact_arguments(bench):
    arguments = ["a b", "", "$HOME;*", "-o", "--help"]
    bench.run(bench.build("-pg"), "echo", *arguments, stdin="typed\n")
    assert bench.done.out == "typed\n"
    assert bench.done.err.startswith("".join(f"<{argument}>" for argument in arguments))


def test_the_program_inherits_nothing_of_callvizs(bench):
    look = "ls /proc/self/fd; grep -E 'SigBlk|SigIgn' /proc/self/status"
    prog = bench.build("-pg")
    alone = subprocess.run(
        [prog, "system", look], cwd=bench.work, capture_output=True, check=True, text=True
    )
    bench.run(prog, "system", look, options=["--with", "gmon"])
    assert bench.done.out == alone.stdout
    # The sampler handles signal 32, which glibc keeps from programs.
    bench.run(prog, "system", look)
    rest, ignored = alone.stdout.rsplit("\t", 1)
    assert bench.done.out == f"{rest}\t{int(ignored, 16) & ~(1 << 31):016x}\n"


def test_run_figures(bench):
    figures = bench.run(bench.build("-pg"), "memory")["run"]
    assert 200 << 20 <= figures["peak_rss_bytes"] < 250 << 20
    assert figures["wall_seconds"] >= 0.3 + 0.9 * (
        figures["user_seconds"] + figures["system_seconds"]
    )
    assert figures["status"] == 0


def test_the_program_is_found_as_a_shell_would(bench):
    prog = bench.build("-pg")
    (bench.work / "prog").write_text("not executable, so passed over")
    bench.env["PATH"] = f"{bench.work}:{prog.parent}"
    assert calls(bench.run("prog", "fork")) == (100, 30, 20)


def test_a_missing_program_is_127(bench):
    assert "./nothing" in bench.fail("./nothing", status=127)
    assert "PATH" in bench.fail("no-such-program", status=127)
    bench.script("here", "#!/bin/sh\n")
    assert "./here" in bench.fail("here", status=127)


def test_a_program_that_cannot_start_is_126(bench):
    (bench.work / "plain").write_text("#!/bin/sh\n")
    assert "chmod" in bench.fail("./plain", status=126)
    assert "folder" in bench.fail(bench.work, status=126)


def test_a_script_is_never_given_to_a_shell(bench):
    script = bench.script("bare", "touch ran\n")
    assert "#!" in bench.fail(script, options=["--with", "gmon"], status=126)
    assert not (bench.work / "ran").exists()


def test_a_missing_interpreter_is_named_as_the_cause(bench):
    script = bench.script("odd", "#!/no/such/shell\n")
    assert "interpreter" in bench.fail(script, options=["--with", "gmon"], status=127)


def test_an_unusable_tmpdir_is_125(bench):
    prog = bench.build("-pg")
    bench.env["TMPDIR"] = str(bench.work / "absent")
    assert "TMPDIR" in bench.fail(prog, "fork")


def test_a_relative_tmpdir_holds_when_the_program_moves(bench):
    prog = bench.build("-pg")
    bench.env["TMPDIR"] = "../tmp dir"
    assert calls(bench.run(prog, "move", "/")) == (100, 0, 20)


def test_an_unrelated_background_process_is_left_alone(bench):
    command = bench.arguments([bench.build("-pg"), "system", "sleep 600 >/dev/null 2>&1 &"], [])
    callviz(*command, cwd=bench.work, env=bench.env)
    assert len(bench.survivors()) == 1


def test_the_program_keeps_the_terminal_and_gets_its_ctrl_c_once(bench):
    def take_terminal():
        heed_ctrl_c()
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)

    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"ready\n")
    process = bench.start(bench.build("-pg"), "prompt", stdin=terminal, setup=take_terminal)
    assert process.stdout.readline() + process.stdout.readline() == "\nready\n"
    os.write(keyboard, b"\x03")
    assert process.communicate(timeout=60)[0] == "signals: 1\n"
    assert calls(bench.result()) == (100, 0, 20)
    os.close(keyboard)
    os.close(terminal)


def test_repeated_ctrl_c_stops_a_program_that_ignores_it(bench):
    process = bench.start(bench.build("-pg"), "deaf")
    for _ in range(200):
        os.killpg(process.pid, signal.SIGINT)
        if select.select([process.stderr], [], [], 0.2)[0]:
            break
    assert "once more" in process.stderr.readline()
    os.killpg(process.pid, signal.SIGINT)
    process.communicate(timeout=60)
    assert process.returncode == 128 + signal.SIGTERM
    assert calls(bench.result()) == (100, 0, 0)


def test_a_daemon_is_waited_for_until_ctrl_c(bench):
    process = bench.start(bench.build("-pg"), "daemon")
    assert "waiting" in process.stderr.readline()
    os.killpg(process.pid, signal.SIGINT)
    process.communicate(timeout=60)
    assert calls(bench.result()) == (100, 10, 0)


@pytest.mark.parametrize("collector", ["sample", "gmon", "trace"])
def test_a_moved_installation_finds_its_libraries(bench, collector):
    flag = "-finstrument-functions" if collector == "trace" else "-pg"
    build = Path(CALLVIZ).parents[1]
    stage = bench.work / "stage"
    if not (build / "meson-info").exists():
        pytest.skip("CALLVIZ is not in a build folder")
    install = [need("meson"), "install", "-C", build, "--no-rebuild", "--destdir", stage]
    subprocess.run(install, check=True, capture_output=True)
    moved = shutil.move(stage, bench.work / "moved: here")
    [program] = Path(moved).rglob("bin/callviz")
    command = [program, *bench.arguments([bench.build(flag), "fork"], ["--with", collector])]
    subprocess.run(command, cwd=bench.work, env=bench.env, check=True)
    assert calls(bench.result()) == (100, 30, 20)


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--focus=(", "--focus"),
        ("--thread=[", "--thread"),
        ("--baseline=typo.json", "typo.json: cannot open it"),
        ("--output=typo/hot.svg", "typo/hot.svg: cannot write"),
    ],
)
def test_a_slip_is_found_before_the_program_runs(bench, option, cause):
    command = ["run", option, "--", bench.build("-pg"), "system", "touch ran"]
    assert cause in callviz(*command, cwd=bench.work, env=bench.env, status=125).err
    assert not (bench.work / "ran").exists()
