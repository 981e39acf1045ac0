"""Tells a cut from a poor memory. A cut takes a run of neighbouring facts; forgetting takes them anywhere."""

from dataclasses import dataclass
from itertools import groupby
from math import comb

SUSPICIOUS, CERTAIN = 0.02, 0.001  # the chance of so long a run of misses with nothing cut
_WIDE = 6  # a run of a sixth of the facts is worth another asking, however few facts that is


@dataclass(frozen=True)
class Gap:
    """The longest run of missing facts."""

    start: int
    length: int
    of: int
    chance: float

    @property
    def suspicious(self) -> bool:
        return self.chance <= SUSPICIOUS or _WIDE * self.length >= self.of

    @property
    def cause(self) -> str:
        after = self.of - self.start - self.length
        if self.start == 0 or (self.start == 1 and 5 * after > self.of + 10):  # hosts often keep a few leading tokens
            return "truncated_start"
        return "truncated_middle" if after else "truncated_end"

    @property
    def depths(self) -> tuple[float, float]:
        return self.start / (self.of - 1), (self.start + self.length - 1) / (self.of - 1)


def longest_gap(found: str, asks: int, control: float) -> Gap | None:
    """Judged against the worse of the control and the rest of this prompt, so poor recall is never a gap."""
    count, hits = len(found), found.count("1")
    if hits in (0, count):
        return None
    length = max(len(list(run)) for bit, run in groupby(found) if bit == "0")
    start, outside = found.index("0" * length), count - length
    tried = max(count, 10)
    control_miss = ((1 - control) * tried + 1) / (tried + 2)
    if control == 1:  # a model that does forget may forget the same lines every time
        control_miss **= asks
    chance = (hits + 1) * control_miss**length
    if outside > hits:
        # Facts are missing elsewhere too. How often would so many hits, scattered at random, leave such a hole?
        scattered = (hits + 1) * comb(outside, hits) / comb(count, hits)
        chance = max(chance, scattered, SUSPICIOUS if hits < _WIDE else 0)
    # Models do lose a few neighbouring facts in the middle of a long prompt.
    shortest = min(count / _WIDE, 2 if start == 0 or start + length == count else max(3, count // 12))
    return Gap(start, length, count, chance if length >= shortest else 1.0)
