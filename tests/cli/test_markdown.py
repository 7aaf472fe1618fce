"""-Tmd, as text and as markdown-it and Mermaid draw it."""

import re
from urllib.parse import unquote

import pytest
from report_support import HOSTILE, STACKS, UNSAMPLED, comparing, counted_calls, fan
from support import callviz

COMMENT_LIMIT = 65536


def markdown(*args, **options):
    return callviz("-Tmd", *args, **options).stdout.decode()


def labels(page):
    """The lines of each box that Mermaid drew."""
    return page.evaluate(
        "[...document.querySelectorAll('.node .nodeLabel')].map((e) => e.innerText.split('\\n'))"
    )


def crowded():
    """Hundreds of functions in six levels, with names that grow the most when escaped."""
    levels = [[f"{level}.{i}" + "|`" * 200 for i in range(60)] for level in range(6)]
    calls = {("main", name): 1 for name in levels[0]}
    for callers, callees in zip(levels, levels[1:], strict=False):
        for i, caller in enumerate(callers):
            calls |= {(caller, callees[(i + step) % 60]): 1234 for step in range(5)}
    functions = {"main": 0} | {name: 1 + n for n, level in enumerate(levels) for name in level}
    warnings = [{"code": f"w{i}", "message": f"{i} " + "` " * 500} for i in range(50)]
    return counted_calls(functions, calls, warnings=warnings)


def test_summary_table_and_graph(page):
    page.markdown(markdown("--title", "Parser", stdin=STACKS))
    assert page.texts("h3") == ["Parser"]
    assert page.texts("li")[0].startswith("1,000 samples")
    assert page.rows("tr") == [
        ["Function", "Self %", "Self", "Total %", "Total"],
        ["hash", "60.0%", "600 samples", "60.0%", "600 samples"],
        ["scan", "30.0%", "300 samples", "30.0%", "300 samples"],
        ["parse", "6.0%", "60 samples", "46.0%", "460 samples"],
        ["main", "4.0%", "40 samples", "100%", "1,000 samples"],
    ]
    assert ["parse", "46.0% · self 6.0%"] in labels(page)
    assert (page.count(".node"), page.count(".flowchart-link")) == (4, 4)


@pytest.mark.parametrize("theme", ["report", "color"])
def test_names_stay_text(page, theme):
    names = list(HOSTILE)
    for part in names[:10], names[10:]:
        page.markdown(markdown("--full-names", "-c", theme, stdin=fan(part)))
        expected = sorted([*(HOSTILE[name] for name in part), "main"])
        assert sorted(row[0] for row in page.rows("tbody tr")) == expected
        assert sorted(lines[0] for lines in labels(page)) == expected
        assert page.count("a, img, em, s, i, body script, .katex") == 0


def test_titles_units_and_warnings_stay_text(page):
    texts = [shown for name, shown in HOSTILE.items() if name == shown]
    for part in texts[:6], texts[6:12], texts[12:]:
        warnings = [{"code": f"w{i}", "message": text} for i, text in enumerate(part)]
        profile = fan(["f"], unit="a|<b>", warnings=warnings)
        page.markdown(markdown(f"--title={part[0]}", stdin=profile))
        assert page.texts("h3") == [part[0]]
        assert page.texts("blockquote p") == [f"Warning: {text}." for text in part]
        assert page.rows("tbody tr")[0] == ["f", "100%", "1 a|<b>", "100%", "1 a|<b>", "1"]
        assert page.count("a, img, em, s, b, body script") == 0


def test_nobody_is_mentioned():
    assert markdown("--title", "@team #12", stdin=STACKS).startswith("### `@team` `#12`\n")


def test_the_whole_graph_still_fits_a_comment(tmp_path):
    single = markdown("-n0", "-e0", "--full-names", stdin=crowded())
    inputs = comparing(tmp_path, fan(["f"]), crowded())
    compared = markdown("-n0", "-e0", "--full-names", *inputs, "--fail-above=.=1", status=3)
    for text in single, compared:
        assert len(text.encode()) < COMMENT_LIMIT
        assert "more are not listed" in text and "The graph is cut to 40 of its" in text


def test_a_cut_graph_is_drawn(page):
    page.markdown(markdown("-n0", "-e0", "--full-names", stdin=crowded()))
    assert page.count(".node") == 40
    assert 20 <= page.count(".flowchart-link") <= 80


