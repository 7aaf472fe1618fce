"""--view flame: frames stand where the stacks put them, on one legible page."""

import random
from typing import NamedTuple

import graphs
import pytest
from legibility import check_page, groups, header_of, pairs_in, texts
from pytest import approx
from saved import folded
from screens import STACKS
from support import DATA, callviz

XLINK = "{http://www.w3.org/1999/xlink}"


class Frame(NamedTuple):
    name: str
    label: str
    fill: str
    left: float
    right: float
    bottom: float


class Flame:
    def __init__(self, *args, stdin=STACKS):
        svg = check_page(callviz("--view=flame", "-Tsvg", *args, stdin=stdin).stdout)
        self.header = " ".join(header_of(svg))
        self.frames = []
        for group in groups(svg, "node"):
            shape = group.find(".//{*}polygon")
            xs, ys = zip(*pairs_in(shape.get("points")), strict=True)
            name = group.find(".//{*}a").get(XLINK + "title").split("\n")[0]
            label = "".join(text.text for text in texts(group))
            self.frames.append(Frame(name, label, shape.get("fill"), min(xs), max(xs), max(ys)))
        self.named = {frame.name: frame for frame in self.frames}

    def shares(self):
        """By stack, as read from the picture: its share of the width."""
        width = max(f.right for f in self.frames) - min(f.left for f in self.frames)
        rows = sorted({round(f.bottom) for f in self.frames}, reverse=True)
        shares = {}
        for frame in self.frames:
            middle = (frame.left + frame.right) / 2
            below = [f for f in self.frames if f.left < middle < f.right]
            below = sorted(
                (f for f in below if f.bottom > frame.bottom - 1), key=lambda f: -f.bottom
            )
            assert [round(f.bottom) for f in below] == rows[: len(below)]
            shares[tuple(f.name for f in below)] = (frame.right - frame.left) / width
        return shares


@pytest.mark.parametrize("seed", range(3))
def test_frames_are_as_wide_as_their_stacks(seed):
    stacks = graphs.random_stacks(random.Random(seed), 30, 60)
    totals = graphs.count_once(stacks, lambda s: [s[: n + 1] for n in range(len(s))])
    whole = sum(stacks.values())
    expected = {stack: cost / whole for stack, cost in totals.items() if cost >= 0.005 * whole}
    assert Flame(stdin=graphs.as_folded(stacks)).shares() == approx(expected, abs=0.002)


def test_labels_and_fills():
    flame = Flame()
    assert [flame.named[name].label for name in ("main", "a", "c")] == [
        "main 100%",
        "a 50.0%",
        "c 40.0%",
    ]
    assert [flame.named[name].fill for name in ("main", "a", "c")] == [
        "#fdb366",
        "#f58a4b",
        "#b8321a",
    ]
    assert "#1 c 40.0%" in flame.header


def test_downwards_the_root_is_on_top():
    named = Flame("--direction=TB").named
    assert named["main"].bottom < named["a"].bottom < named["c"].bottom


def test_a_deep_chain_becomes_one_frame():
    chain = ";".join(f"f{i}" for i in range(200))
    flame = Flame(stdin=f"main;{chain} 700\nmain;other 300\n")
    column = [f.label for f in sorted(flame.frames, key=lambda f: -f.bottom) if f.name != "other"]
    assert column == ["main 100%", "f0 70.0%", "198 frames", "f199 70.0%"]


def test_deep_recursion_is_merged():
    flame = Flame(stdin="".join(f"main{';f' * depth};leaf 10\n" for depth in range(1, 101)))
    assert flame.shares() == approx({("main",): 1, ("main", "f"): 1, ("main", "f", "leaf"): 1})
    assert flame.named["f"].label == "f ↻ 100%"


def test_what_is_cut_off_is_marked():
    stacks = [";".join(f"f{i}" for i in range(depth)) + ";leaf 10\n" for depth in range(1, 101)]
    flame = Flame(stdin="".join(stacks))
    top = min(flame.frames, key=lambda f: (f.bottom, f.left))
    rows = len({round(f.bottom) for f in flame.frames})
    assert "↑" in top.label and f"up to {101 - rows} deeper" in flame.header


def test_filters_and_limits_apply():
    assert set(Flame("-z", "a").shares()) == {("a",), ("a", "c")}
    assert set(Flame("--hide", "^a$").named) == {"main", "b", "c", "d"}
    assert set(Flame("--fit=a4", "-n30").named) == {"main", "a", "c"}
    assert set(Flame("--fit=a4", "--max-nodes=2").named) == {"main", "a"}


def test_a_comparison_has_the_new_widths_and_colours_change(tmp_path):
    old = folded(tmp_path / "old", {"main;up": 2000, "main;same": 4000, "main;gone": 4000})
    new = folded(tmp_path / "new", {"main;up": 6000, "main;same": 4000})
    flame = Flame("--compare", old, new)
    expected = {("main",): 1, ("main", "up"): 0.6, ("main", "same"): 0.4}
    assert flame.shares() == approx(expected, abs=0.002)
    assert flame.named["up"][1:3] == ("up ▲ 200%", "#b8321a")
    assert flame.named["same"][1:3] == ("same", "#f6f7f9")
    assert "gone ▼ 100%" in flame.header


def test_names_stay_text():
    name = 'a<b>&"\\N]'
    assert Flame("--full-names", stdin=f"{name} 100\n").frames[0][:2] == (name, f"{name} 100%")


def test_each_type_and_a_report_from_one_command(tmp_path):
    names = ["a.png", "b.html", "c.pdf", "d.svg", "e.dot"]
    callviz("--view=flame", *(f"-o{name}" for name in names), stdin=STACKS, cwd=tmp_path)
    png, page, pdf, svg, dot = ((tmp_path / name).read_bytes() for name in names)
    assert png.startswith(b"\x89PNG") and pdf.startswith(b"%PDF-")
    assert b'class="edge"' in page and b'class="edge"' not in svg and b"->" not in dot
    assert svg == callviz("--view=flame", "-Tsvg", stdin=STACKS).stdout


def test_without_stacks_it_says_why():
    done = callviz("--view=flame", "-Tsvg", DATA / "prof" / "brief.txt", status=1)
    assert "needs call stacks" in done.err and "callviz run" in done.err and not done.out


@pytest.mark.parametrize("option", ["-Ttop", "--direction=LR", "-e1", "--show-samples", "-w"])
def test_an_option_that_cannot_apply_is_refused(option):
    assert "--view flame" in callviz("--view=flame", option, stdin=STACKS, status=2).err


def test_with_nothing_left_it_says_so():
    done = callviz("--view=flame", "--ignore=main", stdin=STACKS, status=1)
    assert "nothing to draw" in done.err


@pytest.mark.parametrize("view", ["graph", "flame"])
def test_a_page_that_is_too_small_is_reported(view):
    assert "larger page" in callviz("--view", view, "--fit=20x20mm", "-Tsvg", stdin=STACKS).err
