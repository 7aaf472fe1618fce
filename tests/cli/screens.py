"""Reading callviz's DOT, and running it at a terminal."""

import fcntl
import os
import pty
import re
import struct
import subprocess
import termios
import tty
from html import unescape

from support import CALLVIZ, callviz

# Totals: main 100, a 50, c 40, b 25, d 20.
STACKS = "main;a;c 40\nmain;a 10\nmain;b 25\nmain;d 20\nmain 5\n"

ATTRIBUTE = re.compile(r'(\w+)=(?:"((?:[^"\\]|\\.)*)"|<(<TABLE.*TABLE>)>|([^,\]]+))')


class Dot:
    """Boxes by their functions' names, and arrows by both ends, as dictionaries of attributes."""

    def __init__(self, text):
        self.graph, self.boxes, self.arrows, names = {}, {}, {}, {}
        for subject, rest in re.findall(r"^(graph|n\d+|n\d+ -> n\d+) \[(.*)\];$", text, re.M):
            item = {key: a or b or c for key, a, b, c in ATTRIBUTE.findall(rest)}
            label = item.get("label", "")
            if label.startswith("<TABLE"):
                item["lines"] = list(map(unescape, re.findall(r">([^<>]+)<", label)))
            else:
                item["lines"] = label.split("\\n") if label else []
            if subject == "graph":
                self.graph.update(item)
            elif "->" in subject:
                self.arrows[tuple(names[end] for end in subject.split(" -> "))] = item
            else:
                names[subject] = item["tooltip"].split("&#10;")[0]
                self.boxes[names[subject]] = item

    def each(self, attribute):
        return {name: box[attribute] for name, box in self.boxes.items()}


def draw(*args, stdin=STACKS, **options):
    return Dot(callviz(*args, stdin=stdin, **options).out)


def plain_environment(**variables):
    unwanted = ("COLUMNS", "NO_COLOR")
    return (
        {k: v for k, v in os.environ.items() if k not in unwanted} | {"TERM": "xterm"} | variables
    )


class Terminal:
    """callviz with all three streams on a terminal, unless `options` give others."""

    def __init__(self, *args, columns=80, env=None, **options):
        self.screen, device = pty.openpty()
        tty.setraw(device)
        fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        options = {"stdin": device, "stdout": device, "stderr": device} | options
        command = [CALLVIZ, *map(str, args)]
        self.process = subprocess.Popen(command, env=plain_environment(**env or {}), **options)
        os.close(device)
        self.shown = b""

    def read(self):
        """Returns false once callviz has closed the terminal."""
        try:
            more = os.read(self.screen, 65536)
        except OSError:
            return False
        self.shown += more
        return bool(more)

    def finish(self, status=0):
        while self.read():
            pass
        os.close(self.screen)
        assert self.process.wait() == status, self.shown
        return self.shown.decode()


def at_terminal(*args, status=0, **options):
    return Terminal(*args, **options).finish(status)
