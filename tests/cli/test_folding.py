"""Library code is folded into the function that was called, and --group-by joins functions."""

import json
import random
import re
import subprocess
import sys
from collections import Counter
from itertools import groupby, pairwise

import graphs
import pytest
from report_support import perf_samples
from screens import draw
from support import callviz, compile_program, profile

LIBC = "/usr/lib/x86_64-linux-gnu/libc.so.6"


def selves(result):
    return {f["name"]: f["self"] for f in result["functions"] if f["self"]}


def totals(result):
    return {f["name"]: f["total"] for f in result["functions"]}


def listed(*args, **options):
    """{name: self share} from -Ttop."""
    rows = callviz("-Ttop", *args, **options).out.split("function\n", 1)[1].split("\n\n")[0]
    return {
        re.split(r"  +", row)[-1].removesuffix(" ↻"): row.split()[0] for row in rows.splitlines()
    }


def is_library(name):
    return name[-1] in "1357"


def fold_stack(stack):
    kept, is_below_own = [], False
    for caller, name in pairwise([None, *stack]):
        if not (is_below_own and is_library(name) and is_library(caller)):
            kept.append(name)
        is_below_own |= not is_library(name)
    return tuple(kept)


def rewritten(stacks, rewrite):
    result = Counter()
    for stack, weight in stacks.items():
        result[rewrite(stack)] += weight
    return result


@pytest.mark.parametrize("seed", range(12))
def test_with_stacks_folding_is_exact(seed):
    stacks = graphs.random_stacks(random.Random(seed), 20, 200, roots=("main", "root1"))
    expected = rewritten(stacks, fold_stack)
    result = profile("--fold", "[1357]$", stdin=graphs.as_folded(stacks))
    assert (result["total"], result["omitted"]) == (sum(stacks.values()), 0)
    assert selves(result) == graphs.self_costs(expected)
    assert totals(result) == graphs.count_once(expected, set)
    edges = {ends: call["total"] for ends, call in result.edges().items()}
    assert edges == graphs.count_once(expected, lambda stack: set(pairwise(stack)))


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("kind", ["measured", "counted"])
def test_without_stacks_the_whole_and_the_users_functions_stay(seed, kind):
    chance = random.Random(seed)
    if kind == "measured":
        text = graphs.as_callgrind(graphs.random_stacks(chance, 20, 200, ("main", "root1")))[0]
    else:
        text = graphs.as_saved(*graphs.random_counts(chance, 30))
    before, after = profile(stdin=text), profile("--fold", "[1357]$", stdin=text)
    assert (after["total"], after["omitted"]) == (before["total"], 0)
    for old in before["functions"]:
        if not is_library(old["name"]):
            new = after.function(old["name"])
            assert [new[key] for key in ("self", "total", "calls")] == pytest.approx(
                [old[key] for key in ("self", "total", "calls")]
            )
    again = profile(stdin=json.dumps(after))
    assert totals(again) == pytest.approx(totals(after))


def test_without_stacks_cost_is_shared_in_proportion():
    own = {"main": 0, "lib_a": 10, "lib_b": 20, "lib_inner": 40, "compare": 80}
    calls = {("main", "lib_a"): 1, ("main", "lib_b"): 1, ("lib_inner", "compare"): 8}
    calls |= {("lib_a", "lib_inner"): 3, ("lib_b", "lib_inner"): 1}
    result = profile("--fold", "^lib_", stdin=graphs.as_saved(own, calls))
    assert selves(result) == {"lib_a": 10 + 30, "lib_b": 20 + 10, "compare": 80}
    edges = result.edges()
    assert [edges[name, "compare"]["total"] for name in ("lib_a", "lib_b")] == [60, 20]
    assert result.function("compare")["calls"] == 8


def in_libc(*names):
    return [(f"{0x7000 + 16 * i:x}", name, LIBC) for i, name in enumerate(names)]


