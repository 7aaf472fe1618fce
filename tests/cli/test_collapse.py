"""Folded stacks."""

import gzip

import pytest
from support import DATA, callviz, corpus, profile

FOLDER = DATA / "collapse"


def costs(result):
    return {f["name"]: (f["self"], f["total"]) for f in result["functions"]}


def test_recursion_counts_once_for_each_stack():
    result = profile(FOLDER / "mutual-recursion.folded")
    assert (result["format"], result["unit"], result["samples"]) == ("collapse", "samples", 100)
    assert costs(result) == {
        "main": (0, 100),
        "eval": (20, 80),
        "apply": (10, 70),
        "lookup": (50, 50),
        "report": (20, 20),
    }
    assert {pair: edge["total"] for pair, edge in result.edges().items()} == {
        ("main", "eval"): 80,
        ("eval", "apply"): 70,
        ("apply", "eval"): 60,
        ("eval", "lookup"): 50,
        ("main", "report"): 20,
    }


def test_py_spy_frames_merge_by_function_and_file():
    result = profile(FOLDER / "py-spy.folded")
    assert {(f["name"], f["file"]): f["total"] for f in result["functions"]} == {
        ("<module>", "app.py"): 10,
        ("load", "app.py"): 6,
        ("load", "cache.py"): 1,
        ("read", "lib/io util.py"): 4,
        ("_find", "<frozen importlib._bootstrap>"): 3,
    }


def test_py_spy_lines():
    result = profile("--lines", FOLDER / "py-spy.folded")
    assert {f["line"]: f["total"] for f in result.named("<module>")} == {20: 6, 21: 1, 22: 3}


def test_decimal_weights_and_annotations():
    result = profile(FOLDER / "annotated.folded")
    assert (result["total"], result["samples"]) == (13.75, None)
    assert {f["module"]: f["self"] for f in result.named("read")} == {None: 0, "[kernel]": 1.5}
    assert result.function("Map<int, int>::at(int) const")["self"] == 0.25
    assert result.function("run")["total"] == 12
    assert result.function("memcpy")["module"] == "libc.so.1"
    assert result.function("gamma()")["self"] == 10


@pytest.mark.parametrize(
    "text",
    [
        "a;b c 300\na 100",
        "\ufeffa;b c 300  \r\n\r\na\t100\r\n",
        "My profile\n\na;b c 300\na 100\n",
        "Profile for March 2024\n\na;b c 300\na 100\n",
        "a;b c 299,5\na;b c 0,500\na 100\n",
    ],
)
def test_files_as_people_save_them(text):
    result = profile(stdin=text)
    assert costs(result) == {"a": (100, 400), "b c": (300, 300)}
    assert result.codes() == set()


@pytest.mark.parametrize("text", ["a;b 1,234\na 7\n", "a;b 10 12\na 7 9\n"])
def test_ambiguous_weights_are_reported(text):
    assert "ambiguous-input" in profile(stdin=text).codes()


def test_bad_lines_are_reported_with_their_place():
    result = profile("-fcollapse", stdin="a;b 3\na;c\na;d -2\na;e 1e999\na 1\n")
    assert costs(result) == {"a": (1, 4), "b": (3, 3)}
    [message] = [w["message"] for w in result["warnings"] if w["code"] == "skipped-lines"]
    assert ":2:" in message
    assert "3 lines" in message


def test_a_cut_never_gives_half_a_name_or_weight():
    packed = gzip.compress(b"a;b 3\na;c 1234\n", compresslevel=0)
    for data in b"a;b 3\na;cu", packed[: packed.index(b"34\n")]:
        result = profile(stdin=data)
        assert costs(result) == {"a": (0, 3), "b": (3, 3)}
        assert "truncated-input" in result.codes()


def test_nothing_usable_is_an_error():
    assert "no folded stacks" in callviz("-fcollapse", stdin="hello\n", status=1).err


def test_more_frames_than_the_cache_holds():
    lines = [f"main (a.py:{n});f{n % 7} (a.py:{n}) 1\n" for n in range(70_000)]
    result = profile(stdin="".join(lines))
    assert costs(result) == {"main": (0, 70_000)} | {f"f{n}": (10_000, 10_000) for n in range(7)}


def test_corpus():
    for path in corpus("collapse").iterdir():
        weights = [int(line.split()[-1]) for line in path.read_text().splitlines()]
        assert profile(path)["total"] == sum(weights)


def test_decimal_offsets_do_not_split_a_function():
    result = profile(FOLDER / "decimal-offsets.folded")
    assert costs(result) == {"main": (0, 10), "render": (1, 7), "shade": (6, 6), "load": (3, 3)}


@pytest.mark.parametrize(
    ("frame", "name"),
    [
        ("vfs_read+0x9b/0x190", "vfs_read"),
        ("401136 shade+9 (/opt/app)", "shade"),
        ("It::operator++17", "It::operator+"),
        ("c++17", "c++17"),
    ],
)
def test_offsets_in_every_spelling(frame, name):
    assert costs(profile(stdin=f"main;{frame} 2\n")) == {"main": (0, 2), name: (2, 2)}


@pytest.mark.parametrize(
    ("weights", "are_counts"),
    [
        ([120_000_000, 20_000_000, 60_000_000], False),
        ([250_000, 750_000], False),
        ([4096 * n for n in range(1, 21)], False),
        ([1000, 3000], True),
        (range(5000, 5030), True),
    ],
)
def test_periods_are_not_counts_of_samples(weights, are_counts):
    text = "".join(f"main;f{i} {weight}\n" for i, weight in enumerate(weights))
    result = profile(stdin=text)
    assert (result["total"], result["samples"]) == (sum(weights), sum(weights) * are_counts or None)
    assert ("samples" in callviz("-Ttop", stdin=text).out) == are_counts


def test_files_either_side_of_that_line_still_add_up(tmp_path):
    (tmp_path / "short").write_text("a;b 7\n")
    (tmp_path / "long").write_text("a;b 700000000\n")
    for names in ("short", "long"), ("long", "short"):
        result = profile(*names, cwd=tmp_path)
        assert (result["total"], result["samples"]) == (700_000_007, None)
