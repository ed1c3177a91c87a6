"""The page of many ranks, and a Python result as a notebook shows it."""

import sys
from pathlib import Path

from pages import write_page
from playwright.sync_api import expect
from reading import colours_in, table, timeline, view
from scenes import report, training, write_job
from support import BUILD, run

SHOW = "import spanreel; print(spanreel.load('job').report()._repr_html_())"


def job_with_a_straggler(ranks):
    return write_job(lambda rank: training(compute=9500 if rank == ranks - 1 else 7000), ranks)


def test_the_page_of_many_ranks_says_whose_spans_it_has(open_page):
    result = write_page(job_with_a_straggler(12))
    page = open_page()
    assert page.locator(".verdict").text_content() == result["verdict"]
    assert len(table(page.locator("#ranks"))) == 12
    for part in ("timeline", "names", "flame"):
        note = page.locator(f"#{part} .shown-ranks")
        expect(note).to_have_text("Only ranks 0, 1, 2, 3, 4, 5, 6, 11, and not the 4 others.")


def test_a_notebook_shows_the_page_and_is_left_alone(open_page):
    expected = report("--together", job_with_a_straggler(3))
    cell = run(sys.executable, "-c", SHOW, env={"PYTHONPATH": str(BUILD / "python")}).stdout
    notebook = f'<!DOCTYPE html><meta charset="utf-8"><body class="drawn"><h1>Mine</h1>{cell}'
    Path("page.html").write_text(notebook)
    page = open_page()
    frame = page.frame_locator("iframe")
    frame.locator("body.drawn").wait_for()
    assert frame.locator(".verdict").text_content() == expected["verdict"]
    whole = view(frame)
    frame.get_by_role("button", name="Show the evidence").click()
    assert view(frame) != whole and colours_in(timeline(frame)) > 3
    assert page.locator("h1").all_text_contents() == ["Mine"]
    assert frame.locator("body").evaluate("() => window.origin") == "null"
