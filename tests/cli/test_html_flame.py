"""-Thtml: the flame graph."""

import pytest
from report_support import STACKS, comparing, counted_calls, frame, in_both_browsers


def titles(page):
    return page.evaluate("[...document.querySelectorAll('#frames button')].map((b) => b.title)")


@in_both_browsers
def test_flame_widths_are_totals(page, show):
    show(stdin=STACKS)
    page.click("#flame-tab")
    whole = page.box(frame("main"))["width"]
    assert page.box(frame("parse"))["width"] / whole == pytest.approx(0.46, abs=0.005)
    page.click(frame("parse"))
    widths = [page.box(frame(name))["width"] for name in ("scan", "parse")]
    assert widths[0] / widths[1] == pytest.approx(300 / 460, abs=0.005)
    assert page.texts("#details h2") == ["parse"]
    page.click(frame("all stacks"))
    assert page.count(frame("hash")) == 2


def test_a_deep_flame_goes_on_when_zoomed(page, show):
    show(stdin=";".join(f"f{i}" for i in range(20_000)) + " 1\n")
    page.click("#flame-tab")
    assert page.texts("#frames span")[-1] == "f199"
    assert "go deeper" in page.textContent("#flame-note")
    page.click(frame("f199"))
    assert page.texts("#frames span")[-1] == "f399"


@in_both_browsers
def test_bottom_up(page, show):
    show(stdin=STACKS, address="#view=flame")
    page.click("#bottom-up")
    assert [title.replace("\n", " ") for title in titles(page)] == [
        "all stacks 100% · 1,000 samples",
        "hash 60.0% · 600 samples",
        "scan 30.0% · 300 samples",
        "parse 6.0% · 60 samples",
        "main 4.0% · 40 samples",
        "main 50.0% · 500 samples",
        "parse 10.0% · 100 samples",
        "parse 30.0% · 300 samples",
        "main 6.0% · 60 samples",
        "main 10.0% · 100 samples",
        "main 30.0% · 300 samples",
    ]
    whole = page.box(frame("all stacks"))["width"]
    assert page.box(frame("hash"))["width"] / whole == pytest.approx(0.6, abs=0.005)
    page.click(frame("hash"))
    assert page.texts("#frames span") == ["all stacks", "hash", "main", "parse", "main"]


def test_bottom_up_counts_a_recursive_stack_once(page, show):
    show(stdin="main;f;f;f 3\nmain;f 1\n", address="#view=flame&stacks=bottom-up")
    assert titles(page)[1:4] == [
        "f\n100% · 4 samples",
        "f\n75.0% · 3 samples",
        "main\n25.0% · 1 sample",
    ]


def test_a_deep_zoom_accounts_for_every_ancestor(page, show):
    names = [f"f{i}" for i in range(50)]
    show(stdin=";".join(names) + " 1\n", address="#view=flame")
    page.click(frame("f43"))
    assert page.texts("#frames span") == ["all stacks", "⋯ 35 more frames", *names[35:]]
    page.click("#frames .skipped")
    assert page.texts("#frames span") == ["all stacks", *names]


def test_a_double_click_zooms_once(page, show):
    show(stdin=";".join(f"f{i}" for i in range(50)) + " 1\n", address="#view=flame")
    page.dblclick(frame("f20"))
    assert page.selected() == ["f20"]
    assert page.texts('#frames [tabindex="0"] span') == ["f20"]


def test_narrow_matches_are_marked(page, show):
    show(stdin="main;big 100000\nmain;small;needle 5\nmain;other 4\n", address="#view=flame")
    page.fill("#search", "needle")
    assert page.box("#frames .match")["width"] >= 3
    page.click("#frames .match")
    assert page.texts("#frames .match span") == ["needle"]
    page.click("#bottom-up")
    page.fill("#search", "small")
    assert page.getAttribute("#frames .match", "title").startswith("needle")


def test_a_function_and_its_copies_are_one_marked_frame(page, show, tmp_path):
    old = "main;f.constprop.0 100\nmain;f.constprop.1 100\n"
    new = "main;f.constprop.0 400\nmain;f.constprop.0;f.part.0 200\nmain;f.constprop.1 100\n"
    show(*comparing(tmp_path, old, new), address="#view=flame")
    assert page.texts("#frames span") == ["all stacks", "main", "f"]
    assert page.texts("#frames .slower-3 small") == ["▲ 250%", "200 → 700 samples"]


def test_changes_have_their_size_and_place(page, show, tmp_path):
    old = "main;a 4000\nmain;b 1000\nmain;c 1000\nmain;d;a 4000\n"
    new = "main;a 7000\nmain;b 2000\nmain;c 1300\nmain;d;a 4010\n"
    show(*comparing(tmp_path, old, new), address="#view=flame")
    marked = [page.texts(f"#frames .slower-{step} :is(span, small)") for step in (1, 2, 3)]
    assert marked == [
        ["c", "▲ 30%", "1,000 → 1,300 samples"],
        ["b", "▲ 100%", "1,000 → 2,000 samples"],
        ["a", "▲ 75%", "4,000 → 7,000 samples"],
    ]
    assert len({page.style(f".slower-{step}", "backgroundColor") for step in (1, 2, 3)}) == 3
    page.click("#bottom-up")
    assert titles(page)[1] == "a\n▲ 38% · 8.00k → 11.0k samples"
    assert "d\n4,000 → 4,010 samples" in titles(page)


def test_an_old_side_without_stacks_gives_the_functions_change(page, show, tmp_path):
    old = counted_calls({"main": 0, "f": 100}, {("main", "f"): 1}, "samples", metric="samples")
    show(*comparing(tmp_path, old, "main;f 300\n"), address="#view=flame")
    assert titles(page)[2] == "f\nself ▲ 200% · 300 samples · self 100 → 300 samples ▲ 200%"


def test_shares_are_explained_as_shares(page, show, tmp_path):
    old, new = "main;f 500\nmain;g 500\n", "main;f 500\nmain;g 125\n"
    show(*comparing(tmp_path, old, new), "--compare-shares", address="#view=flame")
    assert page.texts("#frames .slower-3 :is(span, small)") == ["f", "▲ 30.0 pts", "50.0% → 80.0%"]
    assert page.texts("#frames .faster-3 :is(span, small)") == ["g", "▼ 30.0 pts", "50.0% → 20.0%"]
    assert "the share of self samples grew" in page.textContent("#flame-note")
    assert "change in self share" in page.textContent("#graph > footer")
