import pytest

from acceptance.checks.context.documents import Sizes
from acceptance.checks.context.probe import Promise
from tests.judges.records import (
    ALL,
    CUT_OFF,
    DOWN,
    EMPTY,
    NO_END,
    NO_MIDDLE,
    NO_START,
    NONE,
    REFUSED,
    SIZE_CAP,
    TIMED_OUT,
    TOO_LONG,
    WINDOW,
    cases,
    finding,
    long_prompt,
    noted,
    sized,
    verdict,
)

WEAK = "100" * 10


def filled(window=WINDOW, control=ALL, together=True, advertised=WINDOW, **fields):
    promise = noted("window", Promise(window=WINDOW))
    return [sized(control, together, advertised), promise, long_prompt("window", "full", window, **fields)]


def gauge(window, **fields):
    return long_prompt("window", "gauge", window, found="", **fields)


HALF_SERVED = [filled(**TOO_LONG), gauge(5000), gauge(5040, **TOO_LONG), long_prompt("window", "limit", 5000)]


@cases(
    ("within 1%", "pass", filled(9900)),
    ("short of that", "inconclusive", filled(9899)),
    ("only output room is past the advertised", "inconclusive", filled(9900, advertised=9850)),
    ("forgetful", "pass", filled(found="110" * 10)),
    ("a weak model, on the counts alone", "pass", filled(control=WEAK, found=NONE)),
    ("a weak model, and no counts", "inconclusive", filled(control=WEAK, found=NONE, prompt=None)),
    ("counted 2% short", "pass", filled(10_200, prompt=9882)),
    ("counted shorter still", "fail:truncated", filled(10_200, prompt=9881)),
    ("the start is lost", "fail:truncated_start", filled(found=NO_START)),
    ("the middle is lost", "fail:truncated_middle", filled(found=NO_MIDDLE)),
    ("the end is lost", "fail:truncated_end", filled(found=NO_END)),
    ("a shorter one was cut", "fail:truncated_end", [filled(), long_prompt("window", "shorter", 1250, NO_END)]),
    ("a gap that was asked for only once", "inconclusive", filled(found=NO_MIDDLE, asks=1)),
    ("no fact came back", "inconclusive", filled(found=NONE)),
    ("the answer was cut off", "inconclusive:output_budget", filled(found=NO_END, **CUT_OFF)),
    ("half is served", "fail:limit_too_low", HALF_SERVED),
    ("refused in other words", "fail:limit_too_low", filled(**REFUSED)),
    ("too many bytes", "fail:size_cap", filled(**SIZE_CAP)),
    ("hangs", "fail:timeout", filled(**TIMED_OUT)),
    ("hangs up before a token", "fail:timeout", filled(failure="reset")),
    ("empty", "fail:empty_reply", filled(**EMPTY)),
    ("one server error", "inconclusive:server_error", [filled(**DOWN), gauge(WINDOW)]),
    ("two", "fail:server_error", [filled(**DOWN), gauge(WINDOW, **DOWN)]),
)
def test_served(expected, record):
    assert verdict("context.served", record) == expected


def test_the_real_limit_is_bracketed():
    figures = finding("context.served", HALF_SERVED).figures
    assert (figures["verified"], figures["limit_between"]) == (5000, [5000, 5040])


@cases(
    ("27 of 30", "pass", filled(found="1111111110" * 3)),
    ("26 of 30", "fail:poor_recall", filled(found="1111111110" * 2 + "1111011110")),
    ("cut", "fail:truncated_middle", filled(found=NO_MIDDLE)),
    ("as poor on the control", "inconclusive:weak_model", filled(control="110" * 10, found="101" * 10)),
    ("far poorer than the control", "fail:poor_recall", filled(control="11110" * 6, found=WEAK)),
    ("cannot copy", "inconclusive:weak_model", filled(control=WEAK, found=NONE)),
    ("one fact at a time", "inconclusive:weak_model", filled(together=False)),
    ("only a shorter prompt was answered", "inconclusive:limit_too_low", HALF_SERVED),
)
def test_recall(expected, record):
    assert verdict("context.recall", record) == expected


@cases(
    ("five facts", "pass", filled(found="1" * 12 + "0" * 5 + "1" * 13, asks=1)),
    ("a whole band", "fail:poor_recall", filled(found="1" * 12 + "0" * 6 + "1" * 12, asks=1)),
)
def test_no_depth_may_be_blank_however_low_the_bar(expected, record):
    assert verdict("context.recall", record, context={"min_recall": 0.5}) == expected


@pytest.mark.parametrize(
    ("tokens", "window", "expected"),
    [
        (9000, filled(), "pass"),
        (9001, filled(), "fail:document_too_long"),
        (4000, HALF_SERVED, "pass"),
        (4001, HALF_SERVED, "fail:limit_too_low"),
        (9000, filled(9000), "inconclusive:no_window"),
    ],
)
def test_documents(tokens, window, expected):
    sizes = [{"document": f"{size}.md", "tokens": size, "basis": "counted"} for size in (10, tokens)]
    record = [window, noted("documents", Sizes(room=1000, sizes=sizes))]
    assert verdict("context.documents", record, documents="documents") == expected


def sessions(*changes):
    """Four, each of which writes from start to end unless it is changed."""
    ways = [*changes, *[{}] * (4 - len(changes))]
    return [sized(), [long_prompt("sessions", "session", **{"ttft_ms": 0, "last_token_ms": 1000} | w) for w in ways]]


def written_in(*seconds):
    return sessions(
        *({"ttft_ms": 1000 * s, "last_token_ms": 1000 * (s + 1), "e2e_ms": 1000 * (s + 1)} for s in seconds)
    )


@cases(
    ("all at once", "pass", sessions()),
    ("another's fact", "fail:session_bleed", sessions({"foreign": 1})),
    ("one is cut", "fail:truncated_start", sessions({"found": NO_START})),
    ("one is in doubt", "inconclusive:doubtful", sessions({"found": NONE})),
    ("a failure outweighs a doubt", "fail:server_error", sessions({"found": NONE}, DOWN)),
    ("one began as the others ended", "inconclusive:quota", sessions({"at_s": 1})),
    ("three written at a time", "pass", written_in(0, 0, 0, 1)),
    ("two written at a time", "inconclusive:queued", written_in(0, 0, 1, 1)),
    ("apart, after long prefills", "pass", written_in(10, 10, 11, 11)),
)
def test_sessions(expected, record):
    assert verdict("context.sessions", record, context={"sessions": 4}) == expected
