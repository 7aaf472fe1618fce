"""The layouts of gmon.out, and what is said about bad ones."""

import gzip
import random

import pytest
from gmon_files import DEMO, DEMO_GMON, GMON, Gmon, addresses, counts, gprof_counts, record, tool
from support import callviz, compile_program, profile

FIB_CALLS = 242785  # fib(25) makes 2 * F(26) - 1 calls
CPUS = {
    "aarch64": "Q<",
    "arm": "I<",
    "thumb": "I<",
    "i686": "I<",
    "ppc": "I>",
    "ppc64": "Q>",
    "s390x": "Q>",
}


@pytest.fixture
def demo():
    return Gmon(DEMO_GMON)


def read(data, *args, executable=DEMO):
    return profile(*args, executable, "-", stdin=data)


def refusal(data, *args, executable=DEMO):
    return callviz(*args, executable, "-", stdin=data, status=1).err


def samples(result):
    return {f["name"]: f["samples"] for f in result["functions"] if f["samples"]}


def test_demo(demo):
    result = profile(DEMO, DEMO_GMON)
    assert (result["format"], result["metric"], result["unit"]) == ("gmon", "cpu time", "seconds")
    assert (result["samples"], result["period"]) == (sum(demo.bins), 0.01)
    assert result["total"] == pytest.approx(sum(demo.bins) / 100)
    assert result["totals"] == "estimated"
    assert result.names() == ["fib", "main", "ping", "pong", "spin", "worker"]
    assert result.codes() == {"few-samples"}
    assert counts(result) == gprof_counts(DEMO, DEMO_GMON)
    fib = result.function("fib")
    assert (fib["calls"], fib["module"]) == (FIB_CALLS, "demo.elf")
    assert (fib["file"], fib["line"]) == ("/src/demo/demo.c", 9)


@pytest.mark.parametrize("cpu", CPUS)
@pytest.mark.parametrize("layout", ["tagged", "4.4BSD", "old BSD"])
def test_other_cpus(cpu, layout):
    path = GMON / "cpus" / f"{cpu}.gmon"
    gmon = Gmon(path, *CPUS[cpu])
    data = path.read_bytes() if layout == "tagged" else gmon.bsd(old=layout == "old BSD")
    result = read(data, executable=path.with_suffix(".elf"))
    expected = {("main", "hot"): 20, ("main", "fib"): 1, ("fib", "fib"): 176}
    for name in (f"{kind}_{n}" for kind in ("direct", "indirect") for n in range(8)):
        expected |= {("main", name): 1, (name, "leave"): 1}
    assert counts(result) == expected
    assert result["total"] + result["overhead"] == pytest.approx(sum(gmon.bins) / 100)
    assert result.percent(result.function("hot")["self"]) > 90
    assert result.function("hot")["file"] == "/src/programs/portable.c"
    assert result.codes() - {"few-samples"} == ({"assumed-rate"} if layout == "old BSD" else set())


def test_bsd_rate_and_64_bit_counts(demo):
    demo.rate = 1000
    demo.arcs = [(caller, callee, count << 32) for caller, callee, count in demo.arcs]
    result = read(demo.bsd())
    assert result["total"] == pytest.approx(sum(demo.bins) / 1000)
    assert result.function("fib")["calls"] == FIB_CALLS << 32


def test_run_time_addresses_of_old_glibc(demo):
    bias = 0x55D0C0DE1000
    demo.low, demo.high = demo.low + bias, demo.high + bias
    demo.arcs = [(caller + bias, callee + bias, count) for caller, callee, count in demo.arcs]
    assert read(demo.tagged()) == profile(DEMO, DEMO_GMON)


def test_records_in_any_order_and_packed(demo):
    blocks = demo.pack("BI4P", 2, 2, 0x1200, 5, 0x1210, 6)
    data = demo.header() + demo.calls() + blocks + demo.histogram()
    assert read(gzip.compress(data)) == profile(DEMO, DEMO_GMON)


