"""The manual's pages, and the examples in them."""

import re

from support import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]

# What the fragments of C take for granted.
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


def commands(script):
    """A command goes on past a backslash, and inside quotes."""
    return re.findall(r'^(?:"[^"]*"|\\\n|.)+', script, re.MULTILINE)


def as_program(fragment):
    includes = "".join(re.findall(r"^#include.*\n", fragment, re.MULTILINE))
    if re.search(r"^{", fragment, re.MULTILINE):
        return fragment
    return f"{GIVEN}{includes}int main(void)\n{{\n{fragment.replace(includes, '')}}}\n"
