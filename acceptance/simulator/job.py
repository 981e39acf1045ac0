"""One request on its way through the host."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any

from acceptance.simulator.dialect import Dialect
from acceptance.simulator.model.template import Prompt
from acceptance.simulator.parameters import Parameters
from acceptance.simulator.request import Request


@dataclass(eq=False)
class Job:
    """Holds the host as it was when the request came. The later fields are filled as the request passes the stages."""

    id: str
    number: int  # among the host's attempts
    headers: Mapping[str, str]
    body_bytes: int
    settings: Parameters
    dialect: Dialect
    effects: "Sequence[tuple[object, Callable[[Job, Any], Any]]]"  # of the faults that are on, each with its stage
    random: Random
    state: dict[str, int]  # shared by the host's jobs, for faults that outlast the request that sets them off
    running: "list[Job]"  # likewise shared

    request: Request = field(init=False)
    window: int = field(init=False)
    prompt: Prompt = field(init=False)
    sent_tokens: int = 0
    kept_tokens: int = 0
    hits: int = 0
    found: list[str] = field(default_factory=list)  # the lines of the prompt that answer its question

    @property
    def overflows(self) -> bool:
        room = self.request.output_limit if self.dialect.limit_counts else None
        return self.sent_tokens + (room or 1) > self.window
