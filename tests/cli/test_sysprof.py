"""Sysprof's XML, against the totals that Sysprof itself stores."""

import gzip
import re
from xml.etree import ElementTree

import pytest
from support import DATA, callviz, corpus, profile

DEMO = (DATA / "sysprof" / "demo.sysprof").read_text()


def check_against_objects(result, text):
    root = ElementTree.fromstring(text)
    expected = [
        (o.findtext("name")[1:-1], int(o.findtext("self")), int(o.findtext("total")))
        for o in root.find("objects")
    ]
    assert (result["format"], result["totals"]) == ("sysprof", "measured")
    assert result["total"] == result["samples"] == int(root.findtext("size"))
    assert sorted((f["name"], f["self"], f["total"]) for f in result["functions"]) == sorted(
        expected
    )
    assert "truncated-input" not in result.codes()


def children_first(text):
    nodes = re.findall(r"<node .*?</node>", text, re.DOTALL)
    return text[: text.index("<node ")] + "".join(reversed(nodes)) + "</nodes></profile>"


@pytest.mark.parametrize(
    "data",
    [
        DEMO,
        gzip.compress(DEMO.encode()),
        DEMO.replace("\n", "  \r\n\r\n").encode("utf-16"),
        'Monday\n\n<?xml version="1.0"?>\n' + DEMO,
        children_first(DEMO),
    ],
    ids=["plain", "gzip", "windows", "title", "children-first"],
)
def test_demo(data):
    result = profile(stdin=data)
    check_against_objects(result, DEMO)
    assert result.edges()["main", "walk<int>"]["total"] == 8


def test_corpus():
    path = corpus("sysprof/nautilus.sysprof")
    check_against_objects(profile(path), path.read_text())


def test_cut_in_the_tree():
    result = profile(stdin=DEMO[: DEMO.rindex("<self>") + 7])
    assert result["total"] == 7
    assert "truncated-input" in result.codes()


def test_cut_in_the_objects_leaves_a_flat_profile():
    result = profile(stdin=DEMO[: DEMO.index("helper") + 3])
    assert {f["name"]: f["self"] for f in result["functions"] if f["self"]} == {
        "main": 1,
        "walk<int>": 5,
    }
    assert "truncated-input" in result.codes()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("<parent>0<", "<parent>11<", "own ancestor"),
        ("<parent>10<", "<parent>99<", "parent is missing"),
        ("<object>4<", "<object>99<", "object is missing"),
        ('id="5"', 'id="4"', "used twice"),
        ("<self>4<", "<self>-4<", "not a whole number"),
        ("</size>", "</sise>", ":2: mismatched tag"),
        ("<size>", "<a>" * 256, "limit of 256"),
        ("profile>", "html>", "not <profile>"),
    ],
)
def test_bad_input(old, new, cause):
    assert cause in callviz("-f", "sysprof", stdin=DEMO.replace(old, new), status=1).err


@pytest.mark.parametrize("old", ["main", "call_tree"])
def test_long_text_is_refused(old):
    data = DEMO.replace(old, "x" * (18 << 20), 1)
    assert "limit of 16 MiB" in callviz("-f", "sysprof", stdin=data, status=1).err


def test_binary_capture_is_recognised():
    done = callviz(stdin=b"\x5e\x97\xca\xfd\x01\x01" + bytes(250), status=1)
    assert "binary Sysprof capture" in done.err
