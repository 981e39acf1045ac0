"""The ways in which a request ends without a completion. Any stage may raise one, and the gateway carries it out."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple


class Interruption(Exception):
    pass


class Refusal(Interruption):
    """An error, which the front puts in its own shape. With status 200 it is an event in a stream."""

    def __init__(self, status: int, message: str, headers: Mapping[str, str] | None = None, **details: Any) -> None:
        self.status = status
        self.message = message
        self.headers = headers or {}
        self.details = details


@dataclass
class Reset(Interruption):
    """Nothing more is sent, and the connection is reset this long after the request came."""

    after_s: float = 0


@dataclass
class Page(Interruption):
    """A proxy answers in the host's place."""

    status: int
    title: str | None = None  # of a page of HTML
    location: str | None = None


class Frame(NamedTuple):
    """A well-formed response, split where the text of its answer goes."""

    before: bytes
    after: bytes
    chunk: Callable[[str], bytes]  # adds text to a stream without ending it


Writes = Iterable[tuple[bytes, float]]  # each with the seconds to wait after it


@dataclass
class RawBody(Interruption):
    """A 200 whose body a breakage writes."""

    writes: Callable[[Frame], Writes]
