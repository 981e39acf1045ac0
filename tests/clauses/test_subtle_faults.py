"""Faults that the simulator has no switch for, made by rewriting its requests and replies on their way."""

import json
import re
import threading
import urllib.error
import urllib.request
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

import pytest

from acceptance.simulator import Settings, Simulator
from tests.harness import QUICK, check

WINDOW = 8192
TERMS = {"context": {"min_tokens": WINDOW}, "overflow": {}, "cache": {}, "protocol": {}, "tools": {}, "reasoning": {}}
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@contextmanager
def gateway(tamper, faults):
    """`tamper(request, size, forward)` gives a status and a body. `forward(request)` asks the simulator."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            raw = self.rfile.read(int(self.headers["content-length"]))
            status, body = tamper(json.loads(raw), len(raw), self.forward)
            self.send_response(status)
            self.send_header("content-type", "text/event-stream" if body.startswith("data:") else "application/json")
            self.end_headers()
            self.wfile.write(body.encode())

        def forward(self, request):
            headers = {"authorization": self.headers["authorization"], "content-type": "application/json"}
            try:
                reply = DIRECT.open(
                    urllib.request.Request(host.base_url + "/chat/completions", json.dumps(request).encode(), headers)
                )
            except urllib.error.HTTPError as refusal:
                reply = refusal
            with reply:
                return reply.status, reply.read().decode()

        def log_message(self, *_):
            pass

    with (
        Simulator(Settings(**QUICK, window=WINDOW, faults=faults.split())) as host,
        ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server,
    ):
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()


def unstreamed(change):
    """Applies `change(request, reply, message)` to each whole reply."""

    def tamper(request, size, forward):
        status, body = forward(request)
        if status != 200 or request.get("stream"):
            return status, body
        reply = json.loads(body)
        change(request, reply, reply["choices"][0]["message"])
        return status, json.dumps(reply)

    return tamper


def capped(most_bytes, status, words):
    return lambda request, size, forward: (status, words) if size > most_bytes else forward(request)


def reworded(status, words):
    def tamper(request, size, forward):
        answer = forward(request)
        return (status, words) if answer[0] == 400 else answer

    return tamper


def one_stray_502():
    long_prompts = count()
    return lambda request, size, forward: (
        (502, "") if size > 2 * WINDOW and next(long_prompts) == 0 else forward(request)
    )


def only_the_latest_reasoning(request, size, forward):
    for message in [message for message in request["messages"] if message["role"] == "assistant"][:-1]:
        message.pop("reasoning_content", None)
    return forward(request)


@unstreamed
def wrong_answer_after_right_reasoning(request, reply, message):
    if reply["usage"]["prompt_tokens_details"]["cached_tokens"] > 1000:
        message |= {"reasoning_content": message["content"], "content": "It is 000000."}


@unstreamed
def prose_unless_required(request, reply, message):
    if message.get("tool_calls") and request.get("tool_choice") != "required":
        message |= {"tool_calls": None, "content": "<function=get_order><parameter=order_id>1</parameter></function>"}


@unstreamed
def reasoning_in_both_fields(request, reply, message):
    message["content"] = f"{message['reasoning_content']}\n{message['content']}"


def developer_times_out(request, size, forward):
    return (504, "") if any(message["role"] == "developer" for message in request["messages"]) else forward(request)


def no_tool_loop(request, size, forward):
    return (400, "No.") if any(message["role"] == "tool" for message in request["messages"]) else forward(request)


def sorry_to_stop(request, size, forward):
    return forward(request | {"messages": [{"role": "user", "content": "Say Sorry"}]} if "stop" in request else request)


def no_text_beside_calls(request, size, forward):
    status, body = forward(request)
    return status, re.sub(r'"content":"[^"]+"', '"content":""', body) if '"tool_calls"' in body else body


def thinks_longer_in_sessions():
    """From the second long prompt on, reasoning takes all of a small output limit."""
    long_prompts = count()

    def tamper(request, size, forward):
        short_of_room = size > 2 * WINDOW and request["max_tokens"] < 1500 and next(long_prompts) > 0
        return forward(request | {"max_tokens": 8} if short_of_room else request)

    return tamper


def test_sessions_are_tried_again_with_more_room_to_reason(tmp_path):
    with gateway(thinks_longer_in_sessions(), "") as url:
        run = check(tmp_path, url, {"context": {"min_tokens": WINDOW, "sessions": 2}}, only=["context.sessions"])
    limits = [exchange.output_limit for exchange in run.evidence.exchanges("sessions", "session")]
    assert limits[0] < limits[-1]
    assert run.verdict.finding("context.sessions").cause in (None, "quota")  # by whether the two overlapped


@pytest.mark.parametrize(
    ("tamper", "faults", "clause", "verdict"),
    [
        (capped(20_000, 400, "<h1>Bad Request</h1>"), "truncate_start", "overflow.rejected", "inconclusive:size_cap"),
        (capped(20_000, 400, "over the configured limit of 20000 bytes"), "", "context.served", "fail:size_cap"),
        (capped(20_000, 413, "Your plan allows 5000 tokens each minute."), "", "context.served", "inconclusive:quota"),
        (capped(40_000, 400, "maximum context length"), "drop_messages", "overflow.rejected", "fail:truncated_start"),
        (reworded(403, "Too many input tokens."), "", "overflow.rejected", "pass:None"),
        (reworded(413, "The prompt has more tokens than we take."), "", "overflow.rejected", "pass:None"),
        (one_stray_502(), "", "context.served", "inconclusive:server_error"),
        (one_stray_502(), "", "overflow.rejected", "pass:None"),
        (only_the_latest_reasoning, "", "reasoning.round_trip", "fail:reasoning_dropped"),
        (wrong_answer_after_right_reasoning, "", "cache.correct", "fail:wrong_when_warm"),
        (prose_unless_required, "", "tools.calls", "fail:call_as_prose"),
        (developer_times_out, "", "protocol.fidelity", "inconclusive:timeout"),
        (no_tool_loop, "", "tools.calls", "fail:refused"),
        (sorry_to_stop, "", "protocol.controls", "inconclusive:weak_model"),
        (no_text_beside_calls, "", "tools.calls", "fail:text_before_lost"),
        (reasoning_in_both_fields, "", "reasoning.returned", "fail:reasoning_in_content"),
    ],
)
def test_a_subtle_fault_gets_its_verdict(tmp_path, tamper, faults, clause, verdict):
    with gateway(tamper, faults) as url:
        finding = check(tmp_path, url, TERMS, only=[clause]).verdict.finding(clause)
    assert f"{finding.status}:{finding.cause}" == verdict, finding.summary