START = in_libc("__libc_start_call_main", "__libc_start_main@@GLIBC_2.34")
RECORDING = (
    perf_samples(40, *in_libc("_int_malloc", "__GI___libc_malloc"), "parse", "main", *START)
    + perf_samples(10, "malloc@plt", "parse", "main", *START)
    + perf_samples(20, *in_libc("__GI_____strtod_l_internal", "__isoc99_sscanf"), "main", *START)
    + perf_samples(25, "compare", *in_libc("msort_with_tmp", "qsort"), "main", *START)
    + perf_samples(5, *in_libc("__memmove_avx_unaligned_erms"), "main", *START)
)


def test_people_see_the_calls_that_they_wrote():
    hot = {name: share for name, share in listed(stdin=RECORDING).items() if share != "0%"}
    assert hot == {"malloc": "50.0%", "compare": "25.0%", "sscanf": "20.0%", "memmove": "5.0%"}
    assert ("qsort", "compare") in draw(stdin=RECORDING).arrows
    for output in ("-Ttop", "-Ttree", "-Tdot", "-Tmd"):
        assert "folded" in callviz(output, stdin=RECORDING).out
    for output in ("-Ttop", "-Ttree"):
        assert "__libc_start" not in callviz(output, stdin=RECORDING).out


@pytest.mark.parametrize(
    "options", ["-Tjson", "-Tcsv", "-Tfolded", "-ccolor", "--no-fold", "-n0 -e0", "-Ttop -n0 -e0"]
)
def test_programs_and_the_whole_graph_are_not_folded(options):
    assert "_int_malloc" in callviz(*options.split(), stdin=RECORDING).out
    folded = callviz(*options.split(), "--fold-system", stdin=RECORDING).out
    assert "_int_malloc" not in folded


@pytest.mark.parametrize("option", ["-z", "-l", "--focus", "--function"])
def test_a_function_that_is_asked_for_is_not_folded_away(option):
    assert listed(option, "_int_malloc", stdin=RECORDING)["_int_malloc"] == "40.0%"


def test_a_root_inside_a_library_stays_open():
    assert listed("-z", "malloc", stdin=RECORDING)["_int_malloc"] == "40.0%"


def test_code_with_none_of_the_users_above_it_stays():
    text = perf_samples(9, *in_libc("_int_free", "exit"), *START) + perf_samples(1, "main", *START)
    assert listed(stdin=text)["_int_free"] == "90.0%"


@pytest.mark.parametrize(
    ("stack", "hottest"),
    [
        ("void std::sort<int*>(int*, int*);void std::__introsort_loop<int*>(int*)", "std::sort"),
        (
            "std::vector<int> mine<int>(std::string);operator new(unsigned long);malloc",
            "operator new",
        ),
        ("std::string::append(char const*);std::vector<int> mine<int>(std::string)", "mine"),
        ("snprintf;__vsnprintf_internal;outstring_func", "snprintf"),
        ("sort.constprop.0;malloc", "malloc"),
        ("dumps (json/__init__.py:231);encode (json/encoder.py:200)", "dumps"),
        ("qsort;by_name", "by_name"),
        ("alloc::vec::Vec<T>::push;alloc::raw_vec::finish_grow;realloc", "Vec::push"),
        ("core::Engine::run;core::Engine::step", "Engine::step"),
        ("java/util/HashMap.put;java/util/HashMap.resize", "HashMap.put"),
        ("encoding/json.Marshal;reflect.Value.Field;runtime.mallocgc", "json.Marshal"),
        ("write;entry_SYSCALL_64_[k];vfs_write_[k]", "write"),
        ("__heat_MOD_relax", "heat::relax"),
    ],
)
def test_system_code_is_told_by_name_where_that_is_all(stack, hottest):
    assert next(iter(listed(stdin=f"main;{stack} 10\n"))) == hottest


