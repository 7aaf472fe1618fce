"""The limits of docs/limits.md, and large inputs below them, under caps on memory and CPU time."""

import csv
import gzip
import io
import json
import re
import resource
import zipfile

import pytest
from support import DATA, ROOT, SANITIZED, callviz, profile

MIB = 1 << 20
LONG = 200_000


def capped(mebibytes, seconds=20):
    """Options for `callviz`. The caps catch growth out of step with the input, not slowness."""

    def set_caps():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds * (10 if SANITIZED else 1),) * 2)
        if not SANITIZED:
            resource.setrlimit(resource.RLIMIT_AS, (mebibytes * MIB,) * 2)

    return {"preexec_fn": set_caps, "timeout": 1200}


def refusal(*args, stdin=b"", mebibytes=256):
    done = callviz(*args, stdin=stdin, status=1, **capped(mebibytes))
    assert not done.out
    return done.err


def test_a_line_may_have_16_mib():
    name = "f" * (16 * MIB - len("main; 1"))
    assert profile(stdin=f"main;{name} 1\n", **capped(512)).names() == [name, "main"]
    message = refusal(stdin=f"main 1\nmain;{name} 12\n")
    assert "<stdin>:2:" in message and "limit of 16 MiB" in message


def test_a_line_of_16_mib_may_end_in_crlf():
    text = "main 1\r\n" + "f" * (16 * MIB - 2) + " 1\r\n"
    assert profile(stdin=text, **capped(512))["total"] == 2


LINE_FORMATS = ["prof", "axe", "bpf", "callgrind", "collapse", "dtrace", "hprof", "perf", "xperf"]


@pytest.mark.parametrize("name", LINE_FORMATS)
def test_an_endless_line_is_refused(name):
    assert "limit of 16 MiB" in refusal("-f", name, stdin=gzip.compress(b"x" * MIB) * 4000)


def test_a_stack_may_have_a_million_frames():
    done = callviz("-Tcsv", stdin="f;" * 999_999 + "g 7\n", **capped(512))
    assert {row["name"]: row["total"] for row in csv.DictReader(io.StringIO(done.out))} == {
        "f": "7",
        "g": "7",
    }


TOO_DEEP = {
    "collapse": ("", "f;", "f 1\n"),
    "perf": ("prog 1 1.0: 1 cycles:\n", "\t1 f (m)\n", "\t1 f (m)\n\n"),
    "dtrace": ("\n", "  m`f+0x1\n", "  m`f+0x1\n  1\n"),
}


@pytest.mark.parametrize("name", TOO_DEEP)
def test_a_deeper_stack_is_refused(name):
    head, frame, tail = TOO_DEEP[name]
    assert "limit of 1000000 frames" in refusal("-f", name, stdin=head + frame * 10**6 + tail)


def test_over_five_million_functions_are_refused():
    block = "".join(f"@{i:x} 1\n" for i in range(50_000))
    text = "".join(block.replace("@", f"f{i}_") for i in range(100)) + "last 1\n"
    message = refusal(stdin=text, mebibytes=2048)
    assert "<stdin>:5000001:" in message and "limit of 5000000 functions" in message


def test_a_streamed_gzip_bomb_is_refused():
    comment = gzip.compress(b"#" * (15 * MIB) + b"\n")
    bomb = gzip.compress(b"events: Ir\nfn=f\n1 1\n") + comment * 1000
    assert "over 1 GiB and over 1,000 times" in refusal(stdin=bomb)


def test_a_stream_may_pass_1_gib_at_a_lower_ratio():
    comment = gzip.compress(b"#" * MIB + b"\n", compresslevel=1)
    packed = gzip.compress(b"events: Ir\nfn=f\n") + (comment + gzip.compress(b"1 1\n")) * 1100
    assert profile(stdin=packed, **capped(256))["total"] == 1100


@pytest.mark.parametrize("level", [1, 9])  # under and over 1,000 times the packed size
def test_a_gzip_bomb_in_a_format_held_whole_is_refused(level):
    head = gzip.compress((DATA / "pprof" / "cpu.pb").read_bytes())
    bomb = head + gzip.compress(bytes(16 * MIB), compresslevel=level) * 250
    assert "over 1 GiB, the limit" in refusal("-fpprof", stdin=bomb, mebibytes=1536)


