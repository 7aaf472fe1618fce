"""The text of `perf script`."""

import re
import subprocess

import pytest
from support import DATA, callviz, compile_program, corpus, need, profile

FOLDER = DATA / "perf"
STACK = "\t          401952 crunch+0x10 (/opt/demo)\n\t          401875 main+0x20 (/opt/demo)\n\n"


def shares(result):
    return {
        f["name"]: (result.percent(f["self"]), result.percent(f["total"]))
        for f in result["functions"]
    }


def test_samples_are_weighted_by_period():
    result = profile(FOLDER / "periods.perf")
    assert (result["metric"], result["unit"], result["total"]) == ("cycles:u", "cycles", 100_000)
    assert (result["samples"], result["period"]) == (6, None)
    assert shares(result) == {"main": (0, 100), "crunch": (96, 96), "warm_up": (4, 4)}
    assert result.edges()["main", "crunch"]["total"] == 96_000
    assert result.edges()["main", "warm_up"]["total"] == 4_000


def test_no_call_chains():
    result = profile(FOLDER / "no-callchain.perf")
    assert (result["unit"], result["period"], result["tree"]) == ("seconds", 0.00025, None)
    assert {f["name"]: f["self"] for f in result["functions"]} == {"scan": 0.00075, "emit": 0.00025}
    assert any("perf record -g" in w["message"] for w in result["warnings"])


def test_spaces_and_brackets_in_names():
    result = profile("--thread", "^pool worker 2$", FOLDER / "odd-names.perf")
    plus = "Vec::operator+(Vec const&) const"
    assert shares(result) == {"main": (0, 100), "run_script": (25, 100), plus: (75, 75)}
    assert result.function(plus)["module"] == "libvec.so"
    assert result.function("run_script")["module"] == "[JIT code cache]"
    assert result.edges()["run_script", plus]["total"] == 3000


def test_events_are_never_added():
    clock = profile(FOLDER / "events.perf")
    assert (clock["metric"], clock["total"], clock["samples"]) == ("cpu-clock", 0.004, 3)
    assert clock.codes() == {"few-samples", "other-metrics"}
    faults = profile("--metric", "page-faults", FOLDER / "events.perf")
    assert (faults["unit"], faults["total"]) == ("faults", 7)
    assert faults.function("clear_page")["self"] == 7


def test_inlined_mangled_and_unknown_frames():
    result = profile(FOLDER / "events.perf")
    square = result.function("square")
    assert (square["module"], square["self"]) == ("demo", 0.002)
    assert result.edges()["Grid::step(int)", "square"]["total"] == 0.001
    assert result.function("[unknown]")["module"] == "libz.so.1"


@pytest.mark.parametrize("thread", ["^io: pool 2$", "4101"])
def test_threads_by_name_and_id(thread):
    assert profile("--thread", thread, FOLDER / "events.perf")["total"] == 0.002


def test_source_lines():
    assert shares(profile(FOLDER / "srcline.perf"))["square"] == (100, 100)
    lines = profile("--lines", FOLDER / "srcline.perf").named("square")
    assert {(f["file"], f["line"]): f["self"] for f in lines} == {
        ("math.h", 3): 20,
        ("math.h", 4): 10,
    }


def test_inlined_java_methods():
    frame = "\t    7f89cc467bf0 LA;::outer->LB;::inner+0x0 (/tmp/perf-1.map)\n"
    result = profile(stdin="java 1 1.0: 5 cycles:\n" + frame + STACK)
    assert result.edges()["LA;::outer", "LB;::inner"]["total"] == 5


