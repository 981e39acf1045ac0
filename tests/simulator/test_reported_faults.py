"""Each reported fault shows its symptom on its report's trigger, and a healthy host does not."""

import json

import pytest


def tool(name, **properties):
    parameters = {"type": "object", "properties": properties}
    return {"type": "function", "function": {"name": name, "parameters": parameters}}


def said(role, content, **fields):
    return {"role": role, "content": content, **fields}


def parts(*texts):
    return [{"type": "text", "text": text} for text in texts]


def note(text, question="Copy note_1."):
    return f"<note_1>{text}</note_1>\n\n{question}"


def deltas(host, messages, **fields):
    return [choice["delta"] for chunk in host.chunks(messages, **fields) for choice in chunk["choices"]]


def text(host, messages, **fields):
    return "".join(delta.get("content", "") for delta in deltas(host, messages, **fields))


def fragments(host, messages, key, **fields):
    calls = [call for delta in deltas(host, messages, **fields) for call in delta.get("tool_calls", ())]
    return [call["function"][key] for call in calls if key in call["function"]]


def choice(host, messages, **fields):
    return host.post(messages, **fields).json()["choices"][0]


def finish(host, messages, **fields):
    return host.chunks(messages, **fields)[-2]["choices"][0]["finish_reason"]


def argument(host, value, kind=("string", "null")):
    asked = note(json.dumps({"value": value}), "Call save with note_1.")
    [call] = host.message(asked, tools=[tool("save", value={"type": kind})])["tool_calls"]
    return json.loads(call["function"]["arguments"])["value"]


def structured(host, value):
    schema = {"type": "object", "properties": {key: {"type": "string"} for key in value}}
    form = {"type": "json_schema", "json_schema": {"schema": schema}}
    return json.loads(host.answer(note(json.dumps(value)), response_format=form))


def under(**schema):
    return {"type": "json_schema", "json_schema": {"schema": {"type": "object", **schema}}}


def character(host, field):
    form = under(properties={"character": field}, **{"$defs": {"Name": NAMES}})
    return json.loads(host.answer("Who is Biff?", response_format=form))["character"]


def runs_away(host, message):
    form = under(properties={"questionType": {"type": "string"}})
    replies = [choice(host, message, response_format=form, max_tokens=1000) for _ in range(12)]
    return any(c["finish_reason"] == "length" and c["message"]["content"].split() == RUNAWAY for c in replies)


def calls(host, messages, tools=None, **fields):
    return [call["function"] for call in host.message(messages, tools=tools or TOOLS, **fields).get("tool_calls", ())]


def adds_up(usage):
    return usage["total_tokens"] == usage["prompt_tokens"] + usage["completion_tokens"]


def most_reasoning(host):
    return max(host.usage("Hi", max_tokens=9)["completion_tokens_details"]["reasoning_tokens"] for _ in range(6))


TOOLS = [tool("get_order", order_id={"type": "string"}), tool("get_time")]
ORDER, ORDERS = "Where is order A-17?", "Where are orders A-17 and B-23?"
FACT, QUESTION = "The code for Brelmont is 7001.", "What is the code for Brelmont?"
CALLS = [{"id": "a", "type": "function", "function": {"name": "get_order", "arguments": "{}"}}]
LOOP = [said("user", ORDER), said("assistant", None, tool_calls=CALLS), said("tool", '{"a": 1}', tool_call_id="a")]
BESIDE = [LOOP[0], said("assistant", parts(FACT), tool_calls=CALLS), LOOP[2], said("user", QUESTION)]
AROUND = 'Say "one moment while I look", call get_order for A-17, then say " after".'
TWICE = note("{}", "Call get_time with note_1. Call get_order with note_1.")
NAMES, RUNAWAY = {"enum": ["Alice", "Biff"]}, ["{", '"questionType":']
SWAPPED = [
    LOOP[0],
    said("assistant", None, tool_calls=[*CALLS, {"id": "b", "function": {"name": "get_time", "arguments": "{}"}}]),
    said("tool", "14:05", tool_call_id="b"),
    said("tool", "shipped", tool_call_id="a"),
]

