"""Theme files, and whether the built-in looks can be read."""

import re

import pytest
from saved import folded
from screens import STACKS, Dot, draw
from support import DATA, callviz

OCEAN = DATA / "output" / "ocean.ini"
BUILT_IN = ["report", "dark", "color", "pink", "gray", "bw", "print"]
# One function for each fill of the report look.
EVERY_FILL = "".join(f"main;ns::f{n}(int) {n}\n" for n in (6, 15, 30, 70, 150, 729))


@pytest.fixture
def theme(tmp_path):
    def write(text):
        (tmp_path / "mine.ini").write_bytes(text if isinstance(text, bytes) else text.encode())
        return f"--theme={tmp_path / 'mine.ini'}"

    return write


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_copy_draws_as_its_original(theme, name):
    copy = theme(callviz("--print-theme", name).out)
    assert callviz(copy, stdin=STACKS).out == callviz("-c", name, stdin=STACKS).out


def test_an_edited_copy_changes_only_that(theme):
    edited = theme(callviz("--print-theme=report").out.replace("#B8321A", "#331188"))
    original = callviz(stdin=STACKS).out
    assert "#B8321A" in original
    assert callviz(edited, stdin=STACKS).out == original.replace("#B8321A", "#331188")


def test_every_key_of_a_full_file_is_used():
    text = callviz("-c", OCEAN, stdin=STACKS).out
    picture = Dot(text)
    assert (picture.graph["fontname"], picture.graph["bgcolor"]) == ("Courier", "#F0F8FF")
    cold, warm, hot = "#EEEEFF", "#99CCEE", "#003366"
    assert picture.each("fillcolor") == {"main": cold, "a": warm, "d": warm, "b": hot, "c": hot}
    assert [picture.boxes[name]["color"] for name in ("main", "c")] == ["#446688", "#002244"]
    assert [picture.arrows["main", name]["color"] for name in "ab"] == ["#0055AA", "#557799"]
    fonts = set(re.findall(r'POINT-SIZE="([\d.]+)" COLOR="(#\w+)"', text))
    assert {("20", "#001122"), ("15", "#001122"), ("12.5", "#FEFEFE"), ("11", "#223344")} <= fonts
    text = callviz("-c", OCEAN, DATA / "prof" / "brief.txt").out
    assert "#660099" in text and "#880011" in text


@pytest.fixture
def sides(tmp_path):
    """Changes of 3%, 10% and 30% of the whole, each way."""
    changes = {"up3": 3, "up10": 10, "up30": 30, "down3": -3, "down10": -10, "down30": -30}
    old = {f"main;{name}": 40000 if name == "down30" else 12000 for name in changes}
    new = {stack: old[stack] + 1000 * changes[stack[5:]] for stack in old}
    return "--compare", folded(tmp_path / "old", old), folded(tmp_path / "new", new)


def test_comparison_colors(sides):
    fills = draw("-c", OCEAN, *sides).each("fillcolor")
    assert [fills[f"up{n}"] for n in (3, 10, 30)] == ["#FFDDDD", "#FF9999", "#990000"]
    assert [fills[f"down{n}"] for n in (3, 10, 30)] == ["#DDFFDD", "#99DD99", "#006600"]


def test_classic_comparison_is_colored_by_difference_on_request(sides):
    assert draw("-ccolor", "-n0", *sides).boxes["main"]["fillcolor"] == "#FF0000"
    fills = draw("-ccolor", "--compare-color-by-difference", *sides).each("fillcolor")
    assert (fills["up30"], fills["down30"]) == ("#B8321A", "#1F5FA6")


def test_keys_left_out_come_from_the_base(theme):
    assert callviz(theme(""), stdin=STACKS).out == callviz(stdin=STACKS).out
    picture = draw(theme("[theme]\nbase = dark\nfont = Courier\n"))
    assert picture.graph["bgcolor"] == draw("-cdark").graph["bgcolor"] != draw().graph["bgcolor"]


def test_a_classic_section_gives_the_classic_look(theme):
    keys = """[classic]
        coldest = 0.5, 1, 0
        hottest = 0.5, 1, 0.5
        gamma = 2
        filled = false
        text = #123456
        smallest-font = 9
        largest-font = 40
        thinnest-arrow = 3
        thickest-arrow = 10"""
    picture = draw(theme(keys))
    box = picture.boxes["a"]
    # Half way to cyan, squared, is a quarter of 255.
    assert (box["color"], box["style"], box["fontcolor"]) == ("#004040", "solid", "#123456")
    assert [float(picture.boxes[name]["fontsize"]) for name in ("main", "a", "d")] == [40, 10, 9]
    assert [float(picture.arrows["main", name]["penwidth"]) for name in "ad"] == [5, 3]


