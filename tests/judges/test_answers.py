from acceptance.checks.answers.facts import Judged
from tests.judges.records import CUT_OFF, DOWN, TOO_LONG, cases, noted, questionnaire, some, verdict

WRONG, UNGRADED = {"right": False}, {"right": None}


def ten(number, change, **fields):
    return questionnaire(some(number, change, of=10), **fields)


def judged(**grades):
    return [ten(2, UNGRADED), noted("questions", Judged(grades=grades))]


@cases(
    ("9 of 10", "pass", ten(1, WRONG)),
    ("8 of 10", "fail", ten(2, WRONG)),
    ("an error that cannot matter", "pass", ten(1, UNGRADED | DOWN)),
    ("an error that may", "inconclusive:server_error", questionnaire([WRONG, *some(1, UNGRADED | DOWN, of=9)])),
    ("too many wrong for it to", "fail", questionnaire([WRONG, WRONG, *some(1, UNGRADED | DOWN, of=8)])),
    ("cut off", "inconclusive:output_budget", ten(2, UNGRADED | CUT_OFF)),
    ("the document does not fit", "inconclusive:limit_too_low", ten(10, UNGRADED | TOO_LONG)),
    ("the judge passes one", "pass", judged(q0=True, q1=False)),
    ("the judge fails both", "fail", judged(q0=False, q1=False)),
    ("the judge gives no grade", "inconclusive:judge", judged(q0=None, q1=None)),
    ("nine tenths were counted", "fail", ten(2, WRONG, prompt=900)),
    ("less was", "fail:truncated", ten(2, WRONG, prompt=899)),
    ("half of an estimate", "fail", ten(2, WRONG, prompt=500, exact=False)),
    ("less than half", "fail:truncated", ten(2, WRONG, prompt=499, exact=False)),
    ("a count at its ceiling", "fail:truncated", ten(2, WRONG | {"request_bytes": 1020}, prompt=899, exact=False)),
)
def test_accuracy(expected, record):
    assert verdict("answers.accuracy", record) == expected


def test_made_up_text_cannot_stand_in_for_the_questions():
    assert verdict("answers.accuracy", ten(0, {}), synthetic_only=True) == "not_run"
