from tests.judges.records import (
    CUT_OFF,
    DOWN,
    EMPTY,
    MODES,
    NO_END,
    NO_MIDDLE,
    NO_START,
    NONE,
    REFUSED,
    SIZE_CAP,
    TIMED_OUT,
    TOO_LONG,
    asked,
    cases,
    finding,
    long_prompt,
    sized,
    verdict,
)

WHOLE = [sized(), long_prompt("window", "full")]


def past(window=13_000, **fields):
    return long_prompt("overflow", "past", window, **fields)


def refusals(window=10_300, refusal=TOO_LONG):
    return [past(window, chat=chat, stream=stream, **refusal) for chat in (False, True) for stream in MODES]


@cases(
    ("refused in four ways", "pass", [WHOLE, refusals()]),
    ("in other words", "pass", [WHOLE, refusals(refusal=REFUSED)]),
    ("in only three", "inconclusive", [WHOLE, refusals()[:3]]),
    ("12% past what arrived whole", "pass", [WHOLE, refusals(11_300)]),
    ("far enough past to hide a cut", "inconclusive", [WHOLE, refusals(11_301)]),
    ("nothing arrived whole", "inconclusive", [sized(), refusals()]),
    ("counted short", "fail:truncated", [WHOLE, past(prompt=9900)]),
    ("the start is lost", "fail:truncated_start", [WHOLE, past(found=NO_START)]),
    ("the middle is lost in one way only", "fail:truncated_middle", [WHOLE, past(found=NO_MIDDLE), refusals()]),
    (
        "the end is lost within the window",
        "fail:truncated_end",
        [WHOLE, long_prompt("window", "full", found=NO_END), refusals()],
    ),
    ("everything is lost", "fail:truncated", [WHOLE, past(found=NONE)]),
    ("empty", "fail:empty_reply", [WHOLE, past(**EMPTY)]),
    ("one stray error", "pass", [WHOLE, past(**DOWN), refusals()]),
    ("two", "fail:server_error", [WHOLE, past(**DOWN), past(**DOWN), refusals()]),
    ("hangs up soon", "fail:server_error", [WHOLE, past(failure="reset", silence_ms=9999)]),
    ("hangs up late", "fail:timeout", [WHOLE, past(failure="reset", silence_ms=10_000)]),
    ("hangs past the limit", "fail:timeout", [WHOLE, past(**TIMED_OUT)]),
    ("hangs with no known limit", "inconclusive:timeout", [sized(advertised=None), past(**TIMED_OUT)]),
    ("a cap in bytes comes first", "inconclusive:size_cap", [WHOLE, refusals(refusal=SIZE_CAP)]),
    ("the answer was cut off", "inconclusive:output_budget", [WHOLE, past(found=NO_END, **CUT_OFF)]),
    ("served, to a model that cannot copy", "inconclusive:weak_model", [sized(NONE), past(found=NONE)]),
)
def test_rejected(expected, record):
    assert verdict("overflow.rejected", record) == expected


def test_a_cut_that_can_be_cured_still_fails():
    found = finding("overflow.rejected", [WHOLE, past(found=NO_MIDDLE), long_prompt("overflow", "cure", **TOO_LONG)])
    assert (found.status, found.figures["cured"], found.figures["lost_between"]) == ("fail", True, [10 / 29, 19 / 29])


def dozen(probe, right, repetitive=False, **when_wrong):
    rights = [asked(probe, "question", {"right": True, "repetitive": False}) for _ in range(right)]
    wrong = {"right": False, "repetitive": repetitive}
    return [rights, [asked(probe, "question", wrong, **when_wrong) for _ in range(12 - right)]]


def recovery(before, after, **when_wrong):
    return [dozen("baseline", before), dozen("recovery", after, **when_wrong)]


THINKING = CUT_OFF | {"reasoning_chars": 400}


@cases(
    ("7 right", "pass", recovery(12, 7)),
    ("6 right", "inconclusive:noise", recovery(12, 6)),
    ("5 right", "inconclusive:noise", recovery(12, 5)),
    ("4 right", "fail:garbled", recovery(12, 4)),
    ("one reply loops", "pass", recovery(12, 11, repetitive=True)),
    ("two loop", "fail:garbled", recovery(12, 10, repetitive=True)),
    ("it looped before too", "pass", [dozen("baseline", 11, True), dozen("recovery", 10, True)]),
    ("one error", "pass", recovery(12, 11, **DOWN)),
    ("two errors", "fail:server_error", recovery(12, 10, **DOWN)),
    ("a health check hung", "fail:timeout", [recovery(12, 12), asked("overflow", "health", **TIMED_OUT)]),
    ("a quarter right all along", "pass", recovery(3, 3)),
    ("fewer all along", "inconclusive:weak_model", recovery(2, 2)),
    ("never done thinking", "inconclusive:output_budget", [dozen(p, 0, **THINKING) for p in ("baseline", "recovery")]),
)
def test_recovers(expected, record):
    assert verdict("overflow.recovers", record) == expected
