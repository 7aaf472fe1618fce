"""-Thtml: the search, the keyboard, and the page's address."""

import pytest
from report_support import HOSTILE, STACKS, box, fan, frame, in_both_browsers
from saved import flat

MALLOCS = "main;_int_malloc 90\nmain;malloc_trim 50\nmain;pool::malloc 20\nmain;malloc 5\n"


@in_both_browsers
def test_search_marks_every_view(page, show):
    show(stdin=STACKS)
    page.fill("#search", "HAS")
    assert page.texts("#found") == ["1 function, 1 in the graph"]
    assert page.getAttribute(".node.match", "aria-label") == "hash"
    assert (page.listed(), page.count("#frames .match")) == (["hash"], 2)
    page.fill("#search", "(")
    assert page.listed() == []


@in_both_browsers
def test_the_keyboard_is_enough(page, show):
    def press(keys):
        page.press(keys)
        return page.selected()

    show(stdin=STACKS)
    assert press("/ s c Enter") == ["scan"]
    assert press("Escape Escape") == []
    assert press("3 Tab Tab Tab Tab Tab ArrowDown ArrowDown ArrowRight Enter") == ["parse"]
    page.key("2")
    page.focus("#table tbody .link")
    assert press("ArrowDown Enter") == ["scan"]
    assert press("Escape 1") == []
    page.focus("#stage")
    start = page.box(box("main"))
    press("+ ArrowLeft")
    assert page.box(box("main"))["width"] == pytest.approx(1.3 * start["width"], rel=0.02)
    assert press("0 Tab Enter") == [page.getAttribute(".node >> nth=0", "aria-label")]


@in_both_browsers
def test_matches_are_listed_with_the_exact_one_first(page, show):
    show(stdin=MALLOCS)
    page.fill("#search", "malloc")
    page.key("Enter")
    assert page.selected() == ["malloc"]
    expected = ["malloc", "pool::malloc", "malloc_trim", "_int_malloc"]
    assert page.texts("#matches .link:visible") == expected
    page.key("Enter")
    assert page.selected() == page.texts("#matches .selected .link") == ["pool::malloc"]
    page.click("#matches >> text=_int_malloc")
    assert page.selected() == ["_int_malloc"]


def test_a_slash_starts_a_new_query(page, show):
    show(stdin=STACKS + "main;net/http.Get 5\n")
    page.press("/ s c Enter / h a")
    assert page.inputValue("#search") == "ha"
    page.focus("#stage")
    page.press("/ t / h")
    assert (page.inputValue("#search"), page.listed()) == ("t/h", ["http.Get"])


@in_both_browsers
@pytest.mark.parametrize(
    ("view", "start"),
    [("graph", box("parse")), ("table", "#table tbody .link"), ("flame", frame("parse"))],
)
def test_the_details_come_next_and_escape_goes_back(page, show, view, start):
    show(stdin=STACKS, address=f"#view={view}")
    page.focus(start)
    page.press("Enter Tab")
    assert page.has_focus("#details h2")
    page.press("Tab Tab Enter")
    assert page.selected() == ["main"] and page.has_focus("#details h2")
    page.key("Escape")
    assert page.selected() == [] and page.has_focus(start.replace("\\", "\\\\"))


def test_escape_from_the_search_goes_to_the_view(page, show):
    show(stdin=STACKS)
    page.press("/ s Escape")
    assert page.has_focus("#stage") and not page.isVisible("#matches")


def test_plus_works_at_once(page, show):
    show(stdin=STACKS)
    start = page.box(box("main"))["width"]
    page.key("+")
    assert page.box(box("main"))["width"] == pytest.approx(1.3 * start, rel=0.02)
    page.press("/ +")
    assert page.inputValue("#search") == "+"


@in_both_browsers
def test_back_returns_to_the_previous_function(page, show):
    show(stdin=STACKS)
    page.click(box("scan"))
    page.click("#callers >> text=parse")
    page.click("#callers >> text=main")
    for step, expected in (page.back, ["parse"]), (page.back, ["scan"]), (page.back, []):
        step()
        assert page.selected() == expected
    page.forward()
    assert page.getAttribute(".node.selected", "aria-label") == "scan"


@in_both_browsers
def test_a_view_can_be_linked_to(page, show):
    show(stdin=STACKS)
    for control in "#flame-tab", "#bottom-up", frame("scan"):
        page.click(control)
    page.fill("#search", "par")
    page.goto(page.evaluate("location.href"))
    assert page.isVisible("#frames") and page.selected() == ["scan"]
    assert page.texts("#frames span") == ["all stacks", "scan", "parse", "main"]
    assert (page.inputValue("#search"), page.texts("#frames .match span")) == ("par", ["parse"])


def test_any_function_can_be_linked_to(page, show, tmp_path):
    show("--full-names", stdin=fan(HOSTILE))
    page.fill("#search", "&amp; #35;")
    page.key("Enter")
    page.goto(page.evaluate("location.href"))
    assert page.selected() == ["&amp; #35; {{data}}"]

    twins = flat(tmp_path / "p", [("f", 2, {"file": "a.c"}), ("f", 1, {"file": "b.c"})])
    show("--full-names", twins, address="#view=table")
    page.click("#table tbody tr >> nth=1")
    page.goto(page.evaluate("location.href"))
    assert page.texts("#details p")[0] == "in b.c"


def test_an_address_from_another_report_does_no_harm(page, show):
    show(stdin=STACKS, address="#view=flame&function=%zz&metric=x&thread=y&zoom=0.9.length")
    assert page.texts('#frames [tabindex="0"] span') == ["main"]
    assert page.selected() == []
