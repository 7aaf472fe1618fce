"""What a pruned picture shows, read from its DOT, whose tooltips hold exact values."""

import html
import json
import random
import re
from collections import Counter
from itertools import pairwise
from xml.etree import ElementTree

import graphs
import pytest
from pytest import approx
from support import callviz, corpus

GROUPS = {"caller unknown", "kernel"}
KINDS = ["stacks", "edges", "counts"]
SEEDS = range(8)


class Part:
    """A box or an arrow."""

    def __init__(self, attributes):
        tooltip = html.unescape(re.search(r'tooltip="([^"]*)"', attributes)[1])
        costs = dict(re.findall(r"^(total|self)[^:\n]*: (\S+)", tooltip, re.MULTILINE))
        self.name = tooltip.split("\n")[0]
        self.total = float(costs["total"]) if "total" in costs else None
        self.own = float(costs["self"]) if "self" in costs else None
        self.color = re.search(r'color="([^"]*)"', attributes)[1]
        self.dashed = "style=dashed" in attributes
        self.lines = [
            html.unescape(re.sub("<[^>]*>", "", row))
            for row in re.findall("<TR>(.*?)</TR>", attributes)
        ]


class Picture:
    def __init__(self, *args, **options):
        self.dot = callviz("-Tdot", *args, **options).out
        boxes = {n: Part(rest) for n, rest in re.findall(r"^(n\d+) \[(.*)", self.dot, re.MULTILINE)}
        self.all_boxes = list(boxes.values())
        self.boxes = {box.name: box for box in self.all_boxes}
        self.arrows = {
            (boxes[a].name, boxes[b].name): Part(rest)
            for a, b, rest in re.findall(r"^(n\d+) -> (n\d+) \[(.*)", self.dot, re.MULTILINE)
        }
        self.functions = set(self.boxes) - GROUPS

    def arrow_totals(self):
        return {edge: arrow.total for edge, arrow in self.arrows.items()}


def stacks_for(seed):
    return graphs.random_stacks(random.Random(seed), 150, 400, ("main", "worker"))


def sample(kind, seed):
    """The input's text, its self costs by function, and its edges."""
    if kind == "counts":
        selves, calls = graphs.random_counts(random.Random(seed), 150)
        return graphs.as_saved(selves, calls), selves, set(calls)
    stacks = stacks_for(seed)
    own = graphs.self_costs(stacks)
    text = graphs.as_folded(stacks) if kind == "stacks" else graphs.as_callgrind(stacks)[0]
    selves = {f: own[f] for stack in stacks for f in stack}
    return text, selves, set(graphs.count_once(stacks, pairwise))


def roots_of(names, edges):
    """Functions that nothing calls, and the members of cycles that nothing calls."""
    component = graphs.components(names, edges)
    entered = {component[b] for a, b in edges if a not in component[b]}
    return {f for f in names if component[f] not in entered}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", KINDS)
def test_pruning_keeps_the_hottest_and_leaves_no_orphan(kind, seed):
    text, selves, edges = sample(kind, seed)
    roots = roots_of(selves, edges) | {"caller unknown"}
    sixth = sorted(selves.values())[-6]
    hottest = {f for f, cost in selves.items() if cost > sixth}
    for options, budget in [
        ([], 18),
        (["--fit=none"], 40),
        (["--max-nodes=12"], 12),
        (["-n30", "-e30"], 150),
    ]:
        picture = Picture(*options, stdin=text)
        assert len(picture.all_boxes) <= budget
        assert hottest <= picture.functions
        reached = graphs.distances(roots & set(picture.boxes), picture.arrows)
        assert set(reached) == set(picture.boxes)
        assert f"{len(picture.functions)} of {len(selves)} functions shown" in picture.dot
        for name in picture.functions:
            assert picture.boxes[name].own == selves[name]
        for (a, b), arrow in picture.arrows.items():
            assert (arrow.total or 0) <= min(picture.boxes[a].total, picture.boxes[b].total)
            if a not in GROUPS and not (arrow.dashed and b in graphs.distances([a], edges)):
                assert (a, b) in edges


