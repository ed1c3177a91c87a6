"""The help, the man page and the completion, which all come from the commands' tables."""

import re

import pytest
from support import BUILD, ROOT, SANITIZE, run, sreel

pytestmark = pytest.mark.skipif(SANITIZE == "thread", reason="there is one thread")


def commands():
    return re.findall(r"^  (\w+) ", sreel("--help").stdout, re.MULTILINE)


def options_of(command):
    return re.findall(r"^ +(?:-\w, )?(--[a-z-]+)", sreel("help", command).stdout, re.MULTILINE)


def completed(line):
    """What bash offers at the end of the line, whose words are split as it splits them."""
    script = """source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                _sreel sreel "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}" """
    words = line.replace("=", " = ").split(" ")
    return run("bash", "-c", script, "bash", BUILD / "sreel.bash", *words).stdout.split()


def test_each_way_to_ask_gives_the_same_help():
    assert sreel("help").stdout == sreel("-h").stdout == sreel(status=2).stderr
    assert sreel("help", "diff").stdout == sreel("diff", "--help").stdout
    assert "difff is not a command" in sreel("help", "difff", status=2).stderr


def test_the_man_page_has_every_option_under_its_command():
    shown = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n", BUILD / "sreel.1")
    assert shown.stderr == ""
    _, *parts = re.split(r"^   sreel (\w+)", shown.stdout, flags=re.MULTILINE)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    assert list(sections) == commands()
    for command, text in sections.items():
        assert all(option in text for option in options_of(command) if option != "--help")


def test_the_manual_names_every_option():
    manual = "".join(page.read_text() for page in ROOT.glob("docs/*.md")).replace("_", "-")
    every = {option for command in commands() for option in options_of(command)}
    assert [x for x in every if x not in manual and f"`{x[2:]}`" not in manual] == []


def test_completion_offers_every_command_and_option():
    assert completed("sreel ") == [*commands(), "--help", "--version"]
    for command in commands():
        assert completed(f"sreel {command} trace -") == options_of(command)


@pytest.mark.parametrize(
    "line, offers",
    [
        ("sreel re", ["record", "resume", "report"]),
        ("sreel help d", ["diff"]),
        ("sreel record --on-full ", ["wait", "drop", "overwrite"]),
        ("sreel record --on-full=d", ["drop"]),
        ("sreel summary --by c", ["category"]),
        ("sreel summary ", []),
        ("sreel record -- ls --", []),
    ],
)
def test_completion_fits_the_place(line, offers):
    assert completed(line) == offers


@pytest.mark.parametrize("words", [["--js"], ["--to", "1s", "--fro", "0s"], ["t", "--fro=0s"]])
def test_an_option_must_be_spelled_in_full(words):
    """Or else each new option could break a script."""
    said = sreel("summary", *words, status=2).stderr
    assert re.search("--js .* mean --json|--fro.* mean --from", said)
