"""Passes the assistant's message back, and looks for its reasoning in what the model then reads.

A 200 proves nothing. Reasoning has arrived when the prompt's count grows with it, or a fact planted in it comes back.
"""

from dataclasses import dataclass
from typing import Literal

from acceptance.checks.contract import Contract
from acceptance.checks.probing import MODES, Cost, Inputs, Probe, Prober
from acceptance.checks.reasoning.terms import ReasoningTerms
from acceptance.checks.tools.probe import ORDER_TOOL
from acceptance.checks.tools.problems import call_problem
from acceptance.corpus.planted import Fact, invent_facts, puzzle, question_on
from acceptance.corpus.synthetic import synthetic_text
from acceptance.endpoint.conversation import Assistant, Conversation, Reasoning, Tool, ToolCall, ToolResult, Turn, User
from acceptance.endpoint.reply import Reply
from acceptance.evidence import Exchange, Record

Shape = Literal["tool_loop", "turns"]

_SAMPLES = 32  # over all shapes and modes: a fault that comes once in six then shows 997 times in 1,000
_PLANTED_CHARS = 240
_STUB = "Done."  # some hosts refuse a tool call that comes back with no reasoning at all


class Passback(Record):
    shape: Shape
    field: str | None = None  # under which the reasoning went back
    chars: int = 0  # of that reasoning
    returned: bool = False  # the planted fact came back
    made_up: bool = False  # the model made no usable tool call, so the suite wrote one


def shapes_of(contract: Contract) -> tuple[Shape, ...]:
    return ("tool_loop", "turns") if contract.terms(ReasoningTerms).keep == "all" else ("tool_loop",)


def counted(exchange: Exchange, stub: Exchange) -> bool | None:
    """Did the reasoning add to the count of the prompt? None if the counts cannot say."""
    least = (exchange.read(Passback).chars - len(_STUB)) // 10  # no tokenizer packs prose that tightly
    if not exchange.usage.prompt or not stub.usage.prompt or least < 4:
        return None
    return exchange.usage.prompt - stub.usage.prompt >= least


@dataclass(frozen=True, repr=False)
class _Opened:
    """A conversation whose first reply has come."""

    prober: Prober
    shape: Shape
    stream: bool
    fact: Fact
    opening: User
    assistant: Assistant
    made_up: bool

    async def go_on(
        self, step: str, reasoning: Reasoning | None = None, fact: Fact | None = None, answer: bool = False
    ) -> Exchange:
        """With this reasoning in place of the model's own, if any is given."""
        assistant = self.assistant.with_reasoning(reasoning) if reasoning else self.assistant
        sent = assistant.reasoning or Reasoning("")
        # A turn lies between, so that a host that keeps only the latest reasoning shows.
        after: list[Turn] = [User("Thank you."), Assistant.saying("You are welcome."), User(question_on([self.fact]))]
        if self.shape == "tool_loop":
            after = [ToolResult("Shipped.", call.id) for call in assistant.calls]

        def observe(reply: Reply) -> Passback:
            back = fact is not None and fact.is_in(f"{reply.reasoning}\n{reply.answer}")
            return Passback(
                shape=self.shape, field=sent.field, chars=len(sent.text), returned=back, made_up=self.made_up
            )

        turns = [self.opening, assistant, *after]
        conversation = Conversation(turns, self.stream, None if answer else 16, tools=tools_for(self.shape))
        return (await self.prober.ask(step, conversation, observe)).exchange

    async def plant(self, step: str, field: str, answer: bool) -> Exchange:
        fact = Fact(self.fact.name, self.prober.random.randrange(100_000, 1_000_000))
        reasoning = f"{fact.line}\n{synthetic_text(_PLANTED_CHARS, self.prober.random)}"
        return await self.go_on(step, Reasoning(reasoning, field), fact, answer)


def tools_for(shape: str) -> list[Tool]:
    return [ORDER_TOOL] if shape == "tool_loop" else []


def made_up_call(order: int) -> ToolCall:
    return ToolCall("call00001", ORDER_TOOL.name, f'{{"order_id": "{order}"}}')


async def _open(prober: Prober, shape: Shape, stream: bool) -> _Opened | None:
    (fact,) = invent_facts(1, prober.random)
    order = prober.random.randrange(10_000, 100_000)
    opening = first = User(
        f"Look up order {order}. {question_on([fact])}" if shape == "tool_loop" else "Count from 1 to 3."
    )
    for attempt in range(3):
        if attempt:  # the question may have been too easy to need a thought
            opening = User(
                f"{puzzle(prober.random)}\n\n{first.text}" if shape == "tool_loop" else puzzle(prober.random)
            )
        conversation = Conversation([opening], stream, tools=tools_for(shape))
        reply = (await prober.ask("opening", conversation, lambda _: Passback(shape=shape))).reply
        if not reply.ok:
            return None
        if reply.reasoning.strip():
            break
    made_up = shape == "tool_loop" and call_problem(reply, [ORDER_TOOL], forced=True) is not None
    assistant = reply.turn.with_calls(made_up_call(order)) if made_up else reply.turn
    return _Opened(prober, shape, stream, fact, opening, assistant, made_up)


async def _pass_back(prober: Prober) -> None:
    shapes, wanted = shapes_of(prober.contract), prober.contract.terms(ReasoningTerms).field
    for shape, stream in ((shape, stream) for shape in shapes for stream in MODES):
        conversation = await _open(prober, shape, stream)
        if conversation is None:
            continue
        unchanged = await conversation.go_on("unchanged")
        if not unchanged.ok:
            continue
        field: str = wanted
        stub = await conversation.go_on("stub", Reasoning(_STUB, field))
        if stub.refused and (native := unchanged.read(Passback).field) not in (None, field):
            field = str(native)  # a loud refusal of a name that is not the host's own misleads no one
            stub = await conversation.go_on("stub", Reasoning(_STUB, field))

        shown, lost = False, False
        for _ in range(_SAMPLES // len(shapes) // len(MODES)):
            # An answer is paid for only until the counts are seen to move.
            sample = await conversation.plant("planted", field, answer=not shown)
            shown = bool(counted(sample, stub))
            lost |= sample.ok and not shown and not sample.read(Passback).returned
        if lost and (others := [name for name in prober.contract.provider.route.reasoning_fields if name != field]):
            await conversation.plant("other_field", others[0], True)


def _estimate(inputs: Inputs) -> Cost:
    ways = len(shapes_of(inputs.contract)) * len(MODES)
    brief = inputs.small(_SAMPLES + ways, prompt=190)
    return Cost.total(
        [inputs.small(2 * ways, prompt=130), Cost(brief.requests, brief.input_tokens, 16 * brief.requests)]
    )


ROUND_TRIP = Probe("round_trip", _pass_back, _estimate)
