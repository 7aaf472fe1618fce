"""pprof's protobuf, from messages built here and against pprof's own reports."""

import gzip
import re

import pytest
from support import DATA, callviz, corpus, profile

CPU = (("samples", "count"), ("cpu", "nanoseconds"))
HEAP = (("alloc_objects", "count"), ("alloc_space", "bytes"), ("inuse_space", "bytes"))


def varint(number):
    number %= 2**64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


class Message:
    """A Profile message. Ids are sparse, as the format allows."""

    def __init__(self, types=CPU, packed=True):
        self.strings, self.packed, self.last_id = [""], packed, 0
        self.body = b"".join(
            field(1, field(1, self.string(name)) + field(2, self.string(unit)))
            for name, unit in types
        )
        self.body += field(3, field(1, 77) + field(5, self.string("/opt/demo")))

    def string(self, text):
        if text not in self.strings:
            self.strings.append(text)
        return self.strings.index(text)

    def record(self, number, content):
        self.last_id += 1000003
        self.body += field(number, field(1, self.last_id) + content)
        return self.last_id

    def location(self, *names, line=12):
        """`names` are innermost first."""
        lines = b""
        for name in names:
            content = field(2, self.string(name)) + field(4, self.string("demo.go")) + field(5, 10)
            lines += field(4, field(1, self.record(5, content)) + field(2, line))
        return self.record(4, field(2, 77) + field(3, 0x1000) + lines)

    def repeated(self, number, values):
        if self.packed:
            return field(number, b"".join(map(varint, values)))
        return b"".join(field(number, value) for value in values)

    def sample(self, locations, values, labels=None):
        content = self.repeated(1, locations) + self.repeated(2, values)
        for key, value in (labels or {}).items():
            data = field(3, value) if isinstance(value, int) else field(2, self.string(value))
            content += field(3, field(1, self.string(key)) + data)
        self.body += field(2, content)
        return self

    def option(self, number, text):
        self.body += field(number, self.string(text))
        return self

    def table(self):
        return b"".join(field(6, text.encode()) for text in self.strings)

    def __bytes__(self):
        return self.body + self.table()


def cpu_message(packed=True):
    message = Message(packed=packed)
    main, work = message.location("main"), message.location("inlined", "work")
    message.sample([work, main], [3, 30_000_000], {"thread name": "pool", "thread id": 7})
    message.sample([message.location("work", line=20), work, main], [2, 20_000_000], {"tid": 8})
    return message.sample([main], [5, 50_000_000], {"thread": "ui", "request": "index"})


def check_cpu(result):
    assert (result["format"], result["metric"], result["unit"]) == ("pprof", "cpu", "seconds")
    assert (result["total"], result["samples"], result["period"]) == pytest.approx((0.1, 10, 0.01))
    work = result.function("work")
    assert (work["self"], work["total"], work["samples"]) == pytest.approx((0.02, 0.05, 2))
    assert (work["module"], work["file"], work["line"]) == ("demo", "demo.go", 10)
    assert result.edges()["work", "inlined"]["total"] == pytest.approx(0.05)


@pytest.mark.parametrize("packed", [True, False])
def test_cpu_profile(packed):
    check_cpu(profile(stdin=gzip.compress(bytes(cpu_message(packed)))))


def test_stored_profile():
    check_cpu(profile(DATA / "pprof" / "cpu.pb"))


def test_fields_in_any_order_and_unknown_fields():
    message = cpu_message()
    unknown = field(99, b"new") + varint(98 << 3 | 1) + bytes(8)
    check_cpu(profile(stdin=message.table() + unknown + message.body))


@pytest.mark.parametrize(
    ("pattern", "total"), [("pool", 0.03), ("^7$", 0.03), ("^8$", 0.02), ("ui", 0.05)]
)
def test_thread_labels(pattern, total):
    assert profile("--thread", pattern, stdin=bytes(cpu_message()))["total"] == pytest.approx(total)


def test_lines():
    result = profile("--lines", stdin=bytes(cpu_message()))
    assert {f["line"]: f["self"] for f in result.named("work")} == {12: 0, 20: 0.02}