def test_a_light_root_keeps_its_heaviest_arrow():
    stacks = [f"main;f{i} 80" for i in range(12)] + ["worker;f0 12", "worker;f1 3"]
    arrows = Picture("--fit=none", stdin="\n".join(stacks) + "\n").arrow_totals()
    assert {edge: cost for edge, cost in arrows.items() if "worker" in edge} == {
        ("worker", "f0"): 12
    }


def test_a_root_with_no_arrow_says_where_its_cost_goes():
    stacks = [f"main;f{i} 198" for i in range(5)] + [f"worker;g{i} 1" for i in range(10)]
    picture = Picture(stdin="\n".join(stacks) + "\n")
    assert "1.0% in hidden callees" in picture.boxes["worker"].lines


def test_in_a_tie_the_heaviest_path_goes_to_the_costlier_function():
    picture = Picture(stdin="main;a;x 4001\nmain;b;y 4000\nmain;c;b;y 1999\n")
    red = {edge for edge, arrow in picture.arrows.items() if arrow.color == "#B8321A"}
    assert red == {("main", "b"), ("b", "y")}


@pytest.mark.parametrize(("direction", "axis"), [("TB", 0), ("LR", 1)])
def test_a_wide_fan_opens_to_both_sides_of_the_heaviest_path(direction, axis):
    text = "".join(f"main;f{i} {20 - i}\n" for i in range(9))
    drawn = json.loads(callviz("-Tjson0", "--direction", direction, stdin=text).out)
    places = {
        node["tooltip"].split("&#10;")[0]: float(node["pos"].split(",")[axis])
        for node in drawn["objects"]
    }
    assert sorted(set(places) - {"main"}, key=places.get)[4] == "f0"


@pytest.mark.parametrize("budget", [1, 2, 3, 7, 40, 55])
def test_the_budget_is_filled_and_never_passed(budget):
    text = "".join(f"main;f{i} {1000 + i}\n" for i in range(100))
    picture = Picture(f"--max-nodes={budget}", stdin=text)
    costliest = {f"f{99 - i}" for i in range(budget - 1)}
    assert len(picture.boxes) == budget
    assert budget == 1 or picture.functions == {"main"} | costliest


@pytest.mark.parametrize(
    ("options", "count"),
    [(["--fit=none"], 40), (["--max-nodes=0"], 101), (["-n0.5"], 101), (["-e0.1"], 101)],
)
def test_a_threshold_lifts_the_default_budget(options, count):
    text = "main;tiny 1\n" + "".join(f"main;f{i} 1000\n" for i in range(100))
    assert len(Picture(*options, stdin=text).boxes) == count


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("options", [[], ["--max-nodes=12"], ["-n3", "-e0"]])
def test_arrows_carry_the_stacks_that_they_stand_for(seed, options):
    stacks = stacks_for(seed)
    picture = Picture(*options, stdin=graphs.as_folded(stacks))
    direct = graphs.count_once(stacks, pairwise)
    by_any_way = graphs.count_once(stacks, lambda s: pairwise(f for f in s if f in picture.boxes))
    assert not options or any(arrow.dashed for arrow in picture.arrows.values())
    for edge, arrow in picture.arrows.items():
        assert arrow.total == (by_any_way if arrow.dashed else direct)[edge], edge
        # A solid arrow may leave out detours of up to a twentieth.
        assert arrow.total >= 0.95 * by_any_way[edge], edge
    totals = graphs.count_once(stacks, set)
    assert all(box.total == totals[name] for name, box in picture.boxes.items())


