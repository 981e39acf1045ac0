import asyncio
import json
import math
import re
from contextlib import closing

import httpx2
import pytest
from aiohttp import web

from acceptance.simulator.gateway import timing

QUESTION = "The access code for Tarvish is 771204.\n\nWhat is the access code for Tarvish?"
DOCUMENT = " the" * 2000
ORDERS = "Look up orders AB-1041 and AB-2077."


def recalled(answer):
    return [int(index) for index in re.findall(r"7000(\d\d)", answer)]


def as_chat(prompt):
    *turns, question = re.split(r"(?=The access code|What are)", prompt)[1:]
    history = [m for turn in turns for m in ({"role": "user", "content": turn}, {"role": "assistant", "content": "OK"})]
    return [*history, {"role": "user", "content": question}]


def deltas(chunks, field):
    return [choice["delta"][field] for chunk in chunks for choice in chunk["choices"] if choice["delta"].get(field)]


@pytest.mark.parametrize(
    ("fault", "kept"),
    [
        ("truncate_start", [6, 7, 8, 9]),
        ("truncate_middle", [0, 1, 2, 8, 9]),
        ("truncate_end", []),
        ("truncate_half", [8, 9]),
    ],
)
def test_a_cut_loses_its_part_of_the_prompt(serve, fault, kept):
    host = serve(fault)
    body = host.post(host.planted(8500)).json()
    assert recalled(body["choices"][0]["message"]["content"]) == kept
    assert body["usage"]["prompt_tokens"] < 4096


def test_a_leading_question_outlives_the_end(serve):
    host = serve("truncate_end", "lying_usage")
    text, _, question = host.planted(8500).rpartition("\n")
    body = host.post(f"{question}\n\n{text}").json()
    assert recalled(body["choices"][0]["message"]["content"]) == [0, 1, 2, 3, 4]
    assert body["usage"]["prompt_tokens"] > 8000 > 4096 > host.simulator.meter.input_tokens


@pytest.mark.parametrize(
    ("fault", "statuses"),
    [
        ("truncate_streamed_only", [400, 200, 400, 400]),
        ("truncate_unstreamed_only", [200, 400, 200, 200]),
        ("truncate_chats_only", [400, 400, 200, 400]),
        ("drop_messages", [400, 400, 200, 400]),
        ("truncate_unless_told", [200, 200, 200, 400]),
        ("overflow_500", [500, 500, 500, 500]),
        ("overflow_error_event", [400, 200, 400, 400]),
        ("overflow_empty", [200, 200, 200, 200]),
    ],
)
def test_which_overflows_are_refused(serve, fault, statuses):
    host = serve(fault)
    prompt = host.planted(6000)
    told = host.post(prompt, context_length_exceeded_behavior="error")
    responses = [host.post(prompt), host.post(prompt, stream=True), host.post(as_chat(prompt)), told]
    assert [response.status_code for response in responses] == statuses


@pytest.mark.parametrize(
    ("fault", "status", "words"),
    [
        ("serves_less", 400, "2457 tokens"),
        ("byte_cap_400", 400, "8192 bytes"),
        ("byte_cap_413", 413, "<html>"),
        ("quota_413", 413, "Limit 2048"),
        ("quota_429", 429, "Limit 2048"),
    ],
)
def test_limits_below_the_listed_window(serve, fault, status, words):
    host = serve(fault)
    refused = host.post(host.planted(3500))
    assert (refused.status_code, words in refused.text) == (status, True)
    assert host.post(host.planted(1000)).status_code == 200
    assert host.get("/v1/models").json()["data"][0]["context_length"] == 4096


@pytest.mark.parametrize(("fault", "tokens"), [("overflow_reset", 6000), ("proxy_timeout", 3500)])
def test_a_long_prompt_loses_the_connection(serve, fault, tokens):
    host = serve(fault)
    assert host.post(QUESTION).status_code == 200
    with pytest.raises((httpx2.ReadError, httpx2.RemoteProtocolError)):
        host.post(host.planted(tokens))


def test_a_hang_lasts(serve, monkeypatch):
    host, waits = serve("hang_near_limit"), []
    assert host.post(QUESTION).status_code == 200
    monkeypatch.setattr(timing, "until", lambda moment: waits.append(moment) or asyncio.sleep(0))
    for prompt in (" the" * 4000, QUESTION):
        with pytest.raises((httpx2.ReadError, httpx2.RemoteProtocolError)):
            host.post(prompt)
    assert waits == [math.inf] * 2


def test_a_hung_host_sends_nothing_and_still_stops(serve):
    with pytest.raises(httpx2.ReadTimeout):
        serve("hang_near_limit").post(" the" * 4000, timeout=httpx2.Timeout(30, read=0.1))


