"""Judges a percentile on the timed requests of many nights."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal

from acceptance.checks.clause import Tally
from acceptance.statistics import judge_rate

# Every span of every clause is looked at every night, so the contract's confidence would raise an alarm most months.
BREACH_CONFIDENCE = 0.9999
_RECOVERY_CONFIDENCE = 0.99


@dataclass(frozen=True)
class Pool:
    status: Literal["pass", "fail", "inconclusive"]
    tally: Tally


def judge_pool(latest_first: Sequence[Tally], allowed: float, confidence: float) -> Pool:
    """The shortest span that shows a breach decides, so good nights before a sharp change cannot hide it.

    A span that the host has since clearly recovered from ends the pool.
    """
    spans: list[Tally] = []
    for span in accumulate(latest_first):
        if judge_rate(span.misses, span.requests, allowed, BREACH_CONFIDENCE) == "fail":
            if any(_recovered(recent, span, allowed) for recent in spans):
                break
            return Pool("fail", span)
        spans.append(span)
    pool = spans[-1]
    shown = judge_rate(pool.misses + pool.doubtful, pool.requests, allowed, confidence) == "pass"
    return Pool("pass" if shown else "inconclusive", pool)


def _recovered(recent: Tally, span: Tally, allowed: float) -> bool:
    """The latest nights are about within the promise, and hold too few of the span's misses for chance."""
    return (
        judge_rate(recent.misses, recent.requests, allowed, _RECOVERY_CONFIDENCE) != "fail"
        and judge_rate(recent.misses, span.misses, recent.requests / span.requests, _RECOVERY_CONFIDENCE) == "pass"
    )
