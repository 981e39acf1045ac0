"""What the driver and its workers tell each other. Both ends are our own processes, so it travels pickled."""

import asyncio
import pickle
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from acceptance.endpoint.access import Access
from acceptance.endpoint.reply import Reply
from acceptance.endpoint.request import Request

GO, STOP = "go", "stop"
_LENGTH_BYTES = 8


@dataclass(frozen=True)
class RequestTemplate:
    """A request with two gaps in its body, so that any number in flight share one copy of the document."""

    request: Request  # without its body
    around: tuple[bytes, bytes, bytes] = field(repr=False)

    def pieces(self, order: "Order") -> tuple[bytes, ...]:
        before, between, after = self.around
        return before, order.opening, between, order.question, after

    def filled(self, order: "Order") -> Request:
        return replace(self.request, body=b"".join(self.pieces(order)))


class Order(NamedTuple):
    """One request, already paid for. A worker sends nothing else."""

    number: int
    template: int
    opening: bytes
    question: bytes
    due_s: float | None  # since GO; None is as soon as a user is free


@dataclass(frozen=True)
class Job:
    access: Access
    timeout_s: float
    templates: list[RequestTemplate]
    users: int  # 0 when orders have due times
    connections: int  # to have ready


class Ready(NamedTuple):
    transport: str


class Result(NamedTuple):
    number: int
    start_s: float  # since GO
    reply: Reply


class Done(NamedTuple):
    """The last word. Orders with no result were never sent."""

    cause: str | None = None
    reason: str = ""


def pack(message: object) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return len(data).to_bytes(_LENGTH_BYTES) + data


def unpack(frame: bytes) -> Any:
    return pickle.loads(frame)


async def read_frame(reader: asyncio.StreamReader) -> bytes:
    """Empty once the other end has gone."""
    try:
        return await reader.readexactly(int.from_bytes(await reader.readexactly(_LENGTH_BYTES)))
    except (asyncio.IncompleteReadError, ConnectionError):
        return b""
