import asyncio
import json
from dataclasses import dataclass

import httpx2
import openai
import pytest

from acceptance.simulator import Settings, Simulator, count_tokens
from acceptance.simulator.gateway import timing

QUICK = {"window": 4096, "overhead_ms": 0, "prefill_tokens_per_s": 1e9, "decode_tokens_per_s": 1e9}
FILLER = "The harbour office keeps a ledger of every vessel that comes and goes.\n"
ORDER_TOOL = {
    "type": "function",
    "function": {
        "name": "get_order_status",
        "description": "Look up an order",
        "parameters": {"type": "object", "properties": {"order_id": {"type": "string"}}, "required": ["order_id"]},
    },
}


@dataclass
class Host:
    """A running simulator, with short ways to talk to it."""

    simulator: Simulator
    http: httpx2.Client
    tools = (ORDER_TOOL,)

    @property
    def sdk(self):
        return openai.OpenAI(base_url=self.simulator.base_url, api_key="key", max_retries=0, http_client=self.http)

    def request(self, messages, headers=None, timeout=30, **fields):
        messages = [{"role": "user", "content": messages}] if isinstance(messages, str) else messages
        usage = {"stream_options": {"include_usage": True}} if fields.get("stream") else {}
        body = {"model": "kimi-k3-sim", "messages": messages, **usage, **fields}
        url = f"{self.simulator.base_url}/chat/completions"
        return self.http.build_request("POST", url, json=body, headers=headers, timeout=timeout)

    def post(self, messages, **fields):
        return self.http.send(self.request(messages, **fields))

    def get(self, path):
        return self.http.get(self.simulator.base_url.removesuffix("/v1") + path)

    def chunks(self, messages, **fields):
        lines = self.post(messages, stream=True, **fields).text.splitlines()
        return [json.loads(line[6:]) for line in lines if line.startswith("data: {")]

    def message(self, messages, **fields):
        return self.post(messages, **fields).json()["choices"][0]["message"]

    def answer(self, messages, **fields):
        return self.message(messages, **fields)["content"]

    def usage(self, messages, stream=False, **fields):
        return (self.chunks(messages, **fields)[-1] if stream else self.post(messages, **fields).json()).get("usage")

    def hits(self, messages, **fields):
        return self.usage(messages, **fields)["prompt_tokens_details"]["cached_tokens"]

    @staticmethod
    def planted(tokens, facts=10):
        """About that many tokens, with the codes 700000, 700001, ... spread evenly, then a question about them all."""
        names = [f"Brel{chr(97 + index // 26)}{chr(97 + index % 26)}mont" for index in range(facts)]
        filler = FILLER * max((tokens // facts - 16) // count_tokens(FILLER), 0)
        text = "".join(f"The access code for {name} is {700000 + i}.\n{filler}" for i, name in enumerate(names))
        return f"{text}\nWhat are the access codes for {', '.join(names)}?"


class Clock:
    """Stands still but for the simulator's waits, which take no real time."""

    now = 0.0

    async def until(self, moment):
        self.now = max(self.now, moment)
        await asyncio.sleep(0)

    def seconds(self, send, *arguments, **fields):
        start = self.now
        send(*arguments, **fields)
        return self.now - start


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(timing, "now", lambda: clock.now)
    monkeypatch.setattr(timing, "until", clock.until)
    return clock


@pytest.fixture(scope="session")
def loopback_client():
    with httpx2.Client(trust_env=False) as client:
        yield client


@pytest.fixture
def serve(loopback_client):
    """Starts a small host that takes no time, unless the settings say otherwise."""
    running = []

    def start(*faults, **settings):
        running.append(Simulator(Settings(faults=list(faults), **QUICK | settings), record=True).__enter__())
        return Host(running[-1], loopback_client)

    yield start
    for simulator in running:
        simulator.__exit__()
