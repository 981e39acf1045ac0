import json
from pathlib import Path

import jsonschema
import openai
import pytest

from acceptance.corpus.documents import load_documents
from acceptance.corpus.graders import grade
from acceptance.corpus.prompts import question_turns
from acceptance.corpus.questions import load_questions
from acceptance.corpus.tokens import load_tokenizer
from acceptance.simulator import count_tokens, write_tokenizer

ROOT = Path(__file__).parents[2]
FACTS = "The access code for Brelmont is 482913.\nThe access code for Tarvish is 771204."


def test_it_answers_the_sample_questions(serve):
    host, documents = serve(), {document.name: document for document in load_documents(ROOT / "documents")}
    questions = load_questions(ROOT / "criteria/questions.csv", documents.values())
    assert questions
    for question in questions:
        system, user = question_turns(documents[question.document], question.text)
        messages = [{"role": "system", "content": system.text}, {"role": "user", "content": user.text}]
        assert grade(question, host.answer(messages)), question.text


@pytest.mark.parametrize(
    ("prompt", "answer"),
    [
        (f"{FACTS}\n\nWhat is the access code for Tarvish?", "The access code for Tarvish is 771204."),
        (f"Give the access code for Tarvish.\n\n{FACTS}", "The access code for Tarvish is 771204."),
        (f"{FACTS}\nWhat is the code for Tarvish?\n\nAnswer briefly.", "The access code for Tarvish is 771204."),
        (f"{FACTS}\n\nList the codes for:\n\n- Brelmont\n- Tarvish", FACTS),
        (f"{FACTS}\n\nWhat is the access code for Quorval?", "The document does not say."),
        (f"{FACTS}\n\nFor Brelmont and Tarvish, give the code.", FACTS),
        (f"Codes for Brelmont and Tarvish?\n\n{FACTS}\n\nNone may sell, copy or lend.\n\treturn nil", FACTS),
        (FACTS, "The document does not say."),
        ("The gate of Tarvish is 北门 12. Which gate does Tarvish use?", "The gate of Tarvish is 北门 12."),
        ("Count from 1 to 5.", "1, 2, 3, 4, 5"),
        ("Reply with the word ready.", "ready"),
    ],
)
def test_the_reader_finds_the_question_and_copies_lines(serve, prompt, answer):
    assert serve().answer(prompt) == answer


def test_sixty_names_bring_back_sixty_lines_less_those_forgotten(serve):
    host, forgetful = serve(), serve(forget=0.5)
    prompt = host.planted(3000, facts=60)
    assert [line[-7:-1] for line in host.answer(prompt).splitlines()] == [str(700000 + i) for i in range(60)]
    first, second = forgetful.answer(prompt), forgetful.answer(prompt)
    assert first != second
    assert 15 < len(first.splitlines()) < 45


def test_the_written_vocabulary_gives_the_same_counts(serve, tmp_path):
    count, host = load_tokenizer(str(write_tokenizer(tmp_path)), tmp_path).count, serve(window=100_000)
    prose = (ROOT / "documents/master-services-agreement.md").read_text()
    overheads = {host.usage(text)["prompt_tokens"] - count(text) for text in ("Hi", prose * 9, "数据 naïve\r\n\n  x")}
    assert len(overheads) == 1
    assert 3.5 < len(prose) / count_tokens(prose) < 4.5


def test_the_window_is_exact_and_a_refusal_bills_nothing(serve):
    host = serve()
    fits = " the" * (4095 - host.usage("")["prompt_tokens"])
    assert host.usage(fits)["total_tokens"] == 4096
    billed = host.get("/meter").json()
    refused = host.post(fits + " the")
    assert (refused.status_code, refused.json()["error"]["code"]) == (400, "context_length_exceeded")
    assert host.get("/meter").json() == billed | {"attempts": 3}


def test_hits_are_whole_blocks_of_the_shared_prefix_and_expire(serve):
    host = serve()
    text = " the" * 1000
    assert host.hits(text + " one" * 500) == 0
    assert host.hits(text + " two" * 500) == 1024  # the template adds 39 tokens before the text
    assert host.hits("Changed" + text) == 0
    host.simulator.settings = host.simulator.settings.model_copy(update={"cache_ttl_s": 0})
    assert host.hits(text) == 0
    assert host.simulator.meter.cached_tokens == 1024


