"""Faults in the shape of this wire's replies, each after a public bug report."""

from typing import cast

from acceptance.simulator.faults.reported_calls import declared, parsed
from acceptance.simulator.faults.switch import Fault, streamed, unstreamed
from acceptance.simulator.fronts.chat.dialects import ChatDialect
from acceptance.simulator.fronts.chat.faults import in_messages
from acceptance.simulator.fronts.chat.writer import BODY_JSON, CHUNK_JSON, USAGE_JSON, Json
from acceptance.simulator.stages import Job


def _empty_arguments(job: Job, delta: Json) -> None:
    bare = (n for n, call in enumerate(job.reply.calls) if not declared(job, call) and parsed(call.arguments) == {})
    if "tool_calls" in delta and (first := next(bare, None)) is not None:
        [call] = delta["tool_calls"]
        if call["index"] == first:
            call["function"]["arguments"] = ""
        elif call["index"] > first:
            del delta["tool_calls"]


def _name_again(job: Job, delta: Json) -> None:
    for call in delta.get("tool_calls", ()):
        if job.random.random() < 0.5:
            call["function"]["name"] = job.reply.calls[call["index"]].name


def _ends_tool_loop(job: Job) -> bool:
    return job.request.turns[-1].role == "tool" and job.reply.finish == "end" and not job.reply.calls


def _phantom_call(job: Job, body: Json) -> Json:
    for choice in body["choices"]:
        if "message" in choice:
            choice["message"]["tool_calls"] = [{"id": "", "type": "function"}]
        elif choice["finish_reason"]:
            choice["delta"]["tool_calls"] = [{"index": 0, "id": "", "type": "function"}]
    return body


def _cached_left_out(job: Job, usage: Json) -> Json:
    prompt, total = usage["prompt_tokens"] - job.hits, usage["total_tokens"] - job.hits + job.writes
    return usage | {"prompt_tokens": prompt, "total_tokens": total}


def _arguments_parsed(job: Job, message: Json) -> None:
    for call in message.get("tool_calls", ()):
        if (value := parsed([call["function"]["arguments"]])) is not None:
            call["function"]["arguments"] = value


def _early_finish(job: Job, chunk: Json) -> Json:
    for choice in chunk["choices"]:
        if choice["delta"].get("content"):
            choice["finish_reason"] = "stop"
    return chunk


def _split_at_tags(job: Job, message: Json) -> None:
    text = message["content"]
    if not isinstance(text, str) or not ("<think>" in text or "</think>" in text):
        return
    before, rest = text.split("<think>", 1) if "<think>" in text else ("", text)
    thought, _, after = rest.partition("</think>")
    field = cast(ChatDialect, job.dialect).reasoning_field
    message["content"] = (before + after).strip()
    message[field] = f"{message.get(field, '')}\n{thought.strip()}".strip()


SWITCHES = [
    # https://github.com/sgl-project/sglang/pull/37921
    Fault(
        "zero_argument_call_streams_empty",
        "A streamed call of a tool with no parameters has empty arguments, and later calls are lost",
        *in_messages(_empty_arguments, streamed),
    ),
    # https://github.com/NousResearch/hermes-agent/pull/11984
    Fault(
        "call_name_repeated_in_deltas",
        "Some later chunks of a call give its name again",
        *in_messages(_name_again, streamed),
    ),
    # https://github.com/vllm-project/vllm/issues/44104
    Fault(
        "empty_tool_calls_on_text_reply",
        "The answer after a tool result has an empty list of calls",
        *in_messages(lambda _, message: message.setdefault("tool_calls", []), _ends_tool_loop),
    ),
    # https://github.com/lmstudio-ai/lmstudio-bug-tracker/issues/830
    Fault(
        "phantom_empty_tool_call",
        "The answer after a tool result has a call with an empty id and no function",
        BODY_JSON.changes(_phantom_call, _ends_tool_loop),
        CHUNK_JSON.changes(_phantom_call, _ends_tool_loop),
    ),
    # https://github.com/tensorzero/tensorzero/issues/1265
    Fault(
        "stream_has_no_role",
        "No delta has a role",
        *in_messages(lambda _, delta: delta.pop("role", None), streamed),
    ),
    # https://github.com/ggml-org/llama.cpp/issues/5876
    Fault(
        "completion_id_changes_per_chunk",
        "Each chunk has another id",
        CHUNK_JSON.changes(lambda job, chunk: chunk | {"id": f"chatcmpl-{job.random.randbytes(16).hex()}"}),
    ),
    # https://github.com/SamSaffron/term-llm/pull/424
    Fault(
        "prompt_tokens_exclude_cached",
        "prompt_tokens leaves out cache hits, and total_tokens has cache writes added",
        USAGE_JSON.changes(_cached_left_out),
    ),
    # https://github.com/huggingface/text-generation-inference/issues/2136
    Fault(
        "arguments_as_object",
        "An unstreamed call's arguments are an object, and not a string",
        *in_messages(_arguments_parsed, unstreamed),
    ),
    # https://github.com/BerriAI/litellm/issues/2195
    Fault(
        "finish_reason_on_every_chunk",
        "Every chunk of content has the finish reason stop",
        CHUNK_JSON.changes(_early_finish),
    ),
    # https://github.com/raullenchai/Rapid-MLX/issues/1778
    Fault(
        "literal_think_tag_cuts_answer",
        "Unstreamed and with no tools, a think tag in the answer sends part of it to the reasoning",
        *in_messages(_split_at_tags, lambda job: unstreamed(job) and not job.request.tools),
    ),
]
