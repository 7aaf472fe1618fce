"""perf.data, whose addresses callviz names, against perf report and arithmetic."""

import json
import os
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
from pytest import approx
from support import DATA, callviz, compile_program, need, profile

C, CXX = DATA / "locations" / "inlined.c", DATA / "locations" / "sorts.cpp"
DWARF = ["-e", "cpu-clock:u", "-F", "999", "--call-graph", "dwarf,4096", "--user-callchains"]


def perf(*args):
    done = subprocess.run([need("perf"), *map(str, args)], capture_output=True, check=True)
    return done.stdout.decode()


def record(folder, options, *command):
    """Without -N, perf would keep a copy of the program in ~/.debug."""
    try:
        perf("record", "-N", "-o", folder / "perf.data", *options, "--", *command)
    except subprocess.CalledProcessError as error:
        pytest.skip(f"perf may not record this here: {error.stderr}")
    return folder / "perf.data"


def recursive(result, name):
    return result.function(name)["cycle"] is not None or (name, name) in result.edges()


@pytest.fixture(scope="module")
def sorts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sorts")
    program = compile_program(folder, [CXX], "-O2", "-g", compiler="g++")
    return program, record(folder, DWARF, program)


@pytest.fixture
def inlined(tmp_path):
    (tmp_path / "bin").mkdir()
    return compile_program(tmp_path / "bin", [C], "-O2", "-g")


def test_overloads_stay_apart(sorts):
    result = profile(sorts[1])
    report = perf("report", "-i", sorts[1], "-n", "--no-children", "--no-demangle", "-g", "none")
    for name, mangled in (("work(int)", "_Z4worki"), ("work(long)", "_Z4workl")):
        theirs = re.search(rf"% +(\d+) .* {mangled}\b", report)
        assert result.function(name)["samples"] == int(theirs[1])
    assert result.function("work(int)")["self"] > 3 * result.function("work(long)")["self"]
    assert not result.codes() - {"lost-samples"}


def test_main_is_not_recursive(sorts):
    text = perf("script", "-i", sorts[1])
    for result in (profile(sorts[1]), profile(stdin=text), profile(sorts[0], "-", stdin=text)):
        assert not recursive(result, "main")
        assert result.percent(result.function("main")["total"]) > 90


def test_text_is_named_from_an_executable_that_is_given(sorts):
    text = perf("script", "-i", sorts[1])
    ours, theirs = profile(sorts[0], "-", stdin=text), profile(sorts[1])
    assert ours.function("work(long)")["self"] == approx(theirs.function("work(long)")["self"])
    assert "executable-mismatch" in profile(DATA / "gmon" / "demo.elf", "-", stdin=text).codes()


def sample(*frames):
    lines = "".join(f"\t{address:16x} {frame}\n" for address, frame in frames)
    return f"prog 7 1.0: 1 cycles:\n{lines}\t{0x27304:16x} start+0x84 (inlined)\n\n"


MAIN, SORT, LEAF = "main+0x76 (/prog)", "sort+0x76 (inlined)", (0x2000, "leaf+0x0 (/prog)")


@pytest.mark.parametrize(
    ("frames", "is_recursive"),
    [
        ([LEAF, (0x1166, MAIN), (0x1166, SORT), (0x1166, MAIN)], False),
        ([LEAF, (0x1166, MAIN), (0x1166, MAIN)], False),
        ([(0x1166, MAIN), (0x1166, MAIN)], False),
        ([(0x1100, "main+0x10 (/prog)"), (0x1166, MAIN), (0x1166, MAIN)], True),
        ([LEAF, *[(0x1166, MAIN)] * 3], True),
        ([LEAF, *[(0x1166, SORT), (0x1166, MAIN)] * 2], True),
    ],
)
def test_a_repeated_host_is_told_from_recursion(frames, is_recursive):
    assert recursive(profile(stdin=sample(*frames)), "main") == is_recursive


def test_inlined_frames_have_their_hosts_module(sorts):
    assert all(f["module"] for f in profile(sorts[1])["functions"] if f["name"] != "[unknown]")
    hidden = profile(sorts[1], "--hide-module", "libc")
    assert not [name for name in hidden.names() if re.search("malloc$|tcache", name)]


def test_a_baseline_with_perfs_own_names_passes(sorts, tmp_path):
    old = profile(stdin=perf("script", "-i", sorts[1]))
    for key in ("lines", "locations", "facts"):
        old.pop(key, None)
    (tmp_path / "old.json").write_text(json.dumps(old))
    gate = ["--fail-above", "1", "--fail-above", ".=1"]
    result = profile(sorts[1], "--baseline", tmp_path / "old.json", *gate)
    assert result.function("work")["change"]["total"]["verdict"] == "unchanged"


