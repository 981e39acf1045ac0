"""How hosts differ on any route: in headers, errors and what they say of themselves. A new dialect is a new row."""

import re

Path = tuple[str, ...]

REQUEST_ID_HEADERS = (
    "x-request-id",
    "msh-request-id",
    "x-generation-id",
    "x-litellm-call-id",
    "x-amzn-requestid",
    "apim-request-id",
    "request-id",
)
SIMULATOR_HEADER = "x-acceptance-simulator"

# Reasoning, or a chat template's channel markers, left in the answer.
CHANNEL_MARKERS = re.compile(r"</?think(ing)?>|◁/?think▷|\[/?THINK\]|<\|[a-z_]+\|>")
# The same, and what else a template or tokenizer should have consumed: calls, ends of turns, and raw pieces of words.
RAW_MARKERS = re.compile(
    CHANNEL_MARKERS.pattern
    + r"|<[|\uff5c][\w\u2581]+[|\uff5c]>|</?(\w+:)?(tool_calls?|tool_response|function_calls|arg_key|arg_value|think)>"
    r"|<(function|parameter)=|\[(TOOL_CALLS|/?INST)\]|<(start|end)_of_turn>|<(bos|eos|pad|unk|unused\d+)>"
    r"|</s>\s*$|<0x[0-9A-F]{2}>|[\u0120\u2581]\w+[\u0120\u2581\u010a]"
)

# Errors
OVERFLOW_CODES = {"context_length_exceeded", "exceed_context_size_error", "model_context_window_exceeded"}
OVERFLOW_WORDS = re.compile(
    r"context[ _]?(length|window|size)(?!_exceeded_behavior)|(prompt|input)( token length| is)? too long"
    r"|model token limit|(maximum|max) (model|input|allowed|sequence|prompt) length|max_model_len|max_num_tokens"
    r"|max input tokens|configured limit of|exceeds the model specification|tokens \+ `?max_"
    r"|reduce the length of the messages|maximum number of tokens|sequence length is greater|`inputs` tokens",
    re.IGNORECASE,
)
SPENT_WORDS = re.compile(  # no wait within a run cures these
    r"insufficient[_ ](quota|balance|credits|funds)|exceeded_current_quota|per[ _-]?(day|month)"
    r"|daily|monthly|\b[RT]PD\b|too large.{0,200}(per min|TPM)|(per min|TPM).{0,200}(too large|reduce)",
    re.IGNORECASE | re.DOTALL,
)
DAILY_WORDS = re.compile(r"per[ _-]?day|daily|too large", re.IGNORECASE)  # these hold even beside a stated wait
QUOTA_WORDS = re.compile(r"quota|billing|\bbalance\b|credits", re.IGNORECASE)
THROTTLE_WORDS = re.compile(
    r"rate[_ ]limit|(per|each|every|/) ?min(ute)?\b|a minute|\b[RT]PM\b|please wait|throttl|too many requests",
    re.IGNORECASE,
)
STATED_WAIT = re.compile(
    r"(?:retry|again|wait)\D{1,16}?(?:(\d+)m(?=\d))?(\d+(?:\.\d+)?) ?(ms|milli|s|m)", re.IGNORECASE
)
FILTER_WORDS = re.compile(
    r"content[_ -]?(filter|polic|management|moderation)|moderation|data_?inspection|guardrail|usage polic|high risk"
    r"|(inappropriate|sensitive|unsafe|prohibited)[_ ](content|words|information)|safety (system|filter|polic)",
    re.IGNORECASE,
)
SIZE_WORDS = re.compile(
    r"(entity|payload|body|request|content)[_ ](is[_ ])?too[_ ]large|exceeds the maximum size|string_above_max_length"
    r"|(body|messages?|payload|request|content|input|total)[_ ]size|\d characters|string (is )?too long",
    re.IGNORECASE,
)
BYTE_FIGURE = re.compile(r"\bbytes\b|\d ?[KM]i?B\b", re.IGNORECASE)
KEY_WORDS = re.compile(r"api[ _-]?key|unauthori[sz]ed|authenticat|credential", re.IGNORECASE)

# Discovery
WINDOW_FIELDS: tuple[Path, ...] = (
    ("top_provider", "context_length"),  # OpenRouter: what is served, as against the model's own
    ("max_model_len",),  # vLLM, SGLang
    ("context_length",),  # Moonshot, Together
    ("contextLength",),  # Fireworks
    ("context_window",),  # Groq
    ("max_input_tokens",),  # LiteLLM
    ("meta", "n_ctx"),  # llama.cpp, whose n_ctx_train is not what it serves
    ("default_generation_settings", "n_ctx"),  # llama.cpp, on its version page
)
# What `owned_by` or the fingerprint starts with: the engine, its version page, and the field there.
ENGINES: dict[str, tuple[str, str, str]] = {
    "vllm": ("vLLM", "/version", "version"),
    "sglang": ("SGLang", "/server_info", "version"),
    "tensorrt_llm": ("TensorRT-LLM", "/version", "version"),
    "tokenspeed": ("TokenSpeed", "/get_server_info", "version"),
    "llamacpp": ("llama.cpp", "/props", "build_info"),
    "fp_ollama": ("Ollama", "/api/version", "version"),
    "local": ("mistral.rs", "/v1/system/info", "version"),
}
VERSION_HEADERS = {"x-litellm-version": "LiteLLM"}
LOADED_MODELS_PATHS = {"Ollama": "/api/ps"}  # the only place where it gives its window


def dig(value: object, path: Path) -> object:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value
