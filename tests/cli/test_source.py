"""-Tsource, -Tcallers, and the table that callviz run ends with."""

import os
import re
import shlex
import subprocess
import time

import graphs
import pytest
from support import ROOT, callviz, compile_program

TEXT = "".join(f"\tstatement_{number}();\n" for number in range(1, 61))


def recording(file):
    """Line 10 costs 50 itself; line 40 calls helper three times for 30; helper's line 55."""
    return (
        f"events: Ir\nfl={file}\nfn=main\n10 50\n40 20\ncfn=helper\ncalls=3 55\n40 30\n"
        "fn=helper\n55 30\n"
    )


@pytest.fixture(name="project")
def make_project(tmp_path):
    (tmp_path / "project" / ".git").mkdir(parents=True)
    (tmp_path / "project" / "build").mkdir()
    (tmp_path / "project" / "a.c").write_text(TEXT)
    return tmp_path / "project"


def source(folder, file, *args, **options):
    return callviz("-Tsource", *args, stdin=recording(file), cwd=folder, **options)


def row(text, piece):
    [found] = [line.split() for line in text.splitlines() if piece in line]
    return found


def test_hot_lines_come_with_their_costs_calls_and_neighbours(project):
    out = source(project / "build", project / "a.c", "--function", "main").out
    assert row(out, "statement_10(")[:2] == ["50.0%", "50.0%"]
    assert row(out, "statement_40(")[:2] == ["20.0%", "50.0%"]
    assert row(out, "→") == ["30.0%", "→", "helper,", "3", "calls"]
    shown = {int(number) for number in re.findall(r"(\d+) +statement_\1\(", out)}
    assert shown == {*range(8, 13), *range(38, 43)}
    assert "████" in out
    assert "\t" not in out


def test_the_default_is_the_hot_spots(project):
    out = source(project, "a.c").out
    assert re.findall(r"^(\w+) · self ([\d.]+)%", out, re.M) == [
        ("main", "70.0"),
        ("helper", "30.0"),
    ]
    assert "statement_55" not in source(project, "a.c", "--max-nodes=1").out


@pytest.mark.parametrize("place", ["/usr/include/lib/lib.hpp", "???"])
def test_a_hot_library_leads_to_the_line_that_calls_it(project, place):
    line = 0 if place == "???" else 7
    text = f"events: Ir\nfl=a.c\nfn=main\ncfl={place}\ncfn=pack\ncalls=1 {line}\n12 990\n"
    text += f"fl=a.c\nfn=light\n50 10\nfl={place}\nfn=pack\n{line} 990\n"
    out = callviz("-Tsource", stdin=text, cwd=project).out
    assert re.findall(r"^(\w+) · self", out, re.M) == ["main"]
    assert row(out, "statement_12")[0] == "99.0%"


def test_missing_text_leaves_the_numbers_and_names_the_option(project):
    out = source(project, "/gone/b.c").out
    assert "--source-path" in out
    assert re.findall(r"^ *([\d.]+)% .* (\d+)$", out, re.M)[0] == ("50.0", "10")


@pytest.mark.parametrize("option", ["{0}/lib", "/built/here={0}/lib", "/built/here/={0}/lib/"])
def test_source_path_finds_moved_files(project, tmp_path, option):
    (tmp_path / "lib" / "src").mkdir(parents=True)
    (tmp_path / "lib" / "src" / "b.c").write_text(TEXT)
    assert "statement_10" not in source(project, "/built/here/src/b.c").out
    found = source(project, "/built/here/src/b.c", "--source-path", option.format(tmp_path))
    assert "statement_10" in found.out


def test_a_project_that_was_built_elsewhere_is_found(project):
    assert "statement_10" in source(project / "build", "/built/here/a.c").out


def test_only_the_work_tree_is_read(project, tmp_path):
    outside = tmp_path / "project-two" / "a.c"
    outside.parent.mkdir()
    outside.write_text(TEXT)
    (project / "link.c").symlink_to(outside)
    for named in (outside, "../project-two/a.c", "link.c"):
        out = source(project, named).out
        assert "statement" not in out
        advice = shlex.split(re.search(r"(--source-path .*) allows", out)[1])
        assert "statement_10" in source(project, named, *advice).out