def test_tokens_come_over_time_and_the_meter_agrees_with_usage(serve, clock):
    host = serve(overhead_ms=20, decode_tokens_per_s=1000)
    chunks = host.chunks("Write a long essay.", max_tokens=150)
    assert clock.now == pytest.approx(0.020 + 0.149)
    assert len(chunks) > 150
    assert chunks[-2]["choices"][0]["finish_reason"] == "length"
    assert chunks[-1]["usage"]["completion_tokens"] == host.simulator.meter.output_tokens == 150


def test_reasoning_grows_with_effort_and_counts_against_the_limit(serve):
    host = serve()
    counts = [host.usage("Hi", reasoning_effort=effort) for effort in ("low", "high", "max")]
    low, high, most = (usage["completion_tokens_details"]["reasoning_tokens"] for usage in counts)
    assert 0 < low < high < most
    choice = host.post("Hi", max_tokens=5).json()["choices"][0]
    assert (choice["message"]["content"], choice["finish_reason"]) == ("", "length")


def test_a_tool_loop_through_the_sdk(serve):
    host = serve()
    weather = {"type": "function", "function": {"name": "get_weather"}}
    options = {"model": "kimi-k3-sim", "tools": [weather, *host.tools]}
    messages = [{"role": "user", "content": "What is the status of orders AB-1041 and AB-2077?"}]
    message = host.sdk.chat.completions.create(messages=messages, **options).choices[0].message
    calls = message.tool_calls
    assert [json.loads(call.function.arguments) for call in calls] == [{"order_id": "AB-1041"}, {"order_id": "AB-2077"}]
    assert (
        not host.sdk.chat.completions.create(messages=messages, tool_choice="none", **options)
        .choices[0]
        .message.tool_calls
    )
    messages += [
        message,
        *({"role": "tool", "tool_call_id": c.id, "content": f"Dock {i}"} for i, c in enumerate(calls)),
    ]
    assert host.sdk.chat.completions.create(messages=messages, **options).choices[0].message.content == "Dock 0\nDock 1"
    assert (
        host.sdk.chat.completions.create(messages=messages, tool_choice="required", **options)
        .choices[0]
        .message.tool_calls
    )


def test_structured_output_fits_its_schema(serve):
    fields = {
        "name": {"type": "string"},
        "code": {"type": "integer", "minimum": 1000},
        "kind": {"enum": ["door", "access"]},
        "tags": {"type": "array", "items": {"$ref": "#/$defs/tag"}, "minItems": 2},
    }
    schema = {"type": "object", "properties": fields, "$defs": {"tag": {"type": "string", "maxLength": 3}}}
    wanted = {"type": "json_schema", "json_schema": {"name": "entry", "schema": schema}}
    found = json.loads(serve().answer(f"{FACTS}\n\nWhat is the code for Tarvish?", response_format=wanted))
    jsonschema.validate(found, schema)
    assert (found["name"], found["code"], found["kind"]) == ("Tarvish", 771204, "access")


def test_speculation_shows_in_chunks_and_metrics(serve):
    host = serve(speculative_tokens=4)
    assert len(host.chunks("Hi", ignore_eos=True, max_tokens=400)) < 250
    assert (
        'vllm:spec_decode_num_accepted_tokens_total{engine="0",model_name="kimi-k3-sim"} 2' in host.get("/metrics").text
    )


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"model": "other"}, 404),
        ({"max_tokens": 0}, 400),
        ({"max_tokens": 10**6}, 400),
        ({"reasoning_effort": "extreme"}, 400),
        ({"messages": []}, 400),
        ({"messages": [{"role": "tool", "tool_call_id": "unknown", "content": "x"}]}, 400),
        ({"tools": [{"function": {"name": "f", "parameters": {"properties": 3}}}]}, 400),
    ],
)
def test_a_bad_request_is_refused(serve, fields, status):
    response = serve().post(**{"messages": "Hi", **fields})
    assert (response.status_code, response.headers["x-acceptance-simulator"]) == (status, "1")


def test_the_key_is_checked_and_requests_are_recorded(serve):
    host = serve(api_key="right")
    with pytest.raises(openai.AuthenticationError):
        host.sdk.models.list()
    assert host.post("Hi", headers={"Authorization": "Bearer right"}).status_code == 200
    received = host.simulator.received[-1]
    assert (received.headers["authorization"], received.body["messages"][0]["content"]) == ("Bearer right", "Hi")
