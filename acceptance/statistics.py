"""The tests that verdicts rest on."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from acceptance.distributions import beta_quantile, binomial_at_least, binomial_at_most, rank_sum_at_least

STRICT = 0.001  # the p-value that a claim of "these two groups differ" must reach
_EXACT_UP_TO = 8  # values in the smaller sample
_MOST_REQUESTS = 10_000_000


def judge_rate(misses: int, count: int, allowed: float, confidence: float) -> Literal["pass", "fail", "inconclusive"]:
    """Is the true share of misses at most `allowed`? The exact one-sided binomial test, in each direction."""
    if count and binomial_at_most(misses, count, allowed) <= 1 - confidence:
        return "pass"
    if misses and binomial_at_least(misses, count, allowed) <= 1 - confidence:
        return "fail"
    return "inconclusive"


def requests_needed(misses: int, allowed: float, confidence: float) -> int:
    """The smallest sample that passes with this many misses in it."""
    return bisect_left(
        range(_MOST_REQUESTS), True, lo=misses + 1, key=lambda n: judge_rate(misses, n, allowed, confidence) == "pass"
    )


def rate_interval(hits: int, count: int, confidence: float) -> tuple[float, float]:
    """The two-sided Clopper-Pearson interval."""
    tail = (1 - confidence) / 2
    low = beta_quantile(tail, hits, count - hits + 1) if hits else 0.0
    high = beta_quantile(1 - tail, hits + 1, count - hits) if hits < count else 1.0
    return low, high


def p_greater(these: Sequence[float], those: Sequence[float]) -> float:
    """The one-sided Mann-Whitney p-value for "these run higher than those"."""
    if not these or not those or len({*these, *those}) == 1:
        return 1.0
    ordered, ties = sorted(those), Counter([*these, *those]).values()
    wins = sum(bisect_left(ordered, value) + bisect_right(ordered, value) for value in these) / 2
    few, many = sorted((len(these), len(those)))
    total = few + many
    if few <= _EXACT_UP_TO and len(ties) == total:
        return rank_sum_at_least(int(wins), few, many)
    variance = few * many / 12 * (total + 1 - sum(tie**3 - tie for tie in ties) / (total * (total - 1)))
    return math.erfc((wins - few * many / 2 - 0.5) / math.sqrt(2 * variance)) / 2


def p_lower_rate(hits: int, count: int, other_hits: int, other_count: int) -> float:
    """The one-sided Fisher p-value for "the first rate is below the other"."""
    both = hits + other_hits
    ways = sum(math.comb(count, mine) * math.comb(other_count, both - mine) for mine in range(hits + 1))
    return ways / math.comb(count + other_count, both)


def p_more_wins(won: int, lost: int) -> float:
    """McNemar's exact one-sided p-value, from the pairs in which two sides differed."""
    return binomial_at_most(lost, won + lost, 0.5) if won > lost else 1.0
