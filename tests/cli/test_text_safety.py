"""Whatever a name holds, it stays text: in DOT, through Graphviz, in SVG and on a terminal."""

import random
import re
import subprocess
import unicodedata
from xml.etree import ElementTree

import pytest
from saved import flat
from support import DATA, callviz, need, profile

SVG, XLINK = "{http://www.w3.org/2000/svg}", "{http://www.w3.org/1999/xlink}"
LOOKS = pytest.mark.parametrize("look", ["report", "color"])
PIECES = [
    *"\"\\&<>'{}|[]%#;=,-/ ",
    *("\\" + letter for letter in "NGETHLnlr\\"),
    *["&amp;", "&lt;", "&#65;", "&#x0;", "&nope;", "<b>", "</TD>", "]]>", "<!--", "->", "//"],
    *"\x01\t\n\r\x1b\x7f\x9b\u202e\u2028\uffff",
    *["é", "関数", "🔥", "name", "x"],
]
KEYWORDS = ["node", "edge", "graph", "digraph", "subgraph", "strict", "n1", "%1", "\\", "]", "a\\"]


def random_names(seed):
    chance = random.Random(seed)
    return sorted({"".join(chance.choices(PIECES, k=chance.randint(1, 7))) for _ in range(40)})


def shown(name):
    """What cannot be printed stands as an escape."""

    def escape(match):
        return ("\\x%02x" if ord(match[0]) < 256 else "\\u%04x") % ord(match[0])

    return re.sub("[\x00-\x1f\x7f-\x9f\u202e\u2028\uffff]", escape, name)


def solid(text):
    """Line breaks and Graphviz's no-break spaces are no part of a name."""
    return re.sub(r"\s", "", text)


def chain(tmp_path, names, **top):
    calls = [(i, i + 1, 2) for i in range(len(names) - 1)]
    return flat(tmp_path / "names.json", [(name, 10) for name in names], calls, **top)


def pictures(tmp_path, *arguments):
    """The SVG from `dot`, which must have no complaint, and callviz's own."""
    callviz(*arguments, "-n0", "-e0", "-o", tmp_path / "out.dot", "-o", tmp_path / "out.svg")
    done = subprocess.run([need("dot"), "-Tsvg", tmp_path / "out.dot"], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    return [ElementTree.fromstring(done.stdout), ElementTree.parse(tmp_path / "out.svg").getroot()]


def items(svg, kind):
    """The label and tooltip of each node or edge, without white space."""
    return [
        (
            solid("".join(text.text or "" for text in group.iter(SVG + "text"))),
            solid(next(group.iter(SVG + "a")).get(XLINK + "title")),
        )
        for group in svg.iter(SVG + "g")
        if group.get("class") == kind
    ]


@LOOKS
@pytest.mark.parametrize("seed", ["keywords", *range(5)])
def test_names_come_back_from_labels_and_tooltips(tmp_path, look, seed):
    names = KEYWORDS if seed == "keywords" else random_names(seed)
    expected = [solid(shown(name)) for name in names]
    for svg in pictures(tmp_path, chain(tmp_path, names), "-c", look, "--full-names"):
        nodes, edges = items(svg, "node"), items(svg, "edge")
        assert len(nodes) == len(names) == len(edges) + 1
        in_tooltips = [tooltip.split("total")[0] for _, tooltip in nodes]
        assert sorted(in_tooltips) == sorted(expected)
        for name, (label, _) in zip(in_tooltips, nodes, strict=True):
            assert label.startswith(name)
        pairs = [f"{a}→{b}" for a, b in zip(expected, expected[1:], strict=False)]
        assert sorted(tooltip.split("total")[0] for _, tooltip in edges) == sorted(pairs)


@pytest.mark.parametrize("options", ["-creport", "-ccolor -s -w"])
@pytest.mark.parametrize("seed", range(5, 8))
def test_shortened_names_and_all_other_text_are_safe(tmp_path, options, seed):
    names = random_names(seed)
    fields = [{"file": name, "module": name + ".so", "process": name} for name in names]
    functions = [(name, 10, more) for name, more in zip(names, reversed(fields), strict=True)]
    odd = "".join(PIECES)
    warnings = [{"code": "truncated-input", "message": odd}]
    path = flat(tmp_path / "odd.json", functions, unit=odd, metric=odd, warnings=warnings)
    labels = ["--node-label=self-time", '--time-format=<"\\&x;%.0f']
    for svg in pictures(tmp_path, path, *options.split(), *labels, "--title", names[seed]):
        assert len(items(svg, "node")) == len(names)
        assert solid(shown(names[seed])) in solid("".join(svg.itertext()))


@LOOKS
def test_bad_utf8_becomes_replacement_characters(tmp_path, look):
    (tmp_path / "bad").write_bytes(b"main;a\xffb 5\nmain;c\xed\xa0\x80d 5\nmain;e\xe9\x96 5\n")
    for svg in pictures(tmp_path, tmp_path / "bad", "-c", look, "--focus=^[ace]"):
        labels = "".join(label for label, _ in items(svg, "node"))
        assert all(re.search(name, labels) for name in ("a\ufffdb", "c\ufffd+d", "e\ufffd"))


@pytest.mark.parametrize("options", ["-creport", "--full-names", "-ccolor", "-cprint -w"])
def test_names_of_11000_characters(tmp_path, options):
    names = [piece * 11000 for piece in 'W\\&"<🔥\x01'] + ["f<" * 3666 + ">" * 3666]
    functions = [(name, 10, {"file": name, "module": name}) for name in names]
    calls = [(i, i + 1, 1) for i in range(len(names) - 1)]
    for svg in pictures(tmp_path, flat(tmp_path / "long.json", functions, calls), *options.split()):
        assert len(items(svg, "node")) == len(names)
    assert profile(tmp_path / "long.json").names() == sorted(names)


@pytest.mark.parametrize("option", ["-Ttop", "-Ttree", "--list-functions=%+"])
def test_no_control_character_reaches_a_terminal(tmp_path, option):
    names = random_names(9)
    path = chain(tmp_path, names, unit="\x1b[2J")
    output = callviz(path, option, "-n0", "--full-names").stdout.decode()
    assert {c for c in output if unicodedata.category(c) in ("Cc", "Cf", "Zl")} == {"\n"}
    assert all(shown(name) in output for name in names)


def test_messages_are_one_printable_line(tmp_path):
    message = callviz(chain(tmp_path, ["a\x1b[2J\nb"]), "-z", "\x07", status=1).err
    assert message.endswith("\n") and message[:-1].isprintable()


@LOOKS
def test_the_same_profile_gives_the_same_dot(look):
    # Equal costs leave every choice to the rules for ties.
    chance = random.Random(1)
    lines = [f"main;f{chance.randrange(9)};g{chance.randrange(60)} 5\n" for _ in range(150)]
    first = callviz("-c", look, stdin="".join(lines)).stdout
    for _ in range(3):
        chance.shuffle(lines)
        assert callviz("-c", look, stdin="".join(lines)).stdout == first


def test_dot_does_not_depend_on_the_locale_or_the_files_name(tmp_path, monkeypatch):
    report = DATA / "prof" / "cxx.txt"
    first = callviz(report).stdout
    monkeypatch.setenv("LC_ALL", "de_DE.UTF-8")
    assert callviz(stdin=report.read_bytes(), cwd=tmp_path).stdout == first
