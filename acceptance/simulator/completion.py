"""What the host sends back, by whichever route."""

from typing import Literal

from msgspec import Struct

Finish = Literal["end", "limit", "calls"]
Channel = Literal["reasoning", "answer", "call"]


class Call(Struct, frozen=True):
    id: str
    name: str
    arguments: list[str]


class Reply(Struct, frozen=True):
    """What the model wrote. Each string in a list is one token."""

    reasoning: list[str] = []
    answer: list[str] = []
    calls: list[Call] = []
    finish: Finish = "end"
    reasoning_tokens: int = 0  # wherever a fault has put them

    @property
    def tokens(self) -> int:
        return len(self.reasoning) + len(self.answer) + sum(len(call.arguments) for call in self.calls)


class Usage(Struct, frozen=True):
    input: int  # cached tokens included
    output: int  # reasoning included
    reasoning: int
    hits: int | None
    writes: int | None
    shown: bool = True
    shows_cache: bool = True


class Completion(Struct, frozen=True):
    id: str
    model: str
    fingerprint: str | None
    reply: Reply
    finish: Finish | None
    input_tokens: int
    hits: int
    writes: int

    def usage(self, output: int) -> Usage:
        """Once that many tokens have been made."""
        return Usage(self.input_tokens, output, min(self.reply.reasoning_tokens, output), self.hits, self.writes)


class Delta(Struct, frozen=True):
    """What one step of decoding adds to a stream."""

    channel: Channel
    call: Call | None
    index: int  # of the call
    text: str
    first: bool  # of its channel, or of its call
    last: bool
    made: int  # tokens of the whole reply so far