def test_a_cut_chain_stays_joined():
    chain = ";".join(f"f{i}" for i in range(300))
    text = markdown("-n0", "-e0", stdin=f"main 5\nmain;{chain} 10\n")
    boxes = dict(re.findall(r'^(n\d+)\("(\w+)', text, re.M))
    called = set(re.findall(r"^n\d+ [-=.]+>.* (n\d+)$", text, re.M))
    assert [name for box, name in boxes.items() if box not in called] == ["main"]
    assert "f299" in boxes.values() and "-.->" in text


def test_without_samples_there_are_calls_and_no_shares():
    text = markdown(stdin=UNSAMPLED)
    assert "| Function | Calls |\n|:--|--:|\n| `g` | 12,345 |\n| `f` | 3 |\n" in text
    assert "%" not in text and "**Warning:**" in text


def test_comparison_without_samples_goes_by_calls(tmp_path):
    later = counted_calls({"main": 0, "f": 0, "g": 0}, {("main", "f"): 9, ("f", "g"): 12345})
    text = markdown(*comparing(tmp_path, UNSAMPLED, later))
    assert "|:--|--:|\n| `f` | 3 → 9 |\n| `g` | 12,345 |\n" in text


def test_comparison(page, tmp_path):
    page.markdown(markdown(*comparing(tmp_path), "--fail-above", "hash=10", status=3))
    assert [row[:2] for row in page.rows("tbody tr")] == [
        ["hash", "600 → 1,500 samples ▲ 150%"],
        ["load (new)", "0 → 90 samples ▲"],
        ["scan", "300 → 100 samples ▼ 67%"],
        ["parse (removed)", "60 → 0 samples ▼ 100%"],
        ["main", "40 → 40 samples"],
    ]
    whole, noise = page.texts("li")
    assert whole.startswith("1,000 → 1,730 samples ▲ 73%") and "sampling error" in noise
    assert page.texts("blockquote p")[0].startswith("Regression: hash")
    assert ["load", "0 → 190 samples ▲", "self 0 → 90 samples ▲", "new"] in labels(page)


def links(page):
    """The tag and the decoded address of each picture and link."""
    found = page.evaluate(
        "[...document.querySelectorAll('img, a')]"
        ".map((e) => [e.localName, e.getAttribute('src') ?? e.getAttribute('href')])"
    )
    assert not any(set(address) & set("#?:") for _, address in found)
    return [(tag, unquote(address)) for tag, address in found]


@pytest.mark.parametrize(
    ("report", "pictures", "expected"),
    [
        ("r.md", ["g.png"], [("img", "g.png")]),
        ("doc/r.md", ["doc/img/g.svg"], [("img", "img/g.svg")]),
        ("doc/img/r.md", ["{folder}/doc2/g.svg"], [("img", "../../doc2/g.svg")]),
        ("link/r.md", ["g.svg"], [("img", "../../g.svg")]),
        ("r.md", ["g.pdf", "g.svg", "g.png"], [("a", "g.pdf"), ("img", "g.svg"), ("a", "g.png")]),
        ("r.md", ["a:b (1) #?%41<é>\\.svg"], [("img", "a:b (1) #?%41<é>\\.svg")]),
        ("r.md", ["](x)`*.pdf"], [("a", "](x)`*.pdf")]),
    ],
)
def test_pictures_take_the_place_of_mermaid(page, tmp_path, report, pictures, expected):
    (tmp_path / "doc" / "img").mkdir(parents=True)
    (tmp_path / "doc2").mkdir()
    (tmp_path / "link").symlink_to("doc/img")
    outputs = [f"--output={path.format(folder=tmp_path)}" for path in (report, *pictures)]
    callviz(*outputs, "--title", "a](b) ![", stdin=STACKS, cwd=tmp_path)
    text = (tmp_path / report).read_text()
    page.markdown(text)
    assert links(page) == expected
    assert all(((tmp_path / report).parent / path).is_file() for _, path in expected)
    assert "mermaid" not in text


def test_what_is_no_picture_file_is_not_linked(tmp_path):
    (tmp_path / "out.svg").symlink_to("/dev/stdout")
    callviz("-o", "r.md", "-o", "g.dot", "-o", "out.svg", stdin=STACKS, cwd=tmp_path)
    text = (tmp_path / "r.md").read_text()
    assert "```mermaid" in text and "](" not in text


def test_a_flat_profile_has_no_totals():
    assert "| Function | Self % | Self |\n" in markdown(stdin="a 30\nb 10\n")
