"""One request on its way through the host, and the means by which a fault acts on it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, Generic, Literal, NamedTuple, NoReturn, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from acceptance.simulator.completion import Reply
from acceptance.simulator.dialect import Dialect
from acceptance.simulator.interruptions import Interruption
from acceptance.simulator.parameters import Parameters
from acceptance.simulator.request import Request

T = TypeVar("T")


class Policy(Struct, frozen=True):
    """How the host means to serve a request. The defaults are a healthy host's."""

    window: int
    cache_block: int | None  # None for no cache
    reasoning_tokens: int  # the usual length
    cut: Literal["start", "middle", "end", "half"] | None = None  # what a prompt that overflows loses
    drops_turns: bool = False  # before any cut
    spared: bool = False  # from both
    replicas: int | None = None
    hits_save_time: bool = True
    extra_wait_s: float = 0
    timeout_s: float | None = None  # of a proxy, for the first token
    reply: Reply | None = None  # in place of the model's
    obeys_limit: bool = True
    buffers_stream: bool = False


@dataclass(eq=False)
class Job:
    """Holds the host as it was when the request came. The later fields are filled as the request passes the stages."""

    id: str
    number: int  # among the host's attempts
    headers: Mapping[str, str]
    body_bytes: int
    settings: Parameters
    dialect: Dialect
    effects: "Mapping[Stage[Any], Sequence[Effect]]"
    random: Random
    marks: set[str]  # the host's own, for faults that outlast the request that sets them off
    running: "list[Job]"  # likewise the host's own

    request: Request = field(init=False)
    policy: Policy = field(init=False)
    sent_tokens: int = 0
    cut_tokens: int = 0
    hits: int = 0
    found: list[str] = field(default_factory=list)  # the lines of the prompt that answer its question

    def apply(self, stage: "Stage[T]", value: T) -> T:
        """The value as the faults at this stage leave it."""
        for effect in self.effects.get(stage, ()):
            if effect.when(self):
                value = effect.change(self, value)
        return value

    @property
    def kept_tokens(self) -> int:
        return self.sent_tokens - self.cut_tokens

    @property
    def overflows(self) -> bool:
        room = self.request.output_limit if self.dialect.limit_counts else None
        return self.sent_tokens + (room or 1) > self.policy.window


Condition = Callable[[Job], object]
Value = Callable[[Job], object] | str | float | tuple[str, ...] | dict[str, str] | None


class Effect(NamedTuple):
    stage: "Stage[Any]"
    change: Callable[[Job, Any], Any]
    when: Condition


def _always(job: Job) -> bool:
    return True


@dataclass(frozen=True, eq=False)
class Stage(Generic[T]):
    """A point in a request's life where faults may change a value. They act in the order of their declarations."""

    as_named: bool = False  # or else in the order in which the settings name them

    def changes(self, change: Callable[[Job, T], T], when: Condition = _always) -> Effect:
        return Effect(self, change, when)

    def sets(self, when: Condition = _always, **fields: Value) -> Effect:
        """Sets fields of the value, each to a constant or to a function of the job."""

        def change(job: Job, value: Any) -> Any:
            return replace(value, **{name: new(job) if callable(new) else new for name, new in fields.items()})

        return Effect(self, change, when)

    def raises(self, interruption: Callable[[Job], Interruption], when: Condition = _always) -> Effect:
        def change(job: Job, _: T) -> NoReturn:
            raise interruption(job)

        return Effect(self, change, when)