def test_dashed_arrows_without_stacks_share_cost_by_calls():
    hot = {"a": 400, "b": 800, "c": 300, "d": 300, "e": 300}
    selves = {"main": 0, "relay": 0, "inner": 0, **hot}
    calls = {("main", f): 1 for f in "cde"}
    calls |= {("c", "relay"): 1, ("d", "relay"): 3, ("relay", "inner"): 4}
    calls |= {("inner", "a"): 9, ("inner", "b"): 5, ("e", "b"): 5}
    picture = Picture("--max-nodes=6", "-e0", stdin=graphs.as_saved(selves, calls))
    dashed = {edge: arrow.total for edge, arrow in picture.arrows.items() if arrow.dashed}
    assert dashed == approx({("c", "a"): 100, ("d", "a"): 300, ("c", "b"): 100, ("d", "b"): 300})
    assert picture.arrows["e", "b"].total == 400


@pytest.mark.parametrize("seed", SEEDS[:3])
@pytest.mark.parametrize("kind", KINDS)
def test_zero_thresholds_give_the_whole_graph(kind, seed):
    text, selves, edges = sample(kind, seed)
    picture = Picture("-n0", "-e0", stdin=text)
    assert set(picture.boxes) == set(selves)
    recursive = {name for name, box in picture.boxes.items() if re.search(r"↻(?!\d)", box.lines[0])}
    assert set(picture.arrows) | {(name, name) for name in recursive} == edges
    assert not any(arrow.dashed for arrow in picture.arrows.values())


@pytest.mark.parametrize("seed", SEEDS[:4])
@pytest.mark.parametrize("options", [[], ["-n1"], ["--max-nodes=5"], ["-c", "color"]])
def test_without_samples_the_structure_is_drawn(seed, options):
    selves, calls = graphs.random_counts(random.Random(seed), 150)
    picture = Picture(*options, stdin=graphs.as_saved(dict.fromkeys(selves, 0), calls))
    assert "main" in picture.boxes
    assert 5 <= len(picture.boxes) <= 40
    assert picture.arrows
    assert not re.search(r"100(\.0+)?%|nan|\binf\b", picture.dot)


def test_start_up_frames_are_dropped_unless_all_is_wanted():
    above = "_start;__libc_start_main;__libc_start_call_main"
    text = f"{above};main;work 900\nclone3;start_thread;worker;work 100\n"
    assert Picture(stdin=text).arrow_totals() == {("main", "work"): 900, ("worker", "work"): 100}
    assert len(Picture("-n0", "-e0", stdin=text).boxes) == 8


def test_a_start_up_frame_with_real_cost_stays():
    picture = Picture(stdin="_start;main;work 600\n_start 400\n")
    assert picture.boxes["_start"].own == 400


def test_the_kernel_is_folded_but_for_its_hot_spots():
    stacks = Counter({("main", f"f{i}"): 1000 for i in range(4)})
    stacks["main", "f0", "entry_[k]", "sys_read_[k]", "copy_[k]"] = 900
    stacks["main", "f0", "entry_[k]", "sys_read_[k]"] = 100
    stacks["main", "f1", "entry_[k]", "sys_write_[k]"] = 200
    folded = Picture(stdin=graphs.as_folded(stacks))
    assert (folded.boxes["entry"].own, "kernel" in folded.boxes) == (1200, False)
    picture = Picture("--no-fold", stdin=graphs.as_folded(stacks))
    assert picture.functions == {"main", "f0", "f1", "f2", "f3", "copy"}
    assert (picture.boxes["kernel"].total, picture.boxes["kernel"].own) == (1200, 300)
    totals = picture.arrow_totals()
    assert [totals["f0", "kernel"], totals["f1", "kernel"]] == [1000, 200]
    assert totals["kernel", "copy"] == 900


def test_broken_stacks_hang_from_caller_unknown():
    def samples(count, *frames):
        chain = "".join(f"\t{0x1000 + i:x} {f} (/bin/prog)\n" for i, f in enumerate(frames))
        return f"prog 1 1.0: 1 cycles:\n{chain}\n" * count

    text = samples(70, "work", "main") + samples(20, "work", "lost") + samples(10, "stray")
    assert Picture(stdin=text).arrow_totals() == {
        ("main", "work"): 70,
        ("caller unknown", "lost"): 20,
        ("lost", "work"): 20,
        ("caller unknown", "stray"): 10,
    }


