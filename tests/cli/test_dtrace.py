"""DTrace's aggregations of stacks."""

import re

import pytest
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


def frames(*names):
    return "".join(f"{'':14}app`{name}+0x1\n" for name in names)


@pytest.mark.parametrize("width", [9, 17])
def test_a_number_before_the_stack_is_a_key(width):
    records = [(4100, frames("read", "main"), 2), (4200, "", 3), (4100, frames("main"), 5)]
    text = "".join(f"{key:{width}}\n{stack}{count:17}\n" for key, stack, count in records)
    result = profile(stdin=text)
    selves = {f["name"]: f["self"] for f in result["functions"]}
    assert selves == {"read": 2, "[no stack]": 3, "main": 5}
    assert profile("--thread", "4100", stdin=text)["total"] == 7


def test_an_empty_first_stack_is_no_key():
    result = profile(stdin=f"\n{2:17}\n\n{frames('read', 'main')}{5:17}\n")
    assert (result["total"], result.function("[no stack]")["self"]) == (7, 2)


@pytest.mark.parametrize("name", ["pid-execname", "stack-execname"])
def test_other_keys_name_threads(name):
    path = DATA / "dtrace" / f"{name}.dtrace"
    result = profile(path)
    assert {f["name"]: f["self"] for f in result["functions"]} == {"read": 3, "main": 5}
    assert [profile("--thread", key, path)["total"] for key in ("app", "db")] == [3, 5]


@pytest.mark.parametrize(
    "record",
    [
        "  {name:50}{pid:9}\n{stack}{count:17}\n",
        "{pid:9}{pid:9}  {name:50}\n{stack}{count:17}\n",
        "\n{stack}{pid:9}{count:17}\n",
        "\n{stack}{pid:9}  {name:50}{count:17}\n",
        "  {name:50}\n{stack}{pid:9}{count:17}\n",
    ],
)
def test_keys_in_any_order(record):
    text = record.format(name="app", pid=41, stack=frames("read", "main"), count=3)
    text += record.format(name="db", pid=42, stack=frames("main"), count=5)
    result = profile(stdin=text)
    assert {f["name"]: f["self"] for f in result["functions"]} == {"read": 3, "main": 5}
    assert result.codes() == {"few-samples"}
    assert profile("--thread", "^42$", stdin=text)["total"] == 5


def test_sums_of_nanoseconds_are_not_samples():
    result = profile(stdin=f"\n{frames('read', 'main')}{7_340_000_123:17}\n")
    assert (result["total"], result["samples"]) == (7_340_000_123, None)
