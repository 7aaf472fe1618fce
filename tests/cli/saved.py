"""Saved profiles made by hand, and the published schema."""

import json

import jsonschema
from support import ROOT

SCHEMA = json.loads((ROOT / "docs" / "callviz.schema.json").read_text())


def validate(document):
    jsonschema.Draft7Validator(SCHEMA).validate(document)


def flat(path, functions, calls=(), **top):
    """Saves exact costs. A function is (name, self) or (name, self, fields); a call is by index."""
    document = {
        "callviz": 1,
        "metric": "Ir",
        "unit": "instructions",
        "functions": [
            {"id": i, "name": f[0], "self": f[1], **(f[2] if f[2:] else {})}
            for i, f in enumerate(functions)
        ],
        "calls": [{"caller": a, "callee": b, "count": count} for a, b, count in calls],
        **top,
    }
    path.write_text(json.dumps(document))
    return path


def folded(path, stacks):
    path.write_text("".join(f"{stack} {count}\n" for stack, count in stacks.items() if count))
    return path


def close(a, b):
    """Equal, but for the rounding of fractions."""
    if isinstance(a, dict):
        return a.keys() == b.keys() and all(close(a[key], b[key]) for key in a)
    if isinstance(a, list):
        return len(a) == len(b) and all(map(close, a, b))
    if isinstance(a, float) or isinstance(b, float):
        return a is not None and b is not None and abs(a - b) <= 1e-12 * max(a, b)
    return a == b
