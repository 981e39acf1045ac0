import pytest

from tests.judges.records import CUT_OFF, DOWN, TOO_LONG, cases, finding, questionnaire, some, verdict

PRICES = {"input": 10, "cached_input": 1, "output": 100}
CAP = {"max_usd_per_question": 0.02}  # just what 1,000 tokens in and 100 out cost
CHEAP = {"completion": 10}


def ten(number=0, change=None, **every):
    return questionnaire(some(number, change, of=10), **{"cached": 0} | every)


def cost(record, judge=verdict, **prices):
    return judge("cost.per_question", record, {"prices": prices or PRICES, "max_output_tokens": 100}, cost=CAP)


@cases(
    ("at the cap", "pass", ten()),
    ("one token over", "fail", ten(1, {"completion": 101})),
    ("hits pay for more output", "pass", ten(cached=1000, completion=190)),
    ("reasoning within the completion", "pass", ten(reasoning=50, total=1100)),
    ("reasoning beside it", "fail", ten(reasoning=50, total=1150)),
    ("output only in the total", "inconclusive:usage_missing", ten(total=1150)),
    ("over, unless unreported hits are billed", "inconclusive:usage_missing", ten(cached=None, completion=181)),
    ("over even then", "fail", ten(cached=None, completion=182)),
    ("one answer without usage", "inconclusive:usage_missing", ten(1, {"prompt": None}, **CHEAP)),
    ("more hits than prompt", "inconclusive:usage_missing", ten(cached=1001)),
    ("cheap because it was cut", "inconclusive:truncated", ten(prompt=500)),
    ("a tenth unanswered", "pass", ten(1, DOWN, **CHEAP)),
    ("more unanswered", "inconclusive:server_error", ten(2, DOWN, **CHEAP)),
    ("a second try could pass the cap", "inconclusive:output_budget", ten(1, CUT_OFF)),
    ("the document does not fit", "inconclusive:limit_too_low", ten(1, TOO_LONG, **CHEAP)),
)
def test_by_the_token(expected, record):
    assert cost(record) == expected


@cases(
    ("none", "pass", ten(cache_write=0)),
    ("some", "fail", ten(cache_write=1)),
    ("unreported, and they may matter", "inconclusive:usage_missing", ten()),
    ("unreported, and they cannot", "pass", ten(completion=80)),
)
def test_cache_writes_that_cost_more(expected, record):
    assert cost(record, **PRICES, cache_write=12) == expected


@cases(
    ("a second each", "pass", questionnaire([{"at_s": 0}, {"at_s": 1}])),
    ("a little longer", "fail", questionnaire([{"at_s": 0}, {"at_s": 1, "e2e_ms": 1001}])),
    ("the client's pauses are free", "pass", questionnaire([{"at_s": 0}, {"at_s": 60}])),
    ("two at once share the time", "pass", questionnaire([{}, {}], e2e_ms=2000)),
)
def test_by_the_hour(expected, record):
    assert cost(record, per_hour=72) == expected


def test_the_parts_of_the_bill():
    figures = cost(ten(5, {"right": False}, cached=500, cache_write=100, reasoning=60), finding).figures
    parts = {"input": 0.004, "cached_input": 0.0005, "cache_write": 0.001, "reasoning": 0.006, "answer": 0.004}
    assert figures["parts"] == pytest.approx(parts)
    assert (figures["usd_per_question"], figures["usd_per_correct_answer"]) == (0.0155, 0.031)
