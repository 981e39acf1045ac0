"""captures.jsonl holds replies recorded from llama.cpp b9222, Ollama 0.24 and vLLM 0.32."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from acceptance.endpoint.conversation import Conversation
from acceptance.endpoint.decoder import BASE_BYTES
from acceptance.endpoint.routes.chat.decoder import ChatDecoder
from acceptance.endpoint.routes.chat.route import CHAT
from acceptance.endpoint.routes.chat.schema import misfits
from acceptance.evidence import Timing

CAPTURES = [json.loads(line) for line in Path(__file__).with_name("captures.jsonl").read_text().splitlines()]
SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=300)
EVENTS = {"content-type": "text/event-stream"}


def decode(pieces, stream=True, status=200, headers=EVENTS, broken=None):
    decoder = ChatDecoder(stream, 100, keep_objects=True)
    decoder.head(status, headers, 0.0)
    for number, piece in enumerate(pieces, 1):
        decoder.feed(piece, float(number))
    return decoder.end(len(pieces) + 1.0, broken)


def replay(capture, pieces):
    return decode(pieces, capture["stream"], capture["status"], {"content-type": capture["content_type"]})


def event(delta=None, finish=None, **more):
    return (
        b"data: "
        + json.dumps({"choices": [{"index": 0, "delta": delta or {}, "finish_reason": finish}], **more}).encode()
        + b"\n\n"
    )


def test_recorded_replies_decode_to_what_a_plain_reading_gives():
    for capture in (capture for capture in CAPTURES if capture["status"] == 200):
        body = capture["body"]
        objects = [json.loads(line[6:]) for line in body.split("\n") if line.startswith("data: {")] or [
            json.loads(body)
        ]
        parts = [choice.get("delta") or choice.get("message") or {} for value in objects for choice in value["choices"]]
        usage = next((value["usage"] for value in reversed(objects) if value.get("usage")), {})
        reply = replay(capture, [body.encode()])
        assert reply.failure is None, capture["case"]
        assert reply.answer == "".join(part.get("content") or "" for part in parts)
        assert reply.reasoning == "".join(
            part.get("reasoning_content") or part.get("reasoning") or "" for part in parts
        )
        assert "".join(call.arguments for call in reply.turn.calls) == "".join(
            call["function"].get("arguments") or "" for part in parts for call in part.get("tool_calls") or ()
        )
        assert (reply.usage.prompt, reply.usage.completion) == (
            usage.get("prompt_tokens"),
            usage.get("completion_tokens"),
        )
        assert reply.usage.cached == (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
        assert misfits(reply.objects, capture["stream"]) == ()


def test_recorded_errors_are_told_apart():
    kinds = {
        "bad_key": "auth",
        "overflow": "overflow",
        "unknown_model": "not_found",
        "effort": "refused",
        "huge": "overflow",
    }
    for capture in (capture for capture in CAPTURES if capture["status"] != 200):
        expected = next(kind for start, kind in kinds.items() if capture["case"].startswith(start))
        assert replay(capture, [capture["body"].encode()]).failure == expected, capture["case"]


@SEEDED
@given(st.sampled_from(CAPTURES), st.data())
def test_a_split_at_any_byte_changes_nothing_but_the_timing(capture, data):
    body = capture["body"].encode()
    cuts = sorted(data.draw(st.lists(st.integers(0, len(body)), max_size=12)))
    pieces = [body[start:end] for start, end in zip([0, *cuts], [*cuts, len(body)], strict=True)]
    split, whole = (
        replace(replay(capture, parts), timing=Timing(e2e_ms=0), token_times=[]) for parts in (pieces, [body])
    )
    assert split == whole


KEYS = st.sampled_from(["choices", "delta", "message", "content", "reasoning", "tool_calls", "function", "arguments"])
KEYS |= st.sampled_from(["name", "index", "id", "usage", "prompt_tokens", "finish_reason", "error", "x_groq", "text"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


@SEEDED
@given(
    st.lists(
        st.binary(max_size=20)
        | JSON.map(lambda value: event(value))
        | JSON.map(lambda v: b"data: " + json.dumps(v).encode() + b"\n\n"),
        max_size=4,
    )
)
def test_nothing_makes_it_raise_and_only_a_finished_reply_is_a_success(pieces):
    for reply in (decode(pieces), decode(pieces, stream=False, headers={})):
        assert reply.finish_reason or reply.failure


def test_the_clocks_stop_at_the_first_token_and_the_first_answer_token():
    deltas = [{"role": "assistant", "content": ""}, {"reasoning_content": "Hm"}, {"content": "\n"}, {"content": "Yes"}]
    timing = decode([*map(event, deltas), b": ping\n\n", event(finish="stop"), b"data: [DONE]\n\n"]).timing
    assert (timing.ttft_ms, timing.first_answer_ms, timing.last_token_ms, timing.e2e_ms) == (2000, 4000, 4000, 6000)


@pytest.mark.parametrize(
    ("usage", "cached", "null"),
    [
        ({}, None, False),
        ({"prompt_tokens_details": None}, None, True),
        ({"prompt_tokens_details": {"cached_tokens": None}}, None, True),
        ({"prompt_tokens_details": {"cached_tokens": 0}}, 0, False),
        ({"prompt_tokens_details": {"cached_tokens": 0}, "prompt_cache_hit_tokens": 64}, 64, False),
    ],
)
def test_absent_null_and_zero_hits_stay_apart(usage, cached, null):
    read = decode([event(finish="stop", usage=usage)]).usage
    assert (read.cached, read.cached_null) == (cached, null)


@pytest.mark.parametrize(
    ("pieces", "failure"),
    [
        ([event({"content": "a"}), b"data: [DONE]\n\n"], "unfinished"),
        ([event({"content": "a"}), b'data: {"object": "error", "message": "x"}\n\n'], "error_event"),
        ([b'data: {"error": {"metadata": {"error_type": "context_length_exceeded"}}}\n\n'], "overflow"),
        ([b'data: {"choices": [], "x_groq": {"error": "over capacity"}}\n\n'], "error_event"),
        ([event({"content": "a"}, "server_interrupted")], "error_event"),
        ([b'data: {"choices": [{"delta": {"content": "\xff"}}]}\n\n'], "malformed"),
        ([b"data: " + b'{"a":' * 100 + b"1" + b"}" * 100 + b"\n\n"], "malformed"),
        ([b"data: " + b"x" * 2 * BASE_BYTES], "runaway"),
        ([b'data: {"choices":\r\ndata: [{"finish_reason": "stop"}]}\r\n\r\n'], None),
    ],
)
def test_how_a_stream_ends(pieces, failure):
    assert decode(pieces).failure == failure


def sent_back(reply):
    return CHAT.encode(Conversation([reply.turn]), "m", {}, CHAT.usual_style)["messages"][0]


def test_a_streamed_message_comes_back_whole():
    call = {"index": 0, "id": "c1", "type": "function", "function": {"name": "f"}, "extra_content": {"signature": "s"}}
    deltas = [
        {"reasoning": "a", "reasoning_details": [{"text": "a"}]},
        {"reasoning": "b", "reasoning_details": [{"text": "b"}]},
        {"tool_calls": [call]},
        {"tool_calls": [{"index": 0, "function": {"arguments": "{}"}}]},
    ]
    assert sent_back(decode([*map(event, deltas), event(finish="tool_calls")])) == {
        "role": "assistant",
        "content": "",
        "reasoning": "ab",
        "reasoning_details": [{"text": "a"}, {"text": "b"}],
        "tool_calls": [
            {
                "id": "c1",
                "type": "function",
                "function": {"name": "f", "arguments": "{}"},
                "extra_content": {"signature": "s"},
            }
        ],
    }