def test_sample_types():
    message = Message(HEAP)
    message.sample([message.location("main")], [2, 4096, 1024])
    assert profile(stdin=bytes(message))["metric"] == "inuse_space"
    result = profile(stdin=bytes(message.option(14, "alloc_space")))
    assert (result["total"], result["unit"], result["samples"]) == (4096, "bytes", None)
    result = profile("--metric", "alloc_objects", stdin=bytes(message))
    assert (result["total"], result["unit"]) == (2, "objects")


def test_types_with_one_name_are_not_added():
    message = Message([("wait", "milliseconds"), ("wait", "milliseconds")])
    assert profile(stdin=bytes(message.sample([], [1000, 500])))["total"] == 0.5


def test_varying_period():
    message = cpu_message()
    assert profile(stdin=bytes(message.sample([], [1, 5])))["period"] is None


def test_missing_and_mangled_symbols():
    message = Message()
    message.sample([message.location(), message.location("_ZN2ns1fEi")], [3, 3]).sample([], [1, 1])
    result = profile(stdin=bytes(message))
    assert result.names() == ["[demo]", "[unknown]", "ns::f(int)"]
    assert "missing-symbols" in result.codes()


def test_frames_that_the_profile_asks_to_drop():
    message = Message().option(7, "malloc.*|start").option(8, "malloc_pool")
    stack = [message.location(n) for n in ("mmap", "malloc(int)", "malloc_pool", "main", "start")]
    result = profile(stdin=bytes(message.sample(stack, [1, 10**9])))
    assert result.names() == ["main", "malloc_pool", "start"]
    assert result.function("malloc_pool")["self"] == 1


def test_no_cut_is_silent():
    data = bytes(cpu_message())
    for length in range(1, len(data), 9):
        done = callviz("-f", "pprof", "-Tjson", stdin=data[:length], status=None)
        assert done.returncode == 1 or (done.returncode == 0 and "the input ends" in done.err)
    result = profile(stdin=data[:-2])
    check_cpu(result)
    assert "truncated-input" in result.codes()


def deep_message():
    message = Message()
    return message.sample([message.location(*["f"] * 1001)] * 1000, [1, 1])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (cpu_message().sample([], [-1, -10]), "--compare"),
        (cpu_message().sample([], [1]), "one value for each sample type"),
        (cpu_message().sample([5], [1, 1]), "that it lacks"),
        (bytes(cpu_message()) * 2, "separate inputs"),
        (Message(), "no samples"),
        (Message([("t", "count")] * 257), "limit of 256"),
        (deep_message(), "limit of 1,000,000"),
        (b"heap profile: 1: 2 [3: 4] @ heap/1048576\n", "pprof -proto"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input(data, cause):
    assert cause in callviz("-f", "pprof", stdin=bytes(data), status=1).err


@pytest.mark.parametrize(("name", "scale", "rows"), [("go-cpu", 1e-3, 25), ("go-heap", 2**20, 4)])
def test_corpus_against_pprof_top(name, scale, rows):
    result = profile(corpus(f"pprof/{name}.pb.gz"))
    report = corpus(f"pprof/{name}.top.txt").read_text()
    assert f"Type: {result['metric']}\n" in report
    whole = re.search(r"of ([\d.]+)\w+ total", report)[1]
    assert round(result["total"] / scale, 2) == float(whole)
    table = re.findall(r"^ *([\d.]+)\w* +\S+% +\S+% +([\d.]+)\w* +\S+% +(.*)", report, re.MULTILINE)
    assert len(table) == rows
    for flat, cumulative, shown in table:
        function = result.function(shown.removesuffix(" (inline)"))
        assert round(function["self"] / scale, 2) == float(flat)
        assert round(function["total"] / scale, 2) == float(cumulative)


def test_negative_values_matter_only_in_the_metric_shown():
    path = DATA / "pprof" / "allocs-delta.pb.gz"
    result = profile("--metric", "alloc_space", path)
    assert round(result["total"] / 2**20, 2) == 62.71  # by go tool pprof
    assert round(result.percent(result.function("main.churn")["self"]), 2) == 97.75
    assert "negative-costs" not in result.codes()
    assert "--metric alloc_objects or alloc_space" in callviz(path, status=1).err
