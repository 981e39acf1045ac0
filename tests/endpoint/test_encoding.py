"""From a conversation to the chat route's wire."""

from acceptance.endpoint.conversation import (
    AnswerSchema,
    Assistant,
    Conversation,
    Image,
    Reasoning,
    System,
    Text,
    Tool,
    ToolCall,
    ToolResult,
    User,
)
from acceptance.endpoint.routes.chat.route import CHAT

TOOL = Tool("find", "Finds it", {"type": "object"})


def encoded(conversation, extra_body=None):
    return CHAT.encode(conversation, "m", extra_body or {}, CHAT.usual_style)


def test_a_control_that_is_not_set_is_not_sent():
    body = encoded(Conversation([User("Hi")], stream=False, output_tokens=9))
    assert body == {"model": "m", "max_tokens": 9, "messages": [{"role": "user", "content": "Hi"}]}


def test_every_kind_of_turn():
    calls = ToolCall("a", "find", "{}", {"signature": "s"}), ToolCall("b", "find", "{")
    turns = [
        System("Be brief."),
        User((Text("See:"), Image("image/png", b"\x89"))),
        Assistant((Reasoning("Hm", "reasoning"), Reasoning("", sealed=[{"data": "x"}]), *calls)),
        ToolResult((Text("1"),), "a"),
    ]
    system, user, assistant, result = encoded(Conversation(turns))["messages"]
    assert system == {"role": "system", "content": "Be brief."}
    assert user["content"] == [
        {"type": "text", "text": "See:"},
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,iQ=="}},
    ]
    assert assistant == {
        "role": "assistant",
        "content": "",
        "reasoning": "Hm",
        "reasoning_details": [{"data": "x"}],
        "tool_calls": [
            {"id": "a", "type": "function", "function": {"name": "find", "arguments": "{}"}, "signature": "s"},
            {"id": "b", "type": "function", "function": {"name": "find", "arguments": "{"}},
        ],
    }
    assert result == {"role": "tool", "tool_call_id": "a", "content": [{"type": "text", "text": "1"}]}


def test_controls_go_over_the_providers_extra_body():
    controls = {"effort": "low", "tools": [TOOL], "tool_choice": TOOL, "answer_schema": AnswerSchema("n", {})}
    body = encoded(Conversation([], stop=["END"], **controls), {"reasoning_effort": "max", "top_k": 1})
    assert (body["reasoning_effort"], body["top_k"], body["stop"]) == ("low", 1, ["END"])
    assert body["tool_choice"] == {"type": "function", "function": {"name": "find"}}
    assert body["response_format"]["json_schema"] == {"name": "n", "strict": True, "schema": {}}
