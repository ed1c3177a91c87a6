"""Whether the page of a large trace stays small, and draws at once."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from bench.loop import time_loop
from bench.process import BenchError, run
from bench.reading import SOURCE, best_of, tile
from bench.table import Baseline, Figure, Row, Skipped
from bench.workspace import Workspace

SPANS, THREADS = 10_000_000, 4
MEGABYTES_LIMIT, SECONDS_LIMIT = 10, 2
BROWSER_PYTHON = Path(__file__).resolve().parents[2] / "build/browser/bin/python"

# Prints the best of three times from navigation to a frame of the whole run, which is the most to
# draw, and then the spans that the page counts and its windows of full detail.
DRAW = """
import sys
from playwright.sync_api import sync_playwright
WHOLE_RUN = '''async () => {
    const start = performance.now();
    document.querySelector(".zooms :last-child").click();
    await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    return performance.getEntriesByName("drawn")[0].startTime + performance.now() - start;
}'''
with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=sys.argv[1])
    times = []
    for _ in range(3):
        page = browser.new_page()
        page.goto(sys.argv[2])
        page.wait_for_selector("body.drawn")
        times.append(page.evaluate(WHOLE_RUN) / 1000)
        windows = page.locator(".overview .detail").count()
        spans = page.text_content(".subject").split()[-2].replace(",", "")
        page.close()
print(min(times), spans, windows)
"""


def page_of(workspace: Workspace, label: str, trace: Path, chromium: str) -> Iterator[Row]:
    page = trace.parent / "page.html"
    plain = best_of(1, workspace.sreel, "report", trace)
    cost = best_of(1, workspace.sreel, "report", trace, "--html", page)
    drawn = run(BROWSER_PYTHON, "-c", DRAW, chromium, page.as_uri())
    seconds, spans, windows = drawn.stdout.split()
    if int(spans) < SPANS:
        raise BenchError(f"the page of {label} counts {int(spans):,} spans, not {SPANS:,}")
    if int(windows) == 0:
        raise BenchError(f"the page of {label} marks no part as being in full detail")
    yield Figure(f"Size, {label}", page.stat().st_size / 1e6, "MB", limit=MEGABYTES_LIMIT)
    yield Figure("  Time to draw", float(seconds), "s", limit=SECONDS_LIMIT)
    yield Figure("  Time to write", cost.seconds, "s", Baseline("report", plain.seconds))
    yield Figure("  Peak memory", cost.megabytes, "MB", Baseline("report", plain.megabytes))


def measure(workspace: Workspace) -> Iterator[Row]:
    """`sreel report --html` of 10 million spans, and its page in Chromium"""
    chromium = shutil.which("chromium")
    if not chromium or not BROWSER_PYTHON.exists():
        yield Skipped("spanreel", "it needs `make browser`")
        return
    with workspace.scratch() as folder:
        recording = folder / "run.sreel"
        time_loop([workspace.program("span-spanreel")], THREADS, SPANS // THREADS, output=recording)
        yield from page_of(workspace, "a recording", recording, chromium)
    if not SOURCE.exists():
        yield Skipped("PyTorch, with args", f"it is made from {SOURCE}")
        return
    with workspace.scratch() as folder:
        tile(folder / "trace.json", 5000)
        yield from page_of(workspace, "PyTorch, with args", folder / "trace.json", chromium)
