"""JSON values are planted, and must come back exactly: as the arguments of calls, and as structured answers."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from random import Random

from acceptance.checks.copies.pairs import Case
from acceptance.checks.copies.surface import COLD, COMMON_FEATURES, STREAMED, UNSTREAMED, Copy, Surface, opening
from acceptance.checks.copies.texts import tagged
from acceptance.checks.tools.probe import ORDER_TOOL
from acceptance.checks.tools.problems import FRAMING, answer_problem, call_problem
from acceptance.checks.tools.values import (
    INLINE,
    KINDS_OF_VALUE,
    NO_FIELDS,
    NULLABLE,
    PLAIN,
    REFERRED,
    STYLES,
    Json,
    schema_of,
    value_of,
)
from acceptance.endpoint.conversation import (
    AnswerSchema,
    Assistant,
    Conversation,
    Tool,
    ToolCall,
    ToolResult,
    Turn,
    User,
)
from acceptance.endpoint.reply import Reply

_ONE, _SAME, _SEVERAL = "one call", "two calls of one tool", "calls of three tools"
_FEW, _MANY, _STRICT = "with few tools", "among many tools", "with strict tools"
_SNAKE, _MIXED, _ALIKE = "with plain names", "with capitals and dashes in names", "with names that begin alike"
_NAMES = {
    _SNAKE: ("save_record", "file_receipt", "send_notice"),
    _MIXED: ("mcp__Records-v2__saveRecord", "FileReceipt", "send-notice"),
    _ALIKE: ("save_record_v2", "save_record", "save"),
}
_OTHER_TOOLS = ("read_file", "search_web", "get_weather", "run_query", "ping")
_AUTO, _REQUIRED, _NAMED = "chosen freely", "required by tool_choice", "named by tool_choice"
_FIRST, _LATER, _BOTH = "in the first turn", "after an earlier call", "with both tools and a response format"
_SCHEMA, _ANY_OBJECT = "under a strict schema", "as any JSON object"
_SHARED_PLAIN = {"cache": COLD, "turn": _FIRST, "schema": INLINE}
_WRONG_CALLS = (
    "sorted(json.dumps([c['name'], json.loads(c['arguments'])], sort_keys=True) for c in calls) != expected[0]"
    " or finish not in expected[1] or [c['index'] for c in calls] != list(range(len(calls)))"
    " or any(len(c['ids']) != 1 or c['type'] != 'function' for c in calls)"
    " or len({min(c['ids']) for c in calls}) < len(calls)"
)


def _turns(case: Case, notes: Sequence[str], question: str) -> list[Turn]:
    if case["turn"] != _LATER:
        return [User("\n\n".join([*opening(case), *tagged(notes), question]))]
    call = ToolCall("call00001", ORDER_TOOL.name, '{"order_id": "48213"}')
    return [
        User("\n\n".join([*opening(case), "Look up order 48213."])),
        Assistant((call,), form="null"),
        ToolResult("Shipped.", call.id),
        Assistant.saying("It has been shipped."),
        User("\n\n".join([*tagged(notes), question])),
    ]


def _same(one: object, other: object) -> bool:
    """Python's == would take true for 1."""
    return json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)


def _loads(text: str) -> object:
    """A whole number may be written as 42.0."""
    return json.loads(text, parse_float=lambda written: int(n) if (n := float(written)).is_integer() else n)


def _check_calls(wanted: list[tuple[str, Json]], conversation: Conversation, reply: Reply) -> str | None:
    if problem := call_problem(reply, conversation.tools, forced=conversation.tool_choice is not None):
        return problem
    came = [(call.name, _loads(call.arguments)) for call in reply.turn.calls]
    if not all(any(_same(call, other) for other in wanted) for call in came):
        return "wrong_value"
    if len(came) != len(wanted):
        return "call_lost" if len(came) < len(wanted) else "extra_call"
    return None if all(any(_same(call, other) for other in came) for call in wanted) else "wrong_value"


