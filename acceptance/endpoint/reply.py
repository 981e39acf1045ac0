"""A reply as it was decoded. It holds text, so it lives in memory only."""

from dataclasses import dataclass, field
from typing import Any

from acceptance.evidence import Failure, Timing, Usage

# Harmless ways of a host, which reports note
QUIRKS = {
    "no_done": "streams end without [DONE]",
    "keep_alives": "keep-alive comments come between chunks",
    "empty_opening": "streams open with a chunk that has no choices",
    "usage_in_choice": "usage comes inside the choice",
    "running_usage": "usage is repeated as a running total",
    "unindexed_calls": "streamed tool calls carry no index",
}


@dataclass(repr=False)
class Reply:
    timing: Timing
    status: int | None = None
    headers: dict[str, str] = field(default_factory=dict)  # names in lower case
    failure: Failure | None = None
    error: str = ""  # the error body or event, or what the transport said
    id: str | None = None
    model: str | None = None
    fingerprint: str | None = None
    finish_reason: str | None = None
    usage: Usage = field(default_factory=Usage)
    answer: str = ""
    reasoning: str = ""
    reasoning_field: str | None = None
    message: dict[str, Any] = field(default_factory=dict)  # the whole assistant message, fit to be passed back
    quirks: frozenset[str] = frozenset()
    token_times: list[float] = field(default_factory=list)  # seconds, for each chunk that carried tokens
    objects: list[Any] = field(default_factory=list)  # every JSON object, if the decoder was told to keep them

    @property
    def ok(self) -> bool:
        return self.failure is None

    @property
    def tool_calls(self) -> list[dict[str, Any]]:
        calls: list[dict[str, Any]] = self.message.get("tool_calls", [])
        return calls
