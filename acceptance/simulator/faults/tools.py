"""Tool calls and structured output."""

import json
from collections.abc import Callable

from msgspec.structs import replace

from acceptance.simulator.exchange import Function, Reply
from acceptance.simulator.faults.switch import Fault, Quirk, refuses, streamed
from acceptance.simulator.model.reply import wrapped
from acceptance.simulator.model.tokenizer import pieces
from acceptance.simulator.stages import DELTA, DRAFT, REPLY, REQUEST, Effect, Job


def _arguments(rewrite: Callable[[str], str]) -> Effect:
    def change(job: Job, reply: Reply) -> Reply:
        calls = [replace(call, arguments=pieces(rewrite("".join(call.arguments)))) for call in reply.calls]
        return replace(reply, calls=calls)

    return DRAFT.changes(change)


def _calls_as_prose(job: Job, reply: Reply) -> Reply:
    prose = [token for call in reply.calls for token in wrapped(f"I will call {call.name}(", call.arguments, ").\n")]
    return replace(reply, answer=reply.answer + prose, calls=[], finish="limit" if reply.finish == "limit" else "end")


def _nested_as_strings(text: str) -> str:
    fields = json.loads(text).items()
    return json.dumps({key: json.dumps(value) if isinstance(value, dict | list) else value for key, value in fields})


def _with_raw_calls(job: Job, reply: Reply) -> Reply:
    raw = (f"<|tool_call_begin|>functions.{call.name}<|tool_call_end|>" for call in reply.calls)
    return replace(reply, answer=[*reply.answer, *raw])


def _choice_ignored(kind: type | str) -> Effect:
    return REQUEST.sets(tool_use="auto", when=lambda job: kind in (job.request.tool_use, type(job.request.tool_use)))


SWITCHES = [
    Quirk("no_named_tool_choice", "A named tool_choice gets a 400", refuses("named_tool")),
    Fault(
        "tool_call_off_schema",
        "Tool arguments are JSON that lacks the required fields",
        _arguments(lambda text: f'{{"input": {text}}}'),
    ),
    Fault("tool_call_broken_json", "Tool arguments are not valid JSON", _arguments(lambda text: text[:-1])),
    Fault("tool_call_as_prose", "A tool call comes as text in content", REPLY.changes(_calls_as_prose)),
    Fault("tool_calls_share_index", "Parallel calls in a stream all have index 0", DELTA.sets(index=0)),
    Fault("invalid_structured_output", "response_format is accepted and ignored", REQUEST.sets(wants_json=False)),
    Fault("schema_unenforced", "A schema gets JSON, but is not enforced", REQUEST.sets(schema=None)),
    Fault(
        "schema_binds_reasoning",
        "Under response_format the JSON comes as reasoning, and no answer follows",
        REPLY.changes(lambda _, r: replace(r, reasoning=r.answer, answer=[]), when=lambda job: job.request.wants_json),
    ),
    Fault(
        "nested_arguments_as_strings", "Nested objects and arrays come as JSON strings", _arguments(_nested_as_strings)
    ),
    Fault(
        "calls_finish_with_stop",
        "A turn with calls ends with stop",
        REPLY.changes(lambda _, reply: replace(reply, finish="end") if reply.finish == "calls" else reply),
    ),
    Fault(
        "call_markers_in_content",
        "A streamed call's raw markers come in content too",
        REPLY.changes(_with_raw_calls, streamed),
    ),
    Quirk("one_call_a_turn", "The model never makes two calls at once", REQUEST.sets(parallel_calls=False)),
    Fault("choice_none_ignored", "tool_choice none is ignored", _choice_ignored("none")),
    Fault("choice_required_ignored", "tool_choice required is ignored", _choice_ignored("required")),
    Fault("choice_named_ignored", "A named tool_choice is ignored", _choice_ignored(Function)),
    Fault("parallel_calls_ignored", "parallel_tool_calls = false is ignored", REQUEST.sets(parallel_calls=True)),
]