def test_a_library_is_matched_by_its_own_names_files_and_module():
    text = (
        "events: Ir\nfl=/src/app.cpp\nfn=main\ncfn=load(lib::json const&)\ncalls=1 1\n1 90\n"
        "fn=load(lib::json const&)\n1 10\n"
        "cfl=/usr/include/lib/json.hpp\ncfn=parse\ncalls=1 1\n1 80\n"
        "fl=/usr/include/lib/json.hpp\nfn=parse\n1 30\ncfn=scan\ncalls=1 1\n1 50\nfn=scan\n1 50\n"
    )
    assert listed(stdin=text)["scan"] == "55.6%"
    assert selves(profile("--fold", "lib", stdin=text)) == {
        "load(lib::json const&)": 10,
        "parse": 80,
    }
    assert "matches no" in callviz("--fold", "nothing", stdin=text, status=1).err


@pytest.mark.parametrize("pattern", ["__heat_MOD_relax", "heat::relax", "relax"])
def test_patterns_match_raw_and_public_names(pattern):
    text = "main;__heat_MOD_relax 1\nmain;other 1\n"
    for option in ("-z", "--focus"):
        assert selves(profile(option, pattern, stdin=text)) == {"__heat_MOD_relax": 1}


@pytest.mark.parametrize("imports", ["json", "json, argparse, logging, mine"])
def test_a_python_script_is_the_root_and_its_imports_are_one_box(tmp_path, imports):
    (tmp_path / "mine.py").write_text("import csv\nsum(range(200000))\n")
    script = tmp_path / "script.py"
    script.write_text(f"import {imports}\nfor _ in range(3000):\n    json.dumps([1] * 50)\n")
    saved = tmp_path / "out.prof"
    subprocess.run([sys.executable, "-m", "cProfile", "-o", saved, script], check=True)
    rows = callviz("-Ttree", "-n0.001", saved).out.split("function\n")[1].splitlines()
    assert re.fullmatch(r" *(100|99\.\d)%.* script\.<module>", rows[0])
    children = {row.split()[-1] for row in rows if re.search(r"  [├└] [^ ]+$", row)}
    assert {"json.dumps", "import"} <= children
    assert not re.search("importlib|__init__:|frozen", "\n".join(rows))
    unfolded = callviz("-Ttree", "--no-fold", saved).out.split("function\n")[1].splitlines()
    assert [row.split()[-1] for row in unfolded[:2]] == ["exec", "script.<module>"]


def test_a_tree_is_never_empty():
    text = "".join(f"f{i} 1\n" for i in range(1000))
    assert len(re.findall(r"0\.1%.* f\d+", callviz("-Ttree", stdin=text).out)) > 10


@pytest.mark.parametrize("seed", range(8))
def test_groups_are_exact_with_stacks(seed):
    stacks = graphs.random_stacks(random.Random(seed), 20, 200)
    scoped = rewritten(stacks, lambda stack: tuple(f"C{name[-1]}::{name}" for name in stack))
    expected = rewritten(
        stacks, lambda stack: tuple(k for k, _ in groupby(f"C{f[-1]}" for f in stack))
    )
    result = profile("--group-by", "scope", stdin=graphs.as_folded(scoped))
    assert selves(result) == graphs.self_costs(expected)
    assert totals(result) == graphs.count_once(expected, set)
    edges = {ends: call["total"] for ends, call in result.edges().items()}
    assert edges == graphs.count_once(expected, lambda stack: set(pairwise(stack)))
    assert totals(profile(stdin=json.dumps(result))) == totals(result)


def test_groups_without_stacks_count_only_calls_from_outside():
    own = {"main": 0, "A::f": 10, "A::g": 20, "B::h": 30}
    calls = {("main", "A::f"): 2, ("A::f", "A::g"): 50, ("A::g", "B::h"): 3, ("A::f", "B::h"): 4}
    result = profile("--group-by", "scope", stdin=graphs.as_saved(own, calls))
    figures = {f["name"]: (f["self"], f["total"], f["calls"]) for f in result["functions"]}
    assert figures == {"(global)": (0, 60, None), "A": (30, 60, 2), "B": (30, 30, 7)}


