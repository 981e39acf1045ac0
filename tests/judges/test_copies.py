"""Generated requests: which are drawn, how a copy is graded, and who is blamed for a wrong one."""

from itertools import combinations, product
from random import Random

import pytest

from acceptance.checks.copies.pairs import covering
from acceptance.checks.copies.texts import mismatch
from acceptance.checks.protocol.fidelity import SURFACE
from acceptance.checks.tools.arguments import ANSWERS, CALLS
from tests.judges.records import CUT_OFF, DOWN, MODES, REFUSED, asked, cases, finding, verdict

NOTES = ["Keliholm 合同 482913", "Marovane a\n\nb 771204"]


@pytest.mark.parametrize("surface", [SURFACE, CALLS, ANSWERS], ids=lambda surface: surface.probe)
@pytest.mark.parametrize("seed", range(3))
def test_every_possible_pair_is_drawn_and_can_be_built(surface, seed):
    drawn = covering(surface.features, Random(seed), surface.impossible)
    every = {frozenset(pair) for two in combinations(surface.features.values(), 2) for pair in product(*two)}
    held = {frozenset(pair) for case in drawn for pair in combinations(case.values(), 2)}
    assert held == every - {*surface.impossible}
    assert all(surface.build(case, Random(seed)).notes for case in drawn)


@pytest.mark.parametrize(
    ("answer", "problem"),
    [
        ("\n\n" + "\n\n".join(NOTES) + "\n", None),
        ("```\n" + "\n".join(NOTES) + "\n```", None),
        ("\n".join(NOTES)[2:], "start_lost"),
        ("\n".join(NOTES)[:-3], "end_lost"),
        ("\n".join(NOTES).encode().decode("latin-1"), "broken_characters"),
        ("\n".join(NOTES).replace("\n\n", "\n"), "text_changed"),
        ("\n".join(NOTES) + " Sponsored.", "text_added"),
        (NOTES[1], "text_lost"),
    ],
)
def test_a_copy_is_right_from_its_first_character_to_its_last(answer, problem):
    assert mismatch(NOTES, answer) == problem


def plain(problem=None, **fields):
    return [asked("copying", "plain", {"problem": problem}, stream=s, **fields) for s in MODES for _ in range(5)]


def copy(step, problem=None, number=0, surface=SURFACE, **fields):
    return asked(surface.probe, step, {"problem": problem, "number": number, "case": surface.plain}, **fields)


def others(surface=SURFACE):
    return [plain(), [copy("generated", None, number, surface) for number in range(10, 30)]]


def missed(again, controls, problem="text_changed", number=0, surface=SURFACE):
    """Each string has an x for a wrong reply and a dot for a right one."""
    steps = {"generated": "x", "again": again, "control": controls}
    return [copy(step, problem if r == "x" else None, number, surface) for step, rs in steps.items() for r in rs]


@cases(
    ("all exact", "pass", others()),
    ("a slip", "pass", [others(), missed("x..", "...")]),
    ("wrong where the control is right", "fail:text_changed", [others(), missed("x" * 7, "." * 7)]),
    ("one pair too few", "inconclusive:weak_model", [others(), missed("x" * 6, "." * 6)]),
    ("a control that slips once", "fail:text_changed", [others(), missed("x" * 8, "x" + "." * 7)]),
    ("wrong in plain text too", "inconclusive:weak_model", [others(), missed("x" * 5, "x" * 5)]),
    ("the same loss in both", "fail:end_lost", [others(), missed("x" * 4, "x" * 4, "end_lost")]),
    ("now and then", "fail:text_changed", [others(), [missed("x..." * 5, "." * 20, number=n) for n in (0, 1)]]),
    ("as often in the control", "pass", [others(), [missed("x..." * 5, "x..." * 5, number=n) for n in (0, 1)]]),
    ("a model that cannot copy", "inconclusive:weak_model", plain("text_changed")),
    ("no plain copy is whole", "fail:start_lost", plain("start_lost")),
    ("a host that is down", "inconclusive:server_error", plain("server_error", **DOWN)),
    ("reasoning takes the limit", "inconclusive:output_budget", [plain(), copy("generated", "unseen", **CUT_OFF)]),
    ("right, with markers", "inconclusive:raw_markers", [plain(flaw="raw_markers"), copy("generated")]),
)
def test_fidelity(expected, record):
    assert verdict("protocol.fidelity", record) == expected


