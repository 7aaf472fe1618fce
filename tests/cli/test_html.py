"""-Thtml: the graph, the table and the details, on the screen and on paper."""

import json
import re

import pytest
from report_support import (
    HOSTILE,
    STACKS,
    UNSAMPLED,
    box,
    comparing,
    counted_calls,
    fan,
    in_both_browsers,
    perf_samples,
)
from saved import flat
from support import callviz


def data_of(html):
    return json.loads(re.search(r'id="data">(.*?)</script>', html, re.S)[1])


def test_names_cannot_end_the_data():
    html = callviz("-Thtml", "--title", "</title><script>", stdin=fan(HOSTILE)).stdout.decode()
    assert html.count("<script") == html.count("</script") == 2
    functions = data_of(html)["functions"]
    assert set(HOSTILE.values()) <= {*functions["name"], *functions["fullName"]}


def test_a_runaway_recursion_leaves_room_for_other_frames():
    stacks = "main" + ";again" * 200_000 + " 90\nmain;other 10\n"
    data = data_of(callviz("-Thtml", stdin=stacks).out)
    totals = data["slices"][0]["frames"]["total"]
    assert (len(totals), data["slices"][0]["framesLeftOut"]) == (100_000, 100_002)
    assert [total for total in totals if total < 90] == [10]


@in_both_browsers
def test_a_click_shows_callers_and_callees(page, show):
    show(stdin=STACKS)
    page.click(box("parse"))
    assert page.texts("#details h2") == ["parse"]
    assert page.rows("#callers tbody tr") == [["main", "460 samples", "100%", ""]]
    assert page.rows("#callees tbody tr") == [
        ["scan", "300 samples", "65.2%", ""],
        ["hash", "100 samples", "21.7%", ""],
    ]
    page.click("#callees >> text=hash")
    assert page.rows("#callers tbody tr") == [
        ["main", "500 samples", "83.3%", ""],
        ["parse", "100 samples", "16.7%", ""],
    ]
    assert page.getAttribute(".node.selected", "aria-label") == "hash"


@in_both_browsers
def test_pan_and_zoom(page, show):
    show(stdin=STACKS)
    start = page.box(box("main"))
    x, y = start["x"] + start["width"] / 2, start["y"] + start["height"] / 2
    for step in ("move", x, y), ("down",), ("move", x + 100, y + 50), ("up",):
        page.mouse(*step)
    moved = page.box(box("main"))
    assert (moved["x"] - start["x"], moved["y"] - start["y"]) == pytest.approx((100, 50), abs=1)
    assert not page.isVisible("#details"), "a drag is not a click"

    page.mouse("wheel", 0, -200)
    width = f"document.querySelector('{box('main')}').getBoundingClientRect().width"
    page.waitForFunction(f"{width} > 1.5 * {start['width']}")
    zoomed = page.box(box("main"))
    assert zoomed["x"] + zoomed["width"] / 2 == pytest.approx(x + 100, abs=2)
    page.click("#zoom-fit")
    assert page.box(box("main")) == pytest.approx(start, abs=1)


@in_both_browsers
def test_the_table_sorts(page, show):
    show(stdin=STACKS)
    page.click("#table-tab")
    assert page.rows("#table tbody tr")[2] == [
        "parse",
        "6.0%",
        "60 samples",
        "46.0%",
        "460 samples",
    ]
    page.click("thead button:text-is('Total')")
    assert page.listed() == ["main", "hash", "parse", "scan"]
    page.click("thead button:text-is('Total')")
    assert page.listed() == ["scan", "parse", "hash", "main"]
    page.click("thead button:text-is('Function')")
    assert page.listed() == ["hash", "main", "parse", "scan"]


def test_dark_follows_the_system_and_paper_is_light(page, show):
    white = "rgb(255, 255, 255)"
    show(stdin=STACKS)
    assert page.style("body", "backgroundColor") == white
    page.emulateMedia({"colorScheme": "dark"})
    page.waitForSelector("html.dark")
    page.click("#theme")
    assert page.style("body", "backgroundColor") == white
    page.click("#theme")
    assert page.style("body", "backgroundColor") != white
    page.emulateMedia({"media": "print"})
    assert page.style("body", "backgroundColor") == white
    assert [page.isVisible(part) for part in ("#stage svg", "#table", "#frames")] == [True] * 3
    assert not page.isVisible("nav")


def test_twenty_thousand_functions_make_a_small_page(page, show):
    show(stdin="".join(f"main;f{i} {i}\n" for i in range(1, 20_001)))
    page.click("#table-tab")
    page.click("#next-page")
    assert page.listed()[0] == "f19900"
    assert page.texts("#page-range") == ["101–200 of 20,001 functions."]
    page.fill("#search", "main")
    page.key("Enter")
    assert page.texts("#callees .link")[:2] == ["f20000", "f19999"]
    assert page.count("*") < 3000


