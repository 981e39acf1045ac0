"""Who is ahead. One run beats another only by a strict test and by a margin that matters; the rest are ties."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, TypeVar

import numpy as np

from acceptance.load.percentiles import Values
from acceptance.statistics import STRICT, p_lower_rate

Standing = Literal["best", "tie", "behind"]
Sample = TypeVar("Sample")

_QUICKER, _CHEAPER = 0.9, 0.98  # of the other's figure, at most


def standings(samples: Sequence[Sample | None], beats: Callable[[Sample, Sample], bool]) -> list[Standing | None]:
    """A tie is shared among those that no one beats. A run with no sample has no standing."""
    known = [sample for sample in samples if sample is not None]
    if len(known) < 2:
        return [None] * len(samples)
    beaten = [None if sample is None else any(beats(other, sample) for other in known) for sample in samples]
    ahead: Standing = "best" if beaten.count(False) == 1 else "tie"
    return [None if lost is None else "behind" if lost else ahead for lost in beaten]


def percentile_of(ordered: Values, allowed: float) -> float:
    """As a clause measures it: infinite if too many requests failed."""
    return float(ordered[-1 - math.floor(len(ordered) * allowed + 1e-9)])


def is_quicker(allowed: float, ours: Values, theirs: Values) -> bool:
    """Mood's test: are fewer of our requests beyond the percentile of both samples together?"""
    if not percentile_of(ours, allowed) < _QUICKER * percentile_of(theirs, allowed):
        return False
    mark = min(percentile_of(np.sort(np.concatenate([ours, theirs])), allowed), np.finfo(float).max)
    return fails_less((int((ours > mark).sum()), len(ours)), (int((theirs > mark).sum()), len(theirs)))


def fails_less(ours: tuple[int, int], theirs: tuple[int, int]) -> bool:
    """Each is a count of misses and a count of requests."""
    return p_lower_rate(*ours, *theirs) <= STRICT


def is_more_accurate(ours: Mapping[str, bool | None], theirs: Mapping[str, bool | None]) -> bool:
    """McNemar's exact test, on the questions that one got right and the other wrong."""
    from scipy.special import bdtr

    won = sum(ours[question] is True and theirs[question] is False for question in ours)
    lost = sum(ours[question] is False and theirs[question] is True for question in ours)
    return won > lost and bool(bdtr(lost, won + lost, 0.5) <= STRICT)


def is_cheaper(ours: Mapping[str, tuple[float, bool]], theirs: Mapping[str, tuple[float, bool]]) -> bool:
    """Each maps a question to its cost and whether it counts. A paired t-test on the log of the ratio, linearised."""
    from scipy.special import stdtr

    ratios, influences = [], []
    for sample in (ours, theirs):
        cost, counted = np.array([sample[question] for question in ours], float).T
        if not cost.any():
            return sample is ours and any(usd for usd, _ in theirs.values())
        ratios.append(cost.sum() / counted.sum())
        influences.append(cost / cost.mean() - counted / counted.mean())
    if len(ours) < 3 or ratios[0] > _CHEAPER * ratios[1]:
        return False
    error = np.std(influences[0] - influences[1], ddof=1) / math.sqrt(len(ours))
    return not error or bool(stdtr(len(ours) - 1, math.log(ratios[0] / ratios[1]) / error) <= STRICT)
