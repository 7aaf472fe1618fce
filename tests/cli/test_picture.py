"""The default picture: one legible page, on which every box earns its place."""

import os
import random
import re

import graphs
import pytest
from legibility import check_page, groups
from saved import folded
from screens import Dot, draw
from support import DATA, ROOT, callviz, corpus

RED, VIOLET = "#B8321A", "#5B4BB5"
# Five hot functions, and enough cold ones that the graph is not simply shown whole.
CROWD = "".join(f"main;hot{i} {1500 - i}\n" for i in range(5))
CROWD += "".join(f"main;cold{i} 70\n" for i in range(10))
REAL = ["prof/darwin.prof", "prof/embedded.prof", "prof/gnu1.prof", "prof/shedskin.prof"]
REAL += ["callgrind/bool.callgrind", "perf/glxgears.perf", "perf/forks.linux-perf.txt"]
REAL += ["collapse/perf-vertx-stacks-01-collapsed-all.txt", "sysprof/nautilus.sysprof"]
REAL += ["dtrace/go.dtrace", "hprof/jdbc.hprof", "pprof/go-cpu.pb.gz"]


def check_default(*args, stdin=b""):
    svg = check_page(callviz("-Tsvg", *args, stdin=stdin).stdout)
    assert len(groups(svg, "node")) == len(
        re.findall(r"^n\d+ \[", callviz(*args, stdin=stdin).out, re.M)
    )


def with_long_names(text):
    return re.sub(r"\bf(\d+)\b", r"layout::Paragraph::break_line_\1", text)


@pytest.mark.parametrize("name", REAL)
def test_real_profiles_are_legible(name):
    check_default(corpus(name))


@pytest.mark.parametrize("seed", range(4))
def test_generated_profiles_are_legible(seed):
    stacks = graphs.random_stacks(random.Random(seed), 80, 300, ("main", "worker"))
    check_default(stdin=with_long_names(graphs.as_folded(stacks)))
    counts = graphs.random_counts(random.Random(seed), 80)
    check_default(stdin=with_long_names(graphs.as_saved(*counts)))


def test_a_comparison_is_legible(tmp_path):
    rng = random.Random(0)
    old = {";".join(stack): n for stack, n in graphs.random_stacks(rng, 60, 300).items()}
    new = {stack: n * rng.choice([1, 1, 4]) for stack, n in old.items()}
    check_default("--compare", folded(tmp_path / "old", old), folded(tmp_path / "new", new))


def test_a_flat_profile_is_legible():
    check_default(stdin="".join(f"a_rather_long_function_name_{i} 100\n" for i in range(30)))


@pytest.mark.parametrize("option", ["--fit=none", "-n0.5", "-e0.1", "--max-nodes=30", "-ccolor"])
def test_options_lift_the_default_fit(option):
    assert "size" in draw(stdin=CROWD).graph
    picture = draw(option, stdin=CROWD)
    assert "size" not in picture.graph and len(picture.boxes) == 16


def test_a_page_that_is_asked_for_is_filled():
    assert len(draw(stdin=CROWD).boxes) == 6
    assert len(draw("--fit=a4", stdin=CROWD).boxes) == 16


def test_a_part_of_the_work_is_shown_though_no_function_in_it_is_hot():
    text = CROWD + "".join(f"main;load;step{i} 50\n" for i in range(20))
    picture = draw(stdin=text)
    assert set(picture.boxes) == {"main", "load", *(f"hot{i}" for i in range(5))}
    assert "10.9% in hidden callees" in picture.boxes["load"]["lines"]


def test_a_chain_that_only_passes_cost_on_is_its_head():
    picture = draw(stdin=CROWD + "main;a;b;c;d;e;work 4000\n")
    assert not {"b", "c", "d", "e"} & set(picture.boxes)
    assert picture.arrows["a", "work"]["style"] == "dashed"


def test_whoever_calls_a_hot_library_is_shown():
    arrows = draw(stdin=CROWD + "main;a;b;c;d;e;std::sort 4000\n").arrows
    assert {("a", "e"), ("e", "std::sort")} <= set(arrows)


def test_a_sample_or_two_earn_no_box():
    text = "".join(f"main;hot{i} 4\n" for i in range(5)) + "".join(
        f"main;rare{i} {1 + i % 2}\n" for i in range(10)
    )
    assert set(draw(stdin=text).boxes) == {"main", *(f"hot{i}" for i in range(5))}