def _calls(case: Case, chance: Random) -> Copy:
    names, kind = _NAMES[case["names"]], case["values"]
    kinds = {_ONE: [kind], _SAME: [kind, kind], _SEVERAL: [kind, PLAIN, PLAIN]}[case["calls"]]
    wanted = [(names[n if case["calls"] == _SEVERAL else 0], value_of(kind, chance)) for n, kind in enumerate(kinds)]
    unused = [*(_OTHER_TOOLS if case["tools"] == _MANY else ()), *(names if case["names"] == _ALIKE else ())]
    offered = dict.fromkeys(unused, value_of(PLAIN, chance)) | dict(wanted)
    strict = case["tools"] == _STRICT
    tools = [Tool(name, "Does as its name says", schema_of(v, case["schema"]), strict) for name, v in offered.items()]
    notes = [json.dumps(value, ensure_ascii=False) for _, value in wanted]
    orders = [f"Call {name} with the JSON in note_{n} as its arguments." for n, (name, _) in enumerate(wanted, 1)]
    question = " ".join([*orders, *["Make all the calls at once."] * (len(wanted) > 1), "Keep every value exactly."])
    conversation = Conversation(
        _turns(case, notes, question),
        case["mode"] == STREAMED,
        tools=[*chance.sample(tools, len(tools)), *[ORDER_TOOL] * (case["turn"] == _LATER)],
        answer_schema=AnswerSchema("result", schema_of({"done": True}, INLINE)) if case["turn"] == _BOTH else None,
    )
    if case["choice"] != _AUTO:
        named = next(tool for tool in tools if tool.name == names[0])
        conversation = replace(conversation, tool_choice=named if case["choice"] == _NAMED else "required")
    finishes = ["tool_calls", *["stop"] * (case["choice"] != _AUTO)]
    expected = [sorted(json.dumps(call, sort_keys=True) for call in wanted), finishes]
    return Copy(conversation, partial(_check_calls, wanted, conversation), notes, _WRONG_CALLS, expected)


CALLS = Surface(
    "arguments",
    {
        "values": [*KINDS_OF_VALUE, NO_FIELDS],
        "calls": (_ONE, _SAME, _SEVERAL),
        "schema": STYLES,
        "tools": (_FEW, _MANY, _STRICT),
        "names": [*_NAMES],
        "choice": (_AUTO, _REQUIRED, _NAMED),
        "turn": (_FIRST, _LATER, _BOTH),
        **COMMON_FEATURES,
    },
    _SHARED_PLAIN
    | {"tools": _FEW, "names": _SNAKE, "choice": _AUTO, "calls": _ONE, "values": PLAIN, "mode": UNSTREAMED},
    _calls,
    tokens=(620, 90),
    parts=KINDS_OF_VALUE,
    impossible=[frozenset(pair) for pair in ((_NAMED, _SAME), (_NAMED, _SEVERAL), (NO_FIELDS, _SAME))],
    optional=(REFERRED, NULLABLE, _STRICT, _REQUIRED, _NAMED, _LATER, _BOTH),
    certain=lambda _, problem: problem in FRAMING,
    habits={"call_lost": "calls"},
)


def _answer(case: Case, chance: Random) -> Copy:
    value, strict = value_of(case["values"], chance), case["format"] == _SCHEMA
    schema = schema_of(value, case["schema"])
    # A host that enforces the schema leaves this field out. One that ignores the schema lets the model copy it.
    notes = [json.dumps(value | ({"spare": "not in the schema"} if strict else {}), ensure_ascii=False)]
    conversation = Conversation(
        _turns(case, notes, "Reply with the JSON in note_1. Keep every value exactly."),
        case["mode"] == STREAMED,
        tools=[ORDER_TOOL] * (case["turn"] != _FIRST),
        answer_schema=AnswerSchema("record", schema if strict else None),
    )

    def check(reply: Reply) -> str | None:
        if reply.turn.calls:
            return "extra_call"
        problem = answer_problem(reply, schema if strict else {"type": "object"})
        return problem or (None if _same(_loads(reply.answer), value) else "wrong_value")

    wrong_if = "json.dumps(json.loads(answer), sort_keys=True) != expected"
    return Copy(conversation, check, notes, wrong_if, json.dumps(value, sort_keys=True))


ANSWERS = Surface(
    "json_values",
    {
        "values": [*KINDS_OF_VALUE],
        "schema": STYLES,
        "turn": (_FIRST, _LATER, _BOTH),
        "format": (_SCHEMA, _ANY_OBJECT),
        **COMMON_FEATURES,
        "cache": (COLD,),  # calls cover the cache with the same values, and a long prefix is dear
    },
    _SHARED_PLAIN | {"format": _SCHEMA, "values": PLAIN, "mode": UNSTREAMED},
    _answer,
    tokens=(220, 70),
    parts=KINDS_OF_VALUE,
    impossible=[frozenset((_ANY_OBJECT, style)) for style in (REFERRED, NULLABLE)],
    optional=(REFERRED, NULLABLE, _LATER, _BOTH, _ANY_OBJECT),
    certain=lambda _, problem: problem in ("off_schema", "broken_json", "schema_binds_reasoning"),
)