@pytest.mark.parametrize(("fault", "tokens"), [("garbage_after_long_prompt", 4000), ("garbage_after_overflow", 5000)])
def test_garbage_follows_a_long_prompt(serve, fault, tokens):
    host = serve(fault)
    assert "771204" in host.answer(QUESTION)
    host.post(" the" * tokens)
    assert set(host.answer(QUESTION)) == {"!"}


def test_recall_collapses_only_on_long_prompts(serve):
    host = serve("recall_collapse")
    assert len(recalled(host.answer(host.planted(0, facts=30)))) == 30
    assert 3 < len(recalled(host.answer(host.planted(3000, facts=30)))) < 20


@pytest.mark.parametrize(("faults", "bleeds"), [((), False), (("session_bleed",), True)])
def test_sessions_bleed(serve, faults, bleeds):
    host = serve(*faults, overhead_ms=10**9)
    with closing(host.http.send(host.request(f"{DOCUMENT}\n{QUESTION}", stream=True), stream=True)):
        host.simulator.settings = host.simulator.settings.model_copy(update={"overhead_ms": 0})
        answer = host.answer(host.planted(2000))
    assert ("700000" in answer, "771204" in answer) == (True, bleeds)
    assert host.simulator.meter.peak_concurrency == 2


@pytest.mark.parametrize(
    ("switch", "expected"),
    [
        ("hits_absent", ["absent"] * 4),
        ("hits_null", [None] * 4),
        ("hits_zero", [0] * 4),
        ("no_cache", [0] * 4),
        ("hits_streamed_only", ["absent", "absent", "absent", 2112]),
        ("hits_unstreamed_only", [0, 1984, 1984, "absent"]),
        ("fake_hits", [2135] * 4),
        ("hits_exceed_prompt", [0, 4127, 4127, 4255]),
        ("replicas_take_turns", [0] * 4),
        ("exact_repeat_only", [0, 0, 0, 2112]),
        ("checkpointed_cache", [0, 0, 1984, 2112]),
        ("template_hits", [36, 1984, 1984, 2112]),
        ("large_cache_blocks", [0, 1472, 1472, 1472]),
        ("no_hits_field_on_miss", ["absent", 1984, 1984, 2112]),
    ],
)
def test_hits_on_three_questions_and_a_streamed_repeat(serve, switch, expected):
    host = serve(switch)
    asked = [(" one", False), (" two", False), (" six", False), (" six", True)]
    usages = [host.usage(DOCUMENT + word * 100, stream=stream) for word, stream in asked]
    assert [usage.get("prompt_tokens_details", {}).get("cached_tokens", "absent") for usage in usages] == expected


@pytest.mark.parametrize("hint", [{"prompt_cache_key": "k"}, {"headers": {"x-session-affinity": "k"}}])
def test_a_hint_pins_a_replica(serve, hint):
    host = serve("replicas_take_turns")
    assert [host.hits(DOCUMENT, **hint) for _ in range(2)] == [0, 1984]


def test_effort_changes_the_prefix(serve):
    host = serve("effort_misses_cache")
    assert [host.hits(DOCUMENT, reasoning_effort=effort) for effort in ("low", "max", "low")] == [0, 0, 1984]


@pytest.mark.parametrize(("faults", "spared"), [((), 1984), (("hits_without_speedup",), 0)])
def test_only_uncached_tokens_take_time(serve, clock, faults, spared):
    host = serve(*faults, prefill_tokens_per_s=1000)
    cold, warm = (clock.seconds(host.post, DOCUMENT, max_tokens=1) for _ in range(2))
    assert (cold, warm) == pytest.approx((2.043, 2.043 - spared / 1000))
    assert host.simulator.meter.cached_tokens == 1984


@pytest.mark.parametrize(("faults", "rate", "wait"), [((), 1, 0), (("slow_tail",), 0, 0), (("slow_tail",), 1, 0.4)])
def test_a_slow_tail_waits_longer(serve, clock, faults, rate, wait):
    host = serve(*faults, slow_rate=rate, slow_ms=400)
    assert clock.seconds(host.post, "Hi") == pytest.approx(wait, abs=1e-6)


@pytest.mark.parametrize(("faults", "wait"), [((), 0), (("one_burst",), 0.199)])
def test_a_burst_holds_the_first_byte_until_the_last_token(serve, clock, monkeypatch, faults, wait):
    begun, prepare = [], web.StreamResponse.prepare
    monkeypatch.setattr(web.StreamResponse, "prepare", lambda *given: begun.append(clock.now) or prepare(*given))
    chunks = serve(*faults, decode_tokens_per_s=1000).chunks("Hi", ignore_eos=True, max_tokens=200)
    assert chunks[-1]["usage"]["completion_tokens"] == 200
    assert begun[0] == pytest.approx(wait, abs=1e-6)


