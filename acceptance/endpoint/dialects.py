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

# Errors
OVERFLOW_CODES = {"context_length_exceeded", "exceed_context_size_error", "model_context_window_exceeded"}
OVERFLOW_WORDS = re.compile(
    r"context[ _]?(length|window|size)|(prompt|input)( token length| is)? too long|model token limit"
    r"|(maximum|max) (model|input|allowed|sequence|prompt) length|max_model_len|max_num_tokens|max input tokens"
    r"|configured limit of|exceeds the model specification|tokens \+ `?max_|reduce the length of the messages"
    r"|maximum number of tokens|sequence length is greater|`inputs` tokens",
    re.IGNORECASE,
)
QUOTA_WORDS = re.compile(
    r"insufficient[_ ](quota|balance|credits)|exceeded[_ ](your[_ ])?current[_ ]quota"
    r"|too large.{0,200}(per min|TPM)|(per min|TPM).{0,200}(too large|reduce)",
    re.IGNORECASE | re.DOTALL,
)
THROTTLE_WORDS = re.compile(
    r"rate[_ ]limit|\bmin(ute)?\b|\bTPM\b|quota|please wait|throttl|too many requests", re.IGNORECASE
)
SIZE_WORDS = re.compile(
    r"(entity|payload|body|request|content)[_ ](is[_ ])?too[_ ]large|exceeds the maximum size|string_above_max_length"
    r"|body size",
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