def test_a_single_fill(theme):
    picture = draw(theme("[boxes]\nsteps =\nfills = #ABCDEF\n"))
    assert set(picture.each("fillcolor").values()) == {"#ABCDEF"}


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.replace("\n", " \t\n\n  ").rstrip(),
        lambda text: text.replace("# Every", "; Every").replace(" = ", "="),
        lambda text: text.replace("12.5", "12,5"),
        lambda text: text.replace(", ", ","),
        lambda text: text.replace("#99CCEE", "#99ccee"),
    ],
)
def test_files_as_editors_save_them(theme, save):
    expected = callviz("-c", OCEAN, stdin=STACKS).out
    assert callviz(theme(save(OCEAN.read_text())), stdin=STACKS).out == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[text]\ncolour = #000", "[text] colour: no such key; this section has color, muted"),
        ("[box]\nborder = #000", "[box] border: no such section"),
        ("[text]\ncolor = red", "[text] color = red: expected a colour"),
        ("[text]\ncolor = #12345", "[text] color = #12345"),
        ("[text]\ncolor = #123456 # ink", "[text] color = "),
        ("[text]\nname-size = 0", "[text] name-size = 0: expected a number above 0"),
        ("[text]\nname-size = -3", "[text] name-size = -3"),
        ("[text]\nname-size = 12pt", "[text] name-size = 12pt"),
        ("[theme]\nfont =", "[theme] font = "),
        ("[theme]\nbase = mine", "[theme] base = mine: expected report"),
        ("[boxes]\nsteps = 5, 1", "[boxes] steps = 5, 1: expected up to 11 rising"),
        ("[boxes]\nsteps = 1, 2,5, 10, 20", "[boxes] steps"),
        ("[boxes]\nsteps = 1, 2", "[boxes] fills has 6 colours, but 2 steps need 3"),
        ("[boxes]\nfills = " + "#000, " * 13, "[boxes] fills"),
        ("[comparison]\nslower = #000", "[comparison] slower = #000: expected three"),
        ("[classic]\ncoldest = 240, 1, 0.5", "[classic] coldest"),
        ("[classic]\nhottest = -0.5, 1, 0.5", "[classic] hottest"),
        ("[classic]\nfilled = yes", "[classic] filled = yes: expected true or false"),
        ("[text]\ncolor: #000", "color: #000"),
        ("font = Arial", "group"),
        ("[text]\n\0", "text file"),
    ],
)
def test_a_mistake_names_the_file_and_the_key(theme, text, cause):
    done = callviz(theme(text), stdin=STACKS, status=1)
    assert "mine.ini" in done.err and cause in done.err and not done.out


def test_a_missing_file_fails(tmp_path):
    assert "no such theme or file" in callviz("-c", tmp_path / "absent.ini", status=1).err


def contrast(*colors):
    """The ratio that WCAG 2 defines."""

    def luminance(color):
        channels = [byte / 255 for byte in bytes.fromhex(color[1:])]
        r, g, b = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
        return 0.2126 * r + 0.7152 * g + 0.0722 * b

    darker, lighter = sorted(map(luminance, colors))
    return (lighter + 0.05) / (darker + 0.05)


@pytest.mark.parametrize("name", ["report", "dark"])
def test_text_and_arrows_stand_out(name, sides):
    pictures = [
        draw("-c", name, stdin=EVERY_FILL),
        draw("-c", name, DATA / "prof" / "brief.txt"),
        draw("-c", name, *sides),
    ]
    assert len(set(pictures[0].each("fillcolor").values())) == 6
    for picture in pictures:
        page = picture.graph["bgcolor"]
        for item in [picture.graph, *picture.boxes.values()]:
            cells = re.findall(r'(?:BGCOLOR="(#\w+)">)?<FONT [^>]*COLOR="(#\w+)"', item["label"])
            assert cells
            for fill, ink in cells:
                assert contrast(fill or item.get("fillcolor", page), ink) >= 4.5, item
        for arrow in picture.arrows.values():
            assert contrast(page, arrow["color"]) >= 3
            assert "label" not in arrow or contrast(page, arrow["fontcolor"]) >= 4.5
