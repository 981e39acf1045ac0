"""Sends long prompts with planted facts. The context and overflow probes share it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from acceptance.checks.context.reading import WEAK_RECALL, Reading, Trial
from acceptance.checks.context.sizing import SIZING, Sizing, found_in
from acceptance.checks.probing import PREFLIGHT, Prober, user
from acceptance.corpus.planted import Fact, facts_about, plant, question_on
from acceptance.endpoint.endpoint import HEALTH, Observer
from acceptance.endpoint.refusals import numbers_in
from acceptance.endpoint.reply import Reply
from acceptance.endpoint.request import Message
from acceptance.errors import Stopped
from acceptance.evidence import Evidence

GAUGE_ROOM = 16
_TURNS = 12


@dataclass(frozen=True, repr=False)
class LongPrompt:
    serial: int
    tokens: int
    salt: str
    facts: list[Fact]
    passages: list[str]  # with the facts planted

    def messages(self, chat: bool = False, question_first: bool = False) -> list[Message]:
        question = question_on(self.facts)
        paragraphs = [self.salt, *([question] if question_first else []), *self.passages]
        if not chat:
            return [user("\n\n".join([*paragraphs, question]))]
        step = -(-len(paragraphs) // _TURNS)
        turns = (user("\n\n".join(paragraphs[start : start + step])) for start in range(0, len(paragraphs), step))
        noted = {"role": "assistant", "content": "Noted."}
        return [*(message for turn in turns for message in (turn, noted)), user(question)]


@dataclass(repr=False)
class Reader:
    prober: Prober
    sizing: Sizing
    hints: set[int] = field(default_factory=set)  # figures from refusals; an echo could be among them, so not recorded
    _serials: Iterator[int] = field(default_factory=lambda: count(1))

    @classmethod
    def of(cls, prober: Prober) -> "Reader":
        if (ending := prober.evidence.ending(SIZING.name)) and ending.cause:
            raise Stopped(ending.cause, ending.reason or "")
        return cls(prober, sizing_in(prober.evidence))

    def room(self, window: int) -> int:
        return self.sizing.room(window, self.prober.contract.provider.max_output_tokens)

    def prompt(self, tokens: int) -> LongPrompt:
        prober, sizing = self.prober, self.sizing
        tokens = max(tokens, sizing.frame_tokens)
        facts = facts_about(sizing.names(), prober.random)
        filler = sizing.filler(prober.corpus, tokens - sizing.frame_tokens)
        return LongPrompt(next(self._serials), tokens, prober.salt(), facts, plant(filler, facts))

    async def read(
        self, step: str, prompt: LongPrompt, room: int, chat: bool = False, others: Sequence[Fact] = (), **options: Any
    ) -> Trial:
        """Asks for every fact. If the misses look like a cut, asks again, since a model that forgot gets another go."""
        found, asks, question_first = "0" * len(prompt.facts), 0, False

        def observe(reply: Reply) -> Reading:
            either = "".join(map(max, found, found_in(reply, prompt.facts)))
            foreign = found_in(reply, others).count("1")
            return Reading(
                prompt=prompt.serial, planned=prompt.tokens, found=either, asks=asks + 1, chat=chat, foreign=foreign
            )

        while True:
            messages = prompt.messages(chat, question_first)
            trial = await self._send(step, messages, prompt.tokens, room, observe, **options)
            found = trial.reading.found
            in_doubt = trial.fate == "doubtful" or (trial.fate == "truncated" and not trial.lost)
            if not in_doubt or self.sizing.control < WEAK_RECALL:
                return trial
            if found.count("1") < 2 and not question_first:
                question_first = True  # the end may be gone, and the question with it
            elif trial.fate == "doubtful" and trial.gap and not asks:
                asks = 1
            else:
                return trial

    async def gauge(self, window: int) -> Trial:
        """Only asks whether this size is accepted, with next to no output room to blur the limit."""
        prompt = self.prompt(window - GAUGE_ROOM)
        reading = Reading(prompt=prompt.serial, planned=prompt.tokens)
        return await self._send("gauge", prompt.messages(), prompt.tokens, GAUGE_ROOM, lambda _: reading)

    async def _send(
        self, step: str, messages: list[Message], tokens: int, room: int, observe: Observer, **options: Any
    ) -> Trial:
        # A stream survives a long prefill better, but only if it comes with a count.
        counted = any(e.stream and e.usage.prompt for e in self.prober.evidence.exchanges(PREFLIGHT))
        options.setdefault("stream", counted)
        asked = await self.prober.ask(
            step, messages, observe, errors_count=True, input_tokens=tokens, output_tokens=room, **options
        )
        trial = Trial(asked.exchange, self.sizing.control)
        if trial.fate == "refused":
            self.hints.update(numbers_in(asked.reply.error))
        return trial


def sizing_in(evidence: Evidence) -> Sizing:
    sizing = evidence.observed(SIZING.name, Sizing)
    assert sizing
    return sizing


def trials(evidence: Evidence, probe: str, *steps: str, first_asks: bool = False) -> list[Trial]:
    """Each prompt's last word, or with `first_asks` its first."""
    control, asks = sizing_in(evidence).control, defaultdict(list)
    for exchange in evidence.exchanges(probe, *steps):
        if exchange.step != HEALTH:
            asks[exchange.read(Reading).prompt].append(exchange)
    return [Trial(exchanges[0 if first_asks else -1], control) for exchanges in asks.values()]
