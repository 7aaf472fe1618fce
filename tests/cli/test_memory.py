"""Under any limit on memory, callviz gives its usual result, or says why and changes nothing."""

import gzip
import json
import resource

import pytest
from support import DATA, ROOT, SANITIZED, callviz, compile_program
from test_perf_data import CXX, DWARF, record

pytestmark = pytest.mark.skipif(SANITIZED, reason="the sanitizers need unlimited address space")

SAMPLE = ROOT / "samples" / "raytracer.prof"
CANNOT_START = 127  # the loader's status


def limited(kilobytes, kind=resource.RLIMIT_AS):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (kilobytes * 1024,) * 2)}


def stacks(count):
    return "".join(f"main;group{i % 300};function_{i} {i % 7 + 1}\n" for i in range(count))


def sweep(output, *args, step, kind=resource.RLIMIT_AS):
    """Raises the limit until callviz succeeds, and returns the messages that it gave before."""
    callviz("-q", "-o", output, *args)
    usual = output.read_bytes()
    output.write_text("old")
    files = set(output.parent.iterdir())
    messages = []
    for kilobytes in range(6000, 500_000, step):
        done = callviz("-q", "-o", output, *args, status=None, **limited(kilobytes, kind))
        if done.returncode == 0:
            break
        if done.returncode == CANNOT_START and not messages:
            continue
        assert done.returncode == 1, (kilobytes, done.err)
        [message] = done.err.splitlines()
        assert message.startswith("callviz: ") and "out of memory" in message
        assert (output.read_text(), set(output.parent.iterdir())) == ("old", files)
        messages.append(message)
    assert output.read_bytes() == usual
    return messages


@pytest.mark.parametrize("kind, flag", [(resource.RLIMIT_AS, "-v"), (resource.RLIMIT_DATA, "-d")])
def test_the_message_names_the_limit(kind, flag):
    done = callviz("-Tjson", stdin=stacks(100_000), status=1, **limited(30_000, kind))
    assert done.err.startswith(f"callviz: out of memory under `ulimit {flag} 30000`")
    assert not done.out


def test_stacks(tmp_path):
    (tmp_path / "in.gz").write_bytes(gzip.compress(stacks(20_000).encode()))
    assert sweep(tmp_path / "out.json", tmp_path / "in.gz", "--hide", "group1", step=2000)


def test_a_library_that_does_not_check(tmp_path):
    """YAJL grows its buffer for a long string."""
    functions = [{"id": 0, "name": "f" * 4_000_000}]
    events = [{"callchain": [0], "cost": [1]}]
    text = json.dumps({"version": 0, "functions": functions, "events": events})
    (tmp_path / "in.json").write_text(text)
    assert sweep(tmp_path / "out.csv", tmp_path / "in.json", step=2000)


def test_symbols_and_lines_are_not_quietly_lost(tmp_path):
    inputs = [DATA / "gmon" / "demo.elf", DATA / "gmon" / "demo.gmon"]
    assert sweep(tmp_path / "out.json", *inputs, "--lines", step=60)


def test_perf_does_not_quietly_lose_frames(tmp_path):
    program = compile_program(tmp_path, [CXX], "-O2", "-g", compiler="g++")
    assert sweep(tmp_path / "out.csv", record(tmp_path, DWARF, program), step=6000)


@pytest.mark.parametrize("name", ["out.svg", "out.png"])
def test_graphviz(tmp_path, name):
    messages = sweep(tmp_path / name, SAMPLE, "--dpi", "800", step=8000)
    assert any("Graphviz ran out of memory and could not lay out" in m for m in messages)
    assert name == "out.svg" or "could not draw" in messages[-1]


def test_run_has_its_own_status_and_tidies_up(tmp_path):
    """The symbols take no room in the program, but callviz must read them."""
    name = "f" * 12_000_000
    (tmp_path / "prog.c").write_text(f"void {name}(void) {{}} int main(void) {{ {name}(); }}")
    program = compile_program(tmp_path, [tmp_path / "prog.c"], "-finstrument-functions")
    (temporary := tmp_path / "tmp").mkdir()
    (output := tmp_path / "out.json").write_text("old")
    command = ["run", "-q", "-o", output, "--", program]
    done = callviz(*command, status=125, env={"TMPDIR": temporary}, **limited(20_000))
    assert done.err.startswith("callviz: out of memory")
    assert (output.read_text(), list(temporary.iterdir())) == ("old", [])
