"""What the host sends back, by whichever route."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

Finish = Literal["end", "limit", "calls"]


class Call(Struct, frozen=True):
    id: str
    name: str
    arguments: list[str]


Channel = Literal["reasoning", "answer"] | Call


class Delta(Struct, frozen=True):
    """What one step of decoding adds to a stream."""

    channel: Channel
    index: int  # of the call
    text: str
    first: bool  # of its channel
    last: bool
    made: int  # tokens of the whole reply so far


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

    def deltas(self, steps: Iterator[int]) -> Iterator[Delta]:
        """`steps` says how many tokens go into each. None spans two channels."""
        channels: list[tuple[Channel, int, list[str]]] = [("reasoning", 0, self.reasoning), ("answer", 0, self.answer)]
        channels += ((call, index, call.arguments) for index, call in enumerate(self.calls))
        before = 0
        for channel, index, tokens in channels:
            end, count = 0, len(tokens)
            while end < count:
                start, end = end, min(end + next(steps), count)
                yield Delta(channel, index, "".join(tokens[start:end]), start == 0, end == count, before + end)
            before += count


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
