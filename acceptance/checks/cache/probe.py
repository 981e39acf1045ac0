"""Asks about fresh documents in rounds: cold, a second time to prime, then new questions."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from acceptance.checks.cache.hits import Hits, Visit
from acceptance.checks.context.reading import starved
from acceptance.checks.probing import MODES, Cost, Outlook, Probe, Prober, user
from acceptance.corpus.filler import passages, take
from acceptance.corpus.planted import Fact, invent_facts, plant, question_on
from acceptance.corpus.tokens import ESTIMATE
from acceptance.endpoint.endpoint import Asked
from acceptance.endpoint.reply import Reply
from acceptance.endpoint.request import Message
from acceptance.errors import Stopped

_PREFIX_TOKENS = 24_000  # so that blocks of 1,500 tokens cost no more than a few percent
_ROUNDS = (6, 11, 16)  # more are added only while the timing or the grades are undecided
_QUESTION_MODES = (True, False, True)
_QUESTIONS, _FACTS_ASKED = 6, 2
_KEPT_DOCUMENTS = 3
_TOO_LONG = ("overflow", "size_cap", "refused")


@dataclass(frozen=True, repr=False)
class _Document:
    prober: Prober
    round: int
    paragraphs: list[str]
    facts: list[Fact]
    room: int
    affinity: str

    def asked_for(self, number: int) -> list[Fact]:
        """Rotates with the round, since some depths are easier and cold requests must not get them all."""
        return self.facts[(number + self.round) % _QUESTIONS :: _QUESTIONS]

    def messages(self, number: int) -> list[Message]:
        return [user("\n\n".join([*self.paragraphs, question_on(self.asked_for(number))]))]

    def changed_at(self, index: int) -> "_Document":
        return replace(self, paragraphs=[*self.paragraphs[:index], self.prober.salt(), *self.paragraphs[index:]])

    async def ask(self, step: str, number: int, messages: list[Message] | None = None, **options: Any) -> Asked:
        def observe(reply: Reply) -> Visit:
            facts, text = self.asked_for(number), reply.answer or reply.reasoning
            score = sum(fact.is_in(text) for fact in facts) / len(facts)
            return Visit(round=self.round, score=score)

        messages = messages or self.messages(number)
        return await self.prober.ask(
            step, messages, observe, output_tokens=self.room, affinity=self.affinity, **options
        )


def _prefix_tokens(outlook: Outlook, window: int) -> int:
    assert outlook.contract.cache
    return outlook.contract.cache.prefix_tokens or min(_PREFIX_TOKENS, window * 3 // 4 - 256)


async def _fresh(prober: Prober, round: int, stream: bool = True) -> _Document:
    """A new document, asked about once. It is halved until the host takes it: the window is another clause's matter."""
    promised = prober.contract.context.min_tokens if prober.contract.context else None
    window = min(filter(None, (promised, prober.advertised_window)), default=10 * _PREFIX_TOKENS)
    refusals = sum(exchange.failure in _TOO_LONG for exchange in prober.evidence.exchanges(prober.name, "cold"))
    tokens = _prefix_tokens(prober, window) >> refusals
    facts, source = invent_facts(_QUESTIONS * _FACTS_ASKED, prober.random), passages(prober.corpus, prober.random)
    filler = take(source, 4 * tokens)
    filler = take(iter(filler), 4 * tokens * (tokens - 14 * len(facts)) // max(1, ESTIMATE.count("\n\n".join(filler))))
    room = min(prober.contract.provider.max_output_tokens, max(64, (window >> refusals) // 10))
    salt = prober.salt()
    document = _Document(prober, round, [salt, *plant(filler, facts)], facts, room, salt.split()[0])
    exchange = (await document.ask("cold", 0, stream=stream)).exchange
    if exchange.failure in _TOO_LONG and tokens > 512:
        return await _fresh(prober, round, stream)
    if not exchange.ok and not Hits(prober.evidence, prober.name).of("cold"):
        raise Stopped(str(exchange.failure), f"A document of about {tokens:,} tokens got {exchange.ending}.")
    return document


async def _round(prober: Prober, round: int) -> _Document:
    document = await _fresh(prober, round)
    if round:
        # Times a request with no prefill. It also keeps two replicas that take turns from being primed one each.
        await prober.ask("spacer", [user(f"{prober.salt()}\n\nSay OK.")], output_tokens=16, affinity=document.affinity)
    await document.ask("prime", 1)
    for number, stream in enumerate(_QUESTION_MODES, 2):
        await document.ask("question", number, stream=stream)
    return document


async def _visit(rounds: tuple[int, ...], prober: Prober) -> None:
    document = await _round(prober, 0)
    for stream in MODES:
        repeat = await document.ask("repeat", 4, stream=stream)
    if repeat.reply.ok and not starved(repeat.exchange):
        answer = {"role": "assistant", "content": repeat.reply.answer or "Noted."}
        await document.ask("next_turn", 5, [*document.messages(4), answer, user(question_on(document.asked_for(5)))])
    sizes = [len(paragraph) for paragraph in document.paragraphs]
    middle = next(index for index in range(len(sizes) + 1) if sum(sizes[:index]) >= sum(sizes) / 2)
    await document.changed_at(middle).ask("mid_change", 5)
    await document.changed_at(1).ask("early_change", 5)
    await _fresh(prober, 0, stream=False)

    for round in range(1, rounds[0]):
        await _round(prober, round)
    with suppress(Stopped):
        for round in range(rounds[0], rounds[-1]):
            hits = Hits(prober.evidence, prober.name)
            if round in rounds and not hits.undecided:
                break
            await _round(prober, round)


def _cost(outlook: Outlook, cold: int, warm: int) -> Cost:
    prefix, small = _prefix_tokens(outlook, outlook.likely_window), outlook.small(cold + warm, answer=30)
    return Cost(cold + warm, (cold + warm) * prefix + small.input_tokens, small.output_tokens, warm * prefix)


def _visit_cost(rounds: int, outlook: Outlook) -> Cost:
    return Cost.total([_cost(outlook, rounds + 3, 4 * rounds + 3), outlook.small(rounds - 1, 20, 0)])


async def _outlast_silence(prober: Prober) -> None:
    """The first question after the pause warms the cache again, so each sample needs a document of its own."""
    assert prober.contract.cache
    pause, due = prober.contract.cache.retention_s or 0, []
    clock = asyncio.get_running_loop().time

    async def come_back(document: _Document, at: float) -> None:
        while (left := at - clock()) > 0:
            prober.progress(f"silent for {left:.0f} s more")
            await asyncio.sleep(min(1, left))
        await document.ask("after", 3)

    try:
        for round in range(_KEPT_DOCUMENTS):
            document = await _fresh(prober, round)
            await document.ask("prime", 1)
            await document.ask("question", 2)
            due.append(asyncio.create_task(come_back(document, clock() + pause)))
        await asyncio.gather(*due)
    finally:
        for task in due:
            task.cancel()
        await asyncio.gather(*due, return_exceptions=True)


def _silence_cost(outlook: Outlook) -> Cost:
    assert outlook.contract.cache
    return replace(
        _cost(outlook, _KEPT_DOCUMENTS, 3 * _KEPT_DOCUMENTS), waits_s=outlook.contract.cache.retention_s or 0
    )


def cache_probe(rounds: tuple[int, ...]) -> Probe:
    """`rounds` are the counts at which it stops, if all is decided."""
    return Probe("cache", partial(_visit, rounds), partial(_visit_cost, rounds[0]))


CACHE = cache_probe(_ROUNDS)
RETENTION = Probe("retention", _outlast_silence, _silence_cost, weekly=True)
