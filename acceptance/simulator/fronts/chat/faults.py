"""Faults, quirks and breakages of this wire alone."""

from collections.abc import Callable

from acceptance.simulator.faults.switch import Breakage, Fault, Quirk, streamed
from acceptance.simulator.fronts.chat.writer import BODY_JSON, CHUNK_JSON, USAGE_JSON, Json
from acceptance.simulator.stages import DIALECT, Condition, Effect, Job


def _malformed(job: Job, chunk: Json) -> Json:
    return chunk | {"object": "text_completion", "choices": [chunk["choices"][0] | {"index": "first"}]}


def _wrong_types(job: Job, usage: Json) -> Json:
    output = [usage["completion_tokens"]]
    return {"prompt_tokens": "many", "completion_tokens": output, "total_tokens": -1.5, "prompt_tokens_details": "none"}


def in_messages(change: Callable[[Job, Json], object], when: Condition | None = None) -> tuple[Effect, Effect]:
    """`change` edits a whole reply's message, or a chunk's delta, in place."""

    def apply(job: Job, body: Json) -> Json:
        first = body["choices"][0]  # the other choices share its message
        change(job, first.get("message") or first["delta"])
        return body

    return BODY_JSON.changes(apply, when), CHUNK_JSON.changes(apply, when)


def _first_call_only(job: Job, message: Json) -> None:
    if calls := message.get("tool_calls"):
        message["tool_calls"] = [call for call in calls[:1] if not call.get("index")]


def _new_call_id(job: Job, delta: Json) -> None:
    for call in delta.get("tool_calls", ()):
        call["id"] = f"call_{job.random.getrandbits(64):x}"


def _typed_parts(job: Job, message: Json) -> None:
    thought, text = message.pop("reasoning_content", None), message.get("content")
    parts: list[Json] = [{"type": "thinking", "thinking": [{"type": "text", "text": thought}]}] * bool(thought)
    if parts := parts + [{"type": "text", "text": text}] * bool(text):
        message["content"] = parts


SWITCHES = [
    Quirk("advertises_nothing", "The model list gives no window", DIALECT.sets(window_fields=())),
    Quirk("max_tokens_only", "max_completion_tokens is ignored", DIALECT.sets(limit_fields=("max_tokens",))),
    Quirk("max_completion_tokens_only", "max_tokens is ignored", DIALECT.sets(limit_fields=("max_completion_tokens",))),
    Quirk("overflow_flat_body", "Errors have a flat body", DIALECT.sets(errors="flat")),
    Quirk(
        "reasoning_field",
        "Reasoning comes in the field named reasoning; both names are read",
        DIALECT.sets(reasoning_field="reasoning"),
    ),
    Fault(
        "reasoning_content_unread",
        "Returns reasoning_content, but reads back only the field named reasoning",
        DIALECT.sets(reasoning_field="reasoning_content", reads_reasoning_content=False),
    ),
    # Streams
    Quirk("no_done", "No [DONE] after a finished stream", DIALECT.sets(done=False)),
    Quirk("empty_opening_chunk", "Streams open with a chunk that has no choices", DIALECT.sets(opening="no_choices")),
    Fault(
        "malformed_chunks",
        "Chunks have a string for a choice's index and the wrong object name",
        CHUNK_JSON.changes(_malformed),
    ),
    Quirk(
        "blank_roles", "Later deltas carry an empty role", *in_messages(lambda _, delta: delta.setdefault("role", ""))
    ),
    Quirk("typed_parts", "content is a list of typed parts, thinking among them", *in_messages(_typed_parts)),
    # Calls
    Fault(
        "second_call_lost_streamed",
        "Of a stream's calls only the first comes",
        *in_messages(_first_call_only, streamed),
    ),
    Fault("second_call_lost", "The same in both modes, though all are billed", *in_messages(_first_call_only)),
    Fault("call_id_changes", "Each chunk of a call has another id", *in_messages(_new_call_id, streamed)),
    # Usage
    Quirk("usage_in_choice", "Streamed usage is inside choices[0]", DIALECT.sets(stream_usage=("choice",))),
    Quirk("running_usage", "Running totals on every chunk", DIALECT.sets(stream_usage=("running", "asked"))),
    Quirk("cached_tokens_flat", "cached_tokens is directly under usage", DIALECT.sets(hit_fields=("cached_tokens",))),
    Quirk(
        "prompt_cache_hit_tokens",
        "Hits are named prompt_cache_hit_tokens",
        DIALECT.sets(hit_fields=("prompt_cache_hit_tokens",), miss_field="prompt_cache_miss_tokens"),
    ),
    Fault(
        "usage_wrong_total",
        "total_tokens is not the sum of its parts",
        USAGE_JSON.changes(lambda _, usage: usage | {"total_tokens": usage["total_tokens"] + 100}),
    ),
    Breakage("usage_wrong_types", "Strings, lists and negative numbers in usage", USAGE_JSON.changes(_wrong_types)),
]
