"""xperf's CSV, as the tool writes it and as spreadsheets save it again."""

import csv
import io
import re
from collections import Counter

import pytest
from support import DATA, callviz, corpus, profile

DEMO = (DATA / "xperf" / "demo.csv").read_bytes().decode()
ROWS = [re.split(r", (?!int>)", line) for line in DEMO.splitlines()]
SELF_MS = {
    ("demo.exe", "RtlUserThreadStart"): 0,
    ("demo.exe", "main"): 1.001,
    ("demo.exe", "find<int,pair<int, int> >"): 1234.567891,
    ("demo.exe", "V::operator/"): 0,
    ("demo.exe", "V::operator<"): 0.99977,
    ("demo.exe", "KiPageFault"): 1.000504,
    ("demo.exe", "memcpy"): 1,
    ("other.exe", "memcpy"): 1.25,
    ("other.exe", "Unknown"): 0.75,
}


def saved(rows=ROWS, decimal=".", group="", **dialect):
    def local(cell):
        if not re.fullmatch(r"[\d.]+", cell):
            return cell
        whole, point, fraction = cell.partition(".")
        return f"{int(whole):,}".replace(",", group) + (point and decimal) + fraction

    text = io.StringIO()
    csv.writer(text, **dialect).writerows([map(local, row) for row in rows])
    return text.getvalue()


FORMS = {
    "tool": DEMO,
    "tool-with-decimal-commas": re.sub(r"(?<=\d)\.(?=\d)", ",", DEMO),
    "tool-with-thousands": DEMO.replace(" 1234", " 1,234"),
    "numbers-lose-their-space": re.sub(r", (?=\d)", ",", DEMO),
    "names-split-by-a-spreadsheet": DEMO.replace(",", ";"),
    "no-last-line-end": DEMO.rstrip(),
    "quoted": saved(quoting=csv.QUOTE_ALL),
    "english": saved(group=","),
    "german": saved(decimal=",", group=".", delimiter=";"),
    "french": saved(decimal=",", group="\u202f", delimiter=";"),
    "swiss": saved(group="'", delimiter=";"),
    "quoted-decimal-commas": saved(decimal=","),
    "unicode-text": saved(delimiter="\t").encode("utf-16"),
    "title-and-empty-rows": saved([["Run 3", ""], [], *ROWS[:3], [""] * 10, *ROWS[3:], []]),
    "columns-moved": saved([["", *reversed(row), ""] for row in ROWS]),
    "header-repeated": saved(ROWS[:3] + ROWS[:1] + ROWS[3:]),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms(form):
    result = profile(stdin=FORMS[form])
    assert (result["format"], result["metric"], result["unit"]) == ("xperf", "cpu time", "seconds")
    assert (result["samples"], result.codes()) == (1240, set())
    assert len(result["functions"]) == len(SELF_MS)
    found = {(f["process"], f["name"]): f["self"] * 1000 for f in result["functions"]}
    assert found == pytest.approx(SELF_MS)
    assert result.function("main")["total"] == pytest.approx(1.238569165)
    assert result.edges()["main", "memcpy"]["total"] == pytest.approx(0.001)


def test_spreadsheet_with_analyzer_titles():
    result = profile("--thread", "^5104$", DATA / "xperf" / "spreadsheet.csv")
    assert result.function('operator ""_km')["self"] == pytest.approx(1.2345)
    assert result.function("find<int,int>")["self"] == pytest.approx(0.002001)
    assert result["samples"] == 1236


@pytest.mark.parametrize(("pattern", "total"), [("other", 0.002), ("5108", 0.00099977)])
def test_threads(pattern, total):
    assert profile("--thread", pattern, stdin=DEMO)["total"] == pytest.approx(total)


@pytest.mark.parametrize(
    ("proof", "total"), [("0,5", 1.734), ("0.5", 1234.5), ("1,000,000", 1001234)]
)
def test_a_later_number_settles_the_mark(proof, total):
    text = f"Stack;Weight (s)\n[Root]/a!f;1,234\n[Root]/a!g;{proof}\n"
    assert profile(stdin=text)["total"] == pytest.approx(total)


@pytest.mark.parametrize("title", ["WEIGHT (us)", "Weight\u00a0[\u00b5s]", "Weight\uff08us\uff09"])
def test_unit_in_the_title(title):
    assert profile(stdin=f"Stack,Weight (%),{title}\n[Root]/a!f,100,500000\n")["total"] == 0.5


def test_counts_alone():
    result = profile(stdin='Stack,Count\n[Root]/a!f,"1,234"\n')
    assert (result["total"], result["unit"]) == (1234, "samples")


def test_table_without_stacks():
    result = profile(stdin="Module, Function, Weight\na, f, 1.500\n")
    assert result.function("f")["self"] == 0.0015
    assert "no-stacks" in result.codes()


@pytest.mark.parametrize(
    "row",
    [
        "Total, , , , , , 9.5, 100, 9, ",
        "a, b",
        "a, a, ?, m, f, 1, -1.5, 0, 1, 0",
        "a, a, ?, m, f, 1, 1, 0, 1.5, 0",
    ],
)
def test_bad_row_is_reported(row):
    result = profile(stdin=DEMO + row + "\n")
    assert (result["samples"], result.codes()) == (1240, {"skipped-lines"})


@pytest.mark.parametrize("separator", [", ", "\t"])
@pytest.mark.parametrize("rest", ["[Root]/a!g", "[Root]/a!g|1", "[Root]/a!g|1|2"])
def test_cut_row_is_left_out(separator, rest):
    result = profile(stdin=f"Stack|Count|Weight\n[Root]/a!f|1|20\n{rest}".replace("|", separator))
    assert result.names() == ["f"]
    assert "truncated-input" in result.codes()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Stack;Weight\n[Root]/a!f;2\n[Root]/a!f;1,234\n", ":3: 1,234 is ambiguous"),
        ("Stack;Weight\n[Root]/a!f;1.001.237\n[Root]/a!f;0.999770\n", "may have misread"),
        ("Stack,Weight\n[Root],2\n  |- a!f,2\n", "exported as a tree"),
        ("Process,Weight\na,2\n", "Stack column"),
    ],
)
def test_bad_input(text, cause):
    assert cause in callviz("-f", "xperf", stdin=text, status=1).err


def test_corpus_against_a_count_of_its_rows():
    path = corpus("xperf/val3_xperf.xperf")
    own = Counter()
    for row in csv.DictReader(path.read_text().splitlines(), skipinitialspace=True):
        own[row["Module"], row["Function"]] += float(row["Weight"]) / 1000
    result = profile(path)
    found = {(f["module"], f["name"]): f["self"] for f in result["functions"] if f["self"]}
    assert found == pytest.approx(dict(own))
    assert result["samples"] == 5045
