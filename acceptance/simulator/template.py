"""The chat template: a request becomes a prompt, which is a run of parts that can be cut at any token."""

from array import array
from dataclasses import dataclass, replace
from zlib import crc32

import msgspec

from acceptance.simulator.request import Job, Message
from acceptance.simulator.tokenizer import decode, encode

PREAMBLE_TOKENS = 36


@dataclass(frozen=True)
class Part:
    kind: str  # a role, or "reasoning", "call", "tools" or "marker"
    message: int | None  # None for what the template adds around the messages
    text: str
    tokens: "array[int]"


Prompt = list[Part]


def render(job: Job) -> Prompt:
    chat = job.chat
    prompt = [_marker(job.effort if job.settings.has("effort_misses_cache") else "preamble", None, PREAMBLE_TOKENS)]
    if chat.tools:
        prompt.append(_text("tools", None, msgspec.json.encode([tool.function for tool in chat.tools]).decode()))
    last_user = max((index for index, message in enumerate(chat.messages) if message.role == "user"), default=0)
    drops_all = job.settings.has("reasoning_dropped") or job.sometimes("reasoning_dropped_sometimes")
    for index, message in enumerate(chat.messages):
        prompt.append(_marker(message.role, index, 3))
        if message.role == "assistant" and not drops_all:
            prompt.append(_text("reasoning", index, _reasoning(job, message, earlier_turn=index < last_user)))
        prompt.append(_text(message.role, index, message.text))
        for call in message.tool_calls or ():
            prompt.append(_text("call", index, f"{call.function.name}({call.function.arguments})"))
        prompt.append(_marker("end", index, 1))
    return [*prompt, _marker("assistant", None, 3)]


def size(prompt: Prompt) -> int:
    return sum(len(part.tokens) for part in prompt)


def without(prompt: Prompt, start: int, end: int) -> Prompt:
    """The prompt less the tokens from `start` up to `end`."""
    kept = []
    for part in prompt:
        head, tail = part.tokens[: max(start, 0)], part.tokens[max(end, 0) :]
        if len(head) + len(tail) >= len(part.tokens):
            kept.append(part)
        elif head or tail:
            text = "" if part.kind == "marker" else decode(head + tail)
            kept.append(replace(part, text=text, tokens=head + tail))
        start, end = start - len(part.tokens), end - len(part.tokens)
    return kept


def _reasoning(job: Job, message: Message, earlier_turn: bool) -> str:
    has = job.settings.has
    if earlier_turn and has("reasoning_dropped_across_turns", "reasoning_tool_turns_only"):
        return ""
    if message.tool_calls and has("reasoning_dropped_in_tool_loops"):
        return ""
    if has("reasoning_content_unread"):
        return message.reasoning or ""
    return message.reasoning_content or message.reasoning or ""


def _text(kind: str, message: int | None, text: str) -> Part:
    return Part(kind, message, text, encode(text))


def _marker(name: str, message: int | None, tokens: int) -> Part:
    special = crc32(name.encode()) | 1 << 31  # far above the vocabulary
    return Part("marker", message, "", array("I", [special] * tokens))
