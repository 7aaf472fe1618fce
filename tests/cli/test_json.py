"""gprof2dot's JSON schema."""

import json

import pytest
from support import DATA, callviz, corpus, profile

SAMPLE = DATA / "json" / "allocations.json"


def edited(**changes):
    return json.dumps({**json.loads(SAMPLE.read_text()), **changes}, indent=1)


def costs(result):
    return {f["name"]: (f["self"], f["total"]) for f in result["functions"]}


def test_totals_are_measured_from_the_chains():
    result = profile(SAMPLE)
    assert (result["format"], result["metric"], result["unit"]) == ("json", "Memory", "bytes")
    expected = {"main": (0, 1000), "load": (0, 1000), "parse": (0, 800), "malloc": (1000, 1000)}
    assert costs(result) == expected
    assert result.edges()["parse", "parse"]["total"] == 500
    assert result.function("malloc")["module"] == "libc.so.6"
    assert result.function("main")["process"] == "shop"
    assert result["samples"] is None


def test_each_cost_is_a_metric_and_times_become_seconds():
    result = profile(SAMPLE, "--metric", "Time")
    assert (result["unit"], result["total"]) == ("seconds", pytest.approx(0.05))
    assert result.function("main")["self"] == pytest.approx(0.0145)


def test_costs_with_one_description_are_not_added():
    text = edited(costs=[{"description": "Samples"}] * 2)
    assert profile(stdin=text)["samples"] == 1000
    second = profile("--metric", "Samples 2", stdin=text)
    assert (second["total"], second["samples"]) == (50, None)


def test_keys_in_any_order_and_unknown_ones():
    text = json.dumps(json.loads(edited(calls="x", more=[{"events": 1}])), sort_keys=True)
    assert profile(stdin=text) == profile(SAMPLE)


def test_namesakes_stay_apart():
    events = [{"callchain": [i], "cost": [i + 1]} for i in range(3)]
    result = profile(stdin=edited(functions=[{"name": "f"}] * 3, events=events))
    assert [f["self"] for f in result.named("f")] == [1, 2, 3]


@pytest.mark.parametrize(
    "event",
    [
        '{"callchain": [], "cost": [1]}',
        '{"callchain": [0]}',
        '{"callchain": [-1], "cost": [1]}',
        '{"callchain": [0.5], "cost": [1]}',
        '{"callchain": [0, 99], "cost": [1]}',
        '{"callchain": [0], "cost": ["1"]}',
        '{"callchain": [0], "cost": [null]}',
        "[[0], [1]]",
        "7",
    ],
)
def test_a_bad_event_is_reported_with_its_line(event):
    text = SAMPLE.read_text().replace('"events": [\n', f'"events": [\n{event},\n')
    result = profile(stdin=text)
    assert result["total"] == 1000
    assert [
        w for w in result["warnings"] if w["code"] == "skipped-lines" and ":15:" in w["message"]
    ]


def test_a_cut_file_gives_its_whole_events():
    text = SAMPLE.read_text()
    result = profile(stdin=text[: text.index("500") + 2])
    assert result["total"] == 400
    assert "truncated-input" in result.codes()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (edited(events=[]), "empty"),
        (edited(version=1), "version 1"),
        (edited(events=[{"callchain": [0], "cost": [-5]}]), "not a possible cost"),
        (edited(functions={}), '"functions" must be a list'),
        ('{"functions": []}', "neither"),
        ('{"functions": [],\n\n"events": [,]}', ":3: not valid JSON"),
        (edited() + edited(), "file of its own"),
    ],
)
def test_errors(text, cause):
    assert cause in callviz(stdin=text, status=1).err


@pytest.mark.parametrize("name", ["cycle", "diamond", "memtrail.maximum"])
def test_corpus_against_a_direct_count(name):
    path = corpus(f"json/{name}.json")
    source = json.loads(path.read_text())
    totals = {}
    for event in source["events"]:
        for index in set(event["callchain"]):
            totals[index] = totals.get(index, 0) + event["cost"][0]
    expected = sorted((source["functions"][i]["name"], total) for i, total in totals.items())
    assert sorted((f["name"], f["total"]) for f in profile(path)["functions"]) == expected
