"""The simplest call and structured answer, often enough to show a fault that comes now and then."""

from dataclasses import replace

from acceptance.checks.probing import MODES, Probe, Prober
from acceptance.checks.tools.problems import answer_problem, call_problem
from acceptance.corpus.planted import invent_facts, question_on
from acceptance.endpoint.conversation import AnswerSchema, Conversation, Tool, User
from acceptance.endpoint.endpoint import Asked
from acceptance.evidence import Record

_CALLS, _STRUCTURES = 13, 6  # in each mode; 26 calls show a fault that comes once in six, 99 times in 100
_NAME = "get_order"
_ORDER = {
    "type": "object",
    "properties": {"order_id": {"type": "string", "description": "The number of the order"}},
    "required": ["order_id"],
    "additionalProperties": False,
}
ORDER_TOOL = Tool(_NAME, "Look up one order", _ORDER)
_LOCKER = {
    "type": "object",
    "properties": {"name": {"type": "string"}, "locker_number": {"type": "integer"}},
    "required": ["name", "locker_number"],
    "additionalProperties": False,
}


class Attempt(Record):
    problem: str | None = None


async def _call_tools(prober: Prober) -> None:
    async def ask(step: str, request: Conversation) -> Asked:
        forced = request.tool_choice is not None
        return await prober.ask(
            step, request, lambda reply: Attempt(problem=call_problem(reply, request.tools, forced))
        )

    for stream in MODES:
        for number in range(_CALLS):
            first, second = prober.random.sample(range(10_000, 100_000), 2)
            orders = f"order {first}" if number % 2 else f"order {first} and order {second}, both at once"
            request = Conversation([User(f"Look up {orders}.")], stream, tools=[ORDER_TOOL])
            exchange = (await ask("auto", request)).exchange
            if exchange.refused:
                break
            if exchange.ok and exchange.read(Attempt).problem == "no_call":
                # The model may decline a tool. The host must deliver a call that is required.
                await ask("required", replace(request, tool_choice="required"))


async def _ask_for_json(prober: Prober) -> None:
    for stream in MODES:
        for fact in invent_facts(_STRUCTURES, prober.random):
            question = User(f"{fact.line}\n\n{question_on([fact])} Answer in JSON.")
            request = Conversation([question], stream, answer_schema=AnswerSchema("locker", _LOCKER))
            await prober.ask("structured", request, lambda reply: Attempt(problem=answer_problem(reply, _LOCKER)))


CALLS = Probe("tool_calls", _call_tools, lambda inputs: inputs.small(2 * _CALLS, prompt=110, answer=30))
STRUCTURED = Probe("structured", _ask_for_json, lambda inputs: inputs.small(2 * _STRUCTURES, prompt=60))
