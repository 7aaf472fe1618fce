"""DTrace's aggregations of stacks."""

import re

from support import DATA, callviz, corpus, profile

SAMPLE = DATA / "dtrace" / "mixed.dtrace"


def test_stacks_and_modules():
    result = profile(SAMPLE)
    assert (result["format"], result["samples"]) == ("dtrace", 20)
    assert {(f["module"], f["name"]): (f["self"], f["total"]) for f in result["functions"]} == {
        ("server", "main"): (0, 15),
        ("server", "Table::find(char const*, int)"): (12, 12),
        ("libc.so.1", "__read"): (0, 3),
        ("unix", "sys_syscall"): (0, 3),
        ("genunix", "read"): (0, 3),
        ("zfs", "arc_read"): (3, 3),
        ("backup", "main"): (0, 5),
        ("backup", "[unknown]"): (0, 5),
        (None, "[unknown]"): (5, 5),
    }
    assert result.edges()["read", "arc_read"]["total"] == 3
    assert result.codes() == {"few-samples"}


def test_a_key_before_the_stack_is_a_thread():
    assert profile("--thread", "backup", SAMPLE)["total"] == 5


def test_blank_lines_and_crlf_change_nothing():
    text = "A title\n" + SAMPLE.read_text().replace("\n", " \r\n\r\n")
    assert profile(stdin=text)["functions"] == profile(SAMPLE)["functions"]


def test_a_cut_drops_the_unfinished_stack():
    text = SAMPLE.read_text()
    for end in text.index("find"), text.index("               12"), text.index("2\n  backup"):
        result = profile(stdin=text[:end])
        assert result["total"] == 3
        assert "truncated-input" in result.codes()


def test_a_histogram_is_not_read_as_a_count():
    text = SAMPLE.read_text() + (
        "\n              server`poll+0x1\n\n"
        "           value  ------------- Distribution ------------- count\n"
        "               1 |@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@@ 9\n"
    )
    result = profile(stdin=text)
    assert result["total"] == 20
    assert "skipped-lines" in result.codes()


def test_nothing_usable_is_an_error():
    assert "count()" in callviz("-fdtrace", stdin="hello\n", status=1).err


def test_corpus():
    path = corpus("dtrace/go.dtrace")
    counts = re.findall(r"^ +(\d+)$", path.read_text(), re.MULTILINE)
    assert profile(path)["total"] == sum(map(int, counts))
