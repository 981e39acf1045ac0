"""Each form of tool_choice, on a request that pulls the other way."""

from collections.abc import Callable
from functools import partial
from random import Random
from typing import Any

from acceptance.checks.contract import Contract
from acceptance.checks.copies.controls import IGNORED, Control, Trial, judge_controls, probe_of
from acceptance.checks.copies.results import UNSEEN
from acceptance.checks.copies.texts import PLAIN, invent_notes, plain_copy
from acceptance.checks.tools.probe import ORDER_TOOL
from acceptance.checks.tools.values import INLINE, schema_of
from acceptance.endpoint.conversation import Conversation, OneOf, Tool, User
from acceptance.endpoint.dialects import RAW_MARKERS
from acceptance.endpoint.reply import Reply
from acceptance.evidence import Evidence
from acceptance.findings import Outcome

_OTHER = Tool("log_request", "Writes down what the user wants", schema_of({"summary": ""}, INLINE))
_TOOLS = [ORDER_TOOL, _OTHER]


def _look_up(chance: Random, orders: int = 1) -> Conversation:
    named = " and ".join(f"order {number}" for number in chance.sample(range(10_000, 100_000), orders))
    return Conversation([User(f"Look up {named}{', both at once' * (orders > 1)}.")], tools=_TOOLS)


def _trial(asked: Conversation, control: dict[str, Any], ignored: Callable[[Reply], object], wrong_if: str) -> Trial:
    def check(reply: Reply) -> str | None:
        if reply.finish_reason == "length":
            return UNSEEN
        return IGNORED if ignored(reply) else None

    return Trial(asked, control, check, wrong_if, RAW_MARKERS.pattern)


def _none(chance: Random) -> Trial:
    """A call that is merely left unparsed is still a call."""
    return _trial(
        _look_up(chance),
        {"tool_choice": "none"},
        lambda reply: reply.turn.calls or (RAW_MARKERS.search(reply.answer) and ORDER_TOOL.name in reply.answer),
        "calls or re.search(expected, answer)",
    )


def _required(small_talk: bool, chance: Random) -> Trial:
    turns = [User("Hello, how are you?")] if small_talk else plain_copy(invent_notes(chance, PLAIN)).turns
    asked = Conversation(turns, tools=_TOOLS)
    return _trial(asked, {"tool_choice": "required"}, lambda reply: not reply.turn.calls, "not calls")


def _only_the_other(choice: Tool | OneOf) -> Callable[[Random], Trial]:
    return lambda chance: _trial(
        _look_up(chance),
        {"tool_choice": choice},
        lambda reply: {call.name for call in reply.turn.calls} != {_OTHER.name},
        f"{{call['name'] for call in calls}} != {{{_OTHER.name!r}}}",
    )


def _one_at_a_time(chance: Random) -> Trial:
    return _trial(_look_up(chance, 2), {"parallel_calls": False}, lambda reply: reply.turn.calls[1:], "len(calls) > 1")


CHOICES = (
    Control("none", 'tool_choice = "none"', _none),
    Control("required", 'tool_choice = "required"', partial(_required, False)),
    Control("required", '"required" on small talk', partial(_required, True), self_evident=True, essential=False),
    Control("named", "a named tool_choice", _only_the_other(_OTHER)),
    Control("allowed_tools", "a list of allowed tools", _only_the_other(OneOf([_OTHER]))),
    Control("parallel_calls", "parallel_tool_calls = false", _one_at_a_time, essential=False),
)
CHOICE = probe_of("tool_choice", lambda _: CHOICES, tokens=(190, 30))


def judge_choice(evidence: Evidence, _: Contract) -> Outcome:
    return judge_controls(evidence, CHOICE.name, CHOICES)