@in_both_browsers
def test_names_stay_text(page, show):
    title = "</title><b>{{data}}"
    warnings = [{"code": "odd", "message": "<img src=x>"}]
    show("-n0", "--full-names", "--title", title, stdin=fan(HOSTILE, warnings=warnings))
    expected = sorted([*HOSTILE.values(), "main"])
    assert sorted(page.listed()) == expected
    assert page.count("#stage .node") == len(expected)
    assert (page.title(), page.texts("h1")) == (title, [title])
    assert "Warning: <img src=x>." in page.texts("#notes li")
    page.fill("#search", "</script>")
    page.key("Enter")
    assert page.texts("#details h2") == [next(iter(HOSTILE))]
    assert (page.count("script"), page.count("img")) == (2, 0)


def test_without_samples_there_are_calls_and_no_shares(page, show):
    show(stdin=UNSAMPLED)
    page.click(box("g"))
    assert page.rows("#table tbody tr")[:2] == [["g", "12,345"], ["f", "3"]]
    assert page.rows("#callers tbody tr") == [["f", "", "", "12,345×"]]
    assert "%" not in "".join(page.texts("#summary, #stage, #table, #details"))
    assert not page.isVisible("#flame-tab")


def test_run_figures(page, show):
    run = {"wall_seconds": 4, "user_seconds": 3, "system_seconds": 1, "peak_rss_bytes": 2 << 20}
    show(stdin=fan(["f"], run=run | {"status": 0}))
    assert "4.00 s wall · 3.00 s user" in page.textContent("#summary")


@in_both_browsers
def test_comparison(page, show, tmp_path):
    show(*comparing(tmp_path), "--fail-above", "hash=10", status=3)
    assert page.listed() == ["hash", "load", "scan", "parse", "main"]
    assert page.texts("#table .tag") == ["new", "removed"]
    assert page.texts("#table .slower")[0] == "600 → 1,500 samples ▲ 150%"
    assert page.texts("#table .faster")[0] == "300 → 100 samples ▼ 67%"
    assert "sampling error" in page.textContent("#summary")
    assert page.textContent(".regression").startswith("Regression: hash")
    page.click(box("scan"))
    assert [row[:2] for row in page.rows("#callers tbody tr")] == [
        ["parse", "300 → 0 samples ▼ 100%"],
        ["load", "0 → 100 samples ▲"],
    ]
    assert page.texts("#frames span") == ["all stacks", "main", "hash", "load", "scan"]
    assert page.texts("#frames .slower-3 span") == ["hash"]


@pytest.mark.parametrize(
    "option", ["--theme=color", "--theme=dark", "--fit=50x50mm", "--no-header"]
)
def test_other_looks_keep_the_whole_graph_in_view(page, show, option):
    show(option, stdin=STACKS)
    stage, drawing = page.box("#stage"), page.box("#stage .graph")
    for start, size in ("x", "width"), ("y", "height"):
        middle = stage[start] + stage[size] / 2
        assert drawing[start] + drawing[size] / 2 == pytest.approx(middle, abs=5)
        assert drawing[size] <= stage[size]
    page.click(box("hash"))
    assert page.texts("#details h2") == ["hash"]


def test_a_small_function_has_each_callers_cost(page, show):
    stacks = "main;big 99999\nmain;a;tiny 3\nmain;b;tiny 1\ntiny 6\n"
    show(stdin=stacks, address="#function=tiny")
    assert page.rows("#callers tbody tr") == [
        ["caller unknown", "6 samples", "60.0%", ""],
        ["a", "3 samples", "30.0%", ""],
        ["b", "1 sample", "10.0%", ""],
    ]
    page.click(box("main"))
    assert page.rows("#callers tbody tr") == []


def test_calls_that_no_caller_accounts_for(page, show, tmp_path):
    profile = flat(tmp_path / "p", [("main", 10), ("f", 80, {"calls": 4})], [(0, 1, 1)])
    show(profile, address="#function=f")
    assert page.rows("#callers tbody tr") == [
        ["caller unknown", "60 instructions", "75.0%", "3×"],
        ["main", "20 instructions", "25.0%", "1×"],
    ]


def test_a_flat_profile_claims_no_totals_or_callees(page, show):
    show(stdin="a 30\nb 10\n", address="#function=a")
    assert page.texts("#table thead button") == ["Function", "Self %", "Self"]
    assert page.rows("#details tr") == [["Self %", "75.0%"], ["Self", "30 samples"]]
    assert "total, callers and callees are unknown" in page.textContent("#details")
    assert "total" not in page.innerHTML("#graph")
    assert not page.isVisible("#flame-tab")


KERNEL = [(f"ffffffff8100{i}000", f"k{i}", "[kernel.kallsyms]") for i in range(3)]


