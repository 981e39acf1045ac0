"""Whose fault is a wrong copy? Pure, and used by the probe too, to know when it has enough.

A case that went wrong is sent again with new values, each time beside a control: the same values, as plain text, in the
other mode. The host is blamed when the control is right more often, by Fisher's test.
"""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from acceptance.checks.copies.results import Copied, problem_of, problems
from acceptance.checks.copies.surface import Surface
from acceptance.checks.copies.texts import MECHANICAL
from acceptance.evidence import Evidence, Exchange
from acceptance.statistics import STRICT, p_lower_rate

FIRST, AGAIN, CONTROL, SHRUNK, ALONE = "generated", "again", "control", "shrunk", "alone"
MOST_PAIRS, MOST_POOLED = 12, 80
_RIGHT_AGAIN, _HABIT, _ALWAYS = 2, 3, 5

Blame = Literal["host", "chance", "model"]


@dataclass(frozen=True)
class Pairs:
    again: list[Exchange]
    controls: list[Exchange]

    @property
    def counts(self) -> tuple[int, int, int, int]:
        """Right replies and all that show something, of the case and then of its control."""
        again, controls = problems(self.again), problems(self.controls)
        return again.count(None), len(again), controls.count(None), len(controls)

    @property
    def p(self) -> float:
        return p_lower_rate(*self.counts)

    @property
    def wrong(self) -> list[Exchange]:
        """Those with the commonest problem first."""
        counts = Counter(filter(None, problems(self.again)))
        return sorted((e for e in self.again if problem_of(e) in counts), key=lambda e: -counts[problem_of(e) or ""])

    @property
    def worth_more(self) -> bool:
        """Do these look like a fault that comes now and then, which more pairs could prove?"""
        right, count, control_right, controls = self.counts
        leaning = 3 * (controls - control_right) <= count - right + 1 and count - right >= count / 10 - 1.5
        return leaning and self.p > STRICT


@dataclass(frozen=True)
class Miss:
    """A case whose first reply was wrong."""

    surface: Surface
    first: Exchange
    pairs: Pairs

    @property
    def copied(self) -> Copied:
        return self.first.read(Copied)

    @property
    def certain(self) -> list[Exchange]:
        asked = (self.first, *self.pairs.again)
        return [e for e in asked if (problem := problem_of(e)) and self.surface.certain(problem)]

    @property
    def telling(self) -> list[Exchange]:
        return self.certain or self.pairs.wrong or [self.first]

    @property
    def blame(self) -> Blame | None:
        right, count, control_right, controls = self.pairs.counts
        if self.certain or is_mechanical(problems(self.pairs.again)):
            return "host"
        if right >= _RIGHT_AGAIN:
            return "chance"
        if self.pairs.p <= STRICT:
            return "host"
        enough = _HABIT if problem_of(self.first) in self.surface.habits and not control_right else _ALWAYS
        return "model" if not right and min(count, controls - control_right) >= enough else None


def is_mechanical(seen: list[str | None]) -> bool:
    return None not in seen and any(seen.count(problem) >= _ALWAYS - 1 for problem in MECHANICAL)


def firsts_in(evidence: Evidence, surface: Surface) -> list[Exchange]:
    """One for each case. A case that was refused or filtered was sent again in another form, and that one counts."""
    return list({exchange.facts["number"]: exchange for exchange in evidence.exchanges(surface.probe, FIRST)}.values())


def misses_in(evidence: Evidence, surface: Surface) -> list[Miss]:
    def of(first: Exchange, step: str) -> list[Exchange]:
        return [e for e in evidence.exchanges(surface.probe, step) if e.facts["number"] == first.facts["number"]]

    wrong = (first for first in firsts_in(evidence, surface) if any(problems([first])))
    return [Miss(surface, first, Pairs(of(first, AGAIN), of(first, CONTROL))) for first in wrong]


def pooled(misses: list[Miss]) -> Pairs:
    """Of the cases that were sometimes right."""
    strays = [miss.pairs for miss in misses if miss.blame == "chance"]
    return Pairs([e for pairs in strays for e in pairs.again], [e for pairs in strays for e in pairs.controls])
