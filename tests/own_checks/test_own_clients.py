"""The clients, against a real socket and with no pytest session around them."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from types import SimpleNamespace

import openai
import pytest

from acceptance.endpoint.access import Access
from acceptance.endpoint.budget import Budget, Ledger
from acceptance.endpoint.client import MeteredClients
from acceptance.endpoint.endpoint import Endpoint
from acceptance.endpoint.provider import Provider
from acceptance.errors import Stopped
from acceptance.journal import Journal
from acceptance.simulator import Settings, Simulator

KEY = "sk-host-0123456789abcdef"
COUNT = {"model": "kimi-k3-sim", "messages": [{"role": "user", "content": "Count from 1 to 30."}]}


@pytest.fixture
def connect():
    with ExitStack() as cleanup:

        def connect(provider=None, max_tokens=1_000_000, **settings):
            simulator = cleanup.enter_context(Simulator(Settings(api_key=KEY, **settings), record=True))
            table = {"base_url": simulator.base_url, "model": "kimi-k3-sim", "max_output_tokens": 300}
            provider, journal = Provider(**table | (provider or {})), Journal()
            endpoint = Endpoint(
                provider, Access.of(provider, Path(), key=KEY), Ledger(Budget(max_tokens=max_tokens)), journal
            )
            clients = cleanup.enter_context(closing(MeteredClients(endpoint, "own.test")))
            return SimpleNamespace(
                clients=clients,
                create=clients.client().chat.completions.create,
                simulator=simulator,
                endpoint=endpoint,
                exchanges=lambda: journal.evidence.exchanges("own.test"),
            )

        yield connect


def test_a_request_carries_the_providers_settings_and_nothing_from_the_environment(connect, monkeypatch):
    for name in ("API_KEY", "ORG_ID", "PROJECT_ID", "ADMIN_KEY"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "x-team: ambient")
    host = connect({"extra_body": {"top_p": 0.5, "seed": 1}, "query": {"api-version": "7"}})
    assert "30" in host.create(**COUNT, seed=2).choices[0].message.content
    host.create(**COUNT, max_completion_tokens=20)
    first, second = host.simulator.received
    assert first.body == COUNT | {"top_p": 0.5, "seed": 2, "max_tokens": 300}
    assert second.body["max_tokens"] == 20
    assert first.path.endswith("/chat/completions?api-version=7")
    assert {
        n: v for n, v in first.headers.items() if n not in ("host", "content-length")
    } == host.endpoint.access.headers
    meter = host.simulator.meter
    assert host.endpoint.meter.ledger.tokens == meter.input_tokens + meter.output_tokens


def test_a_stream_arrives_while_it_is_made_and_one_left_unread_is_still_charged(connect):
    host = connect(decode_tokens_per_s=2)
    stream = host.create(**COUNT, stream=True)
    assert next(stream).choices
    assert host.exchanges() == []
    host.clients.close()
    (exchange,) = host.exchanges()
    assert (exchange.failure, exchange.charged.output_tokens) == ("interrupted", 300)


def test_many_threads_cannot_pass_the_budget(connect):
    host = connect(max_tokens=3000)
    with ThreadPoolExecutor(16) as pool:
        errors = [future.exception() for future in [pool.submit(host.create, **COUNT) for _ in range(32)]]
    assert {type(error) for error in errors} == {type(None), Stopped}
    assert host.simulator.meter.input_tokens + host.simulator.meter.output_tokens <= 3000
    assert len(host.exchanges()) == errors.count(None)


def test_the_async_client_streams_many_at_once(connect):
    host = connect(overhead_ms=100)
    client = host.clients.async_client()

    async def answer():
        stream = await client.chat.completions.create(**COUNT, stream=True)
        return "".join([chunk.choices[0].delta.content or "" async for chunk in stream if chunk.choices])

    async def several():
        return await asyncio.gather(*(answer() for _ in range(4)))

    assert all("30" in text for text in asyncio.run(several()))
    assert [exchange.ok for exchange in host.exchanges()] == [True] * 4
    assert host.simulator.meter.peak_concurrency > 1


@pytest.mark.parametrize(
    ("fault", "stream", "error", "failure"),
    [
        ("down", False, openai.InternalServerError, "server_error"),
        ("no_finish_reason", True, openai.APIConnectionError, "unfinished"),
        ("reset_mid_body", True, openai.APIConnectionError, "reset"),
        ("html_200", False, openai.APIConnectionError, "malformed"),
        ("huge_body", False, openai.APIConnectionError, "runaway"),
        ("byte_a_second", False, openai.APITimeoutError, "timeout"),
        ("endless_keep_alives", True, openai.APITimeoutError, "timeout"),
    ],
)
def test_a_broken_reply_raises_and_is_recorded_once(connect, fault, stream, error, failure):
    host = connect({"timeout_s": 0.3 if failure == "timeout" else 30}, faults=[fault])
    with pytest.raises(error):
        list(host.create(**COUNT, stream=stream))
    assert [exchange.failure for exchange in host.exchanges()] == [failure]
    assert len(host.simulator.received) == 1


def test_nothing_goes_to_another_host_or_route(connect):
    with Simulator(record=True) as other:
        host = connect(faults=["redirect"], redirect_url=f"{other.base_url}/chat/completions")
        with pytest.raises(openai.APIStatusError):
            host.create(**COUNT)
        with pytest.raises(Stopped):
            host.clients.client().with_options(base_url=other.base_url).chat.completions.create(**COUNT)
        with pytest.raises(Stopped):
            host.clients.client().embeddings.create(model="kimi-k3-sim", input="text")
        assert (other.received, len(host.simulator.received)) == ([], 1)
