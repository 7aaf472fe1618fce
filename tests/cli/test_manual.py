"""The man page and both completions agree with --help, and --help with the real options."""

import os
import pty
import re
import select
import shlex
import subprocess
from functools import cache

import pytest
from support import ROOT, callviz, need

MAN = ROOT / "docs" / "callviz.1"
COMPLETIONS = ROOT / "completions"
OPTION = re.compile(r"^ +(?:(-\w), )?(--[a-z-]+)(?: ([A-Z\[]\S*))?(?: |$)", re.MULTILINE)
# Set by callviz for its own runtimes, or only extended and passed on to the program.
INTERNAL_VARIABLES = {"CALLVIZ_GMON_FOLDER", "GLIBC_TUNABLES", "LD_PRELOAD"}


@cache
def help_text():
    return callviz("--help").out


def options():
    """(letter, name, argument) for each option."""
    return OPTION.findall(help_text().split("\nInput:\n")[1])


def spellings():
    return {word for letter, name, _ in options() for word in (letter, name) if word}


def listed(heading):
    """The names in one of the lists at the top of --help."""
    text = re.search(rf"^{heading}: ([^;,]*)", help_text(), re.MULTILINE)[1]
    return set(re.findall(r"[a-z-]+", text))


def choices(option):
    if option in ("--format", "--type"):
        return listed(option[2:].title() + "s")
    if option in ("--colormap", "--theme", "--print-theme"):
        return {path.stem for path in (ROOT / "themes").glob("*.ini")}
    expected = callviz(option, "?", status=2).err.split("expected ")[1]
    return set(re.split(r", | or ", expected.split(", or a size")[0].strip()))


CHOSEN = ["--format", "--type", "--colormap", "--theme", "--print-theme", "--total", "--fit"]
CHOSEN += ["--color-by", "--direction", "--node-label", "--with", "--view"]


@cache
def man_text():
    command = [need("groff"), "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=2000n", MAN]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stderr == ""
    return done.stdout


def man_section(title):
    return re.search(rf"^{title}\n(.*?)^\S", man_text(), re.MULTILINE | re.DOTALL)[1]


def bash_offers(folder, *words):
    script = (
        'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _callviz; echo "${COMPREPLY[@]}"'
    )
    command = [need("bash"), "-c", script, COMPLETIONS / "callviz.bash", "callviz", *words]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    assert done.stderr == ""
    return set(done.stdout.split())


ZSHRC = """
fpath=({completions} $fpath)
autoload -U compinit && compinit -u -D
compadd() {{
  local -a found
  if [[ " $* " != *" -"[ODA]" "* ]]; then
    builtin compadd -O found "$@"
    print -l -- $found >>{log}
  fi
  builtin compadd "$@"
}}
complete-and-leave() {{ zle complete-word; exit }}
zle -N complete-and-leave
bindkey '^I' complete-and-leave
unsetopt autolist
PS1=READY
"""


def zsh_offers(folder, *words):
    """Types the words and a tab into a real zsh, and collects what the completion adds."""
    home = folder / ".zsh"
    home.mkdir(exist_ok=True)
    log = home / "log"
    log.write_text("")
    paths = {"completions": shlex.quote(str(COMPLETIONS)), "log": shlex.quote(str(log))}
    (home / ".zshrc").write_text(ZSHRC.format(**paths))
    terminal, side = pty.openpty()
    environment = {**os.environ, "ZDOTDIR": home, "TERM": "vt100"}
    streams = {"stdin": side, "stdout": side, "stderr": side}
    with subprocess.Popen(
        [need("zsh"), "-d", "-i"], cwd=folder, env=environment, start_new_session=True, **streams
    ) as shell:
        try:
            screen = b""
            while b"READY" not in screen:
                assert select.select([terminal], [], [], 120)[0], screen
                screen += os.read(terminal, 4096)
            os.write(terminal, " ".join(["callviz", *words]).encode() + b"\t")
            shell.wait(120)
        finally:
            shell.kill()
            os.close(side)
            os.close(terminal)
    return set(log.read_text().split())


@pytest.fixture(params=[bash_offers, zsh_offers], ids=["bash", "zsh"])
def offers(request, tmp_path):
    return lambda *words: request.param(tmp_path, *words)


