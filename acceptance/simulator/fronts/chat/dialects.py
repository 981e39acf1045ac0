"""Wire shapes of real hosts. Each is worn by a healthy host, even where the real one truncates or hides its cache."""

from collections.abc import Mapping
from typing import Any, Literal

from acceptance.simulator.dialect import OVERFLOW_OF_SUM, Dialect

_HITS = "prompt_tokens_details.cached_tokens"
_WRITES = "prompt_tokens_details.cache_write_tokens"
_THOUGHT = "completion_tokens_details.reasoning_tokens"
_VERSION = {"version": "{version}"}


class ChatDialect(Dialect, frozen=True):
    owned_by: str
    listing: Literal["data", "array", "none"] = "data"
    window_fields: tuple[str, ...] = ()  # dotted paths in a model's entry
    lists_training_length: bool = False  # which is not what it serves
    routes: Mapping[str, Mapping[str, Any]] = {}  # outside the OpenAI API
    errors: Literal["openai", "no_code", "status_code", "flat", "message"] = "openai"

    hit_fields: tuple[str, ...] = (_HITS,)  # dotted paths in usage
    miss_field: str | None = None
    write_field: str | None = None
    reasoning_count_fields: tuple[str, ...] = (_THOUGHT,)
    # "asked" is OpenAI's last chunk with no choices. The others come unasked.
    stream_usage: tuple[Literal["asked", "choice", "finish", "x_groq", "running"], ...] = ("asked",)
    timings: bool = False

    reasoning_field: str = "reasoning_content"
    reads_reasoning_content: bool = True
    reasoning_details: bool = False
    closes_reasoning: bool = False  # with an empty delta
    opening: Literal["role", "no_choices", "none"] = "role"
    done: bool = True

    limit_fields: tuple[str, ...] = ("max_completion_tokens", "max_tokens")
    refuses_max_tokens: Literal["always", "with_the_other", "never"] = "never"


DIALECTS = {
    "plain": ChatDialect(
        "simulator",
        window_fields=("context_length",),
        routes={"/version": _VERSION},
        fingerprint="simulator-{version}",
        write_field=_WRITES,
    ),
    "openai": ChatDialect(
        "system",
        fingerprint="fp_{version}",
        overflow="Input tokens exceed the configured limit of {window} tokens. "
        "Your messages resulted in {prompt} tokens.",
        overflow_with_output=OVERFLOW_OF_SUM,
        overflow_fields={"code": "context_length_exceeded", "param": "messages"},
        write_field=_WRITES,
        limit_counts=True,
        refuses=("temperature",),
        refuses_max_tokens="always",
    ),
    "azure": ChatDialect(
        "system",
        fingerprint="fp_{version}",
        headers={"apim-request-id": "{id}"},
        overflow_with_output=OVERFLOW_OF_SUM,
        opening="no_choices",
        limit_counts=True,
        refuses_max_tokens="always",
    ),
    "moonshot": ChatDialect(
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
    "gmi": ChatDialect("GMI Cloud", stream_usage=("finish",), limit_fields=("max_tokens",)),
    "bedrock": ChatDialect(
        "bedrock",
        listing="none",
        headers={"x-amzn-requestid": "{id}"},
        overflow="Input is too long for requested model.",
        overflow_fields={"code": "validation_error"},
        write_field=_WRITES,
    ),
    "deepseek": ChatDialect(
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
    "fireworks": ChatDialect(
        "fireworks",
        window_fields=("contextLength",),
        headers={"x-request-id": "{id}", "fireworks-server-processing-time": "0.003"},
        overflow="The prompt is too long: {prompt}, model maximum context length: {window}",
        overflow_fields={"code": "invalid_request_error"},
        stream_usage=("finish",),
        refuses_max_tokens="with_the_other",
    ),
    "together": ChatDialect(
        "together",
        listing="array",
        window_fields=("context_length",),
        overflow="The input ({prompt} tokens) is longer than the model's context length ({window} tokens).",
        overflow_fields={},
        hit_fields=("cached_tokens",),
        reasoning_field="reasoning",
        stream_usage=("finish",),
    ),
    "groq": ChatDialect(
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
    "openrouter": ChatDialect(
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
    "vllm": ChatDialect(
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
    "sglang": ChatDialect(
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
    "tensorrt-llm": ChatDialect(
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
    "tokenspeed": ChatDialect(
        "tokenspeed",
        routes={"/get_server_info": _VERSION},
        overflow="The input ({prompt} tokens) exceeds the engine's maximum input length ({window} tokens).",
        overflow_fields={},
    ),
    "mistral.rs": ChatDialect(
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
    "llama.cpp": ChatDialect(
        "llamacpp",
        lists_training_length=True,
        routes={"/props": {"build_info": "{version}", "default_generation_settings": {"n_ctx": "{window}"}}},
        fingerprint="{version}",
        headers={"Server": "llama.cpp"},
        errors="status_code",
        overflow="request ({prompt} tokens) exceeds the available context size ({window} tokens), try increasing it",
        overflow_fields={"type": "exceed_context_size_error", "n_prompt_tokens": "{prompt}", "n_ctx": "{window}"},
        reasoning_count_fields=(),
        timings=True,
    ),
    "ollama": ChatDialect(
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
    "litellm": ChatDialect(
        "openai",
        window_fields=("max_input_tokens",),
        headers={"x-litellm-call-id": "{id}", "x-litellm-version": "{version}", "x-litellm-key-spend": "12.5"},
        overflow="litellm.ContextWindowExceededError: Max Input Tokens={window}, Got={prompt}",
        overflow_fields={"type": None, "code": "400"},
        write_field=_WRITES,
    ),
}
