"""Running callviz as its users do, and reading what it writes."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DATA = ROOT / "tests" / "data"
CALLVIZ = str(Path(os.environ.get("CALLVIZ", ROOT / "build" / "src" / "callviz")).resolve())
SANITIZED = "CALLVIZ_SANITIZED" in os.environ


def corpus(relative):
    """A file or folder of other people's profiles, which is optional: see docs/development.md."""
    if not os.environ.get("CALLVIZ_CORPUS"):
        pytest.skip(
            "these read other people's profiles, and CALLVIZ_CORPUS names no folder of them"
        )
    path = Path(os.environ["CALLVIZ_CORPUS"]) / relative
    assert path.exists(), f"the corpus lacks {relative}"
    return path


def need(program):
    """The path of a program that the test cannot do without."""
    path = shutil.which(program)
    assert path, f"{program} is missing; scripts/test installs it"
    return path


def callviz(*args, stdin=b"", status=0, **options):
    """Runs callviz and checks its exit status. `.out` and `.err` hold its output as text."""
    if isinstance(stdin, str):
        stdin = stdin.encode()
    options.setdefault("timeout", 120)
    done = subprocess.run(
        [CALLVIZ, *map(str, args)], input=stdin, capture_output=True, check=False, **options
    )
    done.out = done.stdout.decode(errors="replace")
    done.err = done.stderr.decode(errors="replace")
    assert status is None or done.returncode == status, f"status {done.returncode}: {done.err}"
    return done


class Profile(dict):
    """The JSON output, with look-ups by name."""

    def named(self, name):
        return [f for f in self["functions"] if f["name"] == name]

    def function(self, name):
        found = self.named(name)
        assert len(found) == 1, f"{len(found)} functions are called {name}"
        return found[0]

    def edges(self):
        names = {f["id"]: f["name"] for f in self["functions"]}
        return {(names[c["caller"]], names[c["callee"]]): c for c in self["calls"]}

    def names(self):
        return sorted(f["name"] for f in self["functions"])

    def percent(self, cost):
        return 100 * cost / self["total"]

    def codes(self):
        return {w["code"] for w in self["warnings"]}

    def check_invariants(self):
        slack = 1e-9 * self["total"]
        totals = {f["id"]: f["total"] for f in self["functions"]}
        selves = sum(f["self"] for f in self["functions"])
        assert selves + self["omitted"] == pytest.approx(self["total"], rel=1e-9)
        for f in self["functions"]:
            assert 0 <= f["self"] <= f["total"] + slack, f
            assert f["total"] <= self["total"] + slack, f
        for c in self["calls"]:
            assert (c["total"] or 0) <= min(totals[c["caller"]], totals[c["callee"]]) + slack, c


def profile(*args, **options):
    """Runs callviz -Tjson, and checks what must hold for every profile."""
    result = Profile(json.loads(callviz("-Tjson", *args, **options).stdout))
    result.check_invariants()
    return result


def compile_program(folder, sources, *flags, compiler="gcc", name="prog"):
    program = folder / name
    subprocess.run([need(compiler), *map(str, sources), *flags, "-o", program], check=True)
    return program
