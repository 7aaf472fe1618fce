"""-Thtml, used in headless Chromium. Any error or request of the page's fails the test."""

import json
import re

import pytest
from report_support import HOSTILE, STACKS, UNSAMPLED, browser, comparing, fan
from support import callviz


@pytest.fixture(scope="module")
def page():
    with browser() as opened:
        yield opened


@pytest.fixture
def show(page, tmp_path):
    def write_and_open(*args, **options):
        callviz(*args, "-o", tmp_path / "report.html", **options)
        page.emulateMedia({"media": None, "colorScheme": "light"})
        page.goto((tmp_path / "report.html").as_uri())

    return write_and_open


def box(name):
    return f'.node[aria-label="{name}"]'


def frame(name):
    return f'#frames button[title^="{name}"]'


def listed(page):
    return page.texts("#table tbody .link")


def style(page, selector, name):
    return page.evaluate(f"getComputedStyle(document.querySelector('{selector}')).{name}")


def data_of(html):
    return json.loads(re.search(r'id="data">(.*?)</script>', html, re.S)[1])


def test_names_cannot_end_the_data():
    html = callviz("-Thtml", "--title", "</title><script>", stdin=fan(HOSTILE)).stdout.decode()
    assert html.count("<script") == html.count("</script") == 2
    assert set(HOSTILE.values()) <= set(data_of(html)["texts"])


def test_a_runaway_recursion_leaves_room_for_other_frames():
    stacks = "main" + ";again" * 200_000 + " 90\nmain;other 10\n"
    data = data_of(callviz("-Thtml", stdin=stacks).out)
    assert (len(data["frames"]), data["framesLeftOut"]) == (100_000, 100_002)
    assert [share for _, _, share, *_ in data["frames"] if share < 0.9] == [0.1]


def test_a_click_shows_callers_and_callees(page, show):
    show(stdin=STACKS)
    page.click(box("parse"))
    assert page.texts("#details h2") == ["parse"]
    assert page.rows("#callers tr") == [["main", "46.0%", ""]]
    assert page.rows("#callees tr") == [["scan", "30.0%", ""], ["hash", "10.0%", ""]]
    page.click("#callees >> text=hash")
    assert page.rows("#callers tr") == [["main", "50.0%", ""], ["parse", "10.0%", ""]]
    assert page.getAttribute(".node.selected", "aria-label") == "hash"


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


def test_search_marks_every_view(page, show):
    show(stdin=STACKS)
    page.fill("#search", "HAS")
    assert page.texts("#found") == ["1 function, 1 in the graph"]
    assert page.getAttribute(".node.match", "aria-label") == "hash"
    assert (listed(page), page.count("#frames .match")) == (["hash"], 2)
    page.fill("#search", "(")
    assert listed(page) == []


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
    assert listed(page) == ["main", "hash", "parse", "scan"]
    page.click("thead button:text-is('Total')")
    assert listed(page) == ["scan", "parse", "hash", "main"]
    page.click("thead button:text-is('Function')")
    assert listed(page) == ["hash", "main", "parse", "scan"]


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


def test_the_keyboard_is_enough(page, show):
    def press(keys):
        for key in keys.split():
            page.key(key)
        return page.texts("#details:visible h2")

    show(stdin=STACKS)
    assert press("/ s c Enter") == ["scan"]
    assert press("Escape Escape") == []
    assert press("3 Tab Tab Tab ArrowDown ArrowDown ArrowRight Enter") == ["parse"]
    page.key("2")
    page.focus("#table tbody .link")
    assert press("ArrowDown Enter") == ["scan"]
    assert press("Escape 1") == []
    page.focus("#stage")
    start = page.box(box("main"))
    press("+ ArrowLeft")
    assert page.box(box("main"))["width"] == pytest.approx(1.3 * start["width"], rel=0.02)
    assert press("0 Tab Enter") == [page.getAttribute(".node >> nth=0", "aria-label")]