@pytest.mark.parametrize("hidden", [".env", ".git/config"])
def test_hidden_files_are_never_read(project, hidden):
    (project / hidden).write_text(TEXT)
    (project / "link.c").symlink_to(hidden)
    for named in (hidden, "link.c"):
        out = source(project, named, "--source-path", project).out
        assert "statement" not in out
        assert "hidden" in out


def test_odd_files_do_no_harm(project):
    os.mkfifo(project / "pipe.c")
    with (project / "huge.c").open("wb") as huge:
        huge.truncate(1 << 33)
    assert "not a regular file" in source(project, "pipe.c").out
    assert "not a regular file" in source(project, "/dev/zero", "--source-path=/dev").out
    assert "64 MiB" in source(project, "huge.c").out
    (project / "a.c").write_bytes(
        b"\xef\xbb\xbf" + (b"\x1b[2J\xff\x00" + b"x" * 99999 + b"\r\n") * 60
    )
    out = source(project, "a.c").stdout.decode()
    assert "\\x1b[2J" in out
    assert not re.search("[\x00\x1b\r]", out)
    assert max(map(len, out.splitlines())) < 300


def test_a_file_that_is_too_short_is_stale(project):
    assert not source(project, "a.c").err
    (project / "a.c").write_text("one line\n")
    assert "[stale-source]" in source(project, "a.c").err


def test_a_file_that_is_newer_than_the_profile_is_stale(project):
    (project / "out").write_text(recording("a.c"))
    assert not callviz("-Tsource", "out", cwd=project).err
    os.utime(project / "a.c", (time.time() + 5,) * 2)
    assert "[stale-source]" in callviz("-Tsource", "out", cwd=project).err


SPINNER = """static volatile unsigned sink;
static inline void spin(void) { for (int i = 0; i < 1000; i++) sink += i; }
int main(void)
{
    for (int i = 0; i < 1500000; i++)
        spin();
}
"""


@pytest.mark.parametrize(("compiler", "has_checksum"), [("clang", True), ("gcc", False)])
def test_dwarfs_checksum_decides_before_the_time(tmp_path, compiler, has_checksum):
    file = tmp_path / "spin.c"
    file.write_text(SPINNER)
    program = compile_program(tmp_path, [file], "-O2", "-pg", "-gdwarf-5", compiler=compiler)
    subprocess.run([program], cwd=tmp_path, check=True)

    def is_stale():
        done = callviz("-Tsource", program, "--function=main", cwd=tmp_path)
        assert re.search(r"(100|9\d\.\d)%.* 6 +spin\(\);\n.*→ spin", done.out)
        return "[stale-source]" in done.err

    assert not is_stale()
    os.utime(file, (time.time() + 5,) * 2)
    assert is_stale() != has_checksum
    file.write_text(SPINNER + "/* changed */\n")
    os.utime(file, (1, 1))
    assert is_stale() == has_checksum


def test_a_profile_without_lines_says_so():
    assert "[no-lines]" in callviz("-Tsource", stdin="main;f 1\n").err


@pytest.mark.parametrize(
    "options",
    [
        "--source",
        "--source-path=.",
        "-Tjson --function=f",
        "-Tsource --group-by=file",
        "--lines --group-by=file",
        "-Tsource --lines",
    ],
)
def test_an_option_that_could_do_nothing_is_refused(options):
    named = options.split()[-1].split("=")[0]
    assert named in callviz(*options.split(), stdin="main;f 1\n", status=2).err


def test_callers_have_costs_shares_and_lines():
    text = (
        "events: Ir\nfl=a.c\nfn=main\ncfn=f\ncalls=1 1\n3 90\ncfn=target\ncalls=1 1\n4 10\n"
        "fn=f\n1 10\ncfn=target\ncalls=5 1\n7 60\ncfn=target\ncalls=2 1\n9 20\n"
        "fn=target\n20 90\ncfn=leaf\ncalls=4 1\n21 10\nfn=leaf\n30 10\nfn=other\n1 90\n"
    )
    out = callviz("-Tcallers", "--function=target", stdin=text).out
    rows = [line.split() for line in out.splitlines()]
    assert ["80", "40.0%", "80.0%", "7", "f"] in rows
    assert row(out, "a.c:7")[:4] == ["60", "30.0%", "60.0%", "5"]
    assert row(out, "a.c:4")[-2:] == ["main", "a.c:4"]
    assert row(out, "caller unknown")[:3] == ["10", "5.0%", "10.0%"]
    assert row(out, "leaf")[0] == "10"
    assert row(out, "← f ← main")[0] == "~80.0"


