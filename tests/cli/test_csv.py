"""-Tcsv, read by Python's csv module."""

import csv
import io

import pytest
from report_support import HOSTILE, STACKS, UNSAMPLED, comparing, counted_calls, fan
from support import callviz


def table(*args, **options):
    text = callviz("-Tcsv", *args, **options).stdout.decode()
    rows = list(csv.DictReader(io.StringIO(text), strict=True))
    assert all(None not in row and None not in row.values() for row in rows)
    return rows


def cells(rows, columns):
    return [tuple(row[column] for column in columns.split()) for row in rows]


def test_a_row_for_each_function_hottest_first():
    assert cells(table(stdin=STACKS), "name self self_percent total total_percent calls") == [
        ("hash", "600", "60", "600", "60", ""),
        ("scan", "300", "30", "300", "30", ""),
        ("parse", "60", "6", "460", "46", ""),
        ("main", "40", "4", "1000", "100", ""),
    ]


def test_only_a_given_threshold_drops_rows():
    stacks = "main;hot 100000\n" + "".join(f"main;f{i} 1\n" for i in range(100))
    assert len(table(stdin=stacks)) == 102
    assert cells(table("-n1", stdin=stacks), "name") == [("hot",), ("main",)]


def test_large_counts_are_exact_and_sums_are_not_ragged():
    functions = {"main": 0.1, "f": 0.2}
    rows = table(stdin=counted_calls(functions, {("main", "f"): 2**53 + 1}))
    assert cells(rows, "name total estimated")[1] == ("main", "0.3", "true")
    assert rows[0]["calls"] == str(2**53 + 1)


def test_without_samples_there_are_calls_and_no_shares():
    assert cells(table(stdin=UNSAMPLED), "name calls self_percent total_percent")[:2] == [
        ("g", "12345", "", ""),
        ("f", "3", "", ""),
    ]


def test_names_stay_text():
    shown = HOSTILE | {" =1": " =1", "\t=1": "\\x09=1", "a\r\n=1": "a\\x0d\\x0a=1"}
    expected = {"'" * (text.lstrip()[0] in "=+-@") + text for text in shown.values()}
    rows = table(stdin=fan(shown, unit="=unit"))
    assert {row["name"] for row in rows} == expected | {"main"}
    assert {row["unit"] for row in rows} == {"'=unit"}


def test_a_semicolon_is_quoted_for_spreadsheets_that_split_there():
    assert '\n"a;=1",' in callviz("-Tcsv", stdin=fan(["a;=1"])).out


def test_comparison(tmp_path):
    rows = table(*comparing(tmp_path), "--fail-above", "hash=10", status=3)
    assert cells(rows, "name status self_before self_after self_verdict") == [
        ("hash", "", "600", "1500", "slower"),
        ("scan", "", "300", "100", "faster"),
        ("load", "new", "0", "90", "slower"),
        ("parse", "removed", "60", "0", "faster"),
        ("main", "", "40", "40", "unchanged"),
    ]
    assert rows[0]["self_change"] == "600 → 1,500 samples ▲ 150%"
    assert rows[1]["total_change"] == "300 → 100 samples ▼ 67%"
    assert "sampling error" in rows[0]["notes"] and "Regression: hash" in rows[0]["notes"]


def test_comparison_of_shares(tmp_path):
    row = table(*comparing(tmp_path), "--compare-shares")[0]
    assert (row["name"], row["unit"], row["self_before"]) == ("hash", "share", "0.6")
    assert float(row["self_after"]) == pytest.approx(1500 / 1730)
