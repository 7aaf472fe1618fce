"""Very Sleepy's captures, in each of its layouts."""

import gzip
import io
import struct
import zipfile
from collections import Counter

import pytest
from support import DATA, callviz, corpus, profile

NUMBERED = {
    "Stats.txt": "Filename: C:\\bin\\demo.exe\nDuration: 2.0\nSamples: 2000\n",
    "Symbols.txt": r"""sym0 "demo" "main" "\\host\demo.c" 3
sym1 "demo" "walk<int, int>" "\\host\demo.c" 9
sym2 "ntdll" "NtWait" "[unknown]" 0
""",
    "Callstacks.txt": "0.25 sym0\n0.5 sym1 sym0\n1.0 sym1 sym1 sym0\n0.25 sym2 sym1 sym0\n",
    "Version 0.82 required": "0.82\n",
}
ADDRESSES = {
    "minidump.dmp": "MDMP",
    "Symbols.txt": r"""0x10 "demo" "main" "\\\\host\\demo.c" 4
0x20 "demo" "walk<int, int>" "\\\\host\\demo.c" 10
0x28 "demo" "walk<int, int>" "\\\\host\\demo.c" 11
0x7f "ntdll" "NtWait" "" 0
""",
    "Callstacks.txt": "0.25 0x10\n5e-001 0x20 0x10\n1 0x28 0x20 0x10\n0.25 0x7f 0x20 0x10\n",
    "Version 0.90 required": "0.90\n",
}
THREADED = {
    **ADDRESSES,
    "Callstacks.txt": " 0x10\n 7 0.25\n 0x20 0x10\n 7 0.125 8 0.375\n"
    " 0x28 0x20 0x10\n 8 1\n 0x7f 0x20 0x10\n 9 0.25\n",
    "Threads.txt": "7\nui\n9\n\n8\npool\n",
}


def capture(members, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, text in members.items():
            archive.writestr(zipfile.ZipInfo(name), text.replace("\n", "\r\n"), method)
    return data.getvalue()


def changed(members, name, old, new):
    assert old in members[name]
    return {**members, name: members[name].replace(old, new)}


LAYOUTS = {
    "numbered": capture(NUMBERED),
    "addresses": capture(ADDRESSES),
    "threaded": capture(THREADED),
    "unquoted": capture(changed(ADDRESSES, "Symbols.txt", '"walk<int, int>"', "walk<int, int>")),
    "decimal-commas": capture(changed(NUMBERED, "Callstacks.txt", ".", ",")),
    "lower-case-in-a-folder": capture({"run/" + k.lower(): v for k, v in NUMBERED.items()}),
    "bom-and-blank-lines": capture(
        {k: "\ufeff" + v.replace("\n", " \n\n") for k, v in NUMBERED.items()}
    ),
    "gzip": gzip.compress(capture(NUMBERED)),
    "stored": (DATA / "sleepy" / "threaded.sleepy").read_bytes(),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout):
    result = profile(stdin=LAYOUTS[layout])
    assert (result["format"], result["metric"], result["unit"]) == (
        "sleepy",
        "wall time",
        "seconds",
    )
    assert (result["total"], result["samples"], result.codes()) == (2, None, set())
    walk = result.function("walk<int, int>")
    assert (walk["self"], walk["total"]) == (1.5, 1.75)
    assert (walk["module"], walk["file"]) == ("demo", r"\\host\demo.c")
    assert result.function("NtWait")["file"] is None


@pytest.mark.parametrize(("pattern", "total"), [("ui", 0.375), ("pool", 1.375), ("^9$", 0.25)])
def test_threads(pattern, total):
    assert profile("--thread", pattern, stdin=LAYOUTS["threaded"])["total"] == total


def test_lines():
    result = profile("--lines", stdin=LAYOUTS["addresses"])
    assert {f["line"]: f["self"] for f in result.named("walk<int, int>")} == {10: 0.5, 11: 1}


def test_escaped_quotes():
    members = changed(ADDRESSES, "Symbols.txt", "NtWait", r"operator \"\"_km")
    assert profile(stdin=capture(members)).function('operator ""_km')["self"] == 0.25


def test_bad_line_is_reported():
    result = profile(stdin=capture(changed(NUMBERED, "Callstacks.txt", "sym2", "sym9")))
    assert result["total"] == 1.75
    (warning,) = result["warnings"]
    assert warning["code"] == "skipped-lines"
    assert "Callstacks.txt" in warning["message"]


def with_declared_size(size):
    data = bytearray(capture(ADDRESSES))
    struct.pack_into("<I", data, data.rindex(b"Callstacks.txt") - 22, size)
    return bytes(data)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (with_declared_size(2**30 + 1), "limit of 1 GiB"),
        (with_declared_size(10), "damaged"),
        (capture(NUMBERED, zipfile.ZIP_STORED).replace(b"0.25", b"9.25"), "damaged"),
        (capture(NUMBERED)[:-30], "cut short"),
        (capture(NUMBERED, zipfile.ZIP_BZIP2), "not packed with deflate"),
        (capture({"notes.txt": "hello"}), "lacks Very Sleepy's"),
        (capture({**NUMBERED, "old/Symbols.txt": ""}), "more than one capture"),
        (capture({**NUMBERED, "Callstacks.txt": ""}), "no stacks"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input(data, cause):
    assert cause in callviz(stdin=data, status=1).err


def test_corpus_against_a_count_of_its_stacks():
    path = corpus("sleepy/val3_sleepy.sleepy")
    with zipfile.ZipFile(path) as archive:
        symbols, stacks = (archive.read(n).decode() for n in ("Symbols.txt", "Callstacks.txt"))
    names = {line.split()[0]: line.split('"')[3] for line in symbols.splitlines()}
    own, total = Counter(), Counter()
    for seconds, *keys in map(str.split, stacks.splitlines()):
        own[keys[0]] += float(seconds)
        total.update(dict.fromkeys(keys, float(seconds)))
    result = profile(path)
    assert result.names() == sorted(names.values())
    for key, name in names.items():
        function = result.function(name)
        assert (function["self"], function["total"]) == pytest.approx((own[key], total[key]))
