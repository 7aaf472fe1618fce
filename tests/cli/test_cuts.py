"""Every sample profile: cut short, saved in other ways, and piped."""

import codecs
import gzip
import json
import os
import random
import re
import subprocess
from functools import cache

import pytest
from support import CALLVIZ, DATA, ROOT, Profile, callviz, profile

DEMO = DATA / "gmon" / "demo.elf"
BINARY = ["gmon/**/*.gmon", "pprof/*", "pstats/*.pstats", "sleepy/*", "trace/version1/*.trace"]
TEXT = ["axe/*", "callgrind/*", "callviz/*", "collapse/*", "dtrace/*", "hprof/*", "json/*"]
TEXT += ["perf/*.perf", "prof/*", "sysprof/*", "trace-log/*", "xperf/*"]
BINARY += ["gperftools/*.prof"]
TEXT += ["bpf/*", "chrome/*", "cpuprofile/*", "gperftools/*.heap"]
REFUSED = {"prof/empty-tables.prof", "pprof/allocs-delta.pb.gz"}
# These have lengths or an end mark. In the others, a cut between two records leaves no trace.
SHOW_EVERY_CUT = {
    "axe",
    "callviz",
    "chrome",
    "cpuprofile",
    "gperftools",
    "hprof",
    "json",
    "pprof",
    "pstats",
    "sleepy",
    "sysprof",
    "trace",
}
# These are also written without a last line end, so a last number may or may not be whole.
END_IN_A_NUMBER = {"collapse", "xperf", "trace-log"}
REPORTS_OF_LOSS = {"truncated-input", "skipped-lines", "unbalanced-trace"}
CUTS = 10


def samples(patterns):
    found = [sorted(DATA.glob(pattern)) for pattern in patterns]
    assert all(found)
    names = [str(path.relative_to(DATA)) for paths in found for path in paths]
    return [name for name in names if name not in REFUSED]


def format_of(sample):
    return sample.split("/")[0]


def executable(sample):
    return {
        "gmon": [(DATA / sample).with_suffix(".elf")],
        "trace": [DATA / "trace" / "version1" / "scenes.elf"],
        "trace-log": [DEMO],
        "gperftools": [DEMO],
    }.get(format_of(sample), [])


def facts(result):
    """All but what depends on the input's name."""
    return {**result, "title": None, "warnings": result.codes()}


@cache
def whole(sample):
    return profile(*executable(sample), DATA / sample)


def piped(sample, data):
    return profile(*executable(sample), "-", stdin=data)


def read_or_refuse(*args, **options):
    """The profile, or None after a proper error."""
    done = callviz("-Tjson", *args, status=None, **options)
    assert done.returncode in (0, 1), done.err
    if done.returncode == 1:
        assert done.err.startswith("callviz: ") and not done.out
        return None
    assert all(line.startswith("callviz: ") for line in done.err.splitlines()), done.err
    result = Profile(json.loads(done.stdout))
    result.check_invariants()
    return result


def read_silently(sample, data):
    result = read_or_refuse(*executable(sample), "-", stdin=data)
    return None if not result or result.codes() & REPORTS_OF_LOSS else result


def decoded(data):
    return data.decode("utf-16" if data.startswith(codecs.BOM_UTF16_LE) else "utf-8-sig", "ignore")


def cut_leaves_no_trace(sample, data, length):
    kind = format_of(sample)
    if kind in SHOW_EVERY_CUT:
        return False
    if kind == "gmon":
        return not read_silently(sample, data[: length - 1])
    kept = decoded(data[:length])
    last_line = kept.rpartition("\n")[2].strip()
    lost = decoded(data)[len(kept) :].partition("\n")[0].strip()
    if kind == "prof" and set(last_line + lost) == {"-"}:
        return True  # the rule between two entries
    return not last_line or not lost or (kind in END_IN_A_NUMBER and last_line[-1].isdigit())


def numbers(result):
    functions = sorted((f["name"], f["self"], f["calls"] or 0) for f in result["functions"])
    return functions, {edge: call["count"] for edge, call in result.edges().items()}


@pytest.mark.parametrize("sample", samples(BINARY + TEXT))
def test_a_cut_is_refused_or_reported(sample):
    data = (DATA / sample).read_bytes()
    for length in random.Random(sample).sample(range(1, len(data)), CUTS):
        result = read_silently(sample, data[:length])
        if result and numbers(result) != numbers(whole(sample)):
            assert cut_leaves_no_trace(sample, data, length), f"silent after {length} bytes"
            if result["metric"] == whole(sample)["metric"]:
                assert set(result.names()) <= set(whole(sample).names()), f"after {length} bytes"


@pytest.mark.parametrize("sample", samples(BINARY + TEXT))
def test_gzip_and_pipes_change_nothing(sample):
    data = (DATA / sample).read_bytes()
    packed = gzip.compress(data)
    in_two_members = gzip.compress(data[:2]) + gzip.compress(data[2:]) + bytes(512)
    for variant in (data, packed, in_two_members):
        assert facts(piped(sample, variant)) == facts(whole(sample))
    for length in (random.Random(sample).randrange(3, len(packed)), len(packed) - 1):
        result = read_or_refuse(*executable(sample), "-", stdin=packed[:length])
        assert not result or "truncated-input" in result.codes(), length


