"""What a client asks for, by whichever route."""

from typing import Any, Literal

from msgspec import Struct

Role = Literal["system", "developer", "user", "assistant", "tool"]


class Function(Struct, frozen=True):
    """A tool on offer, or a call of one."""

    name: str
    description: str | None = None
    parameters: dict[str, Any] | None = None
    arguments: str = ""


class Turn(Struct, frozen=True):
    role: Role
    text: str
    reasoning: str
    calls: list[Function]


class Request(Struct, frozen=True):
    turns: list[Turn]
    stream: bool
    wants_usage: bool  # at the end of a stream
    output_limit: int | None
    effort: str  # "low", "high" or "max"
    tools: list[Function]
    tool_use: Literal["none", "auto", "required"] | Function
    parallel_calls: bool
    wants_json: bool
    schema: dict[str, Any] | None  # of that JSON
    endless: bool  # the model is not to stop of its own accord
    affinity: str | None  # pins a replica
    forbids_truncation: bool