def test_paths_are_exact_with_stacks():
    stacks = {("main", "a", "f", "malloc"): 50, ("main", "b", "f", "malloc", "_int_malloc"): 30}
    stacks |= {("main", "b", "f", "f", "f", "malloc"): 5, ("malloc",): 15, ("main", "a", "f"): 100}
    out = callviz("-Tcallers", "--function=malloc", stdin=graphs.as_folded(stacks)).out
    assert row(out, "← f ← a ← main")[:3] == ["50", "25.0%", "50.0%"]
    assert row(out, "← f ← b ← main")[0] == "35"
    assert row(out, "caller unknown")[0] == "15"


def test_many_callers_fit_one_screen_and_still_add_up():
    text = "".join(f"main;f{i};hot {100 + i}\n" for i in range(200))
    out = callviz("-Tcallers", stdin=text).out
    assert len(out.splitlines()) <= 24
    assert row(out, "190 more")[0] == "37.0k"
    assert sum(range(100, 290)) == 36955
    assert len(re.findall(r" f\d+$", callviz("-Tcallers", "-n0", stdin=text).out, re.M)) >= 200


def test_the_manuals_walk_through_leads_to_the_line(tmp_path):
    text = (ROOT / "samples" / "word_count.cpp").read_text()
    (tmp_path / "word_count.cpp").write_text(text.replace("500000", "150000"))
    slow = 1 + text[: text.index("auto skipped")].count("\n")
    compile_program(
        tmp_path, [tmp_path / "word_count.cpp"], "-O2", "-g", compiler="g++", name="a b"
    )
    digest = callviz("run", "--", "./a b", cwd=tmp_path).err
    assert re.search(rf"%  std::set::set +called at word_count.cpp:{slow}\n", digest)
    assert not re.search("_start|±|_Rb_tree", digest)
    command = shlex.split(re.search(r": callviz (run .*)", digest)[1])
    out = callviz(*command, cwd=tmp_path).out
    assert re.search(rf"\d\d\.\d% .* {slow} +auto skipped = ignored\(\);\n.*→ std::set::set", out)


def test_an_inlined_functions_rust_symbol_is_not_cut_at_its_dots(tmp_path):
    symbol = "_ZN4core3ptr42drop_in_place$LT$alloc..string..String$GT$17h0123456789abcdefE"
    text = SPINNER.replace(
        "static inline void spin", f'void spin(void) __asm__("{symbol}");\nvoid spin'
    )
    (tmp_path / "spin.c").write_text(text.replace("100000", "300000"))
    program = compile_program(tmp_path, [tmp_path / "spin.c"], "-O3", "-g")
    names = callviz("run", "--list-functions=+", "--", program, cwd=tmp_path).out
    assert "core::ptr::drop_in_place<alloc::string::String>" in names.splitlines()


def test_a_flat_profile_claims_no_totals():
    flat = "events: Ir\nfn=f\n1 3\nfn=g\n1 1\n"
    assert "f · self 75.0% (3 instructions)\n" in callviz("-Tcallers", stdin=flat).out
    assert "totals leave out" in callviz("-Ttop", "-q", stdin=flat).out
    assert "totals leave out" not in callviz("-Ttop", stdin="main;f 1\n").out


def test_lines_of_an_unnamed_file_keep_their_numbers(project):
    out = callviz("-Tsource", stdin="events: Ir\nfn=main\n12 5\n", cwd=project).out
    assert re.search(r"100%.* 12$", out, re.M)


@pytest.mark.parametrize(("more", "is_said"), [("", False), ("fi=b.h\n9 50\nfi=c.h\n2 5\n", True)])
def test_inlined_code_that_has_no_calling_line_is_explained(more, is_said):
    said = callviz("-Tsource", stdin="events: Ir\nfl=a.c\nfn=main\n3 10\n" + more).out
    assert said.count("does not say at which of its lines") == is_said