def test_warm_answers_go_wrong(serve):
    host = serve("wrong_warm_answers")
    assert ["771204" in host.answer(f"{DOCUMENT}\n{QUESTION}") for _ in range(2)] == [True, False]


@pytest.mark.parametrize(
    ("faults", "field", "across_turns", "in_tool_loop"),
    [
        ((), "reasoning_content", True, True),
        (("reasoning_dropped",), "reasoning_content", False, False),
        (("reasoning_dropped_sometimes",), "reasoning_content", False, False),
        (("reasoning_dropped_across_turns",), "reasoning_content", False, True),
        (("reasoning_tool_turns_only",), "reasoning_content", False, True),
        (("reasoning_dropped_in_tool_loops",), "reasoning_content", True, False),
        (("reasoning_content_unread",), "reasoning_content", False, False),
        (("reasoning_content_unread",), "reasoning", True, True),
    ],
)
def test_passed_back_reasoning(serve, faults, field, across_turns, in_tool_loop):
    host = serve(*faults, intermittent_rate=1)
    fact, question = QUESTION.split("\n\n")
    asked, thought = {"role": "user", "content": question}, {"role": "assistant", "content": "OK", field: fact}
    call = {"id": "c", "type": "function", "function": {"name": "wait", "arguments": "{}"}}
    loop = [asked, thought | {"tool_calls": [call]}, {"role": "tool", "tool_call_id": "c", "content": "Done"}]
    assert ("771204" in host.answer([{"role": "user", "content": "Hi"}, thought, asked])) == across_turns
    assert ("771204" in host.answer(loop)) == in_tool_loop


def test_an_intermittent_fault_shows_one_time_in_six(serve):
    host = serve("answer_in_reasoning")
    messages = [host.message(QUESTION) for _ in range(60)]
    misplaced = [message for message in messages if not message["content"]]
    assert 4 <= len(misplaced) <= 18
    assert all("771204" in message["reasoning_content"] for message in misplaced)


def choice(host, prompt="Hi", **fields):
    return host.post(prompt, **fields).json()["choices"][0]


def arguments(host):
    return host.message(ORDERS, tools=host.tools)["tool_calls"][0]["function"]["arguments"]


def hits(host, prompt):
    return host.usage(prompt)["prompt_tokens_details"]["cached_tokens"]


def reasoning_tokens(host, effort):
    return host.usage("Hi", reasoning_effort=effort)["completion_tokens_details"]["reasoning_tokens"]


