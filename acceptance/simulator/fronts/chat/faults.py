"""Faults, quirks and breakages of this wire alone."""

from acceptance.simulator.faults.switch import Breakage, Fault, Quirk
from acceptance.simulator.fronts.chat.writer import CHUNK_JSON, USAGE_JSON, Json
from acceptance.simulator.stages import DIALECT, Job


def _malformed(job: Job, chunk: Json) -> Json:
    return chunk | {"object": "text_completion", "choices": [chunk["choices"][0] | {"index": "first"}]}


def _wrong_types(job: Job, usage: Json) -> Json:
    output = [usage["completion_tokens"]]
    return {"prompt_tokens": "many", "completion_tokens": output, "total_tokens": -1.5, "prompt_tokens_details": "none"}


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
