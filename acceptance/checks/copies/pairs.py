"""Few cases that between them hold every pair of values."""

import random
from collections.abc import Collection, Mapping, Sequence
from itertools import combinations, product

Case = dict[str, str]  # a value for each feature; no two features share a value


def covering(
    features: Mapping[str, Sequence[str]],
    chance: random.Random,
    impossible: Collection[frozenset[str]] = (),
    costly: Collection[str] = (),
) -> list[Case]:
    """A costly value is chosen only for a pair that needs it."""
    widest_first = sorted(features, key=lambda name: -len(features[name]))
    wanted = []
    for one, other in combinations(widest_first, 2):
        pairs = [{one: a, other: b} for a, b in product(features[one], features[other])]
        wanted += chance.sample(pairs, len(pairs))
    covered, cases = set(impossible), []
    for case in wanted:
        if frozenset(case.values()) in covered:
            continue
        for name in (name for name in widest_first if name not in case):
            pairs_of = {value: {frozenset((value, held)) for held in case.values()} for value in features[name]}
            possible = [value for value in features[name] if pairs_of[value].isdisjoint(impossible)]
            ranked = ((len(pairs_of[v] - covered) - 0.5 * (v in costly), chance.random(), v) for v in possible)
            case[name] = max(ranked)[2]
        covered.update(map(frozenset, combinations(case.values(), 2)))
        cases.append(case)
    return cases