def test_a_zip_member_that_hides_its_size_is_refused():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("Symbols.txt", "\n" * (8 * MIB))
        archive.writestr("Callstacks.txt", "1 sym1\n")
    true_size, false_size = ((size).to_bytes(4, "little") for size in (8 * MIB, 100))
    assert buffer.getvalue().count(true_size) >= 2
    assert "damaged" in refusal(stdin=buffer.getvalue().replace(true_size, false_size))


def test_a_picture_may_have_2000_functions(tmp_path):
    def lone(count):
        return "".join(f"f{i} 1\n" for i in range(count))

    everything = ["-n0", "-e0", "--no-header"]
    assert callviz(*everything, "-Tplain", stdin=lone(2000)).out.count("\nnode ") == 2000
    assert callviz(*everything, "-Tdot", stdin=lone(2001)).out.count("self: 1 ") == 2001
    assert "limit of 2,000" in refusal(*everything, "-o", tmp_path / "a.svg", stdin=lone(2001))
    assert not list(tmp_path.iterdir())


def test_a_name_cannot_stall_the_demangler():
    def back_reference(number):
        digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
        return f"S{digits[number // 36].strip('0')}{digits[number % 36]}_"

    # Each type holds the one before twice, and libiberty searches them all for a parameter pack.
    levels = "".join(f"S_I{back_reference(i) * 2}E" for i in range(60))
    name = f"_Z1fDp1aIS_IiE{levels}E"
    text = f"events: Ir\nfn={name}\n1 1\nfn=_Z1gIJilEEvDpT_\n1 1\n"
    assert profile(stdin=text, **capped(256)).names() == [name, "void g<int, long>(int, long)"]


def long_profile(shape, source):
    """Every function costs 1, and calls the next. In a cycle the last calls f1 again."""
    names = ["main"] + [f"f{i}" for i in range(1, LONG)]
    if source == "stacks":
        rows = [{"parent": i - 1 if i else None, "function": i, "self": 1} for i in range(LONG)]
        rows += [{"parent": LONG - 1, "function": 1, "self": 0}] * (shape == "cycle")
        links = {"tree": rows}
    else:
        pairs = [(i, i + 1) for i in range(LONG - 1)] + [(LONG - 1, 1)] * (shape == "cycle")
        links = {"calls": [{"caller": a, "callee": b, "count": 1} for a, b in pairs]}
    functions = [{"id": i, "name": name, "self": 1} for i, name in enumerate(names)]
    return json.dumps({"callviz": 1, "totals_from": source, "functions": functions, **links})


@pytest.mark.parametrize("source", ["stacks", "counts"])
@pytest.mark.parametrize("shape", ["chain", "cycle"])
def test_200000_functions_in_a_row(tmp_path, shape, source):
    types = ["dot", "top", "tree", "json", "md", "csv", "html", "svg"]
    paths = {name: tmp_path / f"out.{name}" for name in types}
    outputs = [f"--output={path}" for path in paths.values()]
    callviz(*outputs, stdin=long_profile(shape, source), **capped(1024, seconds=60))

    result = json.loads(paths["json"].read_text())
    totals = {f["name"]: f["total"] for f in result["functions"]}
    assert totals == {f"f{i}" if i else "main": LONG - i for i in range(LONG)}
    assert [cycle["total"] for cycle in result["cycles"]] == [LONG - 1] * (shape == "cycle")
    assert paths["csv"].read_text().count("\n") == LONG + 1
    assert 5 <= paths["svg"].read_text().count('class="node"') <= 40
    for name, path in paths.items():
        assert "f1" in path.read_text(), name
        assert path.stat().st_size < 400 * LONG, name
        path.unlink()


def test_every_warning_code_is_in_the_manual():
    raising = re.compile(r'(?:warn|cv_warnings_add)\([^"();]*"([a-z-]+)",')
    sources = (ROOT / "src").rglob("*.c")
    raised = {code for path in sources for code in raising.findall(path.read_text())}
    manual = (ROOT / "docs" / "limits.md").read_text()
    assert set(re.findall(r"^\| `([a-z-]+)` \|", manual, re.MULTILINE)) == raised
