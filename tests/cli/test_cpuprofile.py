"""V8's .cpuprofile."""

import json
import shutil
from collections import Counter

import pytest
from gmon_files import tool
from support import DATA, callviz, profile

SHOP = DATA / "cpuprofile" / "shop.cpuprofile"


def edited(**changes):
    return json.dumps({**json.loads(SHOP.read_text()), **changes})


def nodes(index, **changes):
    found = json.loads(SHOP.read_text())["nodes"]
    found[index].update(changes)
    return found


def selves(result):
    return {(f["name"], f["line"]): f["self"] for f in result["functions"]}


def test_samples_are_counted_and_hits_are_not():
    result = profile(SHOP)
    assert (result["format"], result["total"], result["samples"]) == ("cpuprofile", 9, 9)
    assert selves(result) == {
        ("(garbage collector)", None): 1,
        ("main", 1): 1,
        ("(anonymous)", 3): 2,
        ("(anonymous)", 5): 1,
        ("price", 10): 4,
    }
    assert (result.function("main")["total"], result.function("main")["file"]) == (
        8,
        "/my shop/app.js",
    )
    assert {at["line"]: at["self"] for at in result["lines"] if at["self"]} == {11: 3, 12: 1}
    assert "(anonymous):3\n" in callviz("-Ttop", SHOP).out


def test_a_sample_lasts_until_the_next_in_time():
    """They are at 1, 2, 3, 5.5, 5, 6, 7, 8 and 9 ms, and the end is at 10."""
    times = selves(profile(SHOP, "--metric", "wall time"))
    assert times["price", 10] == pytest.approx(0.005)
    assert times["(anonymous)", 3] == pytest.approx(0.0015)
    assert times["(garbage collector)", None] == pytest.approx(0.0005)


def test_hits_serve_where_there_are_no_samples():
    assert profile(stdin=edited(samples=[], timeDeltas=[]))["total"] == 10


def test_nodes_in_any_order_and_with_parents():
    listed = json.loads(SHOP.read_text())["nodes"]
    parents = {child: node["id"] for node in listed for child in node.pop("children", [])}
    turned = [{**node, "parent": parents.get(node["id"])} for node in reversed(listed)]
    result = profile(stdin=edited(nodes=turned))
    assert (selves(result), result.function("main")["total"]) == (selves(profile(SHOP)), 8)


def test_too_few_times():
    result = profile(stdin=edited(timeDeltas=[1]))
    assert "inconsistent-input" in result.codes() and result["total"] == 9


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (edited(samples=[77]), "not listed"),
        (edited(samples=["a"]), 'each item of "samples"'),
        (edited(nodes=nodes(1, id=1)), "of its own"),
        (edited(nodes=nodes(1, children=[9])), "two parents"),
        (edited(nodes=nodes(5, children=[1])), "its own ancestor"),
        (edited(nodes=[]), "no list"),
        (SHOP.read_text()[:600], "ends inside"),
    ],
)
def test_errors(text, cause):
    assert cause in callviz(stdin=text, status=1).err


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_node(tmp_path):
    (tmp_path / "a.js").write_text("\nfunction f(n) { return n < 2 ? n : f(n-1) + f(n-2) }\nf(34)")
    tool("node", "--cpu-prof", "--cpu-prof-name=a.cpuprofile", "a.js", cwd=tmp_path)
    written = json.loads((tmp_path / "a.cpuprofile").read_text())
    names = {node["id"]: node["callFrame"]["functionName"] for node in written["nodes"]}
    result = profile(tmp_path / "a.cpuprofile")
    assert result["total"] == len(written["samples"])
    assert selves(result)["f", 2] == pytest.approx(Counter(map(names.get, written["samples"]))["f"])


def test_times_are_no_second_metric_to_warn_of():
    assert "other-metrics" not in profile(SHOP).codes()