def test_histograms_keep_their_own_rates(demo):
    at = addresses(DEMO)
    slow = demo.sample_only({at["fib"] + 20: 50}).histogram()
    demo.rate = 1000
    fast = demo.sample_only({at["fib"] + 20: 50}).histogram()
    result = read(demo.header() + slow + fast)
    assert (result["samples"], result["period"]) == (100, None)
    assert result.function("fib")["self"] == pytest.approx(0.55)


def test_even_bins_are_shared_by_bytes(demo):
    at = addresses(DEMO)
    demo.low, demo.high, demo.bins = at["fib"] - 4, at["fib"] + 12, [80]
    assert samples(read(demo.header() + demo.histogram())) == {"spin": 20, "fib": 60}


def test_function_that_never_ran_gets_no_share_of_a_bin(demo):
    at = addresses(DEMO)
    demo.low, demo.high, demo.bins = at["worker"] - 2, at["worker"] + 2, [10]
    assert samples(read(demo.tagged())) == {"worker": 10}


def test_bin_across_fixed_width_instructions_is_not_split():
    program = GMON / "cpus" / "aarch64.elf"
    gmon, start = Gmon(program.with_suffix(".gmon")), addresses(program)["fib"]
    gmon.low, gmon.high, gmon.bins = start - 2, start + 2, [10]
    assert samples(read(gmon.header() + gmon.histogram(), executable=program)) == {"fib": 10}


def test_other_units(demo):
    demo.rate = 1
    result = read(demo.header() + demo.histogram(b"cycles"))
    assert (result["unit"], result["total"]) == ("cycles", sum(demo.bins))


def test_files_add_up_in_64_bits(demo, tmp_path):
    demo.sample_only({addresses(DEMO)["fib"] + 20: 60000})
    demo.arcs = [(caller, callee, 3_000_000_000) for caller, callee, _ in demo.arcs]
    (tmp_path / "big").write_bytes(demo.tagged())
    result = profile(DEMO, *[tmp_path / "big"] * 3)
    assert result.function("fib")["self"] == pytest.approx(1800)
    assert counts(result)["main", "worker"] == 9_000_000_000
    assert result.function("fib")["line"] == 9


def test_gmon_sum(tmp_path):
    tool("gprof", "-s", DEMO, DEMO_GMON, DEMO_GMON, cwd=tmp_path)
    result = profile(DEMO, tmp_path / "gmon.sum")
    assert counts(result) == {pair: 2 * n for pair, n in gprof_counts(DEMO, DEMO_GMON).items()}
    assert "executable-mismatch" not in result.codes()


def test_lines(demo):
    at = addresses(DEMO)
    address = at["ping"] + 34
    lines = {tool("addr2line", "-e", DEMO, hex(address + n)).split()[0] for n in range(-3, 4)}
    assert lines == {"/src/demo/demo.c:16"}
    result = read(demo.sample_only({address: 7}).tagged(), "--lines")
    places = {f["id"]: (f["name"], f["line"]) for f in result["functions"]}
    assert {places[f["id"]]: f["samples"] for f in result["functions"] if f["self"]} == {
        ("ping", 16): 7
    }
    edges = {(places[c["caller"]], places[c["callee"]]): c["count"] for c in result["calls"]}
    assert edges[("fib", 10), ("spin", 5)] == FIB_CALLS
    assert edges[("fib", 11), ("fib", 9)] == FIB_CALLS - 1
    assert all(f["ordinal"] == f["line"] for f in result["functions"])


def test_lines_without_debug_information(tmp_path):
    tool("strip", "-g", DEMO, "-o", tmp_path / "prog")
    result = profile("--lines", tmp_path / "prog", DEMO_GMON)
    assert "no-lines" in result.codes()
    assert result.function("fib")["calls"] == FIB_CALLS


def test_no_arcs_or_no_samples(demo):
    assert "no-calls" in read(demo.header() + demo.histogram()).codes()
    result = read(demo.header() + demo.calls())
    assert result.codes() == {"no-samples"}
    assert counts(result) == gprof_counts(DEMO, DEMO_GMON)
    result = read(demo.header() + demo.sample_only({}).histogram())
    assert result.names() == ["main"]
    assert "no-samples" in result.codes()