@pytest.mark.parametrize("options", [DWARF, ["-e", "cpu-clock:u"], ["-e", "cpu-clock:u", "-g"]])
@pytest.mark.parametrize("build", [["gcc"], ["gcc", "-no-pie"], ["clang", "-gdwarf-4"]])
def test_lines_agree_with_perf_report(tmp_path, options, build):
    program = compile_program(tmp_path, [C], "-O2", "-g", *build[1:], compiler=build[0])
    data = record(tmp_path, options, program, 10000000)
    result, ours = profile(data), Counter()
    for line in result["lines"]:
        ours[f"{Path(line['file']).name}:{line['line']}"] += line["self"] / result["period"]
    report = perf("report", "-i", data, "-n", "--no-children", "-g", "none", "--sort", "srcline")
    theirs = re.findall(r"% +(\d+) +((?:mix\.h|inlined\.c):[1-9]\d*)", report)
    assert len(theirs) >= 3
    assert {place: int(count) for count, place in theirs} == approx({p: ours[p] for _, p in theirs})
    assert result.edges()["main", "heavy"]["inlined"]
    assert "mix.h:" in callviz(data, "--lines", "-Ttop").out
    assert "heavy" not in profile(data, "--no-inline").names()


@pytest.mark.parametrize("options", [[], ["--no-buildid"], ["--buildid-mmap"]])
def test_a_moved_executable(tmp_path, inlined, options):
    data = record(tmp_path, [*DWARF, *options], inlined, 10000000)
    before = profile(data)
    (tmp_path / "new").mkdir()
    moved = inlined.rename(tmp_path / "new" / "prog")
    missing = profile(data)
    assert "executable-mismatch" in missing.codes()
    assert "heavy" not in missing.names()
    (tmp_path / "tmp").mkdir()
    env = {**os.environ, "TMPDIR": str(tmp_path / "tmp")}
    for given in ([moved], ["--symbol-path", moved.parent]):
        after = profile(*given, data, env=env)
        # A sample may also meet the loader's _start.
        starts = [[f["total"] for f in side.named("_start")] for side in (before, after)]
        assert starts[0] and starts[0] == starts[1]
        assert after.function("heavy") | {"id": 0} == before.function("heavy") | {"id": 0}
        assert after.codes() == before.codes()
    assert list((tmp_path / "tmp").iterdir()) == []


def test_another_build_is_never_used(tmp_path, inlined):
    data = record(tmp_path, DWARF, inlined, 10000000)
    kept = shutil.copy(inlined, tmp_path / "kept")
    compile_program(inlined.parent, [C], "-O1", "-g")
    for given in ([], [inlined]):
        result = profile(*given, data)
        assert "executable-mismatch" in result.codes()
        assert not {"main", "heavy"} & set(result.names())
    assert "heavy" in profile(kept, data).names()


def test_a_change_is_noticed_without_build_ids(tmp_path, inlined):
    data = record(tmp_path, [*DWARF, "--no-buildid"], inlined, 10000000)
    compile_program(inlined.parent, [C], "-O1", "-g")
    assert "modified since" in callviz(data).err


def test_a_damaged_or_stripped_executable(tmp_path, inlined):
    data = record(tmp_path, DWARF, inlined, 10000000)
    whole = profile(data)["total"]
    subprocess.run([need("strip"), inlined], check=True)
    assert "stripped" in profile(data).codes()
    inlined.write_bytes(inlined.read_bytes()[:5000])
    for given in ([], [inlined]):
        result = profile(*given, data)
        assert result["total"] == approx(whole)
        assert "damaged" in " ".join(w["message"] for w in result["warnings"])


def test_lost_samples_in_text():
    text = sample(LEAF) * 17 + "prog 7 2.0: PERF_RECORD_LOST lost 8\n"
    assert "lost 32% of the samples" in callviz(stdin=text).err


def test_lost_samples_in_a_recording(tmp_path, inlined):
    """The shell stops perf while the program runs, so that perf's buffer overflows."""
    script = f"kill -STOP $PPID; {inlined} 10000000; kill -CONT $PPID; {inlined} 10000000"
    data = record(tmp_path, [*DWARF, "-m", "16"], "sh", "-c", script)
    assert "lost-samples" in profile(data).codes()


@pytest.mark.parametrize("options", [[], ["-g"]])
def test_a_tracepoint_is_weighted_by_its_period(tmp_path, inlined, options):
    script = f"{inlined} 20000000; for i in 1 2 3 4 5 6 7 8 9; do sleep 0; done"
    data = record(tmp_path, ["-e", "sched:sched_stat_runtime", *options], "sh", "-c", script)
    report = perf("report", "-i", data, "--no-children", "-g", "none", "--sort", "comm")
    theirs = float(re.search(r"([\d.]+)% +prog", report)[1])
    ours = 100 * profile(data, "--thread", "prog")["total"] / profile(data)["total"]
    assert ours == approx(theirs, abs=0.011)


def test_a_folder_from_threads(tmp_path, inlined):
    data = record(tmp_path, [*DWARF, "--threads"], inlined, 10000000)
    assert data.is_dir()
    assert profile(data)["samples"] == len(perf("script", "-i", data, "-F", "tid").split())
    assert "heavy" in profile(data).names()
