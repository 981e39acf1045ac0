"""Wire shapes of real hosts. Each is worn by a healthy host, even where the real one truncates or hides its cache."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

_HITS = "prompt_tokens_details.cached_tokens"
_WRITES = "prompt_tokens_details.cache_write_tokens"
_THOUGHT = "completion_tokens_details.reasoning_tokens"


@dataclass(frozen=True)
class Dialect:
    """In strings, {version} is the engine's, {id} the request's, {window} the limit and {prompt} the prompt's size."""

    owned_by: str
    listing: Literal["data", "array", "none"] = "data"
    window_fields: tuple[str, ...] = ()  # dotted paths in a model's entry
    routes: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # outside the OpenAI API
    fingerprint: str | None = None
    headers: Mapping[str, str] = field(default_factory=lambda: {"x-request-id": "{id}"})

    errors: Literal["openai", "no_code", "status_code", "flat", "message"] = "openai"
    overflow: str = "This model's maximum context length is {window} tokens. Your messages resulted in {prompt} tokens."
    overflow_with_output: str | None = None  # when only the sum is too long; {output} is the limit, {total} the sum
    overflow_status: int = 400
    overflow_fields: Mapping[str, Any] = field(default_factory=lambda: {"code": "context_length_exceeded"})

    hit_fields: tuple[str, ...] = (_HITS,)  # dotted paths in usage
    miss_field: str | None = None
    write_field: str | None = None
    hits_on_miss: bool = True
    reasoning_count_fields: tuple[str, ...] = (_THOUGHT,)
    # "asked" is OpenAI's last chunk with no choices. The others come unasked.
    stream_usage: tuple[Literal["asked", "choice", "finish", "x_groq", "running"], ...] = ("asked",)
    timings: bool = False

    reasoning_field: str = "reasoning_content"
    reasoning_details: bool = False
    closes_reasoning: bool = False  # with an empty delta
    opening: Literal["role", "no_choices", "none"] = "role"
    keep_alive: str | None = None
    blank_lines: bool = False  # before an unstreamed body
    done: bool = True
    call_id: str = "call_{hex}"

    limit_fields: tuple[str, ...] = ("max_completion_tokens", "max_tokens")
    limit_counts: bool = False  # against the window
    refuses: tuple[
        Literal["max_tokens", "both_limits", "temperature", "named_tool", "unknown_fields", "other_efforts"], ...
    ] = ()


_VERSION = {"version": "{version}"}
_OPENAI_SUM = (
    "This model's maximum context length is {window} tokens. However, you requested {total} tokens "
    "({prompt} in the messages, {output} in the completion)."
)