def test_how_much_is_libc():
    result = profile("--group-by", "module", stdin=RECORDING)
    assert {name: result.percent(cost) for name, cost in selves(result).items()} == {
        "libc.so.6": 65,
        "app": 35,
    }
    assert result.percent(result.function("libc.so.6")["total"]) == 90
    assert listed("--group-by", "module", stdin=RECORDING) == {"libc.so.6": "65.0%", "app": "35.0%"}
    for output in ("-Ttree", "-Tcallers", "-Tdot", "-Tsvg", "-Tmd", "-Thtml", "-Tcsv", "-Tfolded"):
        text = callviz(output, "--group-by=module", stdin=RECORDING).out
        assert "libc.so.6" in text
        assert "malloc" not in text
    assert listed("--group-by=module", "--focus=libc.so", stdin=RECORDING)["app"] == "35.0%"


def test_files_that_share_a_name_stay_apart():
    text = "events: Ir\nfl=/a/util.c\nfn=f\n1 1\nfn=g\n1 2\nfl=/b/util.c\nfn=h\n1 7\n"
    result = profile("--group-by", "file", stdin=text)
    assert {f["file"]: f["self"] for f in result["functions"]} == {"/a/util.c": 3, "/b/util.c": 7}


def test_groups_are_compared(tmp_path):
    (tmp_path / "old").write_text("main;A::f 100\nmain;B::g 100\n")
    (tmp_path / "new").write_text("main;A::f 100\nmain;A::h 400\nmain;B::g 100\n")
    result = profile("--compare", tmp_path / "old", tmp_path / "new", "--group-by=scope")
    change = result.function("A")["change"]["self"]
    assert (change["before"], change["after"]) == (100, 500)


@pytest.mark.parametrize("what", ["file", "module"])
def test_nothing_to_group_by_is_said(what):
    assert "no-groups" in profile("--group-by", what, stdin="main;f 1\n").codes()


def callgrind_of(own, calls):
    lines = [f"fn={name}\n1 {cost}\n" for name, cost in own.items()]
    lines += [f"fn={a}\ncfn={b}\ncalls=1 1\n1 {cost}\n" for (a, b), cost in calls.items()]
    return "events: Ir\n" + "".join(lines)


@pytest.mark.parametrize("option", ["--hide=^hub$", "--fold=^(hub|in)"])
def test_too_many_calls_through_one_function_are_bounded(option):
    size = 3000
    own = {"hub": 0} | {f"out{i}": size for i in range(size)}
    calls = {("main", f"in{i}"): size for i in range(size)}
    calls |= {(f"in{i}", "hub"): size for i in range(size)}
    calls |= {("hub", f"out{i}"): size for i in range(size)}
    result = profile(option, stdin=callgrind_of(own, calls))
    assert "calls-left-out" in result.codes()
    assert {result.function(name)["total"] for name in ("in7", "out7")} == {size}
    assert (result["total"], result["omitted"]) == (size * size, 0)


LIBRARY = """
__attribute__((noinline)) static void variant(void) { for (volatile int i = 0; i < 1e8; i++); }
void copy_it(void) { variant(); }
"""


def test_a_stripped_librarys_code_goes_by_the_name_that_was_called(tmp_path):
    (tmp_path / "lib.c").write_text(LIBRARY)
    (tmp_path / "main.c").write_text("void copy_it(void); int main(void) { copy_it(); }")
    flags = ("-O2", "-shared", "-fPIC", "-s")
    library = compile_program(tmp_path, [tmp_path / "lib.c"], *flags, name="libcopy.so")
    program = compile_program(tmp_path, [tmp_path / "main.c", library], "-O2")
    rows = callviz("run", "-q", "-Tcsv", "--", program, cwd=tmp_path).out.splitlines()
    assert rows[1].startswith('"copy_it",')


THREADED = callgrind_of(
    {"main": 10, "pthread_create": 5, "clone3": 5, "start_thread": 0, "work": 1980},
    {
        ("main", "work"): 980,
        ("main", "pthread_create"): 6,
        ("pthread_create", "clone3"): 1,
        ("clone3", "start_thread"): 1000,
        ("start_thread", "work"): 1000,
    },
)