def simple_calls(problem=None):
    return [asked("tool_calls", "auto", {"problem": problem}, stream=stream) for stream in MODES for _ in range(3)]


def one_call_only(tokens_alone):
    lost = [copy("generated", "call_lost", 0, CALLS), missed("x" * 5, "x" * 5, "call_lost", 0, CALLS)]
    lost = [
        lost[0],
        *(each.model_copy(update={"usage": each.usage.model_copy(update={"completion": 100})}) for each in lost[1]),
    ]
    return [simple_calls(), others(CALLS), lost, copy("alone", None, 0, CALLS, completion=tokens_alone)]


@cases(
    ("all exact", "pass", [simple_calls(), others(CALLS)]),
    (
        "framing needs no control",
        "fail:index_gap",
        [simple_calls(), others(CALLS), missed("", "", "index_gap", 0, CALLS)],
    ),
    ("a value does", "pass", [simple_calls(), others(CALLS), missed("..", "..", "off_schema", 0, CALLS)]),
    ("a model that makes one call", "pass", one_call_only(95)),
    ("a host that bills for two", "fail:call_lost", one_call_only(94)),
    ("prose from a weak model", "inconclusive:weak_model", [simple_calls("call_as_prose"), plain("text_lost")]),
    ("framing, whatever the model", "fail:bad_call_id", [simple_calls("bad_call_id"), plain("text_lost")]),
)
def test_calls(expected, record):
    assert verdict("tools.calls", record) == expected


CHOICES = ('tool_choice = "none"', 'tool_choice = "required"', "a named tool_choice", "a list of allowed tools")


def choices(problem=None, without="ignored", **fields):
    """The first control is as given, and the others are obeyed."""
    record = []
    for words in CHOICES:
        facts = {"case": {"control": words}}
        record += [asked("tool_choice", "with", facts | {"problem": problem}, stream=s, **fields) for s in MODES]
        record.append(asked("tool_choice", "without", facts | {"problem": without}))
        problem, without, fields = None, "ignored", {}
    return record


@cases(
    ("obeyed", "pass", choices()),
    ("refused", "pass", choices("unseen", **REFUSED)),
    ("ignored", "fail:none_ignored", choices("ignored")),
    ("the model would not have called anyway", "inconclusive:weak_model", choices(without=None)),
    ("a 500 is no refusal", "inconclusive:server_error", choices("unseen", **DOWN)),
)
def test_choice(expected, record):
    assert verdict("tools.choice", record) == expected


def replies(count, probe="cache", **fields):
    return [asked(probe, "any", **{"prompt": 100} | fields) for _ in range(count)]


@cases(
    ("all sound", "pass", plain()),
    ("too few", "inconclusive:server_error", [plain()[:3], replies(1, "protocol", **DOWN)]),
    ("one collapse under load", "fail:collapsed", [plain(), replies(1, "latency.w", flaw="collapsed")]),
    ("one loop", "inconclusive:noise", [plain(), replies(1, flaw="looping")]),
    ("two loops", "fail:looping", [plain(), replies(2, flaw="looping")]),
    ("a weak model's", "inconclusive:weak_model", [plain("text_lost"), replies(5, flaw="empty_reply")]),
    ("no model's", "fail:replayed", [plain("text_lost"), replies(1, flaw="replayed")]),
    ("spoilt throughout", "fail:raw_markers", plain("text_added", flaw="raw_markers")),
    ("a cut stream", "fail:cut", [plain(), replies(1, failure="unfinished")]),
    ("a cut timed stream", "pass", [plain(), replies(1, "confirm.latency.w", failure="unfinished")]),
    ("the buyer's own test", "pass", [plain(), replies(1, "own.mine", flaw="empty_reply")]),
)
def test_sound(expected, record):
    assert verdict("protocol.sound", record) == expected


@pytest.mark.parametrize(
    ("probe", "fields", "said"),
    [
        ("cache", {"stream": False}, "All were unstreamed"),
        ("cache", {"prompt": 900}, "All were on prompts of 900 tokens or more, where the rate was 100%"),
        ("cache", {"cached": 90}, "All were cached"),
        ("latency.w", {}, "All were under load"),
        ("cache", {}, "They share no"),
    ],
)
def test_the_rate_and_what_the_unsound_replies_share(probe, fields, said):
    summary = finding("protocol.sound", [replies(45), replies(5, probe, flaw="collapsed", **fields)]).summary
    assert "5 of 50 requests (10%)" in summary
    assert said in summary
