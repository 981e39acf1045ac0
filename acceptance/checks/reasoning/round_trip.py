"""Passes the assistant's message back, and looks for its reasoning in what the model then reads.

A 200 proves nothing. Reasoning has arrived when `prompt_tokens` grows with it, or a fact planted in it comes back.
"""

from dataclasses import dataclass
from typing import Any, Literal

from acceptance.checks.contract import Contract
from acceptance.checks.probing import MODES, Cost, Outlook, Probe, Prober, user
from acceptance.checks.tools.probe import ORDER_TOOL, call_problem
from acceptance.corpus.planted import Fact, invent_facts, question_on
from acceptance.corpus.synthetic import synthetic_text
from acceptance.endpoint.dialects import REASONING_FIELDS
from acceptance.endpoint.reply import Reply
from acceptance.endpoint.request import Message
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
    assert contract.reasoning
    return ("tool_loop", "turns") if contract.reasoning.keep == "all" else ("tool_loop",)


def counted(exchange: Exchange, stub: Exchange) -> bool | None:
    """Did the reasoning add to `prompt_tokens`? None if the counts cannot say."""
    least = (exchange.read(Passback).chars - len(_STUB)) // 10  # no tokenizer packs prose that tightly
    if not exchange.usage.prompt or not stub.usage.prompt or least < 4:
        return None
    return exchange.usage.prompt - stub.usage.prompt >= least


@dataclass(frozen=True, repr=False)
class _Conversation:
    prober: Prober
    shape: Shape
    stream: bool
    fact: Fact
    opening: Message
    assistant: Message
    made_up: bool

    def rewritten(self, field: str, reasoning: str) -> Message:
        dropped = (*REASONING_FIELDS, "reasoning_details")
        return {key: value for key, value in self.assistant.items() if key not in dropped} | {field: reasoning}

    async def go_on(self, step: str, assistant: Message, fact: Fact | None = None, answer: bool = False) -> Exchange:
        field = next((name for name in REASONING_FIELDS if assistant.get(name)), None)
        # A turn lies between, so that a host that keeps only the latest reasoning shows.
        after = [
            user("Thank you."),
            {"role": "assistant", "content": "You are welcome."},
            user(question_on([self.fact])),
        ]
        if self.shape == "tool_loop":
            after = [
                {"role": "tool", "tool_call_id": call["id"], "content": "Shipped."} for call in assistant["tool_calls"]
            ]

        def observe(reply: Reply) -> Passback:
            returned = fact is not None and fact.is_in(f"{reply.reasoning}\n{reply.answer}")
            chars = len(assistant[field]) if field else 0
            return Passback(shape=self.shape, field=field, chars=chars, returned=returned, made_up=self.made_up)

        asked = await self.prober.ask(
            step,
            [self.opening, assistant, *after],
            observe,
            stream=self.stream,
            output_tokens=None if answer else 16,
            fields=_fields(self.shape),
        )
        return asked.exchange

    async def plant(self, step: str, field: str, answer: bool) -> Exchange:
        fact = Fact(self.fact.name, self.prober.random.randrange(100_000, 1_000_000))
        reasoning = f"{fact.line}\n{synthetic_text(_PLANTED_CHARS, self.prober.random)}"
        return await self.go_on(step, self.rewritten(field, reasoning), fact, answer)


def _fields(shape: Shape) -> dict[str, Any]:
    return {"tools": [ORDER_TOOL]} if shape == "tool_loop" else {}


async def _open(prober: Prober, shape: Shape, stream: bool) -> _Conversation | None:
    (fact,) = invent_facts(1, prober.random)
    order = prober.random.randrange(10_000, 100_000)
    text = f"Look up order {order}. {question_on([fact])}" if shape == "tool_loop" else "Count from 1 to 3."
    for _ in range(3):
        asked = await prober.ask(
            "opening", [user(text)], lambda _: Passback(shape=shape), stream=stream, fields=_fields(shape)
        )
        reply = asked.reply
        if not reply.ok:
            return None
        if reply.reasoning.strip():
            break
    assistant, made_up = reply.message, shape == "tool_loop" and call_problem(reply) is not None
    if made_up:
        function = {"name": "get_order", "arguments": f'{{"order_id": "{order}"}}'}
        assistant = assistant | {
            "content": "",
            "tool_calls": [{"id": "call00001", "type": "function", "function": function}],
        }
    return _Conversation(prober, shape, stream, fact, user(text), assistant, made_up)


async def _pass_back(prober: Prober) -> None:
    assert prober.contract.reasoning
    shapes, wanted = shapes_of(prober.contract), prober.contract.reasoning.field
    for shape, stream in ((shape, stream) for shape in shapes for stream in MODES):
        conversation = await _open(prober, shape, stream)
        if conversation is None:
            continue
        unchanged = await conversation.go_on("unchanged", conversation.assistant)
        if not unchanged.ok:
            continue
        field: str = wanted
        stub = await conversation.go_on("stub", conversation.rewritten(field, _STUB))
        if stub.refused and (native := unchanged.read(Passback).field) not in (None, field):
            field = str(native)  # a loud refusal of a name that is not the host's own misleads no one
            stub = await conversation.go_on("stub", conversation.rewritten(field, _STUB))

        shown, lost = False, False
        for _ in range(_SAMPLES // len(shapes) // len(MODES)):
            # An answer is paid for only until the counts are seen to move.
            sample = await conversation.plant("planted", field, answer=not shown)
            shown = bool(counted(sample, stub))
            lost |= sample.ok and not shown and not sample.read(Passback).returned
        if lost:
            await conversation.plant("other_field", next(name for name in REASONING_FIELDS if name != field), True)


def _estimate(outlook: Outlook) -> Cost:
    ways = len(shapes_of(outlook.contract)) * len(MODES)
    brief = outlook.small(_SAMPLES + ways, prompt=190)
    return Cost.total(
        [outlook.small(2 * ways, prompt=130), Cost(brief.requests, brief.input_tokens, 16 * brief.requests)]
    )


ROUND_TRIP = Probe("round_trip", _pass_back, _estimate)
