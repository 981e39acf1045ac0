"""What can be wrong with a call or a structured answer. Nothing is repaired."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from acceptance.endpoint.conversation import Tool
from acceptance.endpoint.reply import Reply

_RUNAWAY_BLANKS = 64  # which a grammar that allows any number of them lets a model write
_MISFRAMED = ("shared_index", "call_id_changed", "index_gap", "repeated_name")  # as the decoder notes them
FRAMING = (
    *_MISFRAMED,
    "bad_call_id",
    "malformed_call",
    "wrong_finish_reason",
    "call_id_reused",
)  # no model can cause these


def call_problem(reply: Reply, tools: Sequence[Tool], forced: bool = False) -> str | None:
    """OpenAI itself ends a forced call with "stop"."""
    calls, schemas = reply.turn.calls, {tool.name: tool.parameters for tool in tools}
    if misframed := [quirk for quirk in _MISFRAMED if quirk in reply.quirks]:
        return misframed[0]
    if not calls:
        signs = ("tool_call", *schemas, *(key for schema in schemas.values() for key in schema.get("properties", ())))
        return "call_as_prose" if re.search("|".join(map(re.escape, signs)), reply.answer) else "no_call"
    if len({call.id for call in calls if call.id}) < len(calls):
        return "bad_call_id"
    if any("call" in misfit for misfit in reply.misfits):
        return "malformed_call"
    if reply.finish_reason not in ("tool_calls", "length") and not forced:
        return "wrong_finish_reason"
    if any(call.name not in schemas for call in calls):
        return "unknown_tool"
    return next(filter(None, (_json_problem(call.arguments, schemas[call.name]) for call in calls)), None)


def answer_problem(reply: Reply, schema: Mapping[str, Any]) -> str | None:
    if len(reply.answer) - len(reply.answer.rstrip()) >= _RUNAWAY_BLANKS:
        return "endless_blanks"
    if not reply.answer.strip() and not _json_problem(reply.reasoning, schema):
        return "schema_binds_reasoning"
    return _json_problem(reply.answer, schema)


def _json_problem(text: str, schema: Mapping[str, Any]) -> str | None:
    from jsonschema import Draft202012Validator

    try:
        return None if Draft202012Validator(schema).is_valid(msgspec.json.decode(text)) else "off_schema"
    except (msgspec.DecodeError, ValueError, RecursionError):
        return "broken_json"
