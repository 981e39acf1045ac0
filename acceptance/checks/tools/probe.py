"""Asks for tool calls and for structured answers, and holds each to its schema. Nothing is repaired."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

import msgspec

from acceptance.checks.probing import MODES, Probe, Prober
from acceptance.corpus.planted import invent_facts, question_on
from acceptance.endpoint.conversation import AnswerSchema, Conversation, Tool, User
from acceptance.endpoint.reply import Reply
from acceptance.evidence import Record

_CALLS, _STRUCTURES = 13, 6  # in each mode; 26 calls show a fault that comes once in six, 99 times in 100
_NAME = "get_order"
_ORDER = {
    "type": "object",
    "properties": {"order_id": {"type": "string", "description": "The number of the order"}},
    "required": ["order_id"],
    "additionalProperties": False,
}
ORDER_TOOL = Tool(_NAME, "Look up one order", _ORDER)
_LOCKER = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "locker_number": {"type": "integer"}},
    "required": ["name", "locker_number"],
    "additionalProperties": False,
}
_CALL_IN_PROSE = re.compile(rf"{_NAME}|tool_call|order_id")


class Attempt(Record):
    problem: str | None = None


def call_problem(reply: Reply) -> str | None:
    calls = reply.turn.calls
    if "shared_index" in reply.quirks:
        return "shared_index"
    if not calls:
        return "call_as_prose" if _CALL_IN_PROSE.search(reply.answer) else "no_call"
    if len({call.id for call in calls if call.id}) < len(calls):
        return "bad_call_id"
    if any(call.name != _NAME for call in calls):
        return "unknown_tool"
    return next(filter(None, (_json_problem(call.arguments, _ORDER) for call in calls)), None)


def _json_problem(text: str, schema: dict[str, Any]) -> str | None:
    from jsonschema import Draft202012Validator

    try:
        return None if Draft202012Validator(schema).is_valid(msgspec.json.decode(text)) else "off_schema"
    except (msgspec.DecodeError, ValueError, RecursionError):
        return "broken_json"


async def _call_tools(prober: Prober) -> None:
    ask = partial(prober.ask, observe=lambda reply: Attempt(problem=call_problem(reply)))
    for stream in MODES:
        for number in range(_CALLS):
            first, second = prober.random.sample(range(10_000, 100_000), 2)
            orders = f"order {first}" if number % 2 else f"order {first} and order {second}, both at once"
            request = Conversation([User(f"Look up {orders}.")], stream, tools=[ORDER_TOOL])
            exchange = (await ask("auto", request)).exchange
            if exchange.refused:
                break
            if exchange.ok and exchange.read(Attempt).problem == "no_call":
                # The model may decline a tool. The host must deliver a call that is required.
                await ask("required", replace(request, tool_choice="required"))


async def _ask_for_json(prober: Prober) -> None:
    for stream in MODES:
        for fact in invent_facts(_STRUCTURES, prober.random):
            question = User(f"{fact.line}\n\n{question_on([fact])} Answer in JSON.")
            request = Conversation([question], stream, answer_schema=AnswerSchema("locker", _LOCKER))
            await prober.ask("structured", request, lambda reply: Attempt(problem=_json_problem(reply.answer, _LOCKER)))


CALLS = Probe("tool_calls", _call_tools, lambda inputs: inputs.small(2 * _CALLS, prompt=110, answer=30))
STRUCTURED = Probe("structured", _ask_for_json, lambda inputs: inputs.small(2 * _STRUCTURES, prompt=60))
