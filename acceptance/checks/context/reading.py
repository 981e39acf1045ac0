"""What one long prompt shows: whether it arrived whole and, if not, what became of it. Pure."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from acceptance.checks.context.gaps import CERTAIN, SUSPICIOUS, Gap, longest_gap
from acceptance.evidence import Exchange, Record

Ending = Literal[
    "whole",
    "truncated",
    "refused",
    "size_cap",
    "timeout",
    "cut_off",  # the connection ended before the first token
    "server_error",
    "empty_reply",
    "output_budget",
    "doubtful",  # the counts look right, but the facts cannot confirm them
]

_FEWEST_TO_TELL = 6  # facts that came back
_PLACES = {"truncated_start": "the start", "truncated_middle": "the middle", "truncated_end": "the end"}


class Reading(Record):
    """The facts of an exchange that carried planted facts."""

    prompt: int = 0  # the same for every exchange about one prompt
    planned: int  # prompt tokens, foretold from the endpoint's counts on small requests
    found: str = ""  # "1" or "0" for each fact, from the start of the prompt to its end, over all asks so far
    in_answer: str | None = None  # the same for this reply's answer alone, which is all that an application reads
    asks: int = 1  # how often each missing fact has been asked for
    chat: bool = False
    foreign: int = 0  # facts of other sessions in the reply
    padded: bool = False  # a short prompt, padded to the bytes of the one that was refused

    @property
    def recall(self) -> float:
        return self.found.count("1") / len(self.found) if self.found else 0.0

    @property
    def answered(self) -> str:
        return self.found if self.in_answer is None else self.in_answer


@dataclass(frozen=True)
class Trial:
    exchanges: tuple[Exchange, ...]  # the first, and any that followed it up
    control: float  # recall on the short control
    can_copy: bool  # the model copies well enough for its misses to mean something

    @property
    def exchange(self) -> Exchange:
        return self.exchanges[0]

    @cached_property
    def reading(self) -> Reading:
        readings = (exchange.read(Reading) for exchange in reversed(self.exchanges))
        return next(reading for reading in readings if not reading.padded)

    @property
    def gap(self) -> Gap | None:
        reading = self.reading
        usable = self.can_copy and reading.asks and self.exchange.finish_reason != "length"
        return longest_gap(reading.found, reading.asks, self.control) if usable else None

    @property
    def undercounted(self) -> bool:
        counted, planned = self.exchange.usage.prompt, self.reading.planned
        return bool(counted and counted < 0.98 * planned - 16)

    @property
    def prompt(self) -> int:
        """Tokens sent: the endpoint's count if that is near the plan, else the plan."""
        counted, planned = self.exchange.usage.prompt, self.reading.planned
        return counted if counted and not self.undercounted and counted <= 1.02 * planned + 16 else planned

    @property
    def window(self) -> int:
        return self.prompt + self.exchange.output_limit

    @property
    def used(self) -> int:
        return self.prompt + self.exchange.charged.output_tokens

    @property
    def cut_off_early(self) -> bool:
        """Cut off before its output limit, as when the window is smaller than prompt plus limit."""
        exchange = self.exchange
        return exchange.finish_reason == "length" and (exchange.usage.completion or 0) < exchange.output_limit - 2

    @property
    def ending(self) -> Ending:
        exchange, reading = self.exchange, self.reading
        match exchange.failure:
            case "overflow":
                return "refused"
            case "refused" | "auth" | "not_found":
                return "refused" if all(padded.ok for padded in self.exchanges[1:]) else "size_cap"
            case "size_cap" | "timeout":
                return exchange.failure
            case "reset" | "unfinished" if not exchange.timing.chunks:
                return "cut_off"
            case str():
                return "server_error"
        if not (exchange.answer_chars or exchange.reasoning_chars or (exchange.usage.completion or 0) > 1):
            return "empty_reply"
        if self.undercounted:
            return "truncated"
        if (
            "0" in reading.found
            and exchange.finish_reason == "length"
            and (self.can_copy or exchange.reasoning_used_limit)
        ):
            return "output_budget"
        if not self.can_copy or not reading.found:
            return "whole" if exchange.usage.prompt else "doubtful"
        if (gap := self.gap) and gap.suspicious:
            return "truncated" if reading.asks > 1 and gap.chance <= CERTAIN else "doubtful"
        return "whole" if reading.asks and reading.found.count("1") >= 2 else "doubtful"

    @property
    def arrived(self) -> bool:
        """Whole, or at least counted in full, with misses that look like forgetting and not like a cut."""
        if self.ending != "doubtful" or not self.exchange.usage.prompt:
            return self.ending == "whole"
        return self.reading.found.count("1") >= _FEWEST_TO_TELL and not self.lost and not self.exchange.flaw

    @property
    def lost(self) -> Gap | None:
        """Where a truncated prompt was cut, if the facts show it."""
        gap = self.gap
        return gap if gap and gap.chance <= SUSPICIOUS else None

    @property
    def cause(self) -> str:
        if self.ending == "truncated":
            return self.lost.cause if self.lost else "truncated"
        return {"refused": "limit_too_low", "cut_off": "timeout"}.get(self.ending, self.ending)

    @property
    def description(self) -> str:
        """What became of the prompt, as a sentence."""
        exchange, reading = self.exchange, self.reading
        sent = f"A{' chat' if reading.chat else ' prompt'} of about {self.prompt:,} tokens ({exchange.mode})"
        silence = f"{(exchange.timing.silence_ms or 0) / 1000:,.3g} s of silence"
        match self.ending:
            case "truncated":
                return f"{sent} was answered as if all were well, but {self._loss}."
            case "size_cap":
                return f"{sent} got HTTP {exchange.status}: its {exchange.request_bytes:,} bytes are over a size cap."
            case "timeout" | "cut_off":
                return f"{sent} got {exchange.ending}, after {silence}."
            case "empty_reply":
                return f"{sent} got HTTP 200 and an empty reply."
            case "output_budget":
                return f"{sent} was cut off after {exchange.charged.output_tokens:,} output tokens, short of an answer."
            case "doubtful":
                hits = f"{reading.found.count('1')} of its {len(reading.found)} planted facts"
                return f"{sent} got HTTP 200, but only {hits} came back, which does not show that it arrived whole."
            case "refused" if exchange.failure != "overflow":
                return f"{sent} got a refusal (HTTP {exchange.status})."
        return f"{sent} got {exchange.ending}."

    @property
    def _loss(self) -> str:
        counted, signs = self.exchange.usage.prompt, []
        if self.undercounted:
            signs.append(f"only {counted:,} tokens were counted")
        if gap := self.lost:
            low, high = gap.depths
            missing = f"all {gap.length} facts planted from {low:.0%} to {high:.0%} of its depth are missing"
            signs.append(
                f"{_PLACES[gap.cause]} was lost: {missing if gap.length > 1 else 'the fact planted there is missing'}, "
                f"while {self.reading.found.count('1')} of the other {gap.of - gap.length} came back"
            )
        lied = " The usage figures do not show the cut" if counted and not self.undercounted else ""
        return " and ".join(signs) + (f".{lied}" if lied else "")
