"""The stacks that bpftrace and bcc print."""

import textwrap

import pytest
from support import DATA, callviz, profile

BPFTRACE, OFF_CPU = DATA / "bpf" / "both-stacks.bpftrace", DATA / "bpf" / "offcputime.bcc"


def selves(result):
    return {f["name"]: f["self"] for f in result["functions"] if f["self"]}


def kernel(result):
    return {f["name"] for f in result["functions"] if f["module"] == "[kernel]"}


def test_bpftrace():
    result = profile(BPFTRACE)
    assert (result["format"], result["total"], result["samples"]) == ("bpf", 100, 100)
    assert selves(result) == {
        "copy_page": 20,
        "shop::price(int)": 30,
        "[unknown]": 4,
        "[no stack]": 6,
        "default_idle": 40,
    }
    assert result.function("main")["total"] == 50
    assert result.edges()["read", "entry_SYSCALL_64_after_hwframe"]["total"] == 20
    assert "vfs_read" in kernel(result) and "read" not in kernel(result)
    assert profile(BPFTRACE, "--thread", "worker")["total"] == 10


def test_the_kernel_is_innermost_whichever_stack_comes_first():
    text = "@[shop, 41, \n read+1\n main+2\n, \n vfs_read+3\n entry_SYSCALL_64+4\n]: 7\n"
    result = profile("--thread", "41", stdin=text)
    assert list(selves(result)) == ["vfs_read"]
    assert ("read", "entry_SYSCALL_64") in result.edges()


def test_frames_in_perf_mode():
    text = (
        "@[\n\t55e79dd4264a f(int)+0@/src/a.cc:12 (/bin/app)\n\t7f92eda4bb97 g+2 (/l/b.so)\n]: 3\n"
    )
    result = profile(stdin=text)
    assert (result.function("f(int)")["module"], result.function("g")["module"]) == ("app", "b.so")
    assert [(at["file"], at["line"], at["self"]) for at in result["lines"]] == [
        ("/src/a.cc", 12, 3)
    ]


def test_each_map_is_a_metric():
    text = "@bytes[\n f+1\n]: 4096\n\n@waits[\n g+1\n]: 2\n\n@seen[41]: 9\n"
    first, second = profile(stdin=text), profile("--metric", "waits", stdin=text)
    assert (first["unit"], selves(first), first["samples"]) == ("bytes", {"f": 4096}, None)
    assert (second["unit"], selves(second)) == ("units", {"g": 2})


def test_sums_are_not_taken_for_samples():
    result = profile(stdin="@[\n f+1\n]: 7340000123\n")
    assert (result["total"], result["samples"]) == (7340000123, None)


def test_offcputime():
    result = profile(OFF_CPU)
    assert (result["metric"], result["unit"], result["total"]) == ("off-cpu time", "seconds", 2)
    assert result.function("main")["total"] == 1.5
    assert kernel(result) == {"finish_task_switch", "schedule", "do_nanosleep", "pipe_read"}
    assert profile(OFF_CPU, "--thread", "pool worker")["total"] == 0.5


@pytest.mark.parametrize("path", [BPFTRACE, OFF_CPU])
def test_text_that_was_indented_as_a_whole(path):
    assert selves(profile(stdin=textwrap.indent(path.read_text(), "    "))) == selves(profile(path))


@pytest.mark.parametrize("path", [BPFTRACE, OFF_CPU])
def test_text_that_was_copied_from_a_web_page(path):
    assert selves(profile(stdin=path.read_text().replace(" ", "\u00a0"))) == selves(profile(path))


@pytest.mark.parametrize(
    "text",
    [
        "Sampling at 49 Hertz of PID 7\n\n    f\n    main\n    -      app (7)\n        6\n",
        "    0000000000403050 f\n    0000000000402a50 main\n    -      app (7)\n        6\n",
        "    b'f'\n    b'main'\n    -      b'app' (7)\n        6\n",
        'Tracing 1 functions for "f"...\n  f+0x1\n  main+0x38\n    app [7]\n    6\n',
        "Tracing blocked time (us) by off-CPU and waker stack\n\n    waker:   db 9\n"
        "    write\n    -\n    wake_up\n    --      --\n    f\n    -\n    main\n    target: app 7\n"
        "        6000000\n",
    ],
)
def test_the_layouts_of_bcc(text):
    result = profile("--thread", "7", stdin=text)
    assert (result["format"], selves(result)) == ("bpf", {"f": 6})
    assert list(result.edges()) == [("main", "f")]


@pytest.mark.parametrize(
    ("rest", "code", "total"),
    [
        ("\n@[\n f+1\n]: 5\n", "several-reports", 10),
        ("@[\n 0x7f0012345678\n]: 5\n", "missing-symbols", 10),
        ("@[\n g+1\n", "truncated-input", 5),
        ("@[\n g+1\n]: 1", "truncated-input", 6),
        ("@[\n g+1\n@[\n f+1\n]: 1\n", "skipped-lines", 6),
        ("@us[\n g+1\n]:\n[0]    3 |@@@@|\n", "skipped-lines", 5),
        ("@[\n g+1\n" + "\0" * 512 + "+2\n h+1\n]: 9\n@[\n f+1\n]: 1\n", "skipped-lines", 6),
    ],
)
def test_warnings(rest, code, total):
    result = profile(stdin="@[\n f+1\n]: 5\n" + rest)
    assert (result.codes() - {"few-samples", "no-calls"}, result["total"]) == ({code}, total)


@pytest.mark.parametrize("banner", ["", "racing off-CPU time (us) of all", "Tracing off-CPU ti"])
def test_bcc_without_its_banner_says_that_the_unit_is_lost(banner):
    result = profile(stdin=banner + "\n" + OFF_CPU.read_text().partition("\n")[2])
    assert result["total"] == 2_000_000
    assert "ambiguous-input" in result.codes() - profile(OFF_CPU).codes()


def test_maps_without_stacks():
    assert "count()" in callviz("-f", "bpf", stdin="@[shop]: 5\n", status=1).err