def test_the_red_path_ends_at_the_first_hot_spot():
    text = "".join(f"main;big;part{i} 150\n" for i in range(4)) + "main;small;spot 400\n"
    red = {edge for edge, arrow in draw(stdin=text).arrows.items() if arrow["color"] == RED}
    assert red == {("main", "small"), ("small", "spot")}


def test_a_hot_spot_gives_its_hottest_line():
    text = "events: Ir\nfl=src/work.c\nfn=work\n10 200\n12 700\n15 90\nfn=idle\n30 10\n"
    boxes = draw(stdin=text).boxes
    assert boxes["work"]["lines"][-2:] == ["hot spot #1", "work.c:12"]
    assert "work.c:30" not in boxes["idle"]["lines"]


def test_inlined_functions_look_inlined():
    def samples(*frames):
        chain = "".join(f"\t{0x1000 + i:x} {frame}\n" for i, frame in enumerate(frames))
        return f"prog 1 1.0: 1 cycles:\n{chain}\n" * 60

    text = samples("helper (inlined)", "main (/bin/prog)").replace("1001", "1000")
    boxes = draw(stdin=text + samples("called (/bin/prog)", "main (/bin/prog)")).boxes
    assert {name for name, box in boxes.items() if "inlined" in box["lines"]} == {"helper"}


def test_only_estimated_cycles_are_numbered():
    measured = draw(stdin="main;a;b;a;b 600\nmain;a 400\n")
    assert ("b", "a") in measured.arrows
    assert "↻" not in str(measured.boxes) and VIOLET not in measured.each("color").values()
    calls = {("main", "a"): 1, ("a", "b"): 9, ("b", "a"): 8}
    estimated = draw(stdin=graphs.as_saved({"main": 0, "a": 400, "b": 600}, calls))
    assert (estimated.boxes["a"]["lines"][0], estimated.boxes["a"]["color"]) == ("a ↻1", VIOLET)


def test_a_warning_takes_a_few_words_and_leaves_advice_to_standard_error():
    done = callviz(stdin="main;a 20\nmain;b 13\n")
    assert "Warning: 33 samples: ±17 points" in Dot(done.out).graph["lines"]
    assert "run the program for longer" in done.err and "longer" not in done.out


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("_supercalifragilistic_x", ["_supercalifragilistic_x"]),
        ("__internationalization", ["__internationalization"]),
        ("collapse_continuation_lines", ["collapse_", "continuation_lines"]),
        ("__measure_all_unaligned", ["__measure_", "all_unaligned"]),
        ("readConfigurationFromDocumentStore", ["readConfiguration", "FromDocumentStore"]),
    ],
)
def test_names_break_between_words(name, lines):
    shown = draw(stdin=f"main;{name} 100\n").boxes[name]["lines"]
    assert shown[: len(lines)] == lines


def test_a_ratio_is_not_marked_like_calls(tmp_path):
    old, new = folded(tmp_path / "old", {"main;f": 100}), folded(tmp_path / "new", {"main;f": 2000})
    label = " ".join(draw("--compare", old, new).boxes["f"]["lines"])
    assert "20.0-fold" in label and "×" not in label


@pytest.mark.parametrize("has_fonts", [False, True])
def test_a_lack_of_fonts_is_reported_once(tmp_path, has_fonts):
    fonts = "<dir>/usr/share/fonts</dir>" * has_fonts
    settings = tmp_path / "fonts.conf"
    settings.write_text(f"<fontconfig>{fonts}<cachedir>{tmp_path}</cachedir></fontconfig>")
    environment = os.environ | {"FONTCONFIG_FILE": str(settings)}
    done = callviz("-oa.png", "-oa.pdf", stdin="main;f 100\n", cwd=tmp_path, env=environment)
    assert done.err.count("[no-fonts]") == done.err.count("fonts-liberation") == (not has_fonts)


def test_the_samples_are_legible():
    check_default(ROOT / "samples" / "raytracer.prof")
    check_default(DATA / "prof" / "brief.txt")


def test_a_function_where_the_work_meets_gets_a_box():
    """Though it only passes that on; and no box is left as a dead end."""
    stacks = "main;heavy;work;mix 36\nmain;light;work;mix 10\nmain;rec;work;mix 9\n"
    stacks += "main;even;mix 9\n" + "".join(f"main;phase{i};leaf{i} 9\n" for i in range(4))
    arrows = draw(stdin=stacks).arrows
    assert {a for a, b in arrows if b == "work"} == {"heavy", "light", "rec"}
    assert {a for a, b in arrows if b == "mix"} == {"work", "even"}