def test_uncalled_functions_hang_from_caller_unknown():
    text = graphs.as_saved({"main": 0, "work": 70, "callback": 30}, {("main", "work"): 1})
    assert Picture(stdin=text).arrow_totals() == {
        ("main", "work"): 70,
        ("caller unknown", "callback"): 30,
    }


NAMESAKES = [
    ["f(int)", "f(long)", "f(int) const", "f"],
    ["v<int>::at(int)", "v<long>::at(int)", "a::v<int>::at(int)"],
    ["eval", "eval.isra.0", "eval.constprop.0", "eval.cold"],
    ["memcpy", "memcpy@GLIBC_2.14", "memcpy@plt"],
    ["x" * 200 + middle + "y" * 200 for middle in "ab"],
]


@pytest.mark.parametrize("names", NAMESAKES)
@pytest.mark.parametrize("options", [[], ["-w"], ["--fit=a4"]])
def test_no_two_boxes_read_the_same(names, options):
    # Equal costs, and five hotter functions to take the hot spots' marks, leave only the names.
    text = "".join(f"main;{name} 100\n" for name in names)
    text += "".join(f"main;hot{i} 200\n" for i in range(5))
    labels = [tuple(box.lines) for box in Picture("--no-fold", *options, stdin=text).all_boxes]
    assert len(set(labels)) == len(labels) == len(names) + 6


def test_static_functions_of_one_name_show_their_files():
    text = "events: Ir\n" + "".join(f"fl={file}\nfn=step\n1 10\n" for file in ("a/x.c", "b/x.c"))
    boxes = Picture(stdin=text).all_boxes
    shown = sorted(re.search(r"[ab]/x\.c", " ".join(box.lines))[0] for box in boxes)
    assert shown == ["a/x.c", "b/x.c"]


def check_fits_a4(path):
    svg = ElementTree.fromstring(callviz("--fit=a4", "-Tsvg", path).stdout)
    width, height = (float(svg.get(side).removesuffix("pt")) for side in ("width", "height"))
    assert width <= 170 / 25.4 * 72 and height <= 229 / 25.4 * 72
    scale = float(re.search(r"scale\(([\d.]+)", svg.find("{*}g").get("transform"))[1])
    scale *= width / float(svg.get("viewBox").split()[2])
    assert min(float(text.get("font-size")) for text in svg.iterfind(".//{*}text")) * scale >= 7
    shown = len(svg.findall(".//{*}g[@class='node']"))
    assert shown >= min(12, len(Picture("--max-nodes=0", path).all_boxes))


@pytest.mark.parametrize("name", ["cycle", "darwin", "embedded", "gnu1", "shedskin", "val3_gprof"])
def test_real_reports_fit_a4(name):
    check_fits_a4(corpus(f"prof/{name}.prof"))


@pytest.mark.parametrize("kind", KINDS)
def test_generated_profiles_fit_a4(tmp_path, kind):
    path = tmp_path / "profile"
    path.write_text(re.sub(r"\bf(\d+)\b", r"layout::Paragraph::break_line_\1", sample(kind, 0)[0]))
    check_fits_a4(path)


def test_removed_functions_hang_from_their_old_callers(tmp_path):
    for name in ("gone", "fresh"):
        stacks = {("main",): 1000000, ("main", name): 4, ("main", name, name + "_too"): 3}
        (tmp_path / name).write_text(graphs.as_callgrind(stacks)[0])
    dot = callviz("--compare", tmp_path / "gone", tmp_path / "fresh").out
    names = dict(re.findall(r'^(n\d+) \[.*?tooltip="(\w+)', dot, re.MULTILINE))
    assert {(names[a], names[b]) for a, b in re.findall(r"(n\d+) -> (n\d+)", dot)} == {
        *(("main", "gone"), ("gone", "gone_too")),
        *(("main", "fresh"), ("fresh", "fresh_too")),
    }