@pytest.mark.parametrize(
    ("opening", "unit", "cost"),
    [
        ("web 2  4100 [003] 12.5: cycles: ", "samples", 1),
        ("web 2  4100/4100  [003] U     12.500000:        300 cpu_core/cycles/u: ", "cycles", 300),
        ("web 2  4100 12,500000:        300 instructions: ", "instructions", 300),
        ("web 2  4100        300 cycles: ", "cycles", 300),
        ("web 2  4100 cycles: ", "samples", 1),
        ("web 2  4100        300 ", "events", 300),
        ("web 2  4100 ", "samples", 1),
        ("web 2  4100 [000] 12.5: sched:sched_switch: prev_comm=a ==> next_pid=0", "samples", 1),
    ],
)
def test_field_sets(opening, unit, cost):
    result = profile("--thread", "^web 2$", stdin=f"{opening}\n{STACK}" * 2)
    assert (result["unit"], result["total"]) == (unit, 2 * cost)
    assert shares(result) == {"main": (0, 100), "crunch": (100, 100)}


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "  \r\n"),
        lambda text: "Run 2: the slow one\n\n" + text,
        lambda text: text.replace("\n", "\n\n"),
        lambda text: text.replace("\n\n", "\n"),
        lambda text: text.expandtabs(),
        lambda text: re.sub(r"[ \t]+", " ", text),
        lambda text: text.rstrip(),
    ],
)
@pytest.mark.parametrize("name", ["periods.perf", "no-callchain.perf"])
def test_files_as_people_save_them(name, change):
    assert profile(stdin=change((FOLDER / name).read_text())) == profile(FOLDER / name)


def test_a_cut_drops_the_unfinished_sample():
    text = (FOLDER / "periods.perf").read_text()
    for end in text.rindex("000 cyc"), text.rindex("unch"), text.rindex("\t"), text.rindex("ain"):
        result = profile(stdin=text[:end])
        assert (result["total"], result.names()) == (52_000, ["crunch", "main", "warm_up"])
        assert "truncated-input" in result.codes()


def test_a_cut_inside_the_only_sample_is_an_error():
    frames = ["10 sort+0x1 (inlined)", "20 run+0x1 (/opt/app)", "30 sort+0x1 (/opt/app)"]
    text = sample(*frames).rstrip() + "\n\t  40 ma"
    assert "the file is whole" in callviz(stdin=text, status=1).err


def test_a_stack_without_its_first_line_is_not_joined_to_another():
    good = "demo 1 1.0: 5 cycles:\n" + STACK
    result = profile(stdin=good + "de%$#\n" + STACK + good)
    assert (result["total"], list(result.edges())) == (10, [("main", "crunch")])
    assert any(":5:" in w["message"] for w in result["warnings"] if w["code"] == "skipped-lines")


@pytest.mark.parametrize(("depth", "warned"), [(126, False), (127, True), (200, False)])
def test_the_frame_limit(depth, warned):
    text = "demo 1 1.0: 5 cycles:\n" + "\t  10 walk (/opt/demo)\n" * depth + "\n"
    assert ("perf_event_max_stack" in callviz("-Tjson", stdin=text).err) == warned


def test_samples_without_addresses_are_an_error():
    assert "ip,sym" in callviz(stdin="demo 1 1.0: 5 cycles:\n" * 3, status=1).err


def perf(*args):
    return subprocess.run([need("perf"), *args], capture_output=True, text=True, check=True).stdout


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    folder = tmp_path_factory.mktemp("perf")
    program = compile_program(folder, [FOLDER / "busy.c"], "-O0", "-pthread")
    data = folder / "perf.data"
    try:
        perf("record", "-N", "-g", "-e", "cpu-clock:u", "-o", data, program, "2000000")
    except subprocess.CalledProcessError as error:
        pytest.skip(f"perf may not record here: {error.stderr}")
    return data


@pytest.mark.parametrize(
    "fields",
    [[], ["--header"], ["-F", "+pid,+misc"], ["-F", "ip,sym"], ["-F", "comm,period,ip,sym,dso"]],
)
def test_agrees_with_perf_report(recording, fields):
    result = profile(stdin=perf("script", "-i", recording, *fields))
    report = perf("report", "-i", recording, "--stdio", "--children", "-g", "none", "-s", "sym")
    rows = re.findall(r"([\d.]+)% +([\d.]+)% +\[\.\] (spin|ping|pong|worker|main)\b", report)
    assert len(rows) == 5
    for total, own, name in rows:
        assert shares(result)[name] == pytest.approx((float(own), float(total)), abs=0.011)
    assert not result.codes() & {"skipped-lines", "truncated-input"}


