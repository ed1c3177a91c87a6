"""The manual's links lead somewhere, and its commands and C examples are valid.

Its SQL runs in test_query.py, and the programs of examples/ in the tests of what they show.
"""

import re
import shlex
from pathlib import Path

import pytest
from support import BUILD, ROOT, SANITIZE, counts, run, sreel, summary

pytestmark = pytest.mark.skipif(bool(SANITIZE), reason="the manual is the same in every build")

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)

# What the fragments take for granted.
GIVEN = """
#include <inttypes.h>
#include <spanreel/analysis.h>
#include <spanreel/apitrace.h>
#include <spanreel/cuda.h>
#include <spanreel/spanreel.h>
#include <stdio.h>
enum { CHANNEL_CAMERA = 5 };
static int packet, frames = 3, ms, start_ns, duration_ns;
static char *kernel_name;
static void *stream;
#define decode(...)
#define run(...)
"""


def blocks(page, *languages):
    found = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    return [code for language, code in found if language in languages]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def as_program(fragment):
    includes = "".join(re.findall(r"^#include.*\n", fragment, re.MULTILINE))
    if re.search(r"^{", fragment, re.MULTILINE):
        return fragment
    return f"{GIVEN}{includes}int main(void)\n{{\n{fragment.replace(includes, '')}}}\n"


@each_page
def test_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]*)\)", prose(page)):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


@each_page
def test_commands_have_the_options_that_they_are_shown_with(page):
    script = "".join(blocks(page, "sh", "console")).replace("\\\n", " ")
    for line in re.findall(r'(?:^|\$ |=\S+ )sreel ((?:"[^"]*"|.)*)', script, re.MULTILINE):
        own_words = shlex.split(re.split(r" -- | \| ", line)[0], comments=True)
        assert sreel(*own_words, "--help").stdout.startswith(f"usage: sreel {own_words[0]}")


@each_page
def test_c_examples_compile(page):
    for fragment in blocks(page, "c"):
        Path("example.c").write_text(as_program(fragment))
        run("cc", "-fsyntax-only", "-Werror", f"-I{ROOT}/include", "example.c")


def test_the_readme_s_program_runs_with_the_readme_s_commands():
    (fragment,) = blocks(PAGES[0], "c")
    Path("app.c").write_text(as_program(fragment))
    (script,) = [code for code in blocks(PAGES[0], "sh") if "app.c" in code]
    run("cmake", "--install", BUILD, "--prefix", "prefix")
    (pkgconfig,) = Path("prefix").resolve().glob("**/pkgconfig")
    run("sh", "-ec", f'PATH="$PWD/prefix/bin:$PATH"\n{script}', env={"PKG_CONFIG_PATH": pkgconfig})
    assert counts(summary("app.pftrace")) == {"decode": 1}