def test_group_boxes_list_their_functions(page, show):
    hot = "".join(perf_samples(40, f"hot{i}", "main") for i in range(5))
    kernel = perf_samples(30, *KERNEL, "main") + perf_samples(20, *KERNEL[1:], "main")
    show(
        "--no-fold",
        stdin=hot
        + kernel
        + perf_samples(35, "lost")
        + perf_samples(10, "hot0", "stray")
        + perf_samples(5, KERNEL[2]),
    )
    page.click(box("kernel"))
    assert [row[:3] for row in page.rows("#members tbody tr")] == [
        ["k0", "30.0k cycles", "10.0%"],
        ["k1", "20.0k cycles", "6.7%"],
        ["k2", "5,000 cycles", "1.7%"],
    ]
    page.click(box("caller unknown"))
    assert [row[:2] for row in page.rows("#members tbody tr")] == [
        ["lost", "35.0k cycles"],
        ["stray", "10.0k cycles"],
        ["k2", "5,000 cycles"],
    ]
    page.click("#members >> text=lost")
    assert page.rows("#callers tbody tr") == [["caller unknown", "35.0k cycles", "100%", ""]]


def test_boxes_are_tied_to_rows_beside_a_group(page, show, tmp_path):
    old = perf_samples(30, *KERNEL, "main") + perf_samples(100, "work", "main")
    new = old + perf_samples(200, "work", "main") + perf_samples(60, *KERNEL, "main")
    show("--no-fold", *comparing(tmp_path, old, new))
    page.click(box("kernel"))
    assert page.rows("#members tbody tr")[0][:2] == ["k0", "30.0k → 90.0k cycles ▲ 200%"]
    page.click(box("work"))
    assert page.rows("#details > table tr")[0] == ["Self", "100k → 300k cycles ▲ 200%"]


def test_places_sort_as_they_are_shown(page, show, tmp_path):
    files = {"f": "/a/z.c", "g": "/z/a.c", "h": "/m/m.c"}
    show(flat(tmp_path / "p", [(name, 1, {"file": file}) for name, file in files.items()]))
    page.click("#table-tab")
    page.click("thead button:text-is('Where')")
    assert page.texts("td.place") == ["a.c", "m.c", "z.c"]


def test_a_profile_of_zeros_is_described_in_plain_words(page, show):
    show(stdin="main;f 0\n")
    assert page.texts("#summary p")[0].startswith("No samples recorded")


@pytest.mark.parametrize("unit", ["seconds", "bytes", "cycles"])
def test_the_page_words_numbers_as_the_other_outputs_do(page, show, tmp_path, unit):
    """The values lie on the ties and at the ends of each scale."""
    costs = [1, 1.125, 12.25, 100.5, 999.5, 9999, 1e4, 12_250, 999_500, 3 << 30, 0.9995e-3, 54e-9]
    old = flat(tmp_path / "old", [(f"f{i}", c) for i, c in enumerate(costs)], unit=unit)
    turned = [(f"f{i}", c) for i, c in enumerate(costs[1:] + costs[:1])]
    both = "--compare", old, flat(tmp_path / "new", turned, unit=unit), "--compare-tolerance=0"
    ties = tmp_path / "ties"
    ties.write_text(counted_calls({"main": 15, "f": 1}, {("main", "f"): 1}, unit=unit))
    for inputs in [old], [ties], both, [*both, "--compare-shares"]:
        show(*inputs)
        rows = re.findall(r"^\| `(\w+)` \| (.*) \|$", callviz("-Tmd", *inputs).out, re.M)
        expected = [[name, *cells.replace("\\", "").split(" | ")] for name, cells in rows]
        assert page.rows("#table tbody tr") == expected


# Forty long names in two levels, which no page holds at their own size.
WIDE = "".join(f"main;a_rather_long_name_{i % 8};another_long_name_{i} 50\n" for i in range(32))


def test_a_phone_keeps_room_for_the_graph(page, show):
    page.setViewportSize({"width": 375, "height": 667})
    show(stdin=WIDE + "main;few 1\n", address="#function=a_rather_long_name_0")
    assert page.box("#stage")["height"] > 250
    assert page.box("#details")["height"] > 150
    page.key("Escape")
    assert page.box("#stage")["height"] > 400
    assert page.evaluate("document.documentElement.scrollWidth") == 375


PRINTED_POINTS = """[...document.querySelectorAll('svg text, #frames small, #table td, footer')]
    .filter((e) => e.checkVisibility())
    .map((e) => 0.75 * parseFloat(getComputedStyle(e).fontSize) * (e.getScreenCTM?.().a ?? 1))"""


@pytest.mark.parametrize("option", ["--quiet", "-n0", "--theme=dark", "--fit=500x500mm"])
def test_paper_is_legible_and_light(page, show, option):
    show(option, stdin=WIDE)
    page.setViewportSize({"width": 688, "height": 1016})  # A4 within its margins
    page.emulateMedia({"media": "print", "colorScheme": "dark"})
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.count("svg:visible") == 1 and page.count(".node:visible") >= 6
    assert min(page.evaluate(PRINTED_POINTS)) >= 6.99
    assert page.box("svg:visible")["height"] < 1016
    paper = "#printed" if page.isVisible("#printed svg") else "#stage"
    assert page.style(paper, "backgroundColor") == "rgba(0, 0, 0, 0)"
    assert page.style(f"{paper} .node text", "fill") == "rgb(22, 25, 29)"