def test_corpus():
    for path in corpus("perf").iterdir():
        text = path.read_text()
        if "\t" in text:
            result = profile(path)
            assert result["samples"] == len(re.findall(r"^[^\s#]", text, re.MULTILINE)), path
            assert "skipped-lines" not in result.codes()


def test_the_idle_task_has_no_broken_stacks():
    idle = "swapper 0 1.0: 1000 cycles:\n\tffffffff81000010 [unknown] ([kernel.kallsyms])\n\n"
    busy = "app 7 2.0: 1000 cycles:\n\t401010 work (/app)\n\t401020 main (/app)\n\n"
    assert "truncated-stacks" not in profile(stdin=idle * 3 + busy).codes()
    assert "truncated-stacks" in profile(stdin=idle.replace("swapper 0", "app 7") + busy).codes()


def sample(*frames):
    return "app 7 1.0: 10 cycles:\n" + "".join(f"\t{frame}\n" for frame in frames) + "\n"


@pytest.mark.parametrize("order", [1, -1])
def test_a_clone_that_perf_calls_inlined_is_one_with_its_function(order):
    main = "900 main+0x1 (/opt/app)"
    samples = [
        sample("100 step+0x1 (inlined)", "100 sort+0x1 (inlined)", main),
        sample("200 step+0x1 (inlined)", "200 sort+0x1 (/opt/app)", main),
        sample("300 copy+0x1 (inlined)", main),
        sample("400 copy+0x1 (/opt/app)", main),
        sample("500 copy+0x1 (/lib/libc.so)", main),
    ]
    result = profile(stdin="".join(samples[::order]))
    assert {(f["module"], f["name"]): (f["self"], f["total"]) for f in result["functions"]} == {
        ("app", "main"): (0, 50),
        ("app", "sort"): (0, 20),
        ("app", "step"): (20, 20),
        (None, "copy"): (10, 10),
        ("app", "copy"): (10, 10),
        ("libc.so", "copy"): (10, 10),
    }
    assert (result["format"], result["samples"], result["period"]) == ("perf", 5, 10)
    assert (len(result["tree"]), result["run"]) == (6, None)


LATER_FIELDS = [
    " insn: 48 01 c2",
    " ilen: 3",
    " ABI:2    AX:0x1    BX:0x0 ",
    f"{0x1F000:16x}",
    " 4K",
]


@pytest.mark.parametrize("fields", LATER_FIELDS)
@pytest.mark.parametrize("time", ["1.0: ", ""])
def test_fields_after_a_call_chain(time, fields):
    result = profile(stdin=f"app 7 {time}{10:10} cycles:\n{STACK[:-1]}{fields}\n" * 3)
    assert shares(result) == {"main": (0, 100), "crunch": (100, 100)}
    assert (result["total"], result.codes()) == (30, {"few-samples"})


@pytest.mark.parametrize("fields", LATER_FIELDS)
def test_fields_after_the_object(fields):
    line = "app 7 1.0: 10 cycles:  {:16x} f(int)+0x{:x} (/opt/a (2)/app){}\n"
    result = profile(stdin="".join(line.format(0x401000 + i, i, fields) for i in range(3)))
    assert [(f["module"], f["name"], f["self"]) for f in result["functions"]] == [
        ("app", "f(int)", 30)
    ]


def test_offsets_into_objects():
    text = "".join(sample(f"10{i} main+0x{i} (/opt/app+0x10{i})") for i in range(3))
    assert [(f["module"], f["self"]) for f in profile(stdin=text)["functions"]] == [("app", 30)]


