"""The points in a request's life where a fault may act, in order, each with the value that it may change there."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, NoReturn, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from acceptance.simulator.completion import Completion, Delta, Reply, Usage
from acceptance.simulator.dialect import Dialect
from acceptance.simulator.interruptions import Interruption, Refusal
from acceptance.simulator.job import Job
from acceptance.simulator.model.template import Prompt
from acceptance.simulator.request import Request

T = TypeVar("T")
Condition = Callable[[Job], object]
Effect = tuple["Stage[Any]", Callable[[Job, Any], Any]]


@dataclass(frozen=True, eq=False)
class Stage(Generic[T]):
    as_named: bool = False  # faults act in the order in which the settings name them, and not as they are declared

    def apply(self, job: Job, value: T) -> T:
        """The healthy value, as the job's faults leave it."""
        for stage, change in job.effects:
            if stage is self:
                value = change(job, value)
        return value

    def changes(self, change: Callable[[Job, T], T], when: Condition | None = None) -> Effect:
        return self, lambda job, value: change(job, value) if when is None or when(job) else value

    def becomes(self, value: T, when: Condition | None = None) -> Effect:
        return self.changes(lambda *_: value, when)

    def sets(self, when: Condition | None = None, **fields: Any) -> Effect:
        def change(job: Job, value: Any) -> Any:
            return replace(value, **fields)

        return self.changes(change, when)

    def raises(self, interruption: Callable[[Job], Interruption], when: Condition | None = None) -> Effect:
        def change(job: Job, _: T) -> NoReturn:
            raise interruption(job)

        return self.changes(change, when)


class CacheMatch(Struct, frozen=True):
    hits: int
    is_repeat: bool  # of a whole earlier prompt
    checkpoint: int  # the hits up to the last point where two prompts parted, or where one ended


# Every request
DIALECT = Stage[Dialect](as_named=True)
ARRIVAL = Stage[str | None]()  # the key that is required

# A request for a completion
ADMISSION = Stage[None]()  # before its body is parsed
REQUEST = Stage[Request]()
RAW_BODY = Stage[None](as_named=True)  # for a breakage that writes the body itself
WINDOW = Stage[int]()
PROMPT = Stage[Prompt]()  # before any cut
TRUNCATION = Stage[Prompt | None]()  # what is kept of a prompt that overflows; None leads on to OVERFLOW
OVERFLOW = Stage[Refusal | None]()  # None is an empty reply
REPLICA = Stage[int]()
CACHE_BLOCK = Stage[int | None]()  # in tokens; None for no cache
CACHE = Stage[CacheMatch]()
QUEUE = Stage[float]()  # seconds of waiting, on top of the overhead
PREFILL = Stage[int]()  # the tokens that take time
FIRST_TOKEN = Stage[float]()  # seconds from arrival

# The model's work
FORGETTING = Stage[float]()  # the chance of missing each line
RECALL = Stage[list[str]]()  # the lines that it will copy
FIXED_REPLY = Stage[Reply | None]()  # in place of the model's
REASONING = Stage[int]()  # its usual length, in tokens
DRAFT = Stage[Reply]()  # before the output limit cuts it
OBEYS_LIMIT = Stage[bool]()
REPLY = Stage[Reply]()

# The response
COMPLETION = Stage[Completion]()
BUFFERED = Stage[bool]()  # whether it is held back until its last token is made
DELTA = Stage[Delta]()
USAGE = Stage[Usage]()
