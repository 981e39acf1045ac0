"""The stages of a request's life, in order, each with the value that a fault may change there."""

from msgspec import Struct

from acceptance.simulator.completion import Completion, Delta, Reply, Usage
from acceptance.simulator.dialect import Dialect
from acceptance.simulator.interruptions import Refusal
from acceptance.simulator.job import Policy, Stage
from acceptance.simulator.model.template import Prompt
from acceptance.simulator.request import Request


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
POLICY = Stage[Policy]()
PROMPT = Stage[Prompt]()  # before any cut
OVERFLOW = Stage[Refusal | None]()  # of a prompt that is too long and is not cut; None is an empty reply
CACHE = Stage[CacheMatch]()

# The model's work
FORGETTING = Stage[float]()  # the chance of missing each line
RECALL = Stage[list[str]]()  # the lines that it will copy
DRAFT = Stage[Reply]()  # before the output limit cuts it
REPLY = Stage[Reply]()

# The response
COMPLETION = Stage[Completion]()
DELTA = Stage[Delta]()
USAGE = Stage[Usage]()