def test_an_instruction_is_no_event():
    result = profile(stdin=f" {0x401000:16x} main ilen: 1 insn: c3\n" * 3)
    assert (result["metric"], result["total"], result.names()) == ("samples", 3, ["main"])


@pytest.mark.parametrize(("second", "title"), [("solver", "solver"), ("sshd", "Call graph")])
def test_the_title_is_the_one_command(second, title):
    samples = [
        f"{name} {tid} 1.000000: 1 cycles:\n\t 401000 main+0x1 (/bin/a)\n\n"
        for name, tid in [("solver", 7), (second, 8)]
    ]
    assert f"<B>{title}</B>" in callviz(stdin="".join(samples)).out


INDENTS = {
    "eight spaces": lambda t: t.expandtabs(8),
    "four spaces": lambda t: t.replace("\t", "    "),
    "one space": lambda t: re.sub(r"(?m)^[ \t]+", " ", t),
    "none": lambda t: re.sub(r"(?m)^[ \t]+", "", t),
    "no-break spaces": lambda t: re.sub(r"(?m)^[ \t]+", "\u00a0" * 4, t),
    "a block of code": lambda t: re.sub(r"(?m)^(?=.)", "    ", t.expandtabs(4)),
}


@pytest.mark.parametrize("indent", INDENTS)
@pytest.mark.parametrize("opening", ["demo 812 cpu-clock: ", "demo 812 5.000100: cpu-clock: "])
def test_frames_under_a_heading_are_its_stack_whatever_the_indent(opening, indent):
    text = f"{opening}\n{STACK}" * 3 + f"{opening}\n" + STACK.split("\n", 1)[1]
    result = profile(stdin=INDENTS[indent](text))
    assert (result["samples"], result.codes()) == (4, {"few-samples"})
    assert shares(result) == {"main": (25, 100), "crunch": (75, 75)}


def test_text_indented_by_spaces():
    result = profile(FOLDER / "space-indent.perf")
    assert {name: total for name, (_, total) in shares(result).items()} == {
        **{"main": 100, "serve": 87.5, "reply": 62.5},
        **{"send_all": 62.5, "parse": 25, "tick": 12.5},
    }


@pytest.mark.parametrize(
    ("big", "little", "both"),
    [
        ("cpu_core/cycles/P", "cpu_atom/cycles/P", "cycles:P"),
        ("cpu_core/cycles:u/", "cpu_atom/cycles:u/", "cycles:u"),
        ("armv8_cortex_a76/cycles/", "armv8_cortex_a55/cycles/", "cycles"),
    ],
)
def test_one_event_on_two_kinds_of_core_is_added_up(big, little, both):
    text = (FOLDER / "hybrid.perf").read_text()
    text = text.replace("cpu_core/cycles/P", big).replace("cpu_atom/cycles/P", little)
    result = profile(stdin=text)
    assert (result["metric"], result["unit"], result["total"]) == (both, "cycles", 10_000_000)
    assert shares(result) == {"main": (0, 100), "solve": (60, 60), "compress": (40, 40)}
    assert result["samples"] == 10
    assert profile("--metric", little, stdin=text)["total"] == 4_000_000


def test_rust_names_that_perf_left_half_mangled():
    assert shares(profile(FOLDER / "rust-half.perf")) == {
        "main": (0, 100),
        "demo::run": (0, 100),
        "demo::run::{{closure}}": (70, 70),
        "<demo::Grid as core::clone::Clone>::clone": (30, 30),
    }


@pytest.mark.parametrize("name", ["1.5:", "job 12.000345:", "12:30:45.123:"])
def test_a_thread_named_like_a_timestamp(name):
    text = f"{name} 812 5.000100:     250000 cpu-clock: \n{STACK}" * 2
    result = profile("--thread", f"^{name}$", stdin=text)
    assert (result["metric"], result["total"]) == ("cpu-clock", 0.0005)
