import pytest

from acceptance.simulator import DIALECTS

PROMPT = "The harbour is quiet.\n" * 100 + "The code for Tarvish is 771204.\n\nWhat is the code for Tarvish?"


def values_of(body, names):
    if isinstance(body, list):
        return [value for item in body for value in values_of(item, names)]
    if isinstance(body, dict):
        return [body[name] for name in names if name in body] + values_of(list(body.values()), names)
    return []


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_is_a_healthy_host(serve, dialect):
    host = serve(dialect=dialect)
    request = {"model": "kimi-k3-sim", "messages": [{"role": "user", "content": PROMPT}], "reasoning_effort": "low"}
    message = host.sdk.chat.completions.create(**request).choices[0].message.to_dict()
    assert message["content"] == "The code for Tarvish is 771204."
    assert message.get("reasoning_content") or message["reasoning"]

    stream = host.sdk.chat.completions.create(**request, stream=True, stream_options={"include_usage": True})
    chunks = [chunk.to_dict() for chunk in stream]
    assert "".join(values_of(chunks, ["content"])) == message["content"]
    assert set(values_of(chunks, ["cached_tokens", "prompt_cache_hit_tokens"])) == {host.simulator.meter.cached_tokens}
    assert host.simulator.meter.cached_tokens > 0

    assert {host.post(PROMPT * 20, stream=stream).status_code for stream in (False, True)} in ({400}, {422})


@pytest.mark.parametrize(
    ("dialect", "path", "name", "value"),
    [
        ("vllm", "/v1/models", "max_model_len", 2000),
        ("vllm", "/version", "version", "9.9"),
        ("together", "/v1/models", "context_length", 2000),
        ("sglang", "/server_info", "version", "9.9"),
        ("llama.cpp", "/props", "n_ctx", 2000),
        ("ollama", "/api/ps", "context_length", 2000),
        ("bedrock", "/v1/models", "code", "unknown_url"),
    ],
)
def test_discovery_routes(serve, dialect, path, name, value):
    host = serve(dialect=dialect, advertised_window=2000, engine_version="9.9")
    assert values_of(host.get(path).json(), [name]) == [value]


@pytest.mark.parametrize(
    ("dialect", "fields"),
    [
        ("openai", {"max_tokens": 9}),
        ("fireworks", {"max_tokens": 9, "max_completion_tokens": 9}),
        ("vllm", {"reasoning_effort": "medium"}),
        ("moonshot", {"max_tokens": 4090}),
    ],
)
def test_refused_parameters(serve, dialect, fields):
    assert serve(dialect=dialect).post("Hi", **fields).status_code == 400
    assert serve().post("Hi", **fields).status_code == 200
