"""Seeded random profiles, and slow but plain ways to count what is in them."""

import json
from collections import Counter
from itertools import pairwise


def random_stacks(rng, size, count, roots=("main",)):
    """{stack: weight}. Calls mostly go to later functions; the rest make recursion and cycles."""
    callees = {}
    for f in range(-len(roots), size):
        onward = [rng.randrange(max(f, 0), size) for _ in range(3)]
        callees[f] = onward + [rng.randrange(size)] * (rng.random() < 0.3)
    stacks = Counter()
    for _ in range(count):
        stack = [-1 - rng.randrange(len(roots))]
        for _ in range(rng.randrange(10)):
            stack.append(rng.choice(callees[stack[-1]]))
        names = tuple(roots[f] if f < 0 else f"f{f}" for f in stack)
        stacks[names] += int(rng.paretovariate(1.5) * 10)
    return stacks


def as_folded(stacks):
    return "".join(f"{';'.join(stack)} {weight}\n" for stack, weight in stacks.items())


def count_once(stacks, parts):
    """The weight of the stacks that hold each of `parts(stack)`."""
    totals = Counter()
    for stack, weight in stacks.items():
        totals.update(dict.fromkeys(parts(stack), weight))
    return totals


def self_costs(stacks):
    return count_once(stacks, lambda stack: stack[-1:])


def as_callgrind(stacks):
    """What callgrind would measure: a call's cost counts at every level of a recursion."""
    calls, costs = Counter(), Counter()
    for stack, weight in stacks.items():
        for edge in pairwise(stack):
            calls[edge] += 1
            costs[edge] += weight
    lines = [f"fn={name}\n1 {cost}\n" for name, cost in self_costs(stacks).items()]
    lines += [f"fn={a}\ncfn={b}\ncalls={calls[a, b]} 1\n1 {costs[a, b]}\n" for a, b in calls]
    return "events: Ir\n" + "".join(lines), costs


def random_counts(rng, size):
    """({function: self cost}, {(caller, callee): calls}), with cycles and several roots."""
    names = ["main"] + [f"f{i}" for i in range(1, size)]
    selves = {name: rng.choice([0, 1, 1]) * int(rng.paretovariate(1) * 10) for name in names}
    selves["main"] += 1
    calls = {}
    for i in range(1, size):
        callers = [rng.randrange(i) for _ in range(rng.choice([0, 1, 1, 1, 1, 2, 2, 3]))]
        callers += [rng.randrange(i, size)] * (rng.random() < 0.35)
        calls |= {(names[caller], names[i]): rng.randint(1, 50) for caller in callers}
    return selves, calls


def as_saved(selves, calls):
    """A saved profile with call counts alone, as from gmon.out."""
    ids = {name: i for i, name in enumerate(selves)}
    document = {
        "callviz": 1,
        "metric": "Ir",
        "unit": "instructions",
        "totals_from": "counts",
        "functions": [{"id": ids[f], "name": f, "self": cost} for f, cost in selves.items()],
        "calls": [{"caller": ids[a], "callee": ids[b], "count": n} for (a, b), n in calls.items()],
    }
    return json.dumps(document)


def distances(starts, edges):
    """The fewest steps from any of `starts` to all that they reach."""
    found, front, steps = {}, set(starts), 0
    while front:
        found |= dict.fromkeys(front, steps)
        front = {b for a, b in edges if a in front and b not in found}
        steps += 1
    return found


def components(names, edges):
    """For each function, the set of those that it reaches and that reach it."""
    reach = {f: distances([f], edges) for f in names}
    return {f: frozenset(g for g in reach[f] if f in reach[g]) for f in names}