@pytest.mark.parametrize("sample", samples(TEXT))
def test_encodings_and_line_ends_change_nothing(sample):
    text = decoded((DATA / sample).read_bytes()).replace("\r\n", "\n")
    windows = text.replace("\n", "\r\n")
    variants = {
        "CRLF": windows.encode(),
        "colours": re.sub(r"\S+", "\033[1;38;5;9m\\g<0>\033(B\033[m\033[K", text).encode(),
        "a terminal's log": ("\033]0;~/work\a\033[?2004l\033]8;;\033\\" + windows).encode(),
        "BOM": codecs.BOM_UTF8 + text.encode(),
        "UTF-16LE": codecs.BOM_UTF16_LE + windows.encode("utf-16-le"),
        "UTF-16BE, packed": gzip.compress(codecs.BOM_UTF16_BE + text.encode("utf-16-be")),
    }
    for name, variant in variants.items():
        assert facts(piped(sample, variant)) == facts(whole(sample)), name


@pytest.mark.parametrize(
    ("sample", "last_words"),
    [
        ("perf/srcline.perf", b"demo  41"),
        ("dtrace/mixed.dtrace", b"matched 2"),
        ("hprof/times.hprof", b"CPU TIME (ms) BEG"),
    ],
)
def test_a_cut_heading_is_not_taken_for_data(sample, last_words):
    data = (DATA / sample).read_bytes()
    assert not read_silently(sample, data[: data.index(last_words) + len(last_words)])


def test_an_escape_sequence_inside_a_name_is_the_names_own():
    names = ["a\033", "b\033]title", "c\033[31mred\033[0m"]
    result = profile(stdin="".join(f"main;{name} 5\n" for name in names))
    assert (result["total"], result.names()) == (15, [*names, "main"])


def test_colours_may_span_reads():
    text = "\033[m" + "main;a 1\n" * 20_000 + "main;\033[01;31ma\033[0m 1\n" * 50_000
    result = profile(stdin=text)
    assert (result["total"], result.names()) == (70_000, ["a", "main"])


def test_a_broken_escape_sequence_ends_with_its_line():
    assert profile(stdin="\033[mmain;a 1\033]0;\nmain;a 2\033[\nmain;a 4\n")["total"] == 7


def test_a_pipe_may_bring_a_byte_at_a_time():
    data = gzip.compress("\ufeffmain;\U0001d453 3\r\nmain 4\r\n".encode("utf-16-le"))
    # A pipe in packet mode gives each write to a read of its own.
    reading, writing = os.pipe2(os.O_DIRECT | os.O_CLOEXEC)
    with subprocess.Popen([CALLVIZ, "-Tjson"], stdin=reading, stdout=subprocess.PIPE) as process:
        os.close(reading)
        for byte in data:
            os.write(writing, bytes([byte]))
        os.close(writing)
        result = Profile(json.load(process.stdout))
    assert {f["name"]: f["self"] for f in result["functions"]} == {"main": 4, "\U0001d453": 3}


@pytest.mark.parametrize("last_line", ["main;b 1234\n", "main;b 12 34\n"])
def test_a_number_that_gzip_cut_is_not_read(last_line):
    stored = gzip.compress(f"main;a 5\n{last_line}".encode(), compresslevel=0)
    result = profile(stdin=stored[: stored.index(b"12") + 2])
    assert (result["total"], result.names()) == (5, ["a", "main"])
    assert "truncated-input" in result.codes()


def test_damaged_gzip_is_refused():
    stored = gzip.compress(b"main;a 5\n", compresslevel=0)
    assert "gzip data is damaged" in callviz(stdin=stored.replace(b"a 5", b"a 6"), status=1).err


def test_a_gzip_member_after_padding_is_not_lost():
    member = gzip.compress(b"main;a 5\n")
    assert profile(stdin=member + bytes(200_000) + member)["total"] == 10


FOUND_BY_FUZZING = ROOT / "tests" / "fuzz" / "inputs"


@pytest.mark.parametrize(
    "name", sorted(str(path.relative_to(FOUND_BY_FUZZING)) for path in FOUND_BY_FUZZING.glob("*/*"))
)
def test_inputs_that_once_failed(name):
    data = (FOUND_BY_FUZZING / name).read_bytes()
    if format_of(name) == "names":
        stacks = b"".join(b"main;" + line + b" 1\n" for line in data.splitlines())
        callviz("-fcollapse", "-n0", stdin=stacks)
        return
    arguments = ["-f", format_of(name), DEMO, "-"]
    read_or_refuse("--lines", *arguments, stdin=data)
    status = 0 if read_or_refuse(*arguments, stdin=data) else 1
    callviz("-Tdot", *arguments, stdin=data, status=status)
