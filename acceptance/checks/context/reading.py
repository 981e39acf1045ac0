"""What one long prompt shows: whether it arrived whole and, if not, what became of it. Pure."""

from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from acceptance.evidence import Exchange, Record

Fate = Literal[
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

WEAK_RECALL = 0.5  # a model that does worse on the short control cannot bear witness
_SUSPICIOUS, _CERTAIN = 0.02, 0.001  # the chance of so long a run of misses with nothing cut
_PLACES = {"truncated_start": "the start", "truncated_middle": "the middle", "truncated_end": "the end"}


class Reading(Record):
    """The facts of an exchange that carried planted facts."""

    prompt: int = 0  # the same for every ask about one prompt
    planned: int  # prompt tokens, foretold from the endpoint's counts on small requests
    found: str = ""  # "1" or "0" for each fact, from the start of the prompt to its end; empty if none was asked for
    asks: int = 1  # how often the missing facts have been asked for; `found` holds what any of the asks returned
    chat: bool = False
    foreign: int = 0  # facts of other sessions in the reply

    @property
    def recall(self) -> float:
        return self.found.count("1") / len(self.found) if self.found else 0.0


@dataclass(frozen=True)
class Gap:
    """The longest run of missing facts."""

    start: int
    length: int
    of: int
    chance: float

    @property
    def cause(self) -> str:
        margin = self.of // 20  # hosts often keep a few leading tokens
        if self.start <= margin:
            return "truncated_start"
        return "truncated_end" if self.start + self.length >= self.of - margin else "truncated_middle"

    @property
    def depths(self) -> tuple[float, float]:
        return self.start / (self.of - 1), (self.start + self.length - 1) / (self.of - 1)


def longest_gap(reading: Reading, control: float) -> Gap | None:
    """Judged against the worse of the control and the rest of this prompt, so poor recall is never a gap."""
    found, hits = reading.found, reading.found.count("1")
    if control < WEAK_RECALL or hits < 2 or hits == len(found):
        return None
    length = max(len(list(run)) for bit, run in groupby(found) if bit == "0")
    start, outside = found.index("0" * length), len(found) - length
    control_miss = ((1 - control) * len(found) + 1) / (len(found) + 2)
    miss = max(control_miss**reading.asks, (outside - hits + 1) / (outside + 2))
    at_an_end = start == 0 or start + length == len(found)
    # Models do lose a few neighbouring facts in the middle of a long prompt.
    long_enough = length >= (2 if at_an_end else max(3, len(found) // 12))
    return Gap(start, length, len(found), (hits + 1) * miss**length if long_enough else 1.0)


@dataclass(frozen=True)
class Trial:
    exchange: Exchange
    control: float  # recall on the short control

    @property
    def reading(self) -> Reading:
        return self.exchange.read(Reading)

    @property
    def gap(self) -> Gap | None:
        return None if self.exchange.finish_reason == "length" else longest_gap(self.reading, self.control)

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
    def squeezed(self) -> bool:
        """Cut off before its output limit, as when the window is smaller than prompt plus limit."""
        exchange = self.exchange
        return exchange.finish_reason == "length" and (exchange.usage.completion or 0) < exchange.output_limit - 2

    @property
    def fate(self) -> Fate:
        exchange, reading = self.exchange, self.reading
        match exchange.failure:
            case "overflow" | "refused":
                return "refused"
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
        weak = self.control < WEAK_RECALL
        if reading.found and exchange.finish_reason == "length" and (not weak or starved(exchange)):
            return "output_budget"
        if weak or not reading.found:
            return "whole" if exchange.usage.prompt else "doubtful"
        if (gap := self.gap) and gap.chance <= (_CERTAIN if reading.asks > 1 else _SUSPICIOUS):
            return "truncated" if reading.asks > 1 else "doubtful"
        return "whole" if reading.found.count("1") >= 2 else "doubtful"

    @property
    def lost(self) -> Gap | None:
        """Where a truncated prompt was cut, if the facts show it."""
        gap = self.gap
        return gap if gap and gap.chance <= _SUSPICIOUS else None

    @property
    def cause(self) -> str:
        if self.fate == "truncated":
            return self.lost.cause if self.lost else "truncated"
        return {"refused": "limit_too_low", "cut_off": "timeout"}.get(self.fate, self.fate)

    @property
    def story(self) -> str:
        """What became of the prompt, as a sentence."""
        exchange, reading = self.exchange, self.reading
        sent = f"A{' chat' if reading.chat else ' prompt'} of about {self.prompt:,} tokens ({exchange.mode})"
        silence = f"{(exchange.timing.silence_ms or 0) / 1000:,.3g} s of silence"
        match self.fate:
            case "truncated":
                return f"{sent} was answered as if all were well, but {self._loss}."
            case "size_cap":
                return f"{sent} got {exchange.ending}: {exchange.request_bytes:,} bytes are over a cap on the body."
            case "timeout" | "cut_off":
                return f"{sent} got {exchange.ending}, after {silence}."
            case "empty_reply":
                return f"{sent} got HTTP 200 and an empty reply."
            case "output_budget":
                return f"{sent} used up its {exchange.output_limit:,} output tokens before the answer was complete."
            case "doubtful":
                return f"{sent} was accepted, but too few of its planted facts came back to show that it arrived whole."
        return f"{sent} got {exchange.ending}."

    @property
    def _loss(self) -> str:
        counted, signs = self.exchange.usage.prompt, []
        if self.undercounted:
            signs.append(f"only {counted:,} tokens were counted")
        if gap := self.lost:
            low, high = gap.depths
            signs.append(
                f"{_PLACES[gap.cause]} was lost: all {gap.length} facts planted from {low:.0%} to {high:.0%} of its "
                f"depth are missing, while {self.reading.found.count('1')} of the other {gap.of - gap.length} came back"
            )
        lied = " The usage figures do not show the cut" if counted and not self.undercounted else ""
        return " and ".join(signs) + (f".{lied}" if lied else "")


def starved(exchange: Exchange) -> bool:
    """Reasoning took most of the output limit."""
    return exchange.finish_reason == "length" and exchange.reasoning_chars >= exchange.answer_chars