# A look at the host, what it finds on a healthy one, and what it finds with the fault.
SYMPTOMS = {
    "zero_argument_call_streams_empty": (lambda h: "".join(fragments(h, TWICE, "arguments", tools=TOOLS)), "{}{}", ""),
    "text_before_call_dropped": (lambda h: all("look" in text(h, AROUND, tools=TOOLS) for _ in "abc"), True, False),
    "text_after_call_dropped": (lambda h: h.answer(AROUND, tools=TOOLS).split()[-1], "after", "look"),
    "thinking_off_ignored": (lambda h: "reasoning_content" in h.message("Hi", enable_thinking=False), False, True),
    "prompt_tokens_exclude_cached": (lambda h: adds_up(h.usage(h.planted(500))), True, False),
    "none_string_becomes_null": (lambda h: argument(h, "none"), "none", None),
    "json_in_answer_becomes_call": (lambda h: finish(h, LOOP, tools=TOOLS), "stop", "tool_calls"),
    "seed_ignored": (lambda h: len({h.answer("Write a tweet.", seed=1, temperature=1.5) for _ in "ab"}), 1, 2),
    "later_system_messages_dropped": (
        lambda h: FACT in h.answer([said("system", "Be brief."), said("system", FACT), said("user", QUESTION)]),
        True,
        False,
    ),
    "parallel_false_ignored": (
        lambda h: len(h.message(ORDERS, tools=TOOLS, parallel_tool_calls=False)["tool_calls"]),
        1,
        2,
    ),
    "cut_call_reported_as_complete": (
        lambda h: finish(h, ORDER, tools=TOOLS, max_tokens=3, enable_thinking=False),
        "length",
        "tool_calls",
    ),
    "reasoning_exceeds_completion": (lambda h: most_reasoning(h) > 9, False, True),
    "schema_keys_reordered": (lambda h: next(iter(structured(h, {"steps": "a", "final": "b"}))), "steps", "final"),
    "empty_tool_calls_on_text_reply": (lambda h: h.message(LOOP, tools=TOOLS).get("tool_calls"), None, []),
    "digit_string_loses_underscores": (lambda h: argument(h, "123_456"), "123_456", "123456"),
    "call_ids_repeat_across_turns": (
        lambda h: len({h.message(m, tools=TOOLS)["tool_calls"][0]["id"] for m in (ORDER, [*LOOP, LOOP[0]])}),
        2,
        1,
    ),
    "tool_calls_finish_without_a_call": (
        lambda h: [
            (c := choice(h, "Hello, how are you?", tools=TOOLS, tool_choice="required"))["finish_reason"],
            len(c["message"]["tool_calls"]),
        ],
        ["tool_calls", 1],
        ["tool_calls", 0],
    ),
    "stream_has_no_role": (lambda h: deltas(h, "Hi")[0].get("role"), "assistant", None),
    "phantom_empty_tool_call": (
        lambda h: h.message(LOOP, tools=TOOLS).get("tool_calls"),
        None,
        [{"id": "", "type": "function"}],
    ),
    "developer_message_dropped": (
        lambda h: FACT in h.answer([said("developer", FACT), said("user", QUESTION)]),
        True,
        False,
    ),
    "only_last_text_part_kept": (lambda h: FACT in h.answer([said("user", parts(FACT, QUESTION))]), True, False),
    "completion_id_changes_per_chunk": (lambda h: len({chunk["id"] for chunk in h.chunks("Hi")}) > 1, False, True),
    "parts_beside_calls_dropped": (lambda h: FACT in text(h, BESIDE), True, False),
    "stop_fires_inside_reasoning": (lambda h: h.answer("Say yes.", stop="with care"), "yes", None),
    "held_back_tail_never_flushed": (lambda h: text(h, note("a </thi")), "a </thi", "a "),
    "call_name_repeated_in_deltas": (lambda h: len(fragments(h, ORDER, "name", tools=TOOLS)) > 1, False, True),
    "stop_prefix_leaks_in_stream": (
        lambda h: text(h, "Count from 1 to 9.", stop="3, 4, 5").rstrip(),
        "1, 2,",
        "1, 2, 3, 4,",
    ),
    "first_answer_token_lost": (
        lambda h: [h.answer("Say 408.", reasoning_effort=effort) == "408" for effort in ("low", "none")],
        [True, True],
        [False, True],
    ),
    "json_schema_loses_non_ascii": (
        lambda h: structured(h, {"a": "größte Bären"})["a"],
        "größte Bären",
        "groste Baren",
    ),
    "html_entities_decoded": (lambda h: argument(h, "&amp;&#39;&#x3c;"), "&amp;&#39;&#x3c;", "&'<"),
    "logprobs_ignored_unstreamed": (
        lambda h: bool(choice(h, "Hi", logprobs=True, top_logprobs=5)["logprobs"]),
        True,
        False,
    ),
    "null_argument_becomes_string": (lambda h: argument(h, None), None, "null"),
    "multi_token_stop_missed_streamed": (
        lambda h: [text(h, note("one more time today"), stop=stop) for stop in ("more time", "time")],
        ["one ", "one more "],
        ["one more time today", "one more time"],
    ),
    "enum_behind_ref_unconstrained": (
        lambda h: [character(h, field) for field in (NAMES, {"$ref": "#/$defs/Name"})],
        ["Biff", "Biff"],
        ["Biff", {"name": "Biff"}],
    ),
    "response_format_suppresses_tools": (lambda h: len(calls(h, ORDER, response_format=under())), 1, 0),
    "tool_results_paired_by_position": (lambda h: h.answer(SWAPPED).split()[0], "shipped", "14:05"),
    "tool_choice_treated_as_auto": (
        lambda h: [
            len(calls(h, ORDER, tool_choice="none")),
            len(calls(h, LOOP, tool_choice="required")),
            calls(h, ORDER, tool_choice=tool("get_time"))[0]["name"],
        ],
        [0, 1, "get_time"],
        [1, 0, "get_order"],
    ),
    "string_arguments_stripped": (lambda h: argument(h, "  if x:\n    y\n"), "  if x:\n    y\n", "if x:\n    y"),
    "arguments_as_object": (lambda h: calls(h, ORDER)[0]["arguments"], '{"order_id": "A-17"}', {"order_id": "A-17"}),
    "json_schema_whitespace_runaway": (
        lambda h: [runs_away(h, message) for message in ("465564867", ORDER)],
        [False, False],
        [True, False],
    ),
    "tool_schema_keywords_dropped": (
        lambda h: "v2" in calls(h, ORDER, [tool("get_order", api={"const": "v2"})])[0]["arguments"],
        True,
        False,
    ),
    "finish_reason_on_every_chunk": (
        lambda h: sum(c["finish_reason"] == "stop" for chunk in h.chunks("Hi") for c in chunk["choices"]) > 1,
        False,
        True,
    ),
    "reasoning_tokens_always_zero": (most_reasoning, 9, 0),
    "tool_result_never_reaches_model": (lambda h: "shipped" in h.answer(SWAPPED), True, False),
    "large_integer_argument_rounded": (
        lambda h: [argument(h, 2**63 - 1, kind) for kind in ("number", "integer")],
        [2**63 - 1, 2**63 - 1],
        [2**63, 2**63 - 1],
    ),
    "cut_reply_says_stop": (
        lambda h: [choice(h, "Hi", max_tokens=2)["finish_reason"], finish(h, "Hi", max_tokens=2)],
        ["length", "length"],
        ["stop", "length"],
    ),
    "literal_think_tag_cuts_answer": (
        lambda h: [h.answer(note("A <think> B")), h.answer(note("A </think> B")), text(h, note("A <think> B"))],
        ["A <think> B", "A </think> B", "A <think> B"],
        ["A", "B", "A <think> B"],
    ),
    "seed_forces_greedy": (
        lambda h: len({h.answer("Write a tweet.", seed=s, temperature=t) for s, t in ((1, 1), (2, 1), (1, 0))}),
        3,
        1,
    ),
}


@pytest.mark.parametrize("name", SYMPTOMS)
def test_symptom_shows_only_with_its_switch(serve, name):
    look, healthy, faulty = SYMPTOMS[name]
    assert (look(serve()), look(serve(name))) == (healthy, faulty)