def test_help_has_examples_on_its_first_screen():
    screen = help_text().splitlines()[:24]
    assert sum(line.startswith("  callviz ") for line in screen) >= 5
    assert max(map(len, screen)) <= 80


def test_help_opens_with_a_few_real_options():
    opening = help_text().split("\n\n")[1]
    named = re.findall(r"^  (--[a-z-]+|-\w)", opening, re.MULTILINE)
    assert 3 <= len(named) <= 8 and set(named) <= spellings()


def test_the_parser_knows_each_option_as_help_describes_it():
    assert len(options()) > 50
    for letter, name, argument in options():
        if argument:
            for word in filter(None, (letter, name)):
                assert f"{name} needs a value: {argument}" in callviz(word, status=2).err
        else:
            assert f"{name} takes no value" in callviz(name + "=1", status=2).err


def test_help_lists_every_reader():
    sources = "".join(path.read_text() for path in (ROOT / "src" / "readers").rglob("*.c"))
    readers = set(
        re.findall(r'cv_reader \w+ = \{\s*\.format(?: = \{\s*)?\.name = "([^"]+)"', sources)
    )
    assert len(readers) > 10
    assert readers <= listed("Formats")
    for name in listed("Formats"):
        callviz("-f", name, "--version")


def test_every_listed_type_is_written():
    for name in listed("Types"):
        assert callviz("-T", name, stdin="main;work 1\n").stdout


def test_the_man_page_has_the_same_options_in_the_same_order():
    assert OPTION.findall(man_section("OPTIONS")) == options()


@pytest.mark.parametrize("option", [o for o in CHOSEN if "theme" not in o])
def test_the_man_page_names_each_choice(option):
    entry = re.search(rf"^ +(-\w, )?{option} [A-Z]+\s+(.*)", man_section("OPTIONS"), re.MULTILINE)
    assert choices(option) <= set(re.findall(r"[\w-]+", entry[2]))


def test_the_man_page_has_the_same_examples():
    examples = [line.strip() for line in man_section("EXAMPLES").strip().splitlines()]
    shown = help_text().split("Examples:\n")[1].split("\n\n")[0]
    assert examples == [line.strip().split("  ")[0] for line in shown.splitlines()]


def test_the_man_page_lists_the_environment_variables():
    sources = "".join(path.read_text() for path in (ROOT / "src").rglob("*.c"))
    read = set(re.findall(r'getenv\([^"()]*"(\w+)"', sources)) | {"TMPDIR"}
    documented = set(re.findall(r"^ {7}([A-Z_]+)\b", man_section("ENVIRONMENT"), re.MULTILINE))
    assert documented == read - INTERNAL_VARIABLES


def test_completion_offers_every_option(offers):
    assert offers("-") == spellings()
    assert offers("run", "-") == spellings()


@pytest.mark.parametrize("option", CHOSEN)
def test_completion_offers_each_choice(offers, option):
    assert offers(option, "") == choices(option)


def test_completion_knows_which_options_take_a_value(tmp_path):
    (tmp_path / "gmon.out").touch()
    zsh = (COMPLETIONS / "_callviz").read_text()
    for _, name, argument in options():
        assert ("--help" in bash_offers(tmp_path, name, "--h")) == (not argument), name
        assert bool(re.search(rf"{name}=[\[}}]", zsh)) == bool(argument), name


def test_completion_offers_files_and_run(offers, tmp_path):
    (tmp_path / "report.txt").touch()
    assert offers("r") == {"run", "report.txt"}
    assert offers("-q", "-o", "r") == {"report.txt"}


def test_completion_leaves_the_options_of_a_program_alone(offers):
    assert "valgrind" in offers("run", "-o", "hot.svg", "--", "valgr")
    assert not offers("run", "--", "prog", "--co")
    assert not offers("run", "-o", "hot.svg", "prog", "--co")


def test_bash_completes_joined_values(tmp_path):
    assert bash_offers(tmp_path, "-Tp") == {"-Tpng", "-Tpdf", "-Tpprof"}
    assert bash_offers(tmp_path, "--direction", "=") == {"TB", "LR"}
    assert bash_offers(tmp_path, "run", "--with", "=", "p") == {"perf"}
    assert bash_offers(tmp_path, "run", "--with", "=", "perf", "--du") == {"--duration"}
