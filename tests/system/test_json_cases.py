"""The odd and damaged files of tests/cases/json; its README gives the rules."""

import json

import pytest
from support import ROOT, sreel, summary

CASES = ROOT / "tests/cases/json"
ANSWERS = json.loads((CASES / "expected.json").read_text())


@pytest.mark.parametrize("name", ANSWERS)
def test_case(name):
    answer = ANSWERS[name]
    if answer.get("error"):
        assert name in sreel("summary", CASES / name, status=2).stderr
        return
    result = summary(CASES / name)
    assert (result["spans"], result["unfinished"]) == (answer["spans"], answer.get("unfinished", 0))
    for span, row in answer["by_name"].items():
        assert row.items() <= result["by_name"][span].items(), span
    assert bool(result["problems"]) == answer["problem"]
    for problem in result["problems"]:
        assert problem["kind"] == "unfinished" or "byte" in problem["message"]
