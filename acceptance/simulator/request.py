"""A chat request, and the reasons to refuse one before reading its prompt."""

from dataclasses import dataclass
from random import Random
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from acceptance.simulator.dialects import Dialect
from acceptance.simulator.refusal import Refusal
from acceptance.simulator.settings import Settings

_EFFORTS = {"low": "low", "high": "high", "max": "max"}
_OTHER_EFFORTS = {"none": "low", "minimal": "low", "medium": "high", "xhigh": "max"}
_OPENAI_FIELDS = """
model messages stream stream_options max_tokens max_completion_tokens temperature top_p n stop seed user tools
tool_choice parallel_tool_calls response_format reasoning_effort frequency_penalty presence_penalty logit_bias logprobs
top_logprobs
"""


class Function(Struct):
    name: str
    description: str | None = None
    parameters: dict[str, Any] | None = None
    arguments: str = ""


class Tool(Struct):
    """A tool on offer, a call of one, or the choice of one."""

    function: Function
    id: str = ""


class TextPart(Struct):
    text: str


class Message(Struct):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | list[TextPart] | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    tool_calls: list[Tool] | None = None
    tool_call_id: str | None = None

    @property
    def text(self) -> str:
        return "\n".join(part.text for part in self.content) if isinstance(self.content, list) else self.content or ""


class StreamOptions(Struct):
    include_usage: bool | None = None


class JsonSchema(Struct):
    schema: dict[str, Any] = {}


class ResponseFormat(Struct):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: JsonSchema | None = None


class Chat(Struct):
    model: str
    messages: Annotated[list[Message], Meta(min_length=1)]
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    max_tokens: Annotated[int, Meta(gt=0)] | None = None
    max_completion_tokens: Annotated[int, Meta(gt=0)] | None = None
    temperature: float | None = None
    reasoning_effort: str | None = None
    tools: list[Tool] | None = None
    tool_choice: Literal["none", "auto", "required"] | Tool | None = None
    parallel_tool_calls: bool | None = None
    response_format: ResponseFormat | None = None
    ignore_eos: bool | None = None
    prompt_cache_key: str | None = None
    context_length_exceeded_behavior: str | None = None


@dataclass(frozen=True)
class Job:
    """One request, with the host as it was when the request came."""

    chat: Chat
    settings: Settings
    dialect: Dialect
    random: Random
    id: str

    @property
    def effort(self) -> str:
        return (_EFFORTS | _OTHER_EFFORTS)[self.chat.reasoning_effort or "max"]

    @property
    def output_limit(self) -> int | None:
        limits = (getattr(self.chat, name) for name in self.dialect.limit_fields)
        return next((min(limit, self.settings.max_output_tokens) for limit in limits if limit), None)

    def sometimes(self, switch: str) -> bool:
        return self.settings.has(switch) and self.random.random() < self.settings.intermittent_rate


def parse_chat(body: object, settings: Settings, dialect: Dialect) -> Chat:
    try:
        chat = msgspec.convert(body, Chat)
    except msgspec.ValidationError as error:
        raise Refusal(400, f"Invalid request: {error}") from None
    if chat.model != settings.model:
        raise Refusal(404, f"The model `{chat.model}` does not exist.", code="model_not_found", param="model")
    if "unknown_fields" in dialect.refuses and isinstance(body, dict):
        for name in sorted(body.keys() - _OPENAI_FIELDS.split()):
            raise Refusal(422, f"Extra inputs are not permitted: {name}", param=name)
    _check_limits(chat, settings, dialect)
    _check_options(chat, dialect)
    _check_history(chat, settings)
    return chat


def _check_limits(chat: Chat, settings: Settings, dialect: Dialect) -> None:
    if "max_tokens" in dialect.refuses and chat.max_tokens:
        message = "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens'."
        raise Refusal(400, message, code="unsupported_parameter", param="max_tokens")
    if "both_limits" in dialect.refuses and chat.max_tokens and chat.max_completion_tokens:
        raise Refusal(400, "max_tokens and max_completion_tokens cannot both be set.", param="max_tokens")
    most = settings.max_output_tokens
    for name in dialect.limit_fields:
        if (getattr(chat, name) or 0) > most and not settings.has("output_limit_lowered"):
            raise Refusal(400, f"{name} is too large: this model supports at most {most} output tokens.", param=name)


def _check_options(chat: Chat, dialect: Dialect) -> None:
    if "temperature" in dialect.refuses and chat.temperature not in (None, 1):
        raise Refusal(400, "invalid temperature: only 1 is allowed for this model", param="temperature")
    efforts = _EFFORTS if "other_efforts" in dialect.refuses else _EFFORTS | _OTHER_EFFORTS
    if chat.reasoning_effort is not None and chat.reasoning_effort not in efforts:
        raise Refusal(400, f"reasoning_effort must be one of: {', '.join(efforts)}", param="reasoning_effort")
    if isinstance(chat.tool_choice, Tool):
        if "named_tool" in dialect.refuses:
            raise Refusal(400, "A named tool_choice is incompatible with thinking enabled", param="tool_choice")
        if all(tool.function.name != chat.tool_choice.function.name for tool in chat.tools or ()):
            raise Refusal(400, "tool_choice names a tool that is not in tools.", param="tool_choice")


def _check_history(chat: Chat, settings: Settings) -> None:
    called: set[str] = set()
    for message in chat.messages:
        called.update(call.id for call in message.tool_calls or ())
        if message.role == "tool" and message.tool_call_id not in called:
            raise Refusal(400, "A tool message answers no earlier tool call.", param="messages")
        if settings.has("reasoning_refused") and (message.reasoning_content or message.reasoning):
            raise Refusal(400, "The reasoning_content field is not allowed in input messages.", param="messages")