DIALECTS = {
    "plain": Dialect(
        "simulator",
        window_fields=("context_length",),
        routes={"/version": _VERSION},
        fingerprint="simulator-{version}",
        write_field=_WRITES,
    ),
    "openai": Dialect(
        "system",
        fingerprint="fp_{version}",
        overflow="Input tokens exceed the configured limit of {window} tokens. "
        "Your messages resulted in {prompt} tokens.",
        overflow_with_output=_OPENAI_SUM,
        overflow_fields={"code": "context_length_exceeded", "param": "messages"},
        write_field=_WRITES,
        limit_counts=True,
        refuses=("max_tokens", "temperature"),
    ),
    "azure": Dialect(
        "system",
        fingerprint="fp_{version}",
        headers={"apim-request-id": "{id}"},
        overflow_with_output=_OPENAI_SUM,
        opening="no_choices",
        limit_counts=True,
        refuses=("max_tokens",),
    ),
    "moonshot": Dialect(
        "moonshot",
        window_fields=("context_length",),
        headers={"Msh-Request-Id": "{id}", "Msh-Org-Id": "org-simulated", "Msh-Uid": "uid-simulated"},
        errors="no_code",
        overflow="Invalid request: Your request exceeded model token limit: {window} (requested: {total})",
        overflow_fields={},
        hit_fields=(_HITS, "cached_tokens"),
        write_field=_WRITES,
        hits_on_miss=False,
        stream_usage=("choice", "asked"),
        call_id="{name}_{index}_{hex:.8}",
        limit_counts=True,
        refuses=("temperature", "named_tool"),
    ),
    "gmi": Dialect("GMI Cloud", stream_usage=("finish",), limit_fields=("max_tokens",)),
    "bedrock": Dialect(
        "bedrock",
        listing="none",
        headers={"x-amzn-requestid": "{id}"},
        overflow="Input is too long for requested model.",
        overflow_fields={"code": "validation_error"},
        write_field=_WRITES,
    ),
    "deepseek": Dialect(
        "deepseek",
        fingerprint="fp_{version}",
        headers={"x-ds-trace-id": "{id}"},
        overflow_fields={"code": "invalid_request_error"},
        hit_fields=("prompt_cache_hit_tokens", _HITS),
        miss_field="prompt_cache_miss_tokens",
        stream_usage=("finish",),
        keep_alive=": keep-alive",
        blank_lines=True,
    ),
    "fireworks": Dialect(
        "fireworks",
        window_fields=("contextLength",),
        headers={"x-request-id": "{id}", "fireworks-server-processing-time": "0.003"},
        overflow="The prompt is too long: {prompt}, model maximum context length: {window}",
        overflow_fields={"code": "invalid_request_error"},
        stream_usage=("finish",),
        refuses=("both_limits",),
    ),
    "together": Dialect(
        "together",
        listing="array",
        window_fields=("context_length",),
        overflow="The input ({prompt} tokens) is longer than the model's context length ({window} tokens).",
        overflow_fields={},
        hit_fields=("cached_tokens",),
        reasoning_field="reasoning",
        stream_usage=("finish",),
    ),
    "groq": Dialect(
        "groq",
        window_fields=("context_window",),
        fingerprint="fp_{version}",
        headers={},
        overflow="Please reduce the length of the messages or completion.",
        overflow_fields={"param": "messages"},
        hits_on_miss=False,
        stream_usage=("x_groq",),
        reasoning_field="reasoning",
    ),
    "openrouter": Dialect(
        "openrouter",
        window_fields=("context_length", "top_provider.context_length"),
        headers={"X-Generation-Id": "{id}"},
        errors="status_code",
        overflow="This endpoint's maximum context length is {window} tokens. "
        "However, you requested about {total} tokens.",
        overflow_fields={"metadata": {"error_type": "context_length_exceeded"}},
        write_field=_WRITES,
        reasoning_field="reasoning",
        reasoning_details=True,
        keep_alive=": OPENROUTER PROCESSING",
        limit_counts=True,
    ),
    "vllm": Dialect(
        "vllm",
        window_fields=("max_model_len",),
        routes={"/version": _VERSION},
        fingerprint="vllm-{version}-tp8-5f3a9c1e",
        errors="status_code",
        overflow="This model's maximum context length is {window} tokens. "
        "However, your prompt contains at least {one_over} input tokens.",
        overflow_fields={"type": "BadRequestError", "param": "input_tokens"},
        write_field="prompt_tokens_details.created_cache_tokens",
        reasoning_field="reasoning",
        call_id="chatcmpl-tool-{hex}",
        refuses=("other_efforts",),
    ),
    "sglang": Dialect(
        "sglang",
        window_fields=("max_model_len",),
        routes={"/server_info": _VERSION, "/get_server_info": _VERSION},
        headers={},
        errors="flat",
        overflow="Input length ({prompt} tokens) exceeds the maximum allowed length ({window} tokens).",
        overflow_with_output="Requested token count exceeds the model's maximum context length of {window} tokens. "
        "You requested a total of {total} tokens: {prompt} tokens from the input messages and {output} tokens for "
        "the completion.",
        overflow_fields={"type": "BadRequestError"},
        reasoning_count_fields=(_THOUGHT, "reasoning_tokens"),
        stream_usage=("choice", "asked"),
        closes_reasoning=True,
        limit_counts=True,
    ),
    "tensorrt-llm": Dialect(
        "tensorrt_llm",
        routes={"/version": _VERSION},
        headers={},
        errors="flat",
        overflow="The prompt length ({prompt}) should not exceed max_num_tokens ({window})",
        overflow_fields={"type": "BadRequestError"},
        reasoning_count_fields=(),
        stream_usage=("finish",),
        refuses=("unknown_fields",),
    ),
    "tokenspeed": Dialect(
        "tokenspeed",
        routes={"/get_server_info": _VERSION},
        overflow="The input ({prompt} tokens) exceeds the engine's maximum input length ({window} tokens).",
        overflow_fields={},
    ),
    "mistral.rs": Dialect(
        "local",
        routes={"/v1/system/info": {"build": _VERSION}},
        fingerprint="local",
        headers={},
        errors="message",
        overflow="Prompt sequence length is greater than {window}",
        overflow_status=422,
        overflow_fields={},
        reasoning_count_fields=(),
        stream_usage=("finish",),
        opening="none",
        keep_alive=":",
    ),
    "llama.cpp": Dialect(
        "llamacpp",
        routes={"/props": {"build_info": "{version}", "default_generation_settings": {"n_ctx": "{window}"}}},
        fingerprint="{version}",
        headers={"Server": "llama.cpp"},
        errors="status_code",
        overflow="request ({prompt} tokens) exceeds the available context size ({window} tokens), try increasing it",
        overflow_fields={"type": "exceed_context_size_error", "n_prompt_tokens": "{prompt}", "n_ctx": "{window}"},
        reasoning_count_fields=(),
        timings=True,
    ),
    "ollama": Dialect(
        "library",
        routes={"/api/version": _VERSION, "/api/ps": {"models": [{"name": "{model}", "context_length": "{window}"}]}},
        fingerprint="fp_ollama",
        headers={},
        overflow="the prompt is longer than the context length currently available to the model",
        overflow_fields={},
        reasoning_count_fields=(),
        reasoning_field="reasoning",
        opening="none",
        limit_fields=("max_tokens",),
    ),
    "litellm": Dialect(
        "openai",
        window_fields=("max_input_tokens",),
        headers={"x-litellm-call-id": "{id}", "x-litellm-version": "{version}", "x-litellm-key-spend": "12.5"},
        overflow="litellm.ContextWindowExceededError: Max Input Tokens={window}, Got={prompt}",
        overflow_fields={"type": None, "code": "400"},
        write_field=_WRITES,
    ),
}