def test_a_thread_keeps_its_start_without_stacks():
    edges = profile("--fold-system", stdin=THREADED).edges()
    assert edges["start_thread", "work"]["total"] == pytest.approx(1000, abs=2)
    assert "caller unknown" not in callviz("-Tcallers", "--function=work", stdin=THREADED).out
    rows = callviz("-Ttree", stdin=THREADED).out.splitlines()
    roots = [(row.split()[0], row.split()[-1]) for row in rows if re.search(r"%  +\w+$", row)]
    assert roots == [("50.0%", "work"), ("49.8%", "main")]


def test_estimated_paths_include_those_from_a_threads_start():
    calls = {("main", "work"): 25, ("start_thread", "work"): 75, ("work", "leaf"): 100}
    text = callviz("-Tcallers", "--function=leaf", stdin=callgrind_of({"leaf": 100}, calls)).out
    assert re.findall(r"~(\d+)%  (←.*)", text) == [("75", "← work"), ("25", "← work ← main")]


def test_a_folded_function_counts_no_calls_of_its_own():
    calls = {("main", "std::f"): 9, ("std::f", "std::f"): 4, ("std::f", "std::g"): 3}
    text = callgrind_of({"main": 1, "std::f": 6, "std::g": 3}, calls)
    assert profile("--fold-system", stdin=text).function("std::f")["calls"] == 1


def test_saved_groups_are_not_folded_again():
    maths = ("9000", "sin", "/usr/lib/libm.so.6")
    text = perf_samples(3, maths, *in_libc("qsort"), "main") + perf_samples(1, "main")
    saved = callviz("-Tjson", "--group-by=module", stdin=text).out
    assert listed(stdin=saved)["libm.so.6"] == "75.0%"
    assert "caller unknown" not in callviz("-Tcallers", "--function=app", stdin=saved).out


def test_a_lambda_is_in_its_functions_scope():
    outer = "A::run(int)::{lambda()#1}::operator()() const"
    text = f"main;A::run(int);{outer} 2\nmain;{outer}::{{lambda()#2}}::operator()() const 3\n"
    text += "main;main::{lambda()#1}::operator()() const 4\n"
    assert selves(profile("--group-by=scope", stdin=text)) == {"A": 5, "(global)": 4}


def test_files_that_share_a_name_are_shown_with_their_folders():
    text = "events: Ir\nfl=/a/util.c\nfn=f\n1 3\nfl=/b/util.c\nfn=h\n1 7\n"
    assert listed("--group-by=file", stdin=text) == {"a/util.c": "30.0%", "b/util.c": "70.0%"}


def with_lines(count, *frames):
    stack = "".join(
        f"\t{line:x}000 {name}+0x1 ({module})\n  {file}:{line}\n"
        for name, module, file, line in frames
    )
    return f"app 1 1.0: 1000 cycles:\n{stack}\n" * count


CALLING_LINE = ("main", "/bin/app", "/src/a.c", 7)
BY_LINE = with_lines(3, ("malloc", LIBC, "malloc.c", 10), CALLING_LINE) + with_lines(
    1, ("malloc", LIBC, "malloc.c", 20), CALLING_LINE
)


def test_a_folded_call_is_one_box_among_lines():
    assert listed("--lines", stdin=BY_LINE) == {"malloc": "100%", "main a.c:7": "0%"}
    assert listed("--lines", "--no-fold", stdin=BY_LINE)["malloc malloc.c:10"] == "75.0%"
    assert "← main a.c:7\n" in callviz("-Tcallers", "--lines", stdin=BY_LINE).out


@pytest.mark.parametrize("option", ["--root=__GI___libc_malloc", "--focus=^__GI___libc_malloc$"])
def test_glibcs_internal_name_matches_the_public_symbol(option):
    text = "main;malloc 3\nmain;free 1\n"
    assert selves(profile(option, stdin=text)) == {"malloc": 3}


