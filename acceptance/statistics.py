"""The tests that verdicts rest on. SciPy is slow to import, so each function fetches what it needs."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Literal

STRICT = 0.001  # the p-value that a claim of "these two groups differ" must reach
_MOST_REQUESTS = 10_000_000


def judge_rate(misses: int, count: int, allowed: float, confidence: float) -> Literal["pass", "fail", "inconclusive"]:
    """Is the true share of misses at most `allowed`? The exact one-sided binomial test, in each direction."""
    from scipy.special import bdtr, bdtrc

    if count and bdtr(misses, count, allowed) <= 1 - confidence:
        return "pass"
    if misses and bdtrc(misses - 1, count, allowed) <= 1 - confidence:
        return "fail"
    return "inconclusive"


def requests_needed(misses: int, allowed: float, confidence: float) -> int:
    """The smallest sample that passes with this many misses in it."""
    return bisect_left(
        range(_MOST_REQUESTS), True, lo=misses + 1, key=lambda n: judge_rate(misses, n, allowed, confidence) == "pass"
    )


def rate_interval(hits: int, count: int, confidence: float) -> tuple[float, float]:
    """The two-sided Clopper-Pearson interval."""
    from scipy.special import betaincinv

    tail = (1 - confidence) / 2
    low = float(betaincinv(hits, count - hits + 1, tail)) if hits else 0.0
    high = float(betaincinv(hits + 1, count - hits, 1 - tail)) if hits < count else 1.0
    return low, high


def p_greater(these: Sequence[float], those: Sequence[float]) -> float:
    """The one-sided Mann-Whitney p-value for "these run higher than those"."""
    from scipy.stats import mannwhitneyu

    if not these or not those or len({*these, *those}) == 1:
        return 1.0
    return float(mannwhitneyu(these, those, alternative="greater").pvalue)


def p_lower_rate(hits: int, count: int, other_hits: int, other_count: int) -> float:
    """The one-sided Fisher p-value for "the first rate is below the other"."""
    from scipy.stats import fisher_exact

    table = [[hits, count - hits], [other_hits, other_count - other_hits]]
    return float(fisher_exact(table, alternative="less").pvalue)


def p_more_wins(won: int, lost: int) -> float:
    """McNemar's exact one-sided p-value, from the pairs in which two sides differed."""
    from scipy.special import bdtr

    return float(bdtr(lost, won + lost, 0.5)) if won > lost else 1.0
