"""Profiles for the tests of the reports, and a browser to open them in."""

import json
import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from support import ROOT, SANITIZED, need

# 1,000 samples: self is 600 for hash, 300 for scan, 60 for parse and 40 for main.
STACKS = "main 40\nmain;parse 60\nmain;parse;scan 300\nmain;parse;hash 100\nmain;hash 500\n"
# hash grows by 900, scan shrinks by 200, parse gives way to load, and main stays as it was.
LATER_STACKS = "main 40\nmain;load 90\nmain;load;scan 100\nmain;hash 1500\n"

# Each name as it is in a profile, and as it must be shown.
HOSTILE = {
    name: name
    for name in [
        "</script><script>document.title='x'</script>",
        "<!--<script>",
        "<img src=x onerror=alert(1)>",
        "a`b``c",
        "```",
        "a|b\\|c",
        "say \"hi\", 'you'",
        "=1+2",
        "+SUM(A1)",
        "-[NSView draw:]",
        "@everyone",
        "**bold** _it_ [a](b) ~~c~~",
        "&amp; #35; {{data}}",
        "%%{init: {}}%% $$x$$",
        "direction TB fa:fa-user",
        "1. end www.example.com",
        "style a:#f; ¶ß ﬂ°°",
    ]
} | {"bell\a\x1b[31m": "bell\\x07\\x1b[31m", "flip\u202eme\u2028": "flip\\u202eme\\u2028"}


def counted_calls(functions, calls, unit="seconds", **fields):
    """A saved profile. `functions` has the self costs by name, and `calls` the counts by pair."""
    ids = {name: number for number, name in enumerate(functions)}
    return json.dumps(
        {
            "callviz": 1,
            "format": "gmon",
            "metric": "cpu time",
            "unit": unit,
            "total": sum(functions.values()),
            "totals": "estimated",
            "functions": [
                {"id": ids[name], "name": name, "self": cost} for name, cost in functions.items()
            ],
            "calls": [
                {"caller": ids[caller], "callee": ids[callee], "count": count}
                for (caller, callee), count in calls.items()
            ],
        }
        | fields
    )


def fan(names, cost=1, **fields):
    """main calls each of the names once."""
    functions = {"main": 0} | dict.fromkeys(names, cost)
    return counted_calls(functions, {("main", name): 1 for name in names}, **fields)


UNSAMPLED = counted_calls({"main": 0, "f": 0, "g": 0}, {("main", "f"): 3, ("f", "g"): 12345})


def comparing(folder, old=STACKS, new=LATER_STACKS):
    """The arguments that compare two profiles."""
    (folder / "old").write_text(old)
    (folder / "new").write_text(new)
    return "--compare", folder / "old", folder / "new"


class Page:
    """Any method is one of browser.mjs's commands, or else a method of Playwright's page."""

    def __init__(self, process):
        self.process = process

    def __getattr__(self, command):
        def ask(*values):
            print(json.dumps([command, *values]), file=self.process.stdin, flush=True)
            answer = json.loads(self.process.stdout.readline())
            assert answer["faults"] == []
            return answer["value"]

        return ask

    def rows(self, selector):
        """The visible text of each cell, for these rows of a table."""
        return self.evaluate(
            f"[...document.querySelectorAll('{selector}')]"
            ".map((row) => [...row.cells].map((cell) => cell.textContent))"
        )

    def style(self, selector, name):
        return self.evaluate(f"getComputedStyle(document.querySelector('{selector}')).{name}")

    def listed(self):
        return self.texts("#table tbody .link")

    def selected(self):
        return self.texts("#details:visible h2")

    def press(self, keys):
        for key in keys.split():
            self.key(key)

    def has_focus(self, selector):
        return self.evaluate(f"document.activeElement.matches('{selector}')")


def box(name):
    return f'#stage .node[aria-label="{name}"]'


def frame(name):
    return f'#frames button[title^="{name}\\a"]'


def perf_samples(count, *frames, thread="app 1", event="cycles"):
    """Frames are innermost first: a name, or its address, name and module."""
    whole = [("1000", f, "/app") if isinstance(f, str) else f for f in frames]
    stack = "".join(f"\t{address} {name}+0x1 ({module})\n" for address, name, module in whole)
    return f"{thread} 1.0: 1000 {event}:\n{stack}\n" * count


PROGRAMS = {"chromium": ["chromium"], "firefox": ["firefox-esr", "firefox"]}
in_both_browsers = pytest.mark.parametrize("engine", PROGRAMS)


@contextmanager
def browser(engine):
    if SANITIZED:
        pytest.skip("the browser runs no C")
    path = next(filter(None, map(shutil.which, PROGRAMS[engine])), None)
    if not (path and (ROOT / "node_modules").is_dir()) and "CI" not in os.environ:
        pytest.skip(f"{engine} or node_modules is missing; run scripts/setup browser")
    command = [need("node"), ROOT / "tests" / "cli" / "browser.mjs", engine, path or need(engine)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command, **pipes) as process:
        yield Page(process)