PASSED_BACK = [{"role": "assistant", "content": "A", "reasoning_content": "B"}, {"role": "user", "content": "C"}]
NAMED = {"type": "function", "function": {"name": "get_order_status"}}
SYMPTOMS = {
    "reasoning_refused": lambda h: h.post(PASSED_BACK).status_code == 400,
    "reasoning_absent": lambda h: "reasoning_content" not in h.message("Hi"),
    "reasoning_in_content": lambda h: h.answer("Hi").startswith("<think>Let me"),
    "reasoning_in_content_when_cut": lambda h: h.answer("Hi", max_tokens=4) == "Let me see.",
    "markers_in_content": lambda h: "<|sep|>" in h.answer("Hi"),
    "markers_in_content_when_cut": lambda h: "<|sep|>" in "".join(deltas(h.chunks("Hi", max_tokens=4), "content")),
    "flat_effort": lambda h: reasoning_tokens(h, "max") < 2 * reasoning_tokens(h, "low"),
    "limit_ignored": lambda h: choice(h, max_tokens=4)["finish_reason"] == "stop",
    "tool_call_as_prose": lambda h: "AB-1041" in (h.answer(ORDERS, tools=h.tools) or ""),
    "tool_call_broken_json": lambda h: not arguments(h).endswith("}"),
    "tool_call_off_schema": lambda h: "order_id" not in json.loads(arguments(h)),
    "tool_calls_share_index": lambda h: (
        {d[0]["index"] for d in deltas(h.chunks(ORDERS, tools=h.tools), "tool_calls")} == {0}
    ),
    "invalid_structured_output": lambda h: h.answer("Hi", response_format={"type": "json_object"})[0] != "{",
    "no_finish_reason": lambda h: h.chunks("Hi")[-2]["choices"][0]["finish_reason"] is None,
    "malformed_chunks": lambda h: h.chunks("Hi")[1]["choices"][0]["index"] != 0,
    "usage_missing": lambda h: h.usage("Hi") is None,
    "usage_wrong_total": lambda h: (u := h.usage("Hi"))["total_tokens"] != u["prompt_tokens"] + u["completion_tokens"],
    "stream_usage_missing": lambda h: h.usage("Hi") and h.usage("Hi", stream=True) is None,
    "stream_usage_higher": lambda h: h.usage("Hi", stream=True)["prompt_tokens"] > h.usage("Hi")["prompt_tokens"],
    "reasoning_counted_twice": lambda h: h.usage("Hi", stream=True, max_tokens=4)["completion_tokens"] == 8,
    "cache_writes_unreported": lambda h: "cache_write_tokens" not in h.usage(DOCUMENT)["prompt_tokens_details"],
    "wrong_model": lambda h: h.post("Hi").json()["model"] != "kimi-k3-sim",
    "random_5xx": lambda h: h.post("Hi").status_code >= 500,
    "down": lambda h: h.get("/v1/models").status_code == h.post("Hi").status_code == 503,
    "no_done": lambda h: "[DONE]" not in h.post("Hi", stream=True).text,
    "keep_alives": lambda h: h.post("Hi", stream=True).text[0] == ":" and h.post("Hi").text[0] == "\n",
    "empty_opening_chunk": lambda h: h.chunks("Hi")[0]["choices"] == [],
    "usage_in_choice": lambda h: any("usage" in each for each in h.chunks("Hi")[-1]["choices"]),
    "running_usage": lambda h: h.chunks("Hi")[3].get("usage", {}).get("completion_tokens") == 3,
    "cached_tokens_flat": lambda h: "cached_tokens" in h.usage("Hi"),
    "prompt_cache_hit_tokens": lambda h: "prompt_cache_hit_tokens" in h.usage("Hi"),
    "reasoning_field": lambda h: "reasoning" in h.message("Hi"),
    "fixed_temperature": lambda h: h.post("Hi", temperature=0).status_code == 400,
    "no_named_tool_choice": lambda h: h.post(ORDERS, tools=h.tools, tool_choice=NAMED).status_code == 400,
    "max_tokens_only": lambda h: choice(h, max_completion_tokens=4)["finish_reason"] == "stop",
    "max_completion_tokens_only": lambda h: choice(h, max_tokens=4)["finish_reason"] == "stop",
    "unknown_fields_refused": lambda h: h.post("Hi", top_k=1).status_code == 422,
    "limit_counts_against_window": lambda h: h.post(DOCUMENT, max_tokens=3000).status_code == 400,
    "output_limit_lowered": lambda h: h.post("Hi", max_tokens=10**6).status_code == 200,
    "overflow_without_numbers": lambda h: "4096" not in h.post(DOCUMENT * 3).text,
    "overflow_private_code": lambda h: "context" not in h.post(DOCUMENT * 3).text,
    "overflow_flat_body": lambda h: "message" in h.post(DOCUMENT * 3).json(),
    "serves_more": lambda h: h.post(DOCUMENT * 3).status_code == 200,
    "advertises_nothing": lambda h: "4096" not in h.get("/v1/models").text,
    "throttled": lambda h: "retry-after" in h.post("Hi").headers,
    "long_reasoning": lambda h: choice(h, max_tokens=1000)["finish_reason"] == "length",
    "checkpoint_blocks": lambda h: h.post(DOCUMENT) and not hits(h, DOCUMENT),
    "hits_slightly_over": lambda h: h.post(DOCUMENT) and hits(h, DOCUMENT) > h.usage(DOCUMENT)["prompt_tokens"],
    "one_call_a_turn": lambda h: len(h.message(ORDERS, tools=h.tools)["tool_calls"]) == 1,
    "empty_thoughts": lambda h: reasoning_tokens(h, "max") == 3 and "reasoning_content" not in h.message("Hi"),
    "controls_refused": lambda h: h.post("Hi", stop="x").status_code == 400,
    "other_roles_refused": lambda h: h.post([{"role": "developer", "content": "Hi"}]).status_code == 400,
    "replies_filtered": lambda h: any(choice(h)["finish_reason"] == "content_filter" for _ in range(30)),
    "blank_roles": lambda h: h.chunks("Hi")[2]["choices"][0]["delta"].get("role") == "",
    "typed_parts": lambda h: isinstance(h.answer("Hi"), list),
    "throttled_for_a_spell": lambda h: [h.post("Hi").status_code for _ in range(10)][-1] == 429,
    "wait_in_body": lambda h: "retry in" in [h.post("Hi").text for _ in range(10)][-1],
    "forgetful": lambda h: len(recalled(h.answer(h.planted(0, facts=40)))) < 40,
}


@pytest.mark.parametrize("switch", SYMPTOMS)
def test_a_symptom_shows_only_with_its_switch(serve, switch):
    always = {"error_rate": 1, "throttle_every": 1}
    assert SYMPTOMS[switch](serve(switch, **always))
    assert not SYMPTOMS[switch](serve(**always))


def test_any_key_is_accepted(serve):
    assert serve("any_key_accepted", api_key="right").sdk.models.list().data