_RESHAPED: dict[str, dict[str, Any]] = {
    "no_done": {"done": False},
    "keep_alives": {"keep_alive": ": keep-alive", "blank_lines": True},
    "empty_opening_chunk": {"opening": "no_choices"},
    "usage_in_choice": {"stream_usage": ("choice",)},
    "running_usage": {"stream_usage": ("running", "asked")},
    "cached_tokens_flat": {"hit_fields": ("cached_tokens",)},
    "prompt_cache_hit_tokens": {"hit_fields": ("prompt_cache_hit_tokens",), "miss_field": "prompt_cache_miss_tokens"},
    "no_hits_field_on_miss": {"hits_on_miss": False},
    "reasoning_field": {"reasoning_field": "reasoning"},
    "reasoning_content_unread": {"reasoning_field": "reasoning_content"},
    "max_tokens_only": {"limit_fields": ("max_tokens",)},
    "max_completion_tokens_only": {"limit_fields": ("max_completion_tokens",)},
    "limit_counts_against_window": {"limit_counts": True, "overflow_with_output": _OPENAI_SUM},
    "output_limit_lowered": {"limit_counts": False},
    "overflow_without_numbers": {"overflow": "Your input exceeds the context window.", "overflow_with_output": None},
    "overflow_private_code": {
        "overflow": "The request cannot be processed as given.",
        "overflow_with_output": None,
        "overflow_fields": {"code": "E1261"},
    },
    "overflow_flat_body": {"errors": "flat"},
    "advertises_nothing": {"window_fields": ()},
    "cache_writes_unreported": {"write_field": None},
}
_REFUSED: dict[str, Any] = {
    "fixed_temperature": "temperature",
    "no_named_tool_choice": "named_tool",
    "unknown_fields_refused": "unknown_fields",
}


def dialect_with(name: str, switches: Iterable[str]) -> Dialect:
    """The dialect, changed by those switches that are a matter of shape."""
    dialect = DIALECTS[name]
    for switch in switches:
        if switch in _RESHAPED:
            dialect = replace(dialect, **_RESHAPED[switch])
        if switch in _REFUSED:
            dialect = replace(dialect, refuses=(*dialect.refuses, _REFUSED[switch]))
    return dialect


def filled(template: Any, **values: object) -> Any:
    """Fills the placeholders at any depth. A string that is just one placeholder takes the value's own type."""
    if isinstance(template, Mapping):
        return {key: filled(item, **values) for key, item in template.items()}
    if isinstance(template, list):
        return [filled(item, **values) for item in template]
    if isinstance(template, str):
        return values[template[1:-1]] if template[1:-1] in values else template.format(**values)
    return template


def put(body: dict[str, Any], path: str, value: object) -> None:
    *parents, name = path.split(".")
    for parent in parents:
        body = body.setdefault(parent, {})
    body[name] = value
