"""The distributions that verdicts rest on. Tests hold each to SciPy, which would add half to the install."""

import math
from itertools import accumulate, count

_TINY = 1e-300


def binomial_at_most(hits: int, trials: int, chance: float) -> float:
    return 1.0 if hits >= trials else beta_below(1 - chance, trials - hits, hits + 1)


def binomial_at_least(hits: int, trials: int, chance: float) -> float:
    return 1.0 if hits <= 0 else beta_below(chance, hits, trials - hits + 1)


def student_above(score: float, freedom: float) -> float:
    tail = beta_below(freedom / (freedom + score * score), freedom / 2, 0.5) / 2
    return tail if score > 0 else 1 - tail


def rank_sum_at_least(wins: int, few: int, many: int) -> float:
    """Of Mann and Whitney's U, for two samples of these sizes with no ties."""
    ways = [1] + [0] * (few * many)  # the coefficients of a Gaussian binomial, built factor by factor
    for size in range(1, few + 1):
        ways = [way - earlier for way, earlier in zip(ways, [0] * (many + size) + ways, strict=False)]
        for start in range(size):
            ways[start::size] = accumulate(ways[start::size])
    return sum(ways[wins:]) / sum(ways)


def beta_quantile(share: float, a: float, b: float) -> float:
    low, high = 0.0, 1.0
    while low < (middle := (low + high) / 2) < high:
        low, high = (middle, high) if beta_below(middle, a, b) < share else (low, middle)
    return middle


def beta_below(x: float, a: float, b: float) -> float:
    """The regularised incomplete beta function, from its continued fraction by Lentz's method."""
    if not 0 < x < 1:
        return float(x >= 1)
    mirrored = x > (a + 1) / (a + b + 2)  # where the fraction converges slowly
    if mirrored:
        x, a, b = 1 - x, b, a
    fraction, upper, lower = 1.0, 1.0, 0.0
    for step in count(1):
        half = step // 2
        term = (-(a + half) * (a + b + half) if step % 2 else half * (b - half)) * x / ((a + step - 1) * (a + step))
        upper, lower = (1 + term / upper) or _TINY, 1 / ((1 + term * lower) or _TINY)
        fraction *= upper * lower
        if not abs(upper * lower - 1) > 1e-15:
            break
    scale = math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b) + a * math.log(x) + b * math.log1p(-x)
    tail = math.exp(scale) / a / fraction
    return 1 - tail if mirrored else tail