@pytest.mark.parametrize("kind", ["top", "md", "dot"])
def test_groups_are_counted_as_groups(kind):
    text = callviz("-T", kind, "--group-by=scope", stdin="A::f;B::g 1\n").out
    assert "2 of 2 groups" in text


SORTER = """#include <stdlib.h>
#include <string.h>
static int compare(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
static int numbers[1 << 20];
int main(int count, char **arguments)
{
    for (int i = 0; i < 1 << 20; i++)
        numbers[i] = i * 7919L % 100003;
    qsort(numbers, 1 << 20, sizeof *numbers, compare);
    for (int i = 0; i < 2000; i++)
        memmove(numbers, numbers + count, sizeof numbers - 64);
}
"""


def test_a_function_that_only_jumps_on_keeps_its_name(tmp_path):
    (tmp_path / "sort.c").write_text(SORTER)
    program = compile_program(tmp_path, [tmp_path / "sort.c"], "-O2", "-g")
    callviz("run", "-q", "-o", "out.json", "--", program, cwd=tmp_path)
    assert {("main", "qsort"), ("qsort", "compare"), ("main", "memmove")} <= set(
        re.findall(
            r"^(?=.*;(\w+);(\w+) )",
            callviz("-Tfolded", "--fold-system", tmp_path / "out.json").out,
            re.M,
        )
    )


HEADER_USER = """static void spin(void);
int main(void)
{
    spin();
}
#line 1 "FOLDER/spin.h"
static void spin(void)
{
    for (volatile int i = 0; i < 100000000; i++)
        continue;
}
"""


@pytest.mark.parametrize(
    ("folder", "options", "hint"),
    [
        ("/usr/include/quick", [], "quick"),
        ("/usr/local/include/q++/detail", [], r"'q\+\+'"),
        ("/usr/include/quick", ["--fold=quick"], None),
        ("/usr/include/quick", ["--no-fold"], None),
        ("/home/project/include", [], None),
    ],
)
def test_run_names_a_library_that_is_worth_folding(tmp_path, folder, options, hint):
    (tmp_path / "user.c").write_text(HEADER_USER.replace("FOLDER", folder))
    program = compile_program(tmp_path, [tmp_path / "user.c"], "-g")
    said = callviz("run", *options, "-o", "a b.json", "--", program, cwd=tmp_path).err
    assert re.findall("add --fold (.*)", said) == [hint] * bool(hint)
    assert "For the hot lines: callviz -Tsource 'a b.json'\n" in said
    assert ("called at user.c:4" in said) == ("--fold=quick" in options)


def test_listing_knows_glibcs_internal_names():
    listing = callviz("--list-functions=__GI___libc_malloc", stdin="main;malloc 3\n").out
    assert listing == "malloc\n"


@pytest.mark.parametrize(
    ("module", "is_folded"),
    [
        ("libutil.so.1", True),
        ("librt-2.17.so", True),
        ("ld-linux-aarch64.so.1", True),
        ("ld-2.31.so", True),
        ("libjvm.so", True),
        ("libutil.so", False),
        ("libatomic.so", False),
        ("ld-solver.so", False),
    ],
)
def test_a_users_library_may_have_a_name_like_the_systems(module, is_folded):
    frames = [("7000", "inner", f"/lib/{module}"), ("7010", "outer", f"/lib/{module}")]
    assert ("inner" not in listed(stdin=perf_samples(9, *frames, "main"))) == is_folded


@pytest.mark.parametrize(
    ("symbol", "name"),
    [("logf64", "log"), ("expf32x", "exp"), ("sinf32", "sinf"), ("readf64", "readf64")],
)
def test_the_maths_library_goes_by_its_usual_names(symbol, name):
    text = perf_samples(9, ("7000", symbol, "/lib/libm.so.6"), "main")
    assert listed(stdin=text) == {name: "100%", "main": "0%"}


def test_markdown_leaves_out_the_start_up_code_too():
    table = callviz("-Tmd", stdin=RECORDING).out.split("```")[0]
    assert "`main`" in table and "__libc_start" not in table