def test_dark_follows_the_system_and_paper_is_light(page, show):
    white = "rgb(255, 255, 255)"
    show(stdin=STACKS)
    assert style(page, "body", "backgroundColor") == white
    page.emulateMedia({"colorScheme": "dark"})
    page.waitForSelector("html.dark")
    page.click("#theme")
    assert style(page, "body", "backgroundColor") == white
    page.click("#theme")
    assert style(page, "body", "backgroundColor") != white
    page.emulateMedia({"media": "print"})
    assert style(page, "body", "backgroundColor") == white
    assert [page.isVisible(part) for part in ("#stage svg", "#table", "#frames")] == [True] * 3
    assert not page.isVisible("nav")


def test_twenty_thousand_functions_make_a_small_page(page, show):
    show(stdin="".join(f"main;f{i} {i}\n" for i in range(1, 20_001)))
    page.click("#table-tab")
    page.click("#next-page")
    assert listed(page)[0] == "f19900"
    assert page.texts("#page-range") == ["101–200 of 20,001 functions."]
    page.fill("#search", "main")
    page.key("Enter")
    assert page.texts("#callees .link")[:2] == ["f20000", "f19999"]
    assert page.count("*") < 3000


def test_names_stay_text(page, show):
    title = "</title><b>{{data}}"
    warnings = [{"code": "odd", "message": "<img src=x>"}]
    show("--full-names", "--title", title, stdin=fan(HOSTILE, warnings=warnings))
    expected = sorted([*HOSTILE.values(), "main"])
    assert sorted(listed(page)) == expected
    assert page.count(".node") == len(expected)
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
    assert page.rows("#callers tr") == [["f", "", "12,345×"]]
    assert "%" not in "".join(page.texts("#summary, #stage, #table, #details"))
    assert page.count("#flame-tab") == 0


def test_run_figures(page, show):
    run = {"wall_seconds": 4, "user_seconds": 3, "system_seconds": 1, "peak_rss_bytes": 2 << 20}
    show(stdin=fan(["f"], run=run | {"status": 0}))
    assert "4.00 s wall · 3.00 s user" in page.textContent("#summary")


def perf_samples(count, *frames):
    stack = "".join(f"\t{address} {name}+0x1 ({module})\n" for address, name, module in frames)
    return f"app 1 1.0: 1000 cycles:\n{stack}\n" * count


def test_boxes_are_tied_to_rows_beside_a_group(page, show, tmp_path):
    main, work = ("1000", "main", "/app"), ("2000", "work", "/app")
    kernel = [(f"ffffffff8100{i}000", f"k{i}", "[kernel.kallsyms]") for i in range(3)]
    old = perf_samples(30, *kernel, main) + perf_samples(100, work, main)
    show(*comparing(tmp_path, old, old + perf_samples(200, work, main)))
    page.click(box("kernel"))
    assert "several functions" in page.textContent("#details")
    page.click(box("work"))
    assert page.rows("#details > table tr")[0] == ["Self", "100k → 300k cycles ▲ 200%"]


def test_comparison(page, show, tmp_path):
    show(*comparing(tmp_path), "--fail-above", "hash=10", status=3)
    assert listed(page) == ["hash", "scan", "load", "parse", "main"]
    assert page.texts("#table .tag") == ["new", "removed"]
    assert page.texts("#table .slower")[0] == "600 → 1,500 samples ▲ 150%"
    assert page.texts("#table .faster")[0] == "300 → 100 samples ▼ 67%"
    assert "sampling error" in page.textContent("#summary")
    assert page.textContent(".regression").startswith("Regression: hash")
    page.click(box("scan"))
    assert [row[:2] for row in page.rows("#callers tr")] == [
        ["parse", "300 → 0 samples ▼ 100%"],
        ["load", "0 → 100 samples ▲"],
    ]
    assert page.texts("#frames span") == ["all stacks", "main", "hash", "load", "scan"]
    assert page.texts("#frames .cool span") == ["scan"]


@pytest.mark.parametrize(
    "option", ["--theme=color", "--theme=dark", "--fit=50x50mm", "--no-header"]
)
def test_other_looks_keep_the_whole_graph_in_view(page, show, option):
    show(option, stdin=STACKS)
    stage, drawing = page.box("#stage"), page.box(".graph")
    for start, size in ("x", "width"), ("y", "height"):
        middle = stage[start] + stage[size] / 2
        assert drawing[start] + drawing[size] / 2 == pytest.approx(middle, abs=5)
        assert drawing[size] <= stage[size]
    page.click(box("hash"))
    assert page.texts("#details h2") == ["hash"]
