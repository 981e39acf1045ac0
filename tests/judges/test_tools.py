"""The simplest calls and answers, which are all that the first revision had. test_copies.py has the generated ones."""

import pytest

from tests.judges.records import CUT_OFF, DOWN, REFUSED, asked, cases, some, verdict


def attempt(probe, step, problem=None, **fields):
    return asked(probe, step, {"problem": problem}, **fields)


def attempts(probe, step, number=0, **change):
    """Six in each mode, with a change to some of the streamed ones."""
    ways = some(number, change, of=6) + [{"stream": False}] * 6
    return [attempt(probe, step, **fields) for fields in ways]


def declined(number, **when_required):
    required = [attempt("tool_calls", "required", **when_required) for _ in range(number)]
    return [attempts("tool_calls", "auto", number, problem="no_call"), required]


@pytest.mark.parametrize(
    "way", [("tools.calls", "tool_calls", "auto"), ("tools.structured", "structured", "structured")]
)
@pytest.mark.parametrize(
    ("number", "change", "expected"),
    [
        (0, {}, "pass"),
        (1, {"problem": "broken_json"}, "fail:broken_json"),
        (1, {"problem": "off_schema"}, "fail:off_schema"),
        (1, REFUSED, "fail:refused"),
        (2, DOWN, "pass"),
        (3, DOWN, "inconclusive:server_error"),
        (3, {"failure": "rate_limit", "status": 429}, "inconclusive:rate_limit"),
        (3, CUT_OFF | {"problem": "broken_json", "completion": 51}, "inconclusive:output_budget"),
        (3, CUT_OFF | {"problem": "broken_json", "completion": 50}, "fail:broken_json"),  # the limit is no excuse
    ],
)
def test_calls_and_structured_answers_are_held_alike(way, number, change, expected):
    clause, probe, step = way
    assert verdict(clause, attempts(probe, step, number, **change), revision=1) == expected


@cases(
    *(
        (problem, f"fail:{problem}", attempts("tool_calls", "auto", 1, problem=problem))
        for problem in ("call_as_prose", "shared_index", "bad_call_id", "unknown_tool")
    ),
    ("mostly declined", "pass", declined(5)),
    ("always declined in one mode", "inconclusive:no_call", declined(6)),
    ("no call even when required", "fail:no_call", declined(1, problem="no_call")),
    ("required is not supported", "pass", declined(1, **REFUSED)),
)
def test_calls(expected, record):
    assert verdict("tools.calls", record, revision=1) == expected
