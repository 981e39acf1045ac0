"""From a conversation to a request's body."""

from base64 import b64encode

import msgspec

from acceptance.endpoint.conversation import (
    Assistant,
    Conversation,
    Image,
    Reasoning,
    System,
    Text,
    Tool,
    ToolCall,
    ToolResult,
    Turn,
)
from acceptance.endpoint.request import Request, RequestStyle
from acceptance.endpoint.route import Body
from acceptance.endpoint.routes.chat import dialects

EFFORT_FIELD = "reasoning_effort"


def encode(conversation: Conversation, model: str, extra_body: Body, style: RequestStyle) -> Body:
    choice, schema = conversation.tool_choice, conversation.answer_schema
    usage = {"include_usage": True, **extra_body.get("stream_options", {})}
    controls = {
        "stream": conversation.stream,
        "stream_options": conversation.stream and style.stream_options and usage,
        EFFORT_FIELD: conversation.effort,
        "tools": [_tool(tool) for tool in conversation.tools],
        "tool_choice": {"type": "function", "function": {"name": choice.name}} if isinstance(choice, Tool) else choice,
        "response_format": schema
        and {"type": "json_schema", "json_schema": {"name": schema.name, "strict": True, "schema": schema.schema}},
        "stop": list(conversation.stop),
        "ignore_eos": conversation.ignore_eos,
    }
    return {
        "model": model,
        **extra_body,
        style.limit_field: conversation.output_tokens,
        **{name: value for name, value in controls.items() if value},
        **(dialects.REJECT_OVERFLOW if conversation.refuse_overflow else {}),
        "messages": [_message(turn) for turn in conversation.turns],
    }


def limited(body: Body, usual_limit: int, style: RequestStyle) -> Request:
    """The limit goes under the name that this host obeys."""
    stated = (body.get(name) for name in dialects.OUTPUT_LIMIT_FIELDS)
    limit = next((n for n in stated if type(n) is int and n > 0), usual_limit)
    rest = {name: value for name, value in body.items() if name not in dialects.OUTPUT_LIMIT_FIELDS}
    choices = body["n"] if type(body.get("n")) is int and body["n"] > 1 else 1
    return Request(msgspec.json.encode(rest | {style.limit_field: limit}), bool(body.get("stream")), limit * choices)


def _tool(tool: Tool) -> Body:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}


def _message(turn: Turn) -> Body:
    if isinstance(turn, Assistant):
        return _assistant(turn)
    content = turn.content if isinstance(turn.content, str) else [_part(part) for part in turn.content]
    if isinstance(turn, ToolResult):
        return {"role": "tool", "tool_call_id": turn.call_id, "content": content}
    return {"role": "system" if isinstance(turn, System) else "user", "content": content}


def _part(part: Text | Image) -> Body:
    if isinstance(part, Text):
        return {"type": "text", "text": part.text}
    return {"type": "image_url", "image_url": {"url": f"data:{part.media_type};base64,{b64encode(part.data).decode()}"}}


def _assistant(turn: Assistant) -> Body:
    message: Body = {"role": "assistant", "content": turn.text, **turn.extras}
    for reasoning in (part for part in turn.parts if isinstance(part, Reasoning)):
        if reasoning.text:
            field = reasoning.field or dialects.REASONING_FIELDS[0]
            message[field] = message.get(field, "") + reasoning.text
        if reasoning.sealed:
            message[dialects.SEALED_REASONING] = reasoning.sealed
    return message | ({"tool_calls": [_call(call) for call in turn.calls]} if turn.calls else {})


def _call(call: ToolCall) -> Body:
    function = {"name": call.name, "arguments": call.arguments}
    return {**({"id": call.id} if call.id else {}), "type": "function", "function": function, **call.extras}
