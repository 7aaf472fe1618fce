"""--source, in HTML and Markdown."""

import pytest
from report_support import STACKS, in_both_browsers
from support import callviz

HOSTILE_LINE = "    sum += a[i]; /* </script><img src=x> ```` @all {{data}} &amp; | */"
SOURCE = f"""int work(int *a) {{
{HOSTILE_LINE}
    return sum;
}}
int main(void) {{
    return work(secret_table);
}}
"""


def callgrind(name="work", cost=700):
    """Of 1,000 instructions by default, work has 700 and 200, and main 100. All misses are on 3."""
    return (
        "events: Ir D1mr\nfl=p.c\nfn=main\n6 100 0\n"
        f"cfn={name}\ncalls=4 1\n6 {cost + 200} 8\nfn={name}\n2 {cost} 0\n3 200 8\n"
    )


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "p.c").write_text(SOURCE)


def costly_lines(page):
    return [row for row in page.rows("#source tbody tr") if row[1]]


@pytest.mark.parametrize("kind", ["html", "md"])
def test_no_source_text_without_the_option(kind):
    assert "secret_table" not in callviz(f"-T{kind}", stdin=callgrind()).out
    assert "secret_table" in callviz(f"-T{kind}", "--source", stdin=callgrind()).out


@pytest.mark.parametrize("kind", ["html", "md"])
def test_a_profile_without_lines_warns(kind):
    assert callviz(f"-T{kind}", "--source", stdin=STACKS).err.count("[no-lines]") == 1


@in_both_browsers
def test_the_details_show_lines_and_their_calls(page, show):
    show("--source", stdin=callgrind(), address="#function=main")
    assert costly_lines(page) == [
        ["10.0%", "100%", "6", "    return work(secret_table);"],
        ["", "90.0%", "", "      → work4 calls"],
    ]
    page.click("#source .link")
    assert costly_lines(page) == [
        ["70.0%", "70.0%", "2", HOSTILE_LINE],
        ["20.0%", "20.0%", "3", "    return sum;"],
    ]
    assert (page.count("script"), page.count("img")) == (2, 0)
    page.selectOption("#metric", "D1mr")
    assert costly_lines(page) == [["100%", "100%", "3", "    return sum;"]]


def test_a_comparison_shows_the_new_sides_lines(page, show, tmp_path):
    (tmp_path / "old").write_text(callgrind())
    (tmp_path / "new").write_text(callgrind("work.isra.0", 1700))
    show("--source", "--compare", "old", "new", address="#function=work")
    assert [row[:3] for row in costly_lines(page)] == [
        ["85.0%", "85.0%", "2"],
        ["10.0%", "10.0%", "3"],
    ]
    assert "Hot lines of the new side" in callviz("-Tmd", "--source", "--compare", "old", "new").out


def test_what_is_absent_is_explained(page, show, tmp_path):
    show("--source", "--function=work", stdin=callgrind(), address="#function=main")
    assert "Not included" in page.textContent("#source")
    (tmp_path / "p.c").unlink()
    show("--source", stdin=callgrind(), address="#function=work")
    assert "--source-path" in page.textContent("#source .note")
    assert costly_lines(page)[0] == ["70.0%", "70.0%", "2", ""]


def test_markdown_has_the_hot_lines_as_text(page):
    page.markdown(callviz("-Tmd", "--source", stdin=callgrind()).out)
    (listing,) = page.texts("code.language-text")
    (hot,) = [line for line in listing.splitlines() if line.endswith(HOSTILE_LINE)]
    assert hot.split()[:2] == ["70.0%", "70.0%"]
    assert page.count("img, a, body script") == 0


def test_a_long_listing_is_cut_to_fit_a_comment(tmp_path):
    (tmp_path / "p.c").write_text(("x" * 150 + "\n") * 1000)
    profile = "events: Ir\nfl=p.c\nfn=main\n" + "".join(f"{i} 5\n" for i in range(1, 1001))
    text = callviz("-Tmd", "--source", stdin=profile).stdout
    assert 60_000 < len(text) < 65_536
    assert b"x\n```\n\nThe listing is cut short" in text
