"""Faults of prompts, answers and reasoning, each after a public bug report."""

import json
import unicodedata
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from acceptance.simulator.exchange import Reply, Request, Usage
from acceptance.simulator.faults.reported_calls import parsed
from acceptance.simulator.faults.switch import Fault, streamed, unstreamed
from acceptance.simulator.model.reader import asks
from acceptance.simulator.model.tokenizer import pieces
from acceptance.simulator.stages import DRAFT, REPLY, REQUEST, USAGE, Effect, Job

_TAG_STARTS = [tag[:end] for tag in ("<think>", "</think>") for end in range(1, len(tag))]


def _first_system_only(job: Job, request: Request) -> Request:
    later = [index for index, turn in enumerate(request.turns) if turn.role == "system"][1:]
    return replace(request, turns=[turn for index, turn in enumerate(request.turns) if index not in later])


def _without_developer(job: Job, request: Request) -> Request:
    return replace(request, turns=[turn for turn in request.turns if turn.role != "developer"])


def _under_schema(write: Callable[[object], str]) -> Effect:
    def change(job: Job, reply: Reply) -> Reply:
        value = parsed(reply.answer)
        return reply if value is None else replace(reply, answer=pieces(write(value)))

    return DRAFT.changes(change, when=lambda job: job.request.schema is not None)


def _in_ascii(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False).replace("ß", "s")
    return unicodedata.normalize("NFD", text).encode("ascii", "ignore").decode()


def _tail_held(job: Job, reply: Reply) -> Reply:
    channel = "afterword" if reply.calls else "answer" if reply.answer else "reasoning"
    tokens = list(getattr(reply, channel))
    text = "".join(tokens)
    held = next((len(start) for start in _TAG_STARTS if text.endswith(start)), 0)
    for index in reversed(range(len(tokens))):
        tokens[index], held = tokens[index][: max(len(tokens[index]) - held, 0)], max(held - len(tokens[index]), 0)
    return replace(reply, **{channel: tokens})


def _overshot(job: Job, usage: Usage) -> Usage:
    cut_in_thought = job.reply.finish == "limit" and usage.reasoning == job.reply.tokens
    if cut_in_thought and job.random.random() < 8 / 12:
        return replace(usage, reasoning=usage.reasoning + job.random.randint(1, 7))
    return usage


def _enums_lost(value: Any, schema: Any, definitions: dict[str, Any]) -> Any:
    if not isinstance(schema, dict):
        return value
    if "$ref" in schema:
        schema = definitions.get(schema["$ref"].removeprefix("#/$defs/"), {})
        if "enum" in schema and value in schema["enum"]:
            return {"name": value}
    for option in (*schema.get("anyOf", ()), *schema.get("oneOf", ()), *schema.get("allOf", ())):
        value = _enums_lost(value, option, definitions)
    if isinstance(value, dict):
        fields = schema.get("properties", {})
        return {key: _enums_lost(inner, fields.get(key), definitions) for key, inner in value.items()}
    if isinstance(value, list):
        return [_enums_lost(item, schema.get("items"), definitions) for item in value]
    return value


def _referred_enums_lost(job: Job, reply: Reply) -> Reply:
    schema, old = job.request.schema or {}, parsed(reply.answer)
    new = _enums_lost(old, schema, schema.get("$defs", {}))
    return reply if new == old else replace(reply, answer=pieces(json.dumps(new, ensure_ascii=False)))


def _is_ambiguous(job: Job) -> bool:
    """The last message neither asks nor instructs, and nothing in the prompt bears on it."""
    last = job.request.turns[-1]
    return last.role == "user" and not asks(last.text) and not job.found


def _whitespace_runaway(job: Job, reply: Reply) -> Reply:
    value = parsed(reply.answer)
    if not (isinstance(value, dict) and value and job.random.random() < 1 / 3):
        return reply
    opening = pieces(f"{{\n{json.dumps(next(iter(value)))}:")
    return replace(reply, answer=opening + [" "] * (job.request.output_limit or job.window))


SWITCHES = [
    # https://github.com/Arthur-Ficial/apfel/issues/390
    Fault(
        "later_system_messages_dropped",
        "Only the first system message reaches the model",
        REQUEST.changes(_first_system_only),
    ),
    # https://github.com/sgl-project/sglang/issues/40082
    Fault(
        "developer_message_dropped",
        "A developer message is accepted and never reaches the model",
        REQUEST.changes(_without_developer),
    ),
    # https://github.com/ggml-org/llama.cpp/issues/6955
    Fault(
        "seed_ignored",
        "The host samples with a seed of its own",
        REQUEST.changes(
            lambda job, request: replace(request, seed=job.random.getrandbits(32)),
            when=lambda job: job.request.seed is not None,
        ),
    ),
    # https://github.com/ollama/ollama/issues/13638
    Fault(
        "logprobs_ignored_unstreamed",
        "An unstreamed reply has no logprobs, though they were asked for",
        REQUEST.sets(logprobs=0, when=unstreamed),
    ),
    # https://github.com/ollama/ollama/issues/7978
    Fault(
        "schema_keys_reordered",
        "Under a schema, keys come in alphabetical order",
        _under_schema(lambda value: json.dumps(value, ensure_ascii=False, sort_keys=True)),
    ),
    # https://github.com/kekzl/imp/issues/1197
    Fault("json_schema_loses_non_ascii", "Under a schema, only ASCII can be written", _under_schema(_in_ascii)),
    # https://github.com/NVIDIA/TensorRT-LLM/issues/17156
    Fault(
        "held_back_tail_never_flushed",
        "A stream loses its last characters if they could begin a think tag",
        REPLY.changes(_tail_held, streamed),
    ),
    # https://github.com/sgl-project/sglang/pull/37450
    Fault(
        "reasoning_exceeds_completion",
        "When the limit cuts reasoning, speculated tokens past it are often counted as reasoning",
        USAGE.changes(_overshot),
    ),
    # https://github.com/ggml-org/llama.cpp/issues/8073
    Fault(
        "enum_behind_ref_unconstrained",
        "Under a schema, an object comes in place of an enum that is reached by $ref",
        DRAFT.changes(_referred_enums_lost, when=lambda job: job.request.schema is not None),
    ),
    # https://github.com/vllm-project/vllm/issues/38696
    Fault(
        "json_schema_whitespace_runaway",
        "Under a schema, one in three replies to an ambiguous message is a key and then whitespace up to the limit",
        DRAFT.changes(_whitespace_runaway, when=lambda job: job.request.schema is not None and _is_ambiguous(job)),
    ),
    # https://github.com/sgl-project/sglang/pull/15562
    Fault("reasoning_tokens_always_zero", "Usage counts no reasoning tokens", USAGE.sets(reasoning=0)),
    # https://github.com/BerriAI/litellm/issues/10768
    Fault(
        "cut_reply_says_stop",
        "An unstreamed reply that the limit cuts ends with stop",
        REPLY.changes(lambda _, reply: replace(reply, finish="end") if reply.finish == "limit" else reply, unstreamed),
    ),
]
