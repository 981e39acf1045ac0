"""Tool calls and structured output."""

from collections.abc import Callable

from msgspec.structs import replace

from acceptance.simulator.exchange import Reply
from acceptance.simulator.faults.switch import Fault, Quirk, refuses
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
]
