"""Our own arithmetic against SciPy's."""

import random

import pytest
from scipy import special, stats

from acceptance.distributions import binomial_at_least, binomial_at_most, student_above
from acceptance.statistics import p_greater, p_lower_rate, rate_interval


def near(value):
    return pytest.approx(value, rel=1e-9, abs=1e-200)


def test_binomial_tails_and_intervals():
    draw = random.Random(0)
    for _ in range(300):
        count, chance = round(10 ** draw.uniform(0, 5)), draw.choice((0.001, 0.01, 0.05, 0.5, 0.9))
        hits = min(count, round(count * chance * draw.uniform(0, 2)))
        assert binomial_at_most(hits, count, chance) == near(stats.binom.cdf(hits, count, chance))
        assert binomial_at_least(hits, count, chance) == near(stats.binom.sf(hits - 1, count, chance))
        if 0 < hits < count:
            ends = special.betaincinv(hits, count - hits + 1, 0.025), special.betaincinv(hits + 1, count - hits, 0.975)
            assert rate_interval(hits, count, 0.95) == near(ends)


def test_students_tail():
    draw = random.Random(0)
    for _ in range(300):
        score, freedom = draw.gauss(0, 5), 10 ** draw.uniform(0, 3)
        assert student_above(score, freedom) == near(special.stdtr(freedom, -score))


def test_mann_whitney_with_and_without_ties():
    draw = random.Random(0)
    for _ in range(300):
        digits, shift = draw.choice((0, 9)), draw.uniform(-1, 3)
        these, those = ([round(draw.gauss(mean, 2), digits) for _ in range(draw.randint(2, 20))] for mean in (shift, 0))
        assert p_greater(these, those) == near(stats.mannwhitneyu(these, those, alternative="greater").pvalue)


def test_fisher():
    draw = random.Random(0)
    for _ in range(300):
        table = (a, b), (c, d) = [[draw.randint(0, 30) for _ in range(2)] for _ in range(2)]
        assert p_lower_rate(a, a + b, c, c + d) == near(stats.fisher_exact(table, alternative="less").pvalue)
