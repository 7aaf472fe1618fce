"""Totals from call counts, written straight from their definition as a damped walk."""

from fractions import Fraction
from functools import cache

import graphs

DAMPING = Fraction(85, 100)


def inverse(matrix):
    size = len(matrix)
    rows = [[*row, *(Fraction(i == j) for j in range(size))] for i, row in enumerate(matrix)]
    for k in range(size):
        rows[k] = [cell / rows[k][k] for cell in rows[k]]
        for i in set(range(size)) - {k}:
            rows[i] = [a - rows[i][k] * b for a, b in zip(rows[i], rows[k], strict=True)]
    return [row[size:] for row in rows]


class Estimate:
    """A walk goes up from a cost to each caller by its share of the calls, damped in a cycle."""

    def __init__(self, selves, calls):
        self.selves = selves
        self.calls = {(a, b): count for (a, b), count in calls.items() if a != b}
        self.component = graphs.components(selves, calls)
        self.walk = cache(self.walk)

    def chance(self, caller, callee):
        into = sum(count for (_, b), count in self.calls.items() if b == callee)
        return Fraction(self.calls.get((caller, callee), 0), into or 1)

    def entering(self, members):
        return [(a, b) for a, b in self.calls if a not in members and b in members]

    def own(self, f):
        """With that of its calls out of its cycle."""
        leaving = [(a, b) for a, b in self.calls if a == f and b not in self.component[f]]
        return self.selves[f] + sum(map(self.edge, leaving))

    def cost(self, members):
        return sum(map(self.own, members))

    def walk(self, members):
        """Visits from one member to another; the chance to leave; visits weighted by cost."""
        order = sorted(members)
        rows = inverse([[(g == c) - DAMPING * self.chance(c, g) for c in order] for g in order])
        visits = {(g, c): rows[i][j] for i, g in enumerate(order) for j, c in enumerate(order)}
        leaves = {
            g: sum(visits[g, b] * self.chance(a, b) for a, b in self.entering(members))
            for g in order
        }
        weighted = {c: sum(self.own(g) / leaves[g] * visits[g, c] for g in order) for c in order}
        return visits, leaves, weighted

    def edge(self, edge):
        caller, callee = edge
        if caller == callee:
            return None
        visits, leaves, weighted = self.walk(self.component[callee])
        if caller not in self.component[callee]:
            return weighted[callee] * float(self.chance(*edge))
        step = DAMPING * self.chance(*edge)
        return weighted[callee] * float(step * leaves[caller] / (1 + step * visits[edge]))

    def total(self, f):
        if len(self.component[f]) == 1:
            return self.own(f)
        visits, leaves, weighted = self.walk(self.component[f])
        return weighted[f] * float(leaves[f] / visits[f, f])

    def has_no_entry(self, f):
        return len(self.component[f]) > 1 and not self.entering(self.component[f])
