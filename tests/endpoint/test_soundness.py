"""The rules that see every reply."""

import json

import pytest

from acceptance.endpoint.conversation import Assistant, Reasoning, Text, ToolCall
from acceptance.endpoint.reply import Reply
from acceptance.endpoint.request import Request
from acceptance.endpoint.soundness import Soundness
from acceptance.evidence import Timing

PROSE = "The tenant shall pay the rent on the first day of each month, without any deduction. " * 2


def reply(answer="", reasoning="", arguments=None, finish="stop", **fields):
    calls = [] if arguments is None else [ToolCall("a", "f", arguments)]
    turn = Assistant((Reasoning(reasoning), Text(answer), *calls))
    return Reply(Timing(e2e_ms=1), 200, finish_reason=finish, turn=turn, **fields)


def request(text="Hi", **fields):
    return Request(json.dumps(text, ensure_ascii=False).encode(), True, 100, **fields)


@pytest.mark.parametrize(
    ("got", "flaw"),
    [
        (reply(PROSE, PROSE), None),
        (reply("", PROSE, finish="length"), None),
        (reply(arguments="{}", finish="tool_calls"), None),
        (reply("|" + "-" * 120 + "|"), None),
        (reply("If a <b> c, then <s>old</s> new."), None),
        (reply("合同\ufffd", finish="length"), None),
        (reply(arguments='{"a": "b', finish="length"), None),
        (reply("", "!" * 16, finish="length"), "collapsed"),
        (reply(" the" * 40, finish="length"), "collapsed"),
        (reply("\n" * 40, finish="length"), "collapsed"),
        (reply(PROSE + "and so on, " * 50, finish="length"), "looping"),
        (reply(PROSE * 8, finish="length"), "looping"),
        (reply("Done.", "It goes within the <tool_call> tags."), None),
        (reply(" \n"), "empty_reply"),
        (reply("", PROSE), "answer_in_reasoning"),
        (reply("Done.<|im_end|>"), "raw_markers"),
        (reply("Done.<\uff5cend\u2581of\u2581sentence\uff5c>"), "raw_markers"),
        (reply('<tool_call>{"name": "f"}'), "raw_markers"),
        (reply("Done.", "Hm.</think>"), "raw_markers"),
        (reply(arguments='{"a": "<|tool_call_end|>"}', finish="tool_calls"), "raw_markers"),
        (reply("The\u0120rent\u0120is\u0120due"), "raw_markers"),
        (reply("合\ufffd同"), "broken_characters"),
        (reply(arguments='{"a": "b', finish="tool_calls"), "cut_call"),
        (reply("I will look.", finish="tool_calls"), "call_missing"),
        (reply(PROSE, quirks={"text_after_finish"}), "text_after_finish"),
    ],
)
def test_a_reply_and_its_flaw(got, flaw):
    assert Soundness().flaw(request(), got) == flaw


@pytest.mark.parametrize("text", ["<|im_end|>", "\ufffd is odd", "0" * 20])
def test_what_the_document_itself_holds_may_be_quoted(text):
    assert Soundness().flaw(request(f"It says {text}."), reply(text)) is None


def test_what_a_control_of_the_request_explains_is_excused():
    assert Soundness().flaw(request(excused=("answer_in_reasoning",)), reply("", PROSE)) is None


def test_a_reply_that_quotes_another_requests_number_is_replayed():
    rules = Soundness()
    asked = ["Say 482913", "Say 482913 again", "Say 771204"]
    assert [rules.flaw(request(text), reply("The locker number is 482913.")) for text in asked] == [
        None,
        None,
        "replayed",
    ]


def test_two_documents_may_give_one_figure_in_two_spellings():
    rules = Soundness()
    answer = reply("The rent is 50000 dollars.")
    assert [rules.flaw(request(text), answer) for text in ("50000", "$50,000")] == [None, None]


def test_a_model_that_always_guesses_one_number_replays_nothing():
    rules = Soundness()
    assert [rules.flaw(request(f"Say {n}"), reply("123456")) for n in (482913, 771204)] == [None, None]


@pytest.mark.parametrize(("ids", "flaw"), [("aba", "replayed"), ("abc", None), ("aaa", None)])
def test_an_old_id_with_its_old_text_is_replayed_unless_all_ids_are_one(ids, flaw):
    rules = Soundness()
    assert [rules.flaw(request(f"Q{n}"), reply("Yes", id=name * 24)) for n, name in enumerate(ids)][-1] == flaw
