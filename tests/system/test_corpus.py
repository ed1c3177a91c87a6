"""Real traces, against answers that were worked out without spanreel."""

import json

import pytest
from support import SANITIZE, SHARED, needs_shared, sreel, summary

CORPUS = SHARED / "corpus"
ANSWERS = json.loads((CORPUS / "expected.json").read_text()) if CORPUS.exists() else {"none": {}}

pytestmark = needs_shared("corpus")


def totals(result):
    return {name: (row["count"], row["total_ns"]) for name, row in result["by_name"].items()}


@pytest.mark.parametrize("name", ANSWERS)
def test_counts_and_totals_are_exact(name):
    answer, result = ANSWERS[name], summary(CORPUS / name)
    # Perfetto's own table cannot tell an empty span from an instant.
    slack = answer.get("skipped", {}).get("zero_length", 0) if name.endswith(".pftrace") else 0
    assert answer["spans"] <= result["spans"] <= answer["spans"] + slack
    found = totals(result)
    for span, (count, total) in totals(answer).items():
        assert count <= found[span][0] <= count + slack, span
        assert found[span][1] == total, span


def contents(trace):
    """Each span with its args, its role, and the span that launched it."""
    sql = """
        select s.name, s.category, s.start_ns, s.duration_ns, s.role, s.unfinished,
            l.name, l.start_ns, a.key, a.unit, a.value, typeof(a.value)
        from spans s left join spans l on l.id = s.launch_id left join args a on a.span_id = s.id
        order by 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11"""
    return sreel("query", "--raw", trace, sql).stdout.splitlines()


@pytest.mark.parametrize("name", ANSWERS)
def test_any_input_reads_back_the_same_from_each_of_our_formats(name):
    if SANITIZE and ANSWERS[name]["spans"] > 3000:
        pytest.skip("too slow under a sanitizer")
    original = contents(CORPUS / name)
    for out in ("out.sreel", "out.json", "out.pftrace"):
        sreel("convert", CORPUS / name, "-o", out)
        back = contents(out)
        assert [pair for pair in zip(original, back, strict=False) if pair[0] != pair[1]][:1] == []
        assert len(back) == len(original), out
