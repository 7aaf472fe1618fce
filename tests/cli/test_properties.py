"""Totals of random profiles, against brute force. `profile` checks the invariants on each."""

import json
import random
from collections import Counter
from itertools import pairwise

import graphs
import pytest
from estimate import Estimate
from pytest import approx
from saved import close
from support import callviz, profile

SEEDS = range(25)


def stacks_for(seed):
    rng = random.Random(seed)
    return graphs.random_stacks(rng, rng.randint(2, 30), rng.randint(5, 80), ("main", "worker"))


def counts_for(seed):
    rng = random.Random(seed)
    return graphs.random_counts(rng, rng.randint(2, 30))


INPUTS = {
    "stacks": lambda seed: graphs.as_folded(stacks_for(seed)),
    "edges": lambda seed: graphs.as_callgrind(stacks_for(seed))[0],
    "counts": lambda seed: graphs.as_saved(*counts_for(seed)),
}


def column(result, field):
    return {f["name"]: f[field] for f in result["functions"]}


def cycles(result):
    members = column(result, "cycle")
    return {
        frozenset(f for f in members if members[f] == cycle["id"]): cycle["total"]
        for cycle in result["cycles"]
    }


def stacks_in(result):
    names = {f["id"]: f["name"] for f in result["functions"]}
    paths, stacks = [], Counter()
    for row in result["tree"]:
        above = () if row["parent"] is None else paths[row["parent"]]
        paths.append((*above, names[row["function"]]))
        stacks[paths[-1]] += row["self"]
    return +stacks


def cycle_costs(stacks):
    component = graphs.components(
        graphs.count_once(stacks, set), graphs.count_once(stacks, pairwise)
    )
    return graphs.count_once(stacks, lambda s: [component[f] for f in s if len(component[f]) > 1])


def check_against_stacks(result, stacks):
    totals, selves = graphs.count_once(stacks, set), graphs.self_costs(stacks)
    assert column(result, "total") == totals
    assert column(result, "self") == {f: selves[f] for f in totals}
    edges = {edge: call["total"] for edge, call in result.edges().items()}
    assert edges == graphs.count_once(stacks, pairwise)
    assert cycles(result) == cycle_costs(stacks)
    assert stacks_in(result) == stacks
    assert result["totals"] == "measured"
    assert not any(column(result, "estimated").values())


@pytest.mark.parametrize("seed", SEEDS)
def test_a_stack_counts_once_for_each_function_edge_and_cycle(seed):
    stacks = stacks_for(seed)
    result = profile(stdin=graphs.as_folded(stacks))
    assert result["total"] == stacks.total()
    check_against_stacks(result, stacks)


@pytest.mark.parametrize("seed", SEEDS[:10])
@pytest.mark.parametrize("option", ["--focus", "--ignore", "--hide"])
def test_filters_are_exact_with_stacks(seed, option):
    stacks = stacks_for(seed)
    name = random.Random(seed).choice(sorted({f for stack in stacks for f in stack[2:]}))
    left = Counter()
    for stack, weight in stacks.items():
        if option == "--hide":
            left[tuple(f for f in stack if f != name)] += weight
        elif (name in stack) == (option == "--focus"):
            left[stack] += weight
    result = profile(option, f"^{name}$", stdin=graphs.as_folded(stacks))
    assert (result["total"], result["omitted"]) == (stacks.total(), stacks.total() - left.total())
    check_against_stacks(result, left)


@pytest.mark.parametrize("seed", SEEDS)
def test_measured_edges_are_exact_outside_cycles_and_capped_inside(seed):
    stacks = stacks_for(seed)
    text, costs = graphs.as_callgrind(stacks)
    result = profile(stdin=text)
    true_cycles = cycle_costs(stacks)
    assert (result["total"], result["totals"]) == (stacks.total(), "measured")
    assert cycles(result) == true_cycles
    selves, totals = graphs.self_costs(stacks), {}
    for f, true_total in graphs.count_once(stacks, set).items():
        added = selves[f] + sum(cost for (a, b), cost in costs.items() if a == f != b)
        cap = next((cost for members, cost in true_cycles.items() if f in members), None)
        totals[f] = true_total if cap is None else min(added, cap)
        found = result.function(f)
        assert (found["total"], found["estimated"]) == (totals[f], added > totals[f]), f
    assert {edge: call["total"] for edge, call in result.edges().items()} == {
        (a, b): None if a == b else min(cost, totals[a], totals[b])
        for (a, b), cost in costs.items()
    }