def test_cut_files(demo):
    whole = demo.tagged()
    true_counts = gprof_counts(DEMO, DEMO_GMON)
    calls_start = len(whole) - len(demo.calls())
    for length in (5, 19, 20, 30, 61, 100):
        assert "the file ends" in refusal(whole[:length])
    for length in (calls_start - 3, calls_start + 1, calls_start + 40, len(whole) - 1):
        result = read(whole[:length])
        assert result.codes() & {"truncated-input", "executable-mismatch"} == {"truncated-input"}
        assert result["samples"] == sum(demo.bins)
        assert all(count <= true_counts[pair] for pair, count in counts(result).items())
    assert "truncated-input" in read(demo.bsd()[:-1]).codes()


def test_damaged_files(demo):
    whole = demo.tagged()
    assert f"byte {len(whole)}: a record is of an unknown kind" in refusal(whole + b"\7" * 30)
    assert "different units" in refusal(whole + demo.histogram(b"cycles"))
    assert "version" in refusal(demo.pack("4sI", b"gmon", 9) + whole[8:])
    assert "sprof" in refusal(demo.pack("4sI", b"gmon", 0x1FFFF) + whole[8:])
    assert "neither a GNU nor a BSD header" in refusal(b"some text\n" * 9, "-f", "gmon")
    demo.rate = 0
    assert "no sampling rate" in refusal(demo.tagged())


def test_noise_and_text_are_not_claimed():
    assert profile(stdin="gmon;work 3\n")["format"] == "collapse"
    generator = random.Random(1)
    for _ in range(10):
        assert "damaged at" not in refusal(generator.randbytes(200))


@pytest.mark.parametrize(
    ("cpu", "kind"),
    [("i686", "32-bit little"), ("ppc", "32-bit big"), ("s390x", "64-bit big")],
)
def test_profile_of_another_machine(cpu, kind):
    gmon = Gmon(GMON / "cpus" / f"{cpu}.gmon", *CPUS[cpu])
    for data in (gmon.tagged(), gmon.bsd()):
        assert f"written by a {kind}-endian program" in refusal(data)


def test_rebuilt_executable(tmp_path):
    source = tmp_path / "a.c"
    small, large = "void a(void) {}\n", "void b(void) { for (int i = 0; i < 9; i++); }\n"
    head, main = "void a(void), b(void);\n", "int main(void) { a(); b(); }\n"
    source.write_text(head + small + large + main)
    program, gmon = record(tmp_path, str(source))
    assert "executable-mismatch" not in profile(program, gmon).codes()
    for text, flags, sign in [
        (small + large + main + "void added(void) { a(); }\n", ["-pg"], "does not end where"),
        (large + small + main, ["-pg"], "calls arrive at the wrong place"),
        (small + large + main, [], "not linked with -pg"),
    ]:
        source.write_text(head + text)
        warnings = profile(compile_program(tmp_path, [source], *flags), gmon)["warnings"]
        assert [sign in w["message"] for w in warnings if w["code"] == "executable-mismatch"] == [
            True
        ]


def test_firmware_sampled_from_outside_may_have_any_range(demo, tmp_path):
    (tmp_path / "a.c").write_text("extern char etext; char *end = &etext; void _start(void) {}")
    firmware = compile_program(tmp_path, [tmp_path / "a.c"], "-nostdlib", "-static")
    start = addresses(firmware)["_start"]
    demo.low, demo.high, demo.bins = start, start + 2, [500]
    result = read(demo.header() + demo.histogram(), executable=firmware)
    assert samples(result) == {"_start": 500}
    assert result.codes() == {"no-calls"}


def test_stripped_executable(tmp_path):
    tool("strip", DEMO, "-o", tmp_path / "prog")
    message = refusal(DEMO_GMON.read_bytes(), executable=tmp_path / "prog")
    assert "prog: the executable is stripped" in message
    assert "without -s" in message


def test_missing_local_symbols_are_not_charged_to_a_neighbour(tmp_path):
    tool("strip", "--discard-all", DEMO, "-o", tmp_path / "prog")
    result = profile(tmp_path / "prog", DEMO_GMON)
    assert counts(result)["fib", "[unknown]"] == FIB_CALLS
    assert result.codes() == {"few-samples", "missing-symbols"}
