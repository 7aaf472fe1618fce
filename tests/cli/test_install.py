"""An installed callviz does its main jobs away from the sources. CALLVIZ may be in a build folder,
which is then installed here, or be installed already."""

import json
import os
import shlex
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import CALLVIZ, ROOT, Profile, compile_program, need

SAMPLE = ROOT / "samples" / "raytracer.prof"
SOURCE = """
static volatile int sink;
/* Long enough that samples fall under main, and not only in the exit code. */
void leaf(void) { for (int i = 0; i < 20000000; i++) sink++; }
int main(void) { for (int i = 0; i < 7; i++) leaf(); return 0; }
"""


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    above = Path(CALLVIZ).parents[1]
    if not (above / "meson-info").exists():
        return above
    stage = tmp_path_factory.mktemp("stage")
    install = [need("meson"), "install", "-C", above, "--no-rebuild", "--destdir", stage]
    subprocess.run(install, check=True, capture_output=True)
    [program] = stage.rglob("bin/callviz")
    return program.parents[1]


@pytest.fixture
def installed(prefix, tmp_path):
    def run(*args, **options):
        command = [prefix / "bin" / "callviz", *args]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def build(folder, *flags):
    (folder / "prog.c").write_text(SOURCE)
    return compile_program(folder, [folder / "prog.c"], *flags)


def calls_of_leaf(text):
    return Profile(json.loads(text)).function("leaf")["calls"]


def words(svg):
    return set(" ".join(ElementTree.parse(svg).getroot().itertext()).split())


@pytest.mark.parametrize(
    "source, target",
    [
        ("docs/callviz.1", "man/man1/callviz.1"),
        ("docs/run.md", "doc/callviz/run.md"),
        ("completions/callviz.bash", "bash-completion/completions/callviz"),
        ("completions/_callviz", "zsh/site-functions/_callviz"),
    ],
)
def test_the_manual_and_completions_are_where_their_readers_look(prefix, source, target):
    assert (prefix / "share" / target).read_bytes() == (ROOT / source).read_bytes()


def test_a_report_becomes_every_kind_of_output_with_no_other_program(installed, tmp_path):
    outputs = [f"--output=out.{kind}" for kind in ("dot", "svg", "png", "pdf", "html")]
    installed(*outputs, input=SAMPLE.read_bytes(), env={**os.environ, "PATH": "/nonexistent"})
    assert {"nearest_hit", "trace_ray", "main"} <= words(tmp_path / "out.svg")
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "out.pdf").read_bytes().startswith(b"%PDF")
    assert "nearest_hit" in (tmp_path / "out.dot").read_text()
    assert "nearest_hit" in (tmp_path / "out.html").read_text()


def test_gmon_out_is_read_beside_its_program(installed, tmp_path):
    subprocess.run([build(tmp_path, "-pg")], cwd=tmp_path, check=True)
    assert calls_of_leaf(installed("./prog", "-Tjson")) == 7


@pytest.mark.parametrize("flag", ["-pg", "-finstrument-functions"])
def test_run_finds_its_runtimes(installed, tmp_path, flag):
    installed("run", "-o", "hot.svg", "-o", "hot.json", "--", build(tmp_path, flag))
    assert calls_of_leaf((tmp_path / "hot.json").read_text()) == 7
    assert "main" in words(tmp_path / "hot.svg")


def test_the_tracer_links_through_pkg_config(prefix, installed, tmp_path):
    [description] = prefix.rglob("callviz-trace.pc")
    query = [need("pkg-config"), f"--define-variable=prefix={prefix}", "--libs", description]
    flags = shlex.split(subprocess.check_output(query, text=True))
    program = build(tmp_path, "-finstrument-functions", *flags)
    environment = {"LD_LIBRARY_PATH": description.parents[1], "CALLVIZ_TRACE": "prog.trace"}
    subprocess.run([program], cwd=tmp_path, env=environment, check=True)
    assert calls_of_leaf(installed("prog.trace", "-Tjson")) == 7