@pytest.mark.parametrize("seed", range(60))
def test_estimated_totals_follow_their_definition(seed):
    selves, calls = counts_for(seed)
    result = profile(stdin=graphs.as_saved(selves, calls))
    estimate = Estimate(selves, calls)
    assert (result["total"], result["totals"]) == (sum(selves.values()), "estimated")
    assert cycles(result) == approx(
        {
            members: estimate.cost(members)
            for members in estimate.component.values()
            if len(members) > 1
        }
    )
    edges = result.edges()
    assert {edge: call["count"] for edge, call in edges.items()} == calls
    for f in selves:
        if estimate.has_no_entry(f):
            members = estimate.component[f]
            most = max(result.function(member)["total"] for member in members)
            assert most == approx(estimate.cost(members))
            continue
        assert result.function(f)["total"] == approx(estimate.total(f)), f
        for edge in calls:
            if edge[0] == f:
                assert edges[edge]["total"] == approx(estimate.edge(edge)), edge


def test_the_seeds_give_every_kind_of_cycle():
    entry_counts = set()
    for seed in range(60):
        estimate = Estimate(*counts_for(seed))
        for members in estimate.component.values():
            if len(members) > 1:
                entry_counts.add(len({b for _, b in estimate.entering(members)}))
    assert entry_counts >= {0, 1, 2, 3}
    assert sum(bool(cycle_costs(stacks_for(seed))) for seed in SEEDS) >= 10


@pytest.mark.parametrize("seed", SEEDS[:10])
@pytest.mark.parametrize("kind", ["edges", "counts"])
def test_filters_without_stacks_neither_lose_nor_invent_cost(seed, kind):
    source = INPUTS[kind](seed)
    whole = profile(stdin=source)
    name = random.Random(seed).choice(sorted({b for _, b in whole.edges()} - {"main"}))
    kept, rest, hidden = (
        profile(option, f"^{name}$", stdin=source) for option in ("--focus", "--ignore", "--hide")
    )
    inside, outside = column(kept, "self"), column(rest, "self")
    for f, cost in column(whole, "self").items():
        assert inside.get(f, 0) + outside.get(f, 0) == approx(cost), f
    assert inside[name] == approx(whole.function(name)["self"])
    assert name not in hidden.names() + rest.names()
    assert kept["total"] == rest["total"] == hidden["total"] == whole["total"]


@pytest.mark.parametrize("seed", SEEDS[:6])
@pytest.mark.parametrize("kind", INPUTS)
@pytest.mark.parametrize("options", [[], ["-n5", "-e2"], ["--hide", "f[0-9]$"], ["-z", "main"]])
def test_a_saved_profile_gives_what_its_source_did(seed, kind, options):
    source = INPUTS[kind](seed)
    saved = profile(*options, stdin=source)
    assert close(profile(stdin=json.dumps(saved)), saved)
    if not options:
        for output in ("-Tdot", "-Ttop", "-Ttree"):
            assert callviz(output, stdin=json.dumps(saved)).out == callviz(output, stdin=source).out


@pytest.mark.parametrize("seed", SEEDS[:8])
@pytest.mark.parametrize("kind", INPUTS)
def test_several_inputs_equal_one_that_holds_their_sum(tmp_path, seed, kind):
    seeds = [seed, seed + 100, seed + 200]
    paths = [tmp_path / f"{part}.txt" for part in seeds]
    selves, calls, stacks = Counter(), Counter(), Counter()
    for path, part in zip(paths, seeds, strict=True):
        path.write_text(INPUTS[kind](part))
        stacks.update(stacks_for(part))
        selves.update(counts_for(part)[0])
        calls.update(counts_for(part)[1])
    whole = {
        "stacks": graphs.as_folded(stacks),
        "edges": graphs.as_callgrind(stacks)[0],
        "counts": graphs.as_saved(selves, calls),
    }
    expected = profile(stdin=whole[kind])
    for result in (profile(*paths), profile(*reversed(paths))):
        assert result["total"] == (selves if kind == "counts" else stacks).total()
        for field in ("self", "total"):
            assert column(result, field) == approx(column(expected, field))
        assert cycles(result) == approx(cycles(expected))
        assert {edge: call["total"] for edge, call in result.edges().items()} == approx(
            {edge: call["total"] for edge, call in expected.edges().items()}
        )
