"""--fail-above and --fail-floor."""

import json

import pytest
from saved import flat, folded
from support import DATA, callviz


@pytest.fixture
def builds(tmp_path):
    """The whole grows by 10%: parse by 50%, tiny by 100% (0.5% of the whole), and fresh from 0."""
    old = [("main", 845), ("parse", 100), ("tiny", 5), ("a=b", 40), ("gone", 10)]
    new = [("main", 845), ("parse.isra.0", 150), ("tiny", 10), ("a=b", 40), ("fresh", 55)]
    return "--compare", flat(tmp_path / "old", old), flat(tmp_path / "new", new)


def grown(done):
    regressions = json.loads(done.out)["comparison"]["regressions"]
    assert all(sentence in done.err for sentence in regressions)
    return [sentence.split(" grew")[0] for sentence in regressions]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--fail-above=9.9"], ["the whole cost"]),
        (["--fail-above=10"], []),
        (["--fail-above=5%"], ["the whole cost"]),
        (["--fail-above=5", "--fail-floor=10"], []),
        (["--fail-above=^parse$=49"], ["parse"]),
        (["--fail-above=parse=50"], []),
        (["--fail-above=tiny=5"], []),
        (["--fail-above=tiny=5", "--fail-floor=0.4"], ["tiny"]),
        (["--fail-above=fresh=1000"], ["fresh"]),
        (["--fail-above=a=b=0"], []),
        (["--fail-above=20", "--fail-above=.=60", "--fail-above=par=5"], ["fresh", "parse"]),
        (["--fail-above=parse=40", "--compare-shares"], ["parse"]),
        (["--fail-above=5", "--compare-only-faster", "--compare-tolerance=50"], ["the whole cost"]),
    ],
)
def test_rules(builds, options, expected):
    assert grown(callviz("-Tjson", *builds, *options, status=3 if expected else 0)) == expected


def test_the_output_is_still_written_and_quiet_still_says_why(builds, tmp_path):
    done = callviz(*builds, "--fail-above=5", "-q", "-o", tmp_path / "change.json", status=3)
    assert "the whole cost grew by 10.0%, from 1000 to 1100 instructions" in done.err
    assert json.loads((tmp_path / "change.json").read_text())["total"] == 1100


def test_thresholds_do_not_hide_a_regression(builds):
    assert "fresh grew" in callviz(*builds, "--fail-above=fresh=5", "-n50", status=3).err


def test_growth_within_noise_passes_with_a_warning(tmp_path):
    old, new = folded(tmp_path / "old", {"a;b": 200}), folded(tmp_path / "new", {"a;b": 230})
    done = callviz("-Tjson", "--compare", old, new, "--fail-above=5")
    assert grown(done) == []
    assert "grew by 15.0%" in done.err
    assert "within the noise" in done.err


def test_a_rule_that_matches_nothing_never_passes(builds):
    done = callviz("-Tjson", *builds, "--fail-above=prase=5", status=1)
    assert "prase" in done.err
    assert json.loads(done.out)["total"] == 1100


def test_a_rule_on_a_removed_function_warns(builds):
    assert (
        "only functions that the new profile lacks" in callviz(*builds, "--fail-above=gone=5").err
    )


@pytest.mark.parametrize("side", ["old", "new"])
def test_an_empty_profile_never_passes(side):
    files = [DATA / "prof" / "no-time.prof", DATA / "prof" / "brief.txt"]
    done = callviz("--compare", *files[:: 1 if side == "old" else -1], "--fail-above=5", status=1)
    assert f"the {side} profile is empty" in done.err


@pytest.mark.parametrize("side", ["old", "new"])
@pytest.mark.parametrize("saved", [False, True])
def test_a_profile_that_is_cut_short_never_passes(tmp_path, side, saved):
    whole, cut = tmp_path / "whole", tmp_path / "cut"
    start = "events: Ir\nsummary: 1000\nfn=main\n1 600\n"
    whole.write_text(start + "fn=work\n2 400\n")
    cut.write_text(start)
    if saved:
        cut.write_text(callviz("-Tjson", cut).out)
    files = [cut, whole][:: 1 if side == "old" else -1]
    done = callviz("-qTjson", "--compare", *files, "--fail-above=5", status=1)
    assert f"cannot pass on part of a profile: {side} profile" in done.err
    assert grown(done) == []


def test_an_empty_run_cannot_hide_growth_in_the_spread(tmp_path):
    def runs(name, *costs):
        return [flat(tmp_path / f"{name}{i}", [("main", cost)]) for i, cost in enumerate(costs)]

    baselines = [f"--baseline={path}" for path in runs("old", 100, 101, 99)]
    gate = ["--repeats", "--fail-above=5", *baselines]
    callviz(*gate, *runs("new", 200, 201, 199), status=3)
    assert "new run 2 holds no Ir" in callviz(*gate, *runs("new", 200, 0, 199), status=1).err


@pytest.mark.parametrize("rule", ["", "fast", "-5", "nan", "inf", "=5", "f=", "5x", "(=5"])
def test_a_bad_rule_is_wrong_usage(builds, rule):
    assert "--fail-above" in callviz(*builds, f"--fail-above={rule}", status=2).err


def test_a_listing_cannot_stand_in_for_the_gate(builds):
    assert (
        "could never fail" in callviz(*builds, "--fail-above=5", "--list-functions=+", status=2).err
    )
