"""A front is one API by which the host is spoken to. Only a front knows the fields of its wire."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from acceptance.simulator.completion import Completion, Delta
from acceptance.simulator.dialect import Dialect
from acceptance.simulator.faults.switch import Switch
from acceptance.simulator.interruptions import Frame, Refusal
from acceptance.simulator.job import Job
from acceptance.simulator.request import Request


class Writer(Protocol):
    """One completion as a body, or as a stream: its opening before the first token, its chunks, and its closing."""

    def body(self) -> bytes: ...
    def opening(self) -> bytes: ...
    def chunk(self, delta: Delta) -> bytes: ...
    def closing(self) -> bytes: ...


@dataclass(frozen=True, eq=False)
class Front:
    path: str
    key_header: str  # where a key may stand, other than as a bearer token
    dialects: Mapping[str, Dialect]  # one for each name that the settings accept
    switches: Sequence[Switch]  # those about its wire, which act on no other front
    parse: Callable[[Job, object], Request]  # from the decoded JSON; may raise a Refusal
    writer: Callable[[Job, Completion], Writer]
    error: Callable[[Job, Refusal], bytes]
    frame: Callable[[Job], Frame]
    describe: Callable[[Job, str], object]  # the JSON for a GET of a path, such as the model list, or None
